"""Phases of schedules, which each organism goes through at its own pace."""

from dataclasses import dataclass

import numpy as np

from ...core import InputError, limits, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.errors import unknown, within
from ...core.values import Name
from .phases import RightOfLast, TaskPhase, count_attempt, enter
from .schedule_text import Schedule, kind_of, size_of


class Criterion(RightOfLast):
    """Met once `right` of a phase's last `of` trials were right, so never before trial `of`."""

    action: Name | None = parameter(None, "The right action. By default, the richest schedule's.")


class SchedulePhase(TaskPhase):
    """A phase that starts after trial `after`, or once the phase before meets its criterion."""

    schedules: list[Schedule] = parameter(..., "One for each action.", live=True)
    after: int | None = parameter(None, "The last trial before it.", low=0, high=limits.TRIALS)
    criterion: Criterion | None = parameter(None, "Ends this phase for each organism.")


@dataclass(frozen=True, eq=False)
class ScheduleTables:
    """The phases of schedules as arrays, with the phase as the last axis.

    Attributes:
        kinds: [action, phase]: the kind of schedule.
        sizes: [action, phase]: the schedule's number.
        target: The index of the action that the criterion counts as right.
    """

    kinds: Array
    sizes: Floats
    target: Array

    @classmethod
    def of(cls, phases: list[SchedulePhase], actions: tuple[str, ...]) -> "ScheduleTables":
        """Check the phases and make their tables. The first is the task's own, from trial 1."""
        kinds = []
        sizes = []
        targets = []
        for n, phase in enumerate(phases):
            key = ("phases", n - 1) if n else ()
            with within(*key):
                if len(phase.schedules) != len(actions):
                    raise InputError(f"needs {len(actions)}, one for each action.", "schedules")
                kinds.append([kind_of(schedule) for schedule in phase.schedules])
                sizes.append([size_of(schedule) for schedule in phase.schedules])
                targets.append(_target(phase.criterion, sizes[n], actions))
        return cls(np.column_stack(kinds), np.column_stack(sizes), np.array(targets))


@compiled
def start_phase(due: int, phase: Ints, recent: Array, spent: Array, progress: Array) -> None:
    """Move on those who have not yet reached a phase that is due, with their schedules at zero."""
    for i in range(len(phase)):
        if enter(due, i, phase, recent, spent):
            progress[:, i] = 0


@compiled
def judge(
    plan: Array,
    target: Array,
    action: Ints,
    phase: Ints,
    recent: Array,
    spent: Array,
    took: Floats,
    progress: Array,
) -> None:
    """Count this trial towards each organism's criterion, and move on those who meet it."""
    for i in range(len(phase)):
        if count_attempt(action[i] == target[phase[i]], plan, i, phase, recent, spent, took):
            progress[:, i] = 0


def _target(criterion: Criterion | None, sizes: list[float], actions: tuple[str, ...]) -> int:
    """Check a criterion. Unless it names an action, the one with the smallest schedule is right."""
    if criterion is None:
        return 0
    criterion.require_reachable()
    richest = min(sizes)
    with within("criterion"):
        if criterion.action is None and sizes.count(richest) > 1:
            raise InputError("is required, since no one schedule is the richest.", "action")
        if criterion.action not in (None, *actions):
            raise InputError(unknown("action", criterion.action, actions), "action")
    return actions.index(criterion.action) if criterion.action else sizes.index(richest)
