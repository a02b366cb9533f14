"""Views: functions from a `Watch` to panels. `of_tasks` says which ones a task gets."""

from . import of_tasks  # noqa: F401  (registers the built-in views, before any user's)
from .registration import view_for

__all__ = ["view_for"]
