"""The cards in docs/methods say what the spec says."""

import json
import re
import shlex
from pathlib import Path
from typing import get_args

import pytest

from justright.cli.spec_options import train_spec
from justright.engine.regularizers.registry import REGULARIZERS
from justright.spec.regularizers import RegularizerSpec
from justright.spec.runs import EarlyStopping, RunSpec, Training

FOLDER = Path(__file__).parents[1] / "docs" / "methods"
KINDS = {kind().type: kind for kind in get_args(get_args(RegularizerSpec)[0])}
DEFAULTS = {name: kind().model_dump(exclude={"type"}) for name, kind in KINDS.items()} | {
    "batch_scaling": Training().model_dump(include={"batch_scaling"}),
    "schedules": Training().model_dump(include={"schedule", "warmup_epochs", "clip_norm"}),
    "early_stopping": EarlyStopping().model_dump(),
}
SECTIONS = [
    "Formula",
    "Settings",
    "Example",
    "When it helps",
    "Range to try",
    "What to watch",
    "Tested against",
    "Source",
]
OPTION_PATHS = {
    "--network": "network.type",
    "--max-epochs": "training.max_epochs",
    "--batch-size": "training.batch_size",
    "--learning-rate": "training.learning_rate",
    "--optimizer": "training.optimizer",
    "--monitor": "early_stopping.monitor",
    "--patience": "early_stopping.patience",
}

every_card = pytest.mark.parametrize("name", DEFAULTS)
every_page = pytest.mark.parametrize("name", [*DEFAULTS, "README"])


def read(name):
    return (FOLDER / f"{name}.md").read_text(encoding="utf-8")


def sections(name):
    _, *parts = re.split(r"^## (.+)\n", read(name), flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def example(name, language):
    (block,) = re.findall(rf"```{language}\n(.*?)```", read(name), flags=re.DOTALL)
    return block


def links(text):
    return re.findall(r"\]\(([^)]*)\)", text)


def test_each_method_has_a_card_and_the_index_links_to_it():
    files = {f"{name}.md" for name in DEFAULTS}
    assert {path.name for path in FOLDER.glob("*.md")} == files | {"README.md"}
    assert set(links(read("README"))) == files


def test_the_index_gives_the_order_in_which_the_engine_acts():
    listed = re.findall(r"`(\w+)`", sections("README")["Order"])
    in_order = [name for name in dict.fromkeys(listed) if name in KINDS]
    assert in_order == [each.spec().type for each in REGULARIZERS]


@every_card
def test_a_card_has_a_title_and_every_section(name):
    assert re.match(r"# \S", read(name))
    assert [
        title for title, text in sections(name).items() if text and title in SECTIONS
    ] == SECTIONS


@every_card
def test_the_settings_table_gives_every_field_its_real_default(name):
    rows = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", sections(name)["Settings"], flags=re.MULTILINE)
    assert {field: json.loads(default) for field, default in rows} == DEFAULTS[name]


@every_card
def test_the_json_example_is_a_valid_spec_that_uses_the_method(name):
    text = example(name, "json")
    spec = RunSpec.model_validate_json(text)
    if name in KINDS:
        assert name in [regularizer.type for regularizer in spec.regularizers]
    else:
        assert all(f'"{field}"' in text for field in DEFAULTS[name])


@every_card
def test_the_command_asks_for_the_same_run_as_the_json(name):
    program, command, _, *words = shlex.split(example(name, "sh").replace("\\\n", ""))
    assert (program, command) == ("justright", "train")
    regularizers, assignments = [], []
    for option, value in zip(words[::2], words[1::2], strict=True):
        if option == "-r":
            regularizers.append(value)
        elif option != "--target":
            assignments.append(value if option == "--set" else f"{OPTION_PATHS[option]}={value}")
    asked = train_spec({}, regularizers, assignments).model_dump(include=set(RunSpec.model_fields))
    assert asked == RunSpec.model_validate_json(example(name, "json")).model_dump()


@every_page
def test_links_lead_to_other_cards(name):
    assert set(links(read(name))) <= {path.name for path in FOLDER.glob("*.md")}


@every_page
def test_a_page_needs_neither_html_nor_latex(name):
    assert not re.search(r"</?[a-zA-Z!]|\$|\\[a-zA-Z(\[]", read(name))
