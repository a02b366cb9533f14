"""Every checkable claim of both papers, measured afresh."""

from .claim import Chart, Claim
from .reproduction import CHECKS, Reproduction, reproduce

__all__ = ["CHECKS", "Chart", "Claim", "Reproduction", "reproduce"]
