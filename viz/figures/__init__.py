"""Matplotlib figures of results.

The plots lie in files by subject. `run_figures` and `sweep_figures` say which figures a result
gets, `registration` lets a task bring its own, and `saving` draws and writes them.
"""

from . import run_figures  # noqa: F401  (registers the built-in figures, before any user's)
