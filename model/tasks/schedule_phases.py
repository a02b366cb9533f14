"""Phases of schedules, which each organism goes through at its own pace."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core import Batch, InputError, limits, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.errors import unknown, within
from ...core.values import Name
from .criterion import RightOfLast, count_attempt, require_reachable
from .phases import TaskPhase
from .schedule_text import Schedule, kind_of, size_of


class Criterion(RightOfLast):
    """Met once `right` of a phase's last `of` trials were right, so never before trial `of`."""

    action: Name | None = parameter(None, "The right action. By default, the richest schedule's.")


class SchedulePhase(TaskPhase):
    """It starts after trial `after`, or sooner if the phase before meets its criterion."""

    schedules: list[Schedule] = parameter(..., "One for each action.", live=True)
    after: int | None = parameter(None, "The last trial before it.", low=0, high=limits.TRIALS)
    criterion: Criterion | None = parameter(None, "Ends this phase for each organism.")


class _Goal(NamedTuple):
    """A criterion as numbers: action `target` on `right` of the last `window` trials."""

    right: int
    window: int
    target: int


_NO_GOAL = _Goal(right=1, window=0, target=0)  # one of no trials is never met


@dataclass(frozen=True, eq=False)
class Plan:
    """The phases as arrays, with the phase as the last axis.

    Attributes:
        kinds: [action, phase]: the kind of schedule.
        sizes: [action, phase]: the schedule's number.
        after: The trial after which the phase starts at the latest.
        right: How many trials of the window must be right.
        window: How many trials the criterion looks back on, or 0 if there is no criterion.
        target: The index of the right action.
    """

    kinds: Array
    sizes: Floats
    after: Array
    right: Array
    window: Array
    target: Array

    @classmethod
    def of(cls, phases: list[SchedulePhase], actions: tuple[str, ...]) -> "Plan":
        """Check the phases and make their plan. The first is the task's own, from trial 1."""
        kinds = []
        sizes = []
        goals = []
        latest = 0
        for n, phase in enumerate(phases):
            key = ("phases", n - 1) if n else ()
            with within(*key):
                if len(phase.schedules) != len(actions):
                    raise InputError(f"needs {len(actions)}, one for each action.", "schedules")
                if n:
                    _check_start(phase, phases[n - 1], latest)
                latest = phase.after or latest
                kinds.append([kind_of(schedule) for schedule in phase.schedules])
                sizes.append([size_of(schedule) for schedule in phase.schedules])
                goals.append(_goal(phase.criterion, sizes[n], actions))
        afters = [limits.TRIALS if phase.after is None else phase.after for phase in phases]
        return cls(
            kinds=np.column_stack(kinds),
            sizes=np.column_stack(sizes),
            after=np.array(afters),
            right=np.array([goal.right for goal in goals]),
            window=np.array([goal.window for goal in goals]),
            target=np.array([goal.target for goal in goals]),
        )

    def begin(self, world: Batch) -> None:
        """Put everyone in the first phase."""
        world.phase = np.zeros(world.size, np.int32)
        world.recent = np.zeros(world.size, np.int64)  # see `count_attempt`
        # The trials spent in the present phase, and those that each phase's criterion took.
        world.spent = np.zeros(world.size, np.int64)
        world.took = np.full((len(self.after), world.size), np.nan)

    def due_phase(self, trial: int) -> int:
        """The latest phase that starts with this trial, or 0 if none does."""
        return int(np.flatnonzero(self.after == trial - 1).max(initial=0))

    def trials_to_next_start(self, trial: int) -> int:
        """The trials from this one on, before another phase starts by the clock."""
        return int(self.after[self.after >= trial].min(initial=limits.TRIALS + trial)) - trial + 1


@compiled
def start_phase(due: int, phase: Ints, recent: Array, spent: Array, progress: Array) -> None:
    """Move on those who have not yet reached a phase that is due."""
    for i in range(len(phase)):
        if phase[i] < due:
            _enter(due, i, phase, recent, spent, progress)


@compiled
def judge(
    goals: Array,
    action: Ints,
    phase: Ints,
    recent: Array,
    spent: Array,
    took: Floats,
    progress: Array,
) -> None:
    """Count this trial towards each organism's criterion, and move on those who meet it.

    The rows of `goals` are a plan's `right`, `window` and `target`.
    """
    for i in range(len(phase)):
        right, window, target = goals[0, phase[i]], goals[1, phase[i]], goals[2, phase[i]]
        is_met = count_attempt(action[i] == target, right, window, i, recent, spent)
        if is_met and np.isnan(took[phase[i], i]):
            took[phase[i], i] = spent[i]
            if phase[i] + 1 < len(took):
                _enter(phase[i] + 1, i, phase, recent, spent, progress)


@compiled
def _enter(new: int, i: int, phase: Ints, recent: Array, spent: Array, progress: Array) -> None:
    """Start a phase for organism i, with its criterion and its schedules at zero."""
    phase[i] = new
    recent[i] = 0
    spent[i] = 0
    for k in range(len(progress)):
        progress[k, i] = 0


def _check_start(phase: SchedulePhase, previous: SchedulePhase, latest: int) -> None:
    """Refuse a phase that would never start, or would start before an earlier one."""
    if phase.after is None:
        if not previous.criterion:
            raise InputError("is required, since the phase before has no criterion.", "after")
    elif phase.after < latest:
        raise InputError("must not be earlier than the phases before it.", "after")


def _goal(criterion: Criterion | None, sizes: list[float], actions: tuple[str, ...]) -> _Goal:
    """Check a criterion. Unless it names an action, the one with the smallest schedule is right."""
    if criterion is None:
        return _NO_GOAL
    require_reachable(criterion)
    richest = min(sizes)
    with within("criterion"):
        if criterion.action is None and sizes.count(richest) > 1:
            raise InputError("is required, since no one schedule is the richest.", "action")
        if criterion.action not in (None, *actions):
            raise InputError(unknown("action", criterion.action, actions), "action")
    target = actions.index(criterion.action) if criterion.action else sizes.index(richest)
    return _Goal(criterion.right, criterion.of, target)
