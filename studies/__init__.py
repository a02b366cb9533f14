"""Work made of runs: results, predictions, sweeps, fits and the papers' claims."""

from .result import Result, load_result
from .simulation import result_of, simulate

__all__ = ["Result", "load_result", "result_of", "simulate"]
