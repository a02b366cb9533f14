"""Which groups' organisms may affect each other, though their task does not say `together`.

Such a group is *entangled*: it is kept in one tile, on one thread, and every group goes trial by
trial. So what is recorded, threads and tiles still change nothing.
"""

from collections.abc import Sequence

from ..agents import AgentRule, Fixed
from ..core import InputError, Rule, Task
from ..core.arrays import BLOCK
from ..core.registry import is_built_in
from .engine.cohort import TILE_BYTES, Cohort, Newborns
from .engine.cycle import all_steps
from .engine.sharing import Rehearsal, Sharing
from .group import Group


def find_entangled(
    task: Task, groups: Sequence[Group], founders: Sequence[Newborns], evolving: bool
) -> list[int]:
    """The numbers of the entangled groups. A user's code is rehearsed only if it would be cut up.

    Raises:
        InputError: The task's organisms share state, and there are several groups.
    """
    everyone = sum(group.size for group in groups)
    repertoire = task.repertoire()
    # In evolution any group may come to hold everyone.
    is_large = [
        (everyone if evolving else group.size) * group.rule.bytes_per_organism(repertoire)
        > TILE_BYTES
        for group in groups
    ]
    if not is_built_in(type(task)) and not task.together and (len(groups) > 1 or any(is_large)):
        sharing = Rehearsal(Fixed(), task, 0, {}, everyone).sharing()
        if sharing is Sharing.OTHERS and len(groups) > 1:
            raise InputError(
                f"the organisms of {type(task).__name__} affect each other, but each group would "
                "have a world of its own. Give the task `together = True`.",
                "task",
            )
        if sharing is not Sharing.NOTHING:
            return list(range(len(groups)))

    def is_entangled(index: int, rule: Rule) -> bool:
        if _can_reach_model(rule):
            return True
        is_cut_up = is_large[index] or (all_steps(type(rule), type(task)) and everyone > BLOCK)
        if is_built_in(type(rule)) or not is_cut_up:
            return False
        if task.together:  # it cannot be rehearsed without the other groups
            return True
        size, traits = founders[index]
        sharing = Rehearsal(rule, task, index, traits, size).sharing()
        if sharing in (Sharing.ORDER, Sharing.OTHERS) and all_steps(type(rule), type(task)):
            problem = "must work out each organism's state from its own column and `draw` alone."
            raise InputError(f"the steps of {rule.label} {problem}", f"groups.{index}")
        return sharing is not Sharing.NOTHING

    return [index for index, group in enumerate(groups) if is_entangled(index, group.rule)]


def require_can_step_alone(task: Task, cohort: Cohort) -> None:
    """Refuse to step one organism if its task or its rule keeps state that is not its own."""
    on_task = Rehearsal(Fixed(), task, cohort.index, {}, cohort.size)
    if not is_built_in(type(task)) and not on_task.can_step_alone():
        raise _cannot_step_alone(type(task).__name__, "give it `together = True`")
    rule = cohort.rule
    if not is_built_in(type(rule)) and not rule.per_organism:
        traits = {name: cohort.trait(name) for name in rule.traits()}
        if not Rehearsal(rule, task, cohort.index, traits, cohort.size).can_step_alone():
            raise _cannot_step_alone(rule.label, "call model.step()")


def _can_reach_model(rule: Rule) -> bool:
    """A user's Python objects, plain Mesa agents among them, can read anything at any time."""
    return isinstance(rule, AgentRule) or (rule.per_organism and not is_built_in(type(rule)))


def _cannot_step_alone(owner: str, otherwise: str) -> InputError:
    return InputError(
        f"an organism cannot step alone, since {owner} keeps state that its organisms share. Keep "
        f"all state in arrays whose last axis is the organism, or {otherwise}."
    )
