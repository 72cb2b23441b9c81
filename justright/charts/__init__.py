"""Plotly figures, defined once for every place that shows them."""
