"""How much memory a run will take, so that one too big is refused before it starts."""

from collections.abc import Sequence

from ..core import Task, limits
from .group import Group
from .records.recorder import Record


def state_bytes(task: Task, groups: Sequence[Group]) -> float:
    """The organisms themselves, and their table at the end."""
    repertoire = task.repertoire()
    common = 150 + 24 * len(repertoire.actions)
    return sum(g.size * (common + g.rule.bytes_per_organism(repertoire)) for g in groups)


def record_bytes(task: Task, groups: Sequence[Group], record: Record, trials: int) -> float:
    """The records of `trials` trials, and their tables."""
    n_actions = len(task.repertoire().actions)
    tracked = sum(min(group.size, record.organisms) for group in groups)
    row = len(groups) * (1_500 + 300 * n_actions) + tracked * (60 + 32 * n_actions)
    return (trials / record.every + 1) * row + 90.0 * tracked * trials


def require_room(state: float, records: float) -> None:
    advice = "Lower the groups' size."
    if records > state:
        advice = "Raise record.every, or lower record.organisms or trials."
    limits.require_memory(state + records, advice)
