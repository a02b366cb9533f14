"""The report on both papers: one HTML file that needs nothing else."""

from .writing import write_report

__all__ = ["write_report"]
