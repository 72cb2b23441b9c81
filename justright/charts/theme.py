"""How every chart looks, on a light and on a dark page."""

import html
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

Figure = dict[str, Any]
Subject = TypeVar("Subject")
Drawn = TypeVar("Drawn")

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, "Liberation Sans", sans-serif'


@dataclass(frozen=True)
class Theme:
    """The series' colours follow Okabe and Ito, so they stay apart under colour blindness."""

    surface: str
    text: str
    muted: str
    grid: str
    shade: str
    train: str
    validation: str
    calibrated: str
    gap: str
    further: tuple[str, ...]

    @property
    def palette(self) -> list[str]:
        """For things that are compared, such as the settings of a study."""
        return [self.train, self.validation, self.calibrated, self.gap, *self.further]


LIGHT = Theme(
    surface="#ffffff",
    text="#182030",
    muted="#566174",
    grid="rgba(24, 32, 48, 0.09)",
    shade="rgba(230, 159, 0, 0.11)",
    train="#0072b2",
    validation="#d55e00",
    calibrated="#009e73",
    gap="#b0558c",
    further=("#a88400", "#3fa3d6", "#6a4fc9"),
)
DARK = Theme(
    surface="#181e27",
    text="#e7ebf2",
    muted="#9ca8bb",
    grid="rgba(231, 235, 242, 0.09)",
    shade="rgba(240, 190, 90, 0.1)",
    train="#56b4e9",
    validation="#f59a3c",
    calibrated="#2fc79b",
    gap="#e39bc4",
    further=("#f0e442", "#5b82f0", "#b49cff"),
)
THEMES = {"light": LIGHT, "dark": DARK}


def for_each_theme(draw: Callable[[Subject, Theme], Drawn], subject: Subject) -> dict[str, Drawn]:
    """A page gets both, since only the browser knows which one suits it."""
    return {name: draw(subject, theme) for name, theme in THEMES.items()}


def plain(text: str) -> str:
    """Make a user's text safe as a label: Plotly reads tags, %{fields}, and LaTeX between $s."""
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def axis(theme: Theme, title: str, **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "font": {"size": 12}},
        "gridcolor": theme.grid,
        "linecolor": theme.grid,
        "zeroline": False,
        "exponentformat": "e",
        "minexponent": 6,
        "separatethousands": True,
        "ticklabelstandoff": 4,
        **options,
    }


def layout(theme: Theme, **options: Any) -> dict[str, Any]:
    return {
        "font": {"family": FONT, "size": 12, "color": theme.muted},
        "paper_bgcolor": theme.surface,
        "plot_bgcolor": theme.surface,
        # Fixed margins line the charts up with one another, and spare a second pass of layout.
        "margin": {"l": 70, "r": 16, "t": 24, "b": 42, "autoexpand": False},
        "hovermode": "x unified",
        "hoverlabel": {
            "bgcolor": theme.surface,
            "bordercolor": theme.grid,
            "font": {"family": FONT, "color": theme.text},
        },
        **options,
    }
