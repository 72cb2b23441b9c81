import json
import subprocess
import sys

from justright.cli.terminal import printable
from tests.cli.refusals import refusal
from tests.support.processes import run_justright


def test_inspect_prints_json_with_no_server(table):
    inspection = json.loads(run_justright("inspect", table, "--json", env={}).stdout)

    assert inspection["rows"] == 201
    assert inspection["columns"] == [
        {"name": "x", "kind": "number", "missing": 0},
        {"name": "y", "kind": "category", "missing": 1},
    ]


def test_names_stay_text_in_any_terminal(tmp_path):
    path = tmp_path / "\x1b[2J.csv"
    path.write_text("[bold]a[/red] :smile:,größe\n1,2\n3,4\n5,6\n", encoding="utf-8")

    done = run_justright("inspect", path, env={"PYTHONIOENCODING": "ascii"})

    assert "[bold]a[/red] :smile:" in done.stdout
    assert r"gr\xf6\xdfe" in done.stdout
    assert "\x1b" not in done.stdout


def test_only_what_a_terminal_would_obey_is_spelled_out():
    assert printable("λ é 名\x1b\x9b\r\u202e") == r"λ é 名\x1b\x9b\r\u202e"


def test_an_empty_file_is_refused_by_name(tmp_path):
    (tmp_path / "nothing.csv").touch()

    assert "nothing.csv" in refusal(run_justright("inspect", tmp_path / "nothing.csv", env={}))


def test_help_loads_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "justright", "--help"]

    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr

    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "polars", "numpy", "sqlalchemy", "fastapi", "celery", "httpx"}
