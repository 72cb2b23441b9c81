"""The figure of the weights that a run kept."""

from itertools import pairwise

from justright.charts.theme import Figure, Theme, axis, layout
from justright.curve import Histogram


def histogram_figure(histogram: Histogram, theme: Theme) -> Figure:
    """Exact zeros are left out, or their one bar would flatten all the others."""
    bars = {
        "type": "bar",
        "x": [(low + high) / 2 for low, high in pairwise(histogram.edges)],
        "y": histogram.counts,
        "marker": {"color": theme.train, "line": {"width": 0}},
        "hovertemplate": "%{y:,} near %{x:.3~g}<extra></extra>",
    }
    whole_ticks = {"dtick": 1} if max(histogram.counts) < 6 else {}
    return {
        "data": [bars],
        "layout": layout(
            theme,
            xaxis=axis(theme, "Weight", showgrid=False, showline=True),
            yaxis=axis(theme, "Count", rangemode="nonnegative", **whole_ticks),
            bargap=0.1,
            hovermode="x",
        ),
    }
