"""The README's examples run as they are written, and the manual's links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from tests.support.processes import environment
from tests.support.waiting import PATIENCE_S

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def shell(embedded_service, tmp_path):
    """Runs a script in a folder that looks like a clone with churn.csv in it."""
    rng = np.random.default_rng(0)
    months, plan = rng.integers(1, 60, 300), rng.choice(["basic", "plus"], 300)
    churned = np.where(months + rng.normal(0, 15, 300) < 25, "yes", "no")
    table = {"months": months, "plan": plan, "spend": rng.random(300), "churned": churned}
    pl.DataFrame(table).write_csv(tmp_path / "churn.csv")
    (tmp_path / ".venv").symlink_to(sys.prefix)

    def run(script):
        return subprocess.check_output(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=tmp_path,
            env=environment(embedded_service.env),
            text=True,
            timeout=PATIENCE_S,
        )

    return run


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_curl_example_trains_with_dropout(shell, embedded_service):
    _, sign_in, example = re.findall(r"```sh\n(.*?)```", README, re.DOTALL)
    printed = shell(sign_in.replace("http://127.0.0.1:8000", embedded_service.url) + example)
    *events, job = map(json.loads, re.findall(r"^data: (.*)", printed, re.MULTILINE))
    assert (job["state"], job["spec"]["regularizers"][0]["rate"]) == ("succeeded", 0.3)
    assert sum("val_loss" in event for event in events) == job["runs"][0]["epoch"]


def test_the_one_line_example_trains(shell):
    assert "Kept epoch" in shell(re.search(r"`(\.venv/bin/justright train .*?)`", README)[1])


def test_links_between_pages_lead_somewhere():
    broken = [
        f"{page.name}: {target}"
        for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md"))
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
        if not (page.parent / target).exists()
    ]
    assert broken == []
