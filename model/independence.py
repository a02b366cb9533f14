"""How a population runs code that does not declare its organisms `independent`.

A group that runs any is *interdependent*: it is kept in one tile, on one thread, and all groups go
trial by trial. Such a task has one world for all groups. Then what is recorded, threads and tiles
change nothing, whatever the code shares.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from ..core import Batch, InputError, Rule, Task
from ..core.batch import Objects
from .cohorts.cohort import Cohort
from .group import Group

UNDECLARED = "does not declare `independent = True`"


def is_interdependent(task: Task, rule: Rule) -> bool:
    """Whether the organisms of a group may affect each other in ways that no class declares."""
    return not ((task.independent or task.together) and rule.independent)


def needs_one_world(task: Task, groups: Sequence[Group]) -> bool:
    """Whether the organisms of several tiles must share a world."""
    return task.together or (not task.independent and len(groups) > 1)


def require_can_step_alone(task: Task, cohort: Cohort) -> None:
    """Refuse state that cannot be parted, and warn of code that may read other organisms."""
    _require_no_lists_of_organisms(task, cohort, "step alone")
    risk = "An organism that steps alone sees only its own column"
    if not task.independent:
        _warn(type(task).__name__, risk, "check_task")
    if not (cohort.rule.independent or cohort.rule.per_organism):
        _warn(cohort.rule.label, risk, "check_rule")


def require_can_leave(task: Task, cohort: Cohort) -> None:
    """Refuse to remove an organism from a game, and warn if other state might then be misread."""
    if task.together:
        raise InputError(
            f"an organism cannot be removed from {type(task).__name__}, since its organisms share "
            "one world, in which the others count on it. For deaths in such a world, put a "
            "`Learner` in a Mesa model of your own."
        )
    _require_no_lists_of_organisms(task, cohort, "be removed")
    tile = cohort.tiles[0]
    risk = "A removal shifts the columns of the other organisms"
    if needs_one_world(task, cohort.model.groups):
        _warn(type(task).__name__, f"{risk}, and gives each group its own world", "check_task")
    elif not (task.independent or _is_plain(tile.world)):
        _warn(type(task).__name__, risk, "check_task")
    if not (cohort.rule.independent or cohort.rule.per_organism or _is_plain(tile.organisms)):
        _warn(cohort.rule.label, risk, "check_rule")


def _require_no_lists_of_organisms(task: Task, cohort: Cohort, deed: str) -> None:
    """The engine can take an organism's part out of an array, and not out of a list or a dict."""
    tile = cohort.tiles[0]
    sizes = tile.size, sum(group.size for group in cohort.model.groups)
    for owner, batch in ((task, tile.world), (cohort.rule, tile.organisms)):
        for name, value in () if owner.independent else vars(batch).items():
            if type(value) in (list, dict) and len(value) in sizes:
                raise InputError(
                    f"an organism cannot {deed}, since {type(owner).__name__} keeps '{name}' in a "
                    f"{type(value).__name__}, which may refer to organisms by their columns. Keep "
                    "all state in arrays whose last axis is the organism."
                )


def _warn(owner: str, risk: str, check: str) -> None:
    warnings.warn(
        f"{owner} {UNDECLARED}. {risk}, so the results are wrong if its organisms affect each "
        f"other. If `{check}` passes, declare it.",
        stacklevel=1,
    )


def _is_plain(batch: Batch) -> bool:
    """Whether it holds only single values, and a value for each organism that is not an index."""
    for name, value in vars(batch).items():
        if isinstance(value, np.ndarray):
            if value.shape[-1:] != (batch.size,) or value.dtype.kind not in "bf":
                return False
        elif not (name == "model" or np.isscalar(value) or isinstance(value, Objects)):
            return False
    return True
