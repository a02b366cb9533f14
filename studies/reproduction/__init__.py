"""Measuring the papers' claims afresh, and giving each a verdict."""

from .claim import Chart, Claim
from .reproduce import Check, Reproduction, reproduce

__all__ = ["Chart", "Check", "Claim", "Reproduction", "reproduce"]
