from tests.fuzz.fuzzing import fuzz


def test_seeded_fuzzing_finds_no_server_error_and_no_mismatch(tmp_path, capfd):
    quick = ("--phases", "fuzzing", "--max-examples", "3", "--seed", "1", "--no-shrink")

    assert fuzz(tmp_path, *quick).returncode == 0
    assert "Traceback" not in capfd.readouterr().out
