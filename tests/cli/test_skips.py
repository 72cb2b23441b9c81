"""The rule of tests/support/skips.py, without which CI could pass by skipping."""

import pytest


@pytest.mark.parametrize(
    ("ci", "outcomes"),
    [("", {"skipped": 3}), ("true", {"failed": 1, "errors": 1, "skipped": 1})],
)
def test_only_a_gpu_test_may_skip_in_ci(pytester, monkeypatch, ci, outcomes):
    monkeypatch.setenv("CI", ci)
    pytester.makeini("[pytest]\nmarkers = gpu")
    pytester.makepyfile(
        test_module="import pytest; pytest.importorskip('not_installed')",
        test_functions="""
            import pytest

            def test_plain():
                pytest.skip("no program")

            @pytest.mark.gpu
            @pytest.mark.skip
            def test_on_a_gpu(): ...
        """,
    )

    result = pytester.runpytest("-p", "tests.support.skips", "--continue-on-collection-errors")

    result.assert_outcomes(**outcomes)
