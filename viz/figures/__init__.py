"""Matplotlib figures of results.

The plots lie in files by subject. `of_runs` and `of_sweeps` say which figures a result gets,
`registration` lets a task bring its own, and `saving` draws and writes them.
"""

from . import of_runs  # noqa: F401  (registers the built-in figures, before any user's)
