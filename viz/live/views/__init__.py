"""Views: functions from a `Watch` to panels. `built_in` says which ones a task gets."""

from ..registration import view_for
from . import built_in  # noqa: F401  (registers the built-in views, before any user's)

__all__ = ["view_for"]
