"""Plotly figures, defined once for pages, reports and notebooks.

They are plain dictionaries, which plotly.js draws and `plotly.graph_objects.Figure` accepts.
"""
