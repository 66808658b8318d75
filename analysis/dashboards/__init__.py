"""Findings made ready to look at: plotly figures, the panels of the pages, and their data as tables."""
