"""The method cards of docs/methods, as HTML."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

from justright import methods
from justright.errors import NotFound

INDEX = "README"


@dataclass(frozen=True)
class Card:
    title: str
    html: Markup
    settings: list[str]  # the fields in its table of settings


def _url(name: str) -> str:
    return "/methods" if name == INDEX else f"/methods/{name}"


def _read(path: Path) -> Card:
    text = path.read_text(encoding="utf-8")
    linked = re.sub(r"\]\((\w+)\.md\b", lambda link: f"]({_url(link[1])}", text)
    html = MarkdownIt("commonmark", {"html": False}).enable("table").render(linked)
    settings = text.partition("\n## Settings\n")[2].partition("\n## ")[0]
    return Card(
        title=text.partition("\n")[0].removeprefix("# "),
        html=Markup(html),
        settings=re.findall(r"^\| `(\w+)` \|", settings, re.MULTILINE),
    )


@cache
def _cards() -> dict[str, Card]:
    """Every card by name. No other path is ever opened."""
    return {path.stem: _read(path) for path in sorted(Path(methods.__file__).parent.glob("*.md"))}


def card_url(field_path: str) -> str | None:
    """The card of a field such as 'regularizers.l2' or 'training.clip_norm', if it has one."""
    section, _, key = field_path.rpartition(".")
    for name, card in _cards().items():
        if key == name or (section == "training" and key in card.settings):
            return _url(name)
    return None


def find_card(name: str) -> Card:
    if name not in _cards():
        raise NotFound(f"There is no card {name!r}. They are listed at {_url(INDEX)}.")
    return _cards()[name]


def card_titles() -> dict[str, str]:
    """By address."""
    return {_url(name): card.title for name, card in _cards().items() if name != INDEX}
