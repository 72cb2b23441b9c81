"""The figures of a study: curves as a mean with a band, and loss against what was varied.

A figure of `band_figures` has no data. For each setting on show, whoever draws it repeats the two
traces in the layout's `meta`, in a colour of its `palette` or in the `baseline` colour.
"""

from collections import defaultdict
from collections.abc import Sequence

from justright.charts.curves import PERCENT, PLAIN, Part
from justright.charts.theme import Figure, Theme, axis, layout, plain
from justright.data.info import DatasetInfo
from justright.findings import StudyResult, Sweep
from justright.spec.labels import label_of

Compared = dict[str, tuple[str, Part]]  # by column of the curve: a title, and the axis's formats

_SIZES = {
    "parameters": ("Capacity curve", "Parameters"),
    "train_rows": ("Learning curve", "Training rows"),
}
_MOST_LINES = 5
_MOST_TICKS = 10


def compared_figures(dataset: DatasetInfo, monitor: str) -> Compared:
    """The figures by which settings are compared. The first one ranks them."""
    classes = dataset.task == "classification"
    loss = "loss" if classes else "RMSE"
    first: Compared = {}
    if monitor == "error":
        first["val_error"] = ("Validation error", PERCENT) if classes else ("Validation MAE", PLAIN)
    elif monitor == "calibrated_loss" and classes:
        first["calibrated_loss"] = ("Calibrated validation loss", PLAIN)
    return first | {
        "val_loss": (f"Validation {loss}", PLAIN),
        "train_loss": (f"Train {loss}", PLAIN),
    }


def band_figures(compared: Compared, theme: Theme) -> dict[str, Figure]:
    meta = {
        "band": {
            "type": "scatter",
            "mode": "none",
            "fill": "toself",
            "opacity": 0.16,
            "hoverinfo": "skip",
        },
        "mean": {"type": "scatter", "mode": "lines", "line": {"width": 2}},
        "palette": theme.palette,
        "baseline": theme.muted,
    }
    return {
        column: {
            "data": [],
            "layout": layout(
                theme,
                xaxis=axis(theme, "Epoch", showgrid=False, showline=True, rangemode="tozero"),
                yaxis=axis(theme, "", **formats),
                margin={"l": 52, "r": 12, "t": 12, "b": 42, "autoexpand": False},
                showlegend=False,
                uirevision="zoom",  # keeps the user's zoom while points arrive
                meta=meta,
            ),
        }
        for column, (_, formats) in compared.items()
    }


def sweep_figures(result: StudyResult, theme: Theme) -> list[Figure]:
    """One for each thing that was varied, with its heading and explanation in `layout.meta`."""
    by_axis: defaultdict[str, list[Sweep]] = defaultdict(list)
    for sweep in result.sweeps:
        by_axis[sweep.axis].append(sweep)
    return [_sweep_figure(sweeps, result, theme) for sweeps in by_axis.values()]


def _shared_range(result: StudyResult) -> Part:
    """On a scale of its own, a strength that does nothing would look as steep as the winner."""
    low = min(min(sweep.score_low) for sweep in result.sweeps)
    high = max(max(sweep.score_high) for sweep in result.sweeps)
    # One setting that went wild must not flatten every chart.
    return {"autorangeoptions": {"include": [low, min(high, 1.5 * low)]}}


def _sweep_figure(every: Sequence[Sweep], result: StudyResult, theme: Theme) -> Figure:
    name, metric = every[0].axis, result.metric_name[0].upper() + result.metric_name[1:]
    lowest = sorted(every, key=lambda sweep: min(sweep.score))[:_MOST_LINES]
    sweeps = [sweep for sweep in every if sweep in lowest]
    heading, x_title = _SIZES.get(
        name, (name.replace(".", " ").replace("_", " ").capitalize(), name)
    )
    about = "Whiskers span the seeds."
    if len(every) > len(sweeps):
        about += f" The best {len(sweeps)} of {len(every)} lines."
    traces = [
        _scores(sweep, plain(label_of(sweep.held)) if sweep.held else "Alone", colour)
        for sweep, colour in zip(sweeps, theme.palette, strict=False)
    ]
    y_title = metric
    if name in _SIZES and len(sweeps) == 1 and result.metric not in ("error", "mae"):
        (only,) = sweeps
        traces = [_scores(only, metric, theme.validation), _train_loss(only, theme)]
        y_title = "RMSE" if result.metric == "rmse" else "Log loss"
    shapes = []
    baseline = next((row.score for row in result.ranking if row.is_baseline), None)
    if baseline is not None and name not in _SIZES:
        about += " Dashed: early stopping alone."
        dashed = {"color": theme.muted, "width": 1.25, "dash": "dash"}
        across = {"xref": "paper", "x0": 0, "x1": 1, "y0": baseline, "y1": baseline}
        shapes.append({"type": "line", "line": dashed, "layer": "below", **across})
    formats = PERCENT if result.metric == "error" else PLAIN
    values = sorted({x for sweep in sweeps for x in sweep.x})
    return {
        "data": traces,
        "layout": layout(
            theme,
            xaxis=axis(theme, x_title, showgrid=False, showline=True, **_scale(values)),
            yaxis=axis(theme, y_title, **formats, **_shared_range(result)),
            shapes=shapes,
            showlegend=len(traces) > 1 or bool(sweeps[0].held),
            legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            margin={"l": 70, "r": 16, "t": 16, "b": 42},
            hovermode="closest",
            meta={"heading": heading, "about": about},
        ),
    }


def _scale(values: list[float]) -> Part:
    """Strengths such as 0, 1, 10 and 100 suit neither scale, so they stand evenly apart."""
    few = len(values) <= _MOST_TICKS
    ticks: Part = {"tickformat": ",.6~g", **({"tickvals": values} if few else {})}
    if values[0] > 0 and values[-1] >= 10 * values[0]:
        return {"type": "log", "dtick": 1, **ticks, "tickmode": "array" if few else "linear"}
    if few and len(values) > 2 and values[0] == 0 and values[-1] >= 10 * values[1]:
        return {"type": "category", "categoryorder": "array", "categoryarray": values}
    return {"type": "linear", **ticks}


def _scores(sweep: Sweep, name: str, colour: str) -> Part:
    return {
        "type": "scatter",
        "mode": "markers" if sweep.held is None else "lines+markers",
        "name": name,
        "x": sweep.x,
        "y": sweep.score,
        "text": [plain(label) for label in sweep.labels],
        "hovertemplate": "%{text}: %{y}<extra></extra>",
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, "size": 7},
        "error_y": {
            "array": [high - y for high, y in zip(sweep.score_high, sweep.score, strict=True)],
            "arrayminus": [y - low for low, y in zip(sweep.score_low, sweep.score, strict=True)],
            "color": colour,
            "thickness": 1,
            "width": 3,
        },
    }


def _train_loss(sweep: Sweep, theme: Theme) -> Part:
    return _scores(sweep, "Train", theme.train) | {"y": sweep.train_loss, "error_y": None}
