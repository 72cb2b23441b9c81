"""docs/cli.md keeps up with the command line."""

import re
import subprocess
import sys
from pathlib import Path

from typer.main import get_command

from justright.cli.main import app
from tests.support.processes import environment

MANUAL = (Path(__file__).parents[2] / "docs/cli.md").read_text(encoding="utf-8")


def test_every_command_and_option_is_in_the_manual():
    commands = get_command(app).commands
    options = {name for each in commands.values() for param in each.params for name in param.opts}

    assert [name for name in commands if f"| `{name}` |" not in MANUAL] == []
    assert {name for name in options if name[0] == "-"} <= set(re.findall(r"--?[a-z-]+", MANUAL))


def test_the_python_example_trains(embedded_service, table):
    example = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    example = example.replace("wine.csv", str(table)).replace("cultivar", "y")

    printed = subprocess.check_output(
        [sys.executable, "-c", example], env=environment(embedded_service.env), text=True
    )

    assert "epoch" in printed
