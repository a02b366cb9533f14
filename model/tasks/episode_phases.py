"""Phases of a task with episodes, which each organism goes through at its own pace."""

from collections.abc import Sequence

import numpy as np

from ...core import InputError, limits, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.errors import within
from .criterion import RightOfLast, count_attempt, require_reachable
from .phases import TaskPhase
from .state_tables import States, Where

# The rows of a plan, which has a column for each phase.
AFTER = 0  # the trial after which it starts at the latest
RIGHT = 1  # how many episodes of its window must be right to end it
WINDOW = 2  # 0 if no criterion ends it

_ROUNDING = 1e-12  # rewards that cancel, such as 0.1 + 0.2 − 0.3, are not above 0


class EpisodeCriterion(RightOfLast):
    """Met once `right` of a phase's last `of` episodes each earned more than 0 in all."""


class StimuliPhase(TaskPhase):
    """It starts after trial `after`, or once an organism meets `criterion` in the phase before.

    What it leaves out stays as it was.
    """

    after: int | None = parameter(None, "The last trial before it.", low=0, high=limits.TRIALS)
    criterion: EpisodeCriterion | None = parameter(
        None, "What starts it for each organism, such as {right = 8, of = 10}."
    )
    first: Where = parameter(None, "Where episodes now start.", low=0, high=1)
    states: States = parameter({}, "For some states, what some actions now do.")


def plan_of(own: EpisodeCriterion | None, phases: Sequence[StimuliPhase]) -> Array:
    """Check the phases, and make their plan. Its first column is the task's own phase.

    Args:
        own: The task's own criterion. Without one, a phase's `after` or `criterion` says when it
            starts. With one, as on `schedules`, a criterion ends the phase in whose table it is.
        phases: The later phases.
    """
    criteria = [phase.criterion for phase in phases]
    endings = [own, *criteria] if own else [*criteria, None]
    keys = [(), *(("phases", n) for n in range(len(phases)))]
    for key, criterion in zip(keys, [own, *criteria], strict=True):
        if criterion:
            with within(*key):
                require_reachable(criterion)
    latest = -1
    for n, phase in enumerate(phases):
        with within("phases", n):
            if not own and phase.criterion and phase.after is not None:
                raise InputError(
                    "starts by `after` or by `criterion`, not both. To start it at a criterion "
                    "or by that trial at the latest, move the criterion up to [task]."
                )
            if phase.after is None and not endings[n]:
                raise InputError("needs `after` or `criterion`, or it would never start.")
            if phase.after is not None and phase.after <= latest:
                raise InputError(f"must be later than the one before it ({latest}).", "after")
        latest = latest if phase.after is None else phase.after
    afters = [limits.TRIALS + 1 if phase.after is None else phase.after for phase in phases]
    rights = [criterion.right if criterion else 1 for criterion in endings]
    windows = [criterion.of if criterion else 0 for criterion in endings]
    return np.array([[0, *afters], rights, windows])


def phase_after(plan: Array, trial: int) -> int:
    """The latest phase that starts once this trial is over, or 0 if none does."""
    return int(np.flatnonzero(plan[AFTER] == trial).max(initial=0))


def trials_to_next_start(plan: Array, trial: int) -> int:
    """The trials from this one on that have the same `phase_after`."""
    later = plan[AFTER][plan[AFTER] >= trial]
    return max(int(later.min(initial=limits.TRIALS + trial)) - trial, 1)


@compiled
def judge_episodes(
    plan: Array,
    reward: Floats,
    ended: Array,
    earned: Floats,
    phase: Ints,
    recent: Array,
    spent: Array,
    took: Floats,
) -> None:
    """Count each episode that has ended toward the criterion, and move on those who meet it."""
    for i in range(len(phase)):
        earned[i] += reward[i]
        if not ended[i]:
            continue
        right, window = plan[RIGHT, phase[i]], plan[WINDOW, phase[i]]
        is_met = count_attempt(earned[i] > _ROUNDING, right, window, i, recent, spent)
        earned[i] = 0.0
        if is_met and np.isnan(took[phase[i], i]):
            took[phase[i], i] = spent[i]
            enter(min(phase[i] + 1, len(took) - 1), i, phase, recent, spent)


@compiled
def enter(new: int, i: int, phase: Ints, recent: Array, spent: Array) -> None:
    """Start a phase for organism i, unless it has got that far."""
    if phase[i] < new:
        phase[i] = new
        recent[i] = 0
        spent[i] = 0
