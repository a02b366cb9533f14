"""Checks that a task and some groups make a population that can run."""

from collections.abc import Sequence

from ..core import InputError, Task, limits
from ..core.errors import within
from ..core.values import require_distinct
from .evolution import Evolution
from .group import Group


def check_parts(task: Task, groups: Sequence[Group]) -> None:
    """Refuse what is not a task, or not a list of groups with names of their own."""
    if not isinstance(task, Task):
        raise InputError(f"must be a task, such as Bandit(means=[0.5, 0.3]), not {task!r}.", "task")
    if not 0 < len(groups) <= limits.GROUPS or not all(isinstance(g, Group) for g in groups):
        raise InputError(f"give from 1 to {limits.GROUPS} groups, each with a rule.", "groups")
    require_distinct([group.name for group in groups], "groups")


def check_players(
    task: Task, groups: Sequence[Group], evolution: Evolution | None, lifetime: int
) -> None:
    """Refuse groups that the task has no places for, or that cannot evolve on it."""
    with within("task"):
        task.check_players([group.size for group in groups], evolution is not None)
    if evolution:
        evolution.check(task, groups, lifetime)
