"""Fitting rules to real choices, and making a result of it."""
