"""The figures of a run's curve, without their points.

Whoever draws one feeds it. A trace's `meta` names the column of the curve that it shows and, for
a single point, the marker that gives its epoch. A shape or an annotation is named for the marker
that it stands at, or for the two that it spans. The layout's `meta.phase` is the line and the label
to repeat wherever a new phase of training starts, and `meta.stage` the band and the label that mark
the stages of a staged job.
"""

from typing import Any

from justright.charts.theme import Figure, Theme, axis, layout, plain
from justright.data.info import DatasetInfo

Part = dict[str, Any]

PERCENT = {"tickformat": ".3~%", "hoverformat": ".1%"}
PLAIN = {"hoverformat": ",.4~g"}


def curve_figures(dataset: DatasetInfo, theme: Theme) -> dict[str, Figure]:
    return {
        "loss": loss_figure(dataset, theme),
        "error": error_figure(dataset, theme),
        "gap": gap_figure(theme),
        **regularizer_figures(theme),
    }


def stage_figures(dataset: DatasetInfo, theme: Theme) -> dict[str, Figure]:
    """For runs that follow one another on one axis. Each point's `text` names its stage."""
    band = {"type": "path", "yref": "paper", "fillcolor": theme.grid, "opacity": 0.6}
    label = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    marks = {"band": {**band, "layer": "below", "line": {"width": 0}}, "label": label}
    single = curve_figures(dataset, theme)
    figures = {name: single[name] for name in ("loss", "error", "zeros")}
    for figure in figures.values():
        figure["data"] = [
            trace
            for trace in figure["data"]
            if "marker" not in trace["meta"] and trace["meta"]["column"] != "calibrated_loss"
        ]
        figure["layout"].update(shapes=[], annotations=[], meta={"stage": marks})
        figure["layout"]["xaxis"]["title"]["text"] = "Epoch, over all stages"
        for trace in figure["data"][:-1]:
            trace["hovertemplate"] = "%{y}"  # The last line alone names the stage.
    return figures


def loss_figure(dataset: DatasetInfo, theme: Theme) -> Figure:
    traces = [
        _line("train_loss", "Train", theme.train),
        _line("val_loss", "Validation", theme.validation),
    ]
    if dataset.task == "classification":
        traces.append(_line("calibrated_loss", "Calibrated", theme.calibrated, dash="dot"))
        title = "Log loss"
    else:
        title = _in_target_units("RMSE", dataset)
    traces.append(_lowest("lowest_loss_epoch", "val_loss", "lowest loss", "circle", theme))
    return _by_epoch(traces, axis(theme, title, **PLAIN), theme)


def error_figure(dataset: DatasetInfo, theme: Theme) -> Figure:
    traces = [
        _line("train_error", "Train", theme.train),
        _line("val_error", "Validation", theme.validation),
        _lowest("lowest_error_epoch", "val_error", "lowest error", "diamond", theme),
    ]
    if dataset.task == "classification":
        return _by_epoch(traces, axis(theme, "Error rate", **PERCENT), theme)
    return _by_epoch(traces, axis(theme, _in_target_units("MAE", dataset), **PLAIN), theme)


def gap_figure(theme: Theme) -> Figure:
    trace = {**_line("overconfidence_gap", "Overconfidence gap", theme.gap), "showlegend": False}
    zero_line = {"zeroline": True, "zerolinecolor": theme.muted, "zerolinewidth": 1.5}
    y_axis = axis(theme, "Gap", rangemode="tozero", **zero_line, **PERCENT)
    return _by_epoch([trace], y_axis, theme)


def regularizer_figures(theme: Theme) -> dict[str, Figure]:
    """What the regularizers and the schedule did."""

    def from_zero(title: str, *traces: Part, formats: Part = PLAIN) -> Figure:
        return _by_epoch([*traces], axis(theme, title, rangemode="tozero", **formats), theme)

    def alone(column: str, name: str, formats: Part = PLAIN) -> Figure:
        trace = {**_line(column, name, theme.train), "showlegend": False}
        return from_zero(name, trace, formats=formats)

    return {
        "norm": from_zero(
            "Length",
            _line("weight_norm", "‖Φ‖", theme.train),
            _line("distance_from_init", "‖Φ − Φ₀‖", theme.gap, dash="dot"),
        ),
        "zeros": alone("zero_share", "Exact zeros", PERCENT),
        "penalty": alone("penalty", "Penalty"),
        "rate": alone("learning_rate", "Learning rate"),
    }


def _in_target_units(measure: str, dataset: DatasetInfo) -> str:
    target, *others = dataset.targets
    if others:
        return f"{measure}, in standard deviations"
    return f"{measure} of {plain(target if len(target) <= 28 else target[:27] + '…')}"


def _line(column: str, name: str, colour: str, dash: str = "solid") -> Part:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "meta": {"column": column},
        "line": {"color": colour, "width": 2, "dash": dash},
        "marker": {"size": 5},
    }


def _lowest(marker: str, column: str, name: str, symbol: str, theme: Theme) -> Part:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": name,
        "meta": {"column": column, "marker": marker},
        "marker": {
            "symbol": symbol,
            "size": 10,
            "color": theme.surface,
            "line": {"color": theme.text, "width": 2},
        },
        "text": name,
        "textposition": "bottom right",
        "textfont": {"color": theme.text, "shadow": ", ".join([f"0 0 3px {theme.surface}"] * 6)},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _by_epoch(traces: list[Part], y_axis: Part, theme: Theme) -> Figure:
    full_height = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below", "visible": False}
    shapes: list[Part] = [
        {
            "name": "lowest_loss_epoch lowest_error_epoch",
            "type": "rect",
            "fillcolor": theme.shade,
            "line": {"width": 0},
        },
        {"name": "best_epoch", "type": "line", "line": {"color": theme.text, "width": 1.25}},
        {
            "name": "stopped_epoch",
            "type": "line",
            "line": {"color": theme.muted, "width": 1.5, "dash": "dash"},
        },
    ]
    # Markers often share an epoch, so each label has a lane of its own: above the frame,
    # right of the last epoch, and under the curve for the lowest points.
    at_top = {"yref": "paper", "y": 1, "showarrow": False, "visible": False}
    beside_line = {
        "yanchor": "top",
        "xanchor": "left",
        "textangle": 90,
        "bgcolor": theme.surface,
        "xshift": 2,
    }
    labels: list[Part] = [
        {"name": "best_epoch", "text": "kept", "yanchor": "bottom", "font": {"color": theme.text}},
        {"name": "stopped_epoch", "text": "stopped", **beside_line},
    ]
    dotted = {"color": theme.muted, "width": 1.5, "dash": "dot"}
    phase = {
        "line": {"name": "phase", "type": "line", "line": dotted, **full_height},
        "label": {"name": "phase", **beside_line, **at_top},
    }
    return {
        "data": traces,
        "layout": layout(
            theme,
            xaxis=axis(theme, "Epoch", showgrid=False, showline=True),
            yaxis=y_axis,
            shapes=[{**shape, **full_height} for shape in shapes],
            annotations=[{**label, **at_top} for label in labels],
            meta={"phase": phase},
        ),
    }
