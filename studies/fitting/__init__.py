"""Fitting rules to real choices, and finding out whether a design can tell them apart."""
