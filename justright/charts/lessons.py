"""The figures of a lesson, one for each panel of its result."""

from math import log10

from justright.charts.curves import PERCENT, PLAIN, Part
from justright.charts.theme import Figure, Theme, axis, layout
from justright.results import Axis, Colour, LessonResult, Marker, Panel, Series

_DASHES = {"line": "solid", "dashed": "dash", "dotted": "dot"}


def lesson_figures(result: LessonResult, theme: Theme) -> list[Figure]:
    """Each carries its title in `layout.title.text`, and its own legend."""
    return [_figure(panel, theme) for panel in result.panels]


def _figure(panel: Panel, theme: Theme) -> Figure:
    names = [series.name for series in panel.series]
    traces = [
        {**_trace(series, theme), "showlegend": names.index(series.name) == place}
        for place, series in enumerate(panel.series)
    ]
    points = [m for m in panel.markers if m.x is not None and m.y is not None]
    rules = [m for m in panel.markers if m not in points]
    at_left = {"x": 0, "xref": "container", "xanchor": "left"}
    return {
        "data": traces + [_point(marker, theme) for marker in points],
        "layout": layout(
            theme,
            title={
                "text": panel.title,
                "font": {"size": 14, "color": theme.text, "weight": 600},
                **at_left,
                "y": 1,
                "yanchor": "top",
                "pad": {"t": 8, "l": 4},
            },
            xaxis=_axis(panel.x, theme, showgrid=False, showline=True),
            yaxis=_axis(panel.y, theme),
            shapes=[_rule(marker, theme) for marker in rules],
            annotations=[_label(marker, panel, theme) for marker in panel.markers],
            showlegend=len(set(names)) > 1,
            legend={
                "orientation": "h",
                **at_left,
                "y": 0,
                "yref": "container",
                "yanchor": "bottom",
            },
            # The bottom margin grows when the legend wraps.
            margin={"l": 70, "r": 16, "t": 48, "b": 42},
            hovermode="closest",
        ),
    }


def _colour(name: Colour, theme: Theme) -> str:
    return {
        "blue": theme.train,
        "orange": theme.validation,
        "green": theme.calibrated,
        "purple": theme.gap,
        "grey": theme.muted,
    }[name]


def _trace(series: Series, theme: Theme) -> Part:
    colour = _colour(series.colour, theme)
    trace = {"name": series.name, "legendgroup": series.name, "x": series.x, "y": series.y}
    if series.style == "bars":
        return {**trace, "type": "bar", "marker": {"color": colour}}
    if series.style in _DASHES:
        width = 1.25 if series.colour == "grey" else 2
        line = {"color": colour, "width": width, "dash": _DASHES[series.style]}
        return {**trace, "type": "scatter", "mode": "lines", "line": line}
    marker: Part = {"color": colour, "size": 6 if len(series.y) <= 100 else 3}
    if series.style == "rings":
        marker |= {"symbol": "circle-open", "size": 12, "line": {"width": 1.5}}
    return {**trace, "type": "scatter", "mode": "markers", "marker": marker}


def _axis(spec: Axis, theme: Theme, **options: object) -> Part:
    options |= PERCENT if spec.scale == "percent" else PLAIN
    if spec.scale == "log":
        options |= {"type": "log", "minorloglabels": "complete"}
    if spec.limits:
        options["range"] = [_position(limit, spec) for limit in spec.limits]
    return axis(theme, spec.title, automargin=True, **options)


def _position(value: float, spec: Axis) -> float:
    """On a log axis, Plotly wants the exponents of ranges and of annotations."""
    return log10(value) if spec.scale == "log" else value


def _point(marker: Marker, theme: Theme) -> Part:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": marker.label,
        "x": [marker.x],
        "y": [marker.y],
        "marker": {"size": 10, "color": theme.surface, "line": {"color": theme.text, "width": 2}},
        "cliponaxis": False,
        "showlegend": False,
    }


def _rule(marker: Marker, theme: Theme) -> Part:
    at, across, value = ("x", "y", marker.x) if marker.y is None else ("y", "x", marker.y)
    return {
        "type": "line",
        "line": {"color": theme.muted, "width": 1.25, "dash": "dash"},
        "layer": "below",
        f"{at}0": value,
        f"{at}1": value,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
    }


def _label(marker: Marker, panel: Panel, theme: Theme) -> Part:
    """Above the frame for an upright line, at the left end of a level one, under a point."""
    shadow = ", ".join([f"0 0 3px {theme.surface}"] * 6)
    label = {"text": marker.label, "showarrow": False, "yanchor": "bottom"}
    label["font"] = {"color": theme.text, "shadow": shadow}
    if marker.x is None:
        label |= {"xref": "paper", "x": 0, "xanchor": "left"}
    else:
        label["x"] = _position(marker.x, panel.x)
    if marker.y is None:
        return label | {"yref": "paper", "y": 1}
    under = {} if marker.x is None else {"yanchor": "top", "yshift": -6}
    return label | {"y": _position(marker.y, panel.y), **under}
