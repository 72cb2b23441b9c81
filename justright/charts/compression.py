"""The figure of a compression: each file's size against its validation score."""

from collections.abc import Sequence
from math import log10

from justright.charts.curves import PERCENT, PLAIN, Part
from justright.charts.theme import Figure, Theme, axis, layout, plain
from justright.compression import CompressResult, FileScore, size_text

# The smallest files may be far worse than all others, and must not flatten the chart.
_TIMES_WORSE_IN_SIGHT = 2.5


def frontier_figure(
    result: CompressResult, theme: Theme, has_classes: bool, max_bytes: int | None
) -> Figure:
    def scores(files: Sequence[FileScore]) -> list[float]:
        return [file.val_error if has_classes else file.val_loss for file in files]

    def points(name: str, files: Sequence[FileScore], **marker: object) -> Part:
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [file.bytes for file in files],
            "y": scores(files),
            "text": [plain(file.label) for file in files],
            "hovertemplate": "%{text}<br>%{x:,} bytes, %{y}<extra></extra>",
            "marker": marker,
        }

    original, delivered = result.stages[0], result.stages[-1]
    line = {"mode": "lines+markers", "line": {"color": theme.train, "width": 1.5}}
    traces = [
        points("Frontier", result.frontier, size=6, color=theme.train) | line,
        points("Original", [original], size=11, symbol="square", color=theme.muted),
        points("Delivered", [delivered], size=14, symbol="diamond", color=theme.validation),
    ]
    shapes = []
    if result.limit is not None:
        shapes.append(_limit(theme, xref="paper", x0=0, x1=1, y0=result.limit, y1=result.limit))
    if max_bytes is not None:
        shapes.append(_limit(theme, yref="paper", y0=0, y1=1, x0=max_bytes, x1=max_bytes))

    title, formats = ("Validation error", PERCENT) if has_classes else ("Validation RMSE", PLAIN)
    y_axis = axis(theme, title, **formats)
    if has_classes:
        y_axis["hoverformat"] = ".2%"
    if worst := max(*scores([original, delivered]), result.limit or 0):
        headroom = (worst - min(scores([original, *result.frontier]))) / 10
        sight = {"include": worst + headroom, "clipmax": _TIMES_WORSE_IN_SIGHT * worst}
        y_axis["autorangeoptions"] = sight
    sizes = [size for trace in traces for size in trace["x"]]
    return {
        "data": traces,
        "layout": layout(
            theme,
            xaxis=axis(theme, "File size", type="log", showline=True, **_size_ticks(sizes)),
            yaxis=y_axis,
            shapes=shapes,
            legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            margin={"l": 70, "r": 16, "t": 16, "b": 42},
            hovermode="closest",
        ),
    }


def _limit(theme: Theme, **place: object) -> Part:
    dashed = {"color": theme.muted, "width": 1.5, "dash": "dash"}
    named = {"name": "Allowed", "showlegend": True}
    return {"type": "line", "layer": "below", "line": dashed, **named, **place}


def _size_ticks(sizes: Sequence[int]) -> Part:
    decades = log10(max(sizes) / min(sizes))
    if decades < 0.7:
        return {"tickformat": ",", "ticksuffix": " B", "nticks": 4}
    leads = (1,) if decades > 2 else (1, 3)
    ticks = [lead * 10**power for power in range(10) for lead in leads]
    return {"tickvals": ticks, "ticktext": [size_text(tick).replace(".0", "") for tick in ticks]}
