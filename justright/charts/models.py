"""The figures of a model: its reliability, its confusion matrix and its residuals."""

from collections.abc import Sequence
from math import sqrt

from justright.charts.curves import PERCENT, PLAIN, Part
from justright.charts.theme import Figure, Theme, axis, layout, plain
from justright.models import Confusion, Reliability, TargetScore, TemperatureCalibration

MOST_CLASSES_WITH_COUNTS = 12
_LONGEST_TICK = 18


def calibration_figure(calibration: TemperatureCalibration, theme: Theme) -> Figure:
    before = _bins("Before", calibration.before, theme.validation, "diamond")
    after = _bins("After", calibration.after, theme.calibrated, "circle")
    return _reliability_diagram([before, after], theme)


def reliability_figure(reliability: Reliability, theme: Theme) -> Figure:
    return _reliability_diagram([_bins("Test", reliability, theme.calibrated, "circle")], theme)


def _bins(name: str, reliability: Reliability, colour: str, symbol: str) -> Part:
    """A marker grows with its bin's rows, so that a bin of two rows does not catch the eye."""
    rows = [each.rows for each in reliability.bins]
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": [each.confidence for each in reliability.bins],
        "y": [each.share_right for each in reliability.bins],
        "customdata": rows,
        "line": {"color": colour, "width": 1.25},
        "marker": {"symbol": symbol, "size": [5 + 11 * sqrt(each / max(rows)) for each in rows]},
        "cliponaxis": False,
        "hovertemplate": "%{x} sure, %{y} right, of %{customdata:,}",
    }


def _reliability_diagram(traces: list[Part], theme: Theme) -> Figure:
    low = max(0, min(x for trace in traces for x in trace["x"]) - 0.05)
    high = min(1, max(x for trace in traces for x in trace["x"]) + 0.05)
    diagonal = {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "layer": "below"}
    return {
        "data": traces,
        "layout": layout(
            theme,
            xaxis=axis(theme, "Probability of the top class", range=[low, high], **PERCENT),
            yaxis=axis(theme, "Share right", range=[0, 1], **PERCENT),
            shapes=[{**diagonal, "line": _dashed(theme)}],
            showlegend=len(traces) > 1,
            legend={"x": 1, "xanchor": "right", "y": 0.02, "itemsizing": "constant"},
            hovermode="closest",
        ),
    }


def confusion_figure(confusion: Confusion, theme: Theme) -> Figure:
    """Right answers are blue and wrong ones orange, by their share of the true class."""
    names, ticks = [plain(name) for name in confusion.classes], _ticks(confusion.classes)
    has_counts = len(names) <= MOST_CLASSES_WITH_COUNTS
    totals = [sum(row) for row in confusion.counts]
    # With many classes nearly all cells are empty, and only the others are sent.
    cells = [
        (true, guess, count)
        for true, row in enumerate(confusion.counts)
        for guess, count in enumerate(row)
        if count or has_counts or true == guess
    ]
    faintest = 0.15 if has_counts else 0.5
    strongest = 0.6 if has_counts else 1  # The counts must stay legible on it.
    matrix = {
        "type": "heatmap",
        "x": [ticks[guess] for _, guess, _ in cells],
        "y": [ticks[true] for true, _, _ in cells],
        "z": [
            count and (1 if true == guess else -1) * max(faintest, sqrt(count / totals[true]))
            for true, guess, count in cells
        ],
        "zmin": -1,
        "zmax": 1,
        "colorscale": [
            [0, _translucent(theme.validation, strongest)],
            [0.499, _translucent(theme.validation, 0)],
            [0.501, _translucent(theme.train, 0)],
            [1, _translucent(theme.train, strongest)],
        ],
        "showscale": False,
        "hovertext": [
            f"True: {names[true]}<br>Predicted: {names[guess]}<br>{count:,} of {totals[true]:,}"
            for true, guess, count in cells
        ],
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    if has_counts:
        matrix |= {
            "text": [f"{count:,}" if count else "·" for _, _, count in cells],
            "texttemplate": "%{text}",
            "textfont": {"color": theme.text, "size": 15 if len(names) <= 4 else 11},
            "xgap": 2,
            "ygap": 2,
        }
    classes = {"type": "category", "categoryarray": ticks, "automargin": True, "showgrid": False}
    classes |= {"showline": True, "mirror": True, "ticks": ""}
    return {
        "data": [matrix],
        "layout": layout(
            theme,
            xaxis=axis(theme, "Predicted class", **classes),
            yaxis=axis(theme, "True class", autorange="reversed", **classes),
            margin={"l": 50, "r": 16, "t": 16, "b": 42},
            hovermode="closest",
        ),
    }


def _ticks(classes: Sequence[str]) -> list[str]:
    """Short, and all different: Plotly would merge classes with one label."""
    half = _LONGEST_TICK // 2
    short = [
        name if len(name) <= _LONGEST_TICK else f"{name[:half]}…{name[1 - half :]}"
        for name in classes
    ]
    if len(set(short)) < len(short):
        short = [f"{place}. {name}" for place, name in enumerate(short, 1)]
    return [plain(name) for name in short]


def residual_figure(score: TargetScore, theme: Theme, half_width: float) -> Figure:
    """The band is the 90% interval."""
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": score.predicted,
        "y": score.residuals,
        "marker": {"color": theme.train, "size": 6 if len(score.residuals) <= 300 else 4},
        "opacity": 0.75,
        "hovertemplate": "Predicted %{x}, off by %{y}<extra></extra>",
    }
    across = {"xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    band = {"y0": -half_width, "y1": half_width, "fillcolor": _translucent(theme.calibrated, 0.12)}
    return {
        "data": [points],
        "layout": layout(
            theme,
            xaxis=axis(theme, f"Predicted {plain(score.target)}", showgrid=False, **PLAIN),
            yaxis=axis(theme, "True minus predicted", **PLAIN),
            shapes=[
                {"type": "rect", **across, **band, "line": {"width": 0}},
                {"type": "line", **across, "y0": 0, "y1": 0, "line": _dashed(theme)},
            ],
            hovermode="closest",
        ),
    }


def _dashed(theme: Theme) -> Part:
    return {"color": theme.muted, "width": 1.25, "dash": "dash"}


def _translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"
