"""How a population runs code that does not declare its organisms `independent`.

A group that runs any is *interdependent*: it is kept in one tile, on one thread, and all groups go
trial by trial. Such a task has one world for all groups. Then what is recorded, threads and tiles
change nothing, whatever the code shares.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from ..agents import Fixed
from ..core import Batch, InputError, Rule, Task
from ..core.batch import Objects
from .cohorts.cohort import Cohort
from .dependence_probe import depends_on_others
from .group import Group

UNDECLARED = "does not declare `independent = True`"


def is_interdependent(task: Task, rule: Rule) -> bool:
    """Whether the organisms of a group may affect each other in ways that no class declares."""
    return not ((task.independent or task.together) and rule.independent)


def needs_one_world(task: Task, groups: Sequence[Group]) -> bool:
    """Whether the organisms of several tiles must share a world."""
    return task.together or (not task.independent and len(groups) > 1)


def require_can_step_alone(task: Task, cohort: Cohort) -> None:
    """Refuse organisms that are found to affect each other, and warn if others might."""
    _require_no_lists_of_organisms(task, cohort, "step alone")
    rule = cohort.rule
    undeclared: list[Task | Rule] = [] if task.independent else [task]
    undeclared += [] if rule.independent or rule.per_organism else [rule]
    risk = "An organism that steps alone sees only its own column"
    _require_no_dependence(undeclared, task, cohort, "step alone", risk)


def require_can_leave(task: Task, cohort: Cohort) -> None:
    """Refuse to remove an organism from a game, and warn if other state might then be misread."""
    if task.together:
        raise InputError(
            f"an organism cannot be removed from {type(task).__name__}, since its organisms share "
            "one world, in which the others count on it. For deaths in such a world, put a "
            "`Learner` in a Mesa model of your own."
        )
    _require_no_lists_of_organisms(task, cohort, "be removed")
    rule, tile = cohort.rule, cohort.tiles[0]
    is_parted = needs_one_world(task, cohort.model.groups)
    undeclared: list[Task | Rule] = []
    if is_parted or not (task.independent or _is_plain(tile.world)):
        undeclared.append(task)
    if not (rule.independent or rule.per_organism or _is_plain(tile.organisms)):
        undeclared.append(rule)
    risk = "A removal shifts the columns of the other organisms"
    risk += ", and gives each group its own world" if is_parted else ""
    _require_no_dependence(undeclared, task, cohort, "be removed", risk)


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


def _require_no_dependence(
    undeclared: Sequence[Task | Rule], task: Task, cohort: Cohort, deed: str, risk: str
) -> None:
    if not undeclared:
        return
    names = " or ".join(type(owner).__name__ for owner in undeclared)
    if cohort.rule in undeclared:
        traits = {name: cohort.trait(name) for name in cohort.rule.traits()}
        traits |= {} if cohort.starts is None else {"start": cohort.starts}
        depends = depends_on_others(
            task, cohort.rule, cohort.size, {"model": cohort.model} | traits
        )
    else:
        everyone = sum(group.size for group in cohort.model.groups)
        depends = depends_on_others(task, Fixed(), everyone, {})
    if depends:
        raise InputError(
            f"an organism cannot {deed}, since under {names} its life depends on what others do. "
            f"{risk}. Call model.step(), and give such a task `together = True`."
        )
    warnings.warn(
        f"{names} {UNDECLARED}. {risk}, so the results are wrong if its organisms affect each "
        "other. If `check_task` or `check_rule` passes, declare it.",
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
