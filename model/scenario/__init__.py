"""Scenarios: all that a run needs, as data."""
