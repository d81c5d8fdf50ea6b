"""Plotly charts and maps of results."""
