"""Combining forecasts, a table or a row at a time."""
