"""Schedules as text, and phases that each organism goes through at its own pace."""

import re
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pydantic

from ...core import Batch, InputError, limits, parameter
from ...core.arrays import Array, Floats, Ints
from ...core.declared import Declared
from ...core.errors import unknown, within
from ...core.values import Name

KINDS = ("FR", "RR", "FI", "RI", "EXT")


def _tidy(text: str) -> str:
    found = re.fullmatch(
        r"EXT|(FR|FI)[ -]*0*([1-9]\d*)|(RR|RI)[ -]*0*([1-9]\d*(?:\.\d+)?)", text.strip().upper()
    )
    if not found:
        raise InputError(
            f"'{text}' is not a schedule. Write FR, RR, FI or RI and a number of 1 or more (whole "
            'for FR and FI), as in "RI 20", or EXT. For VR and VI, use RR and RI.'
        )
    return " ".join(filter(None, found.groups())) or "EXT"


Schedule = Annotated[str, pydantic.AfterValidator(_tidy)]


class Criterion(Declared):
    """Met once `right` of a phase's last `of` trials were right, so never before trial `of`."""

    right: int = parameter(..., "How many must be right.", low=1, high=limits.CRITERION_WINDOW)
    of: int = parameter(..., "Of how many.", low=1, high=limits.CRITERION_WINDOW)
    action: Name | None = parameter(None, "The right action. By default, the richest schedule's.")


class SchedulePhase(Declared):
    """It starts after trial `after`, or sooner if the phase before meets its criterion."""

    schedules: list[Schedule] = parameter(..., "One for each action.", live=True)
    after: int | None = parameter(None, "The last trial before it.", low=0, high=limits.TRIALS)
    criterion: Criterion | None = parameter(None, "Ends this phase for each organism.")


@dataclass(frozen=True, eq=False)
class Plan:
    """The phases as arrays, with the phase as the last axis. A window of 0 is no criterion."""

    kinds: Array
    sizes: Floats
    after: Array
    right: Array
    window: Array
    target: Array

    @classmethod
    def of(cls, phases: list[SchedulePhase], actions: tuple[str, ...]) -> "Plan":
        rows = []
        for n, phase in enumerate(phases):
            with within(*(("phases", n - 1) if n else ())):
                if len(phase.schedules) != len(actions):
                    raise InputError(f"needs {len(actions)}, one for each action.", "schedules")
                if phase.after is None and not phases[n - 1].criterion:
                    raise InputError(
                        "is required, since the phase before has no criterion.", "after"
                    )
                if (
                    n
                    and phase.after is not None
                    and phase.after < max(p.after or 0 for p in phases[:n])
                ):
                    raise InputError("must not be earlier than the phases before it.", "after")
                kinds = [KINDS.index(schedule.split()[0]) for schedule in phase.schedules]
                sizes = [float((schedule + " inf").split()[1]) for schedule in phase.schedules]
                after = limits.TRIALS if phase.after is None else phase.after
                rows.append((kinds, sizes, after, *_goal(phase.criterion, sizes, actions)))
        return cls(*(np.array(column).T.copy() for column in zip(*rows, strict=True)))

    def begin(self, world: Batch) -> None:
        world.phase = np.zeros(world.size, np.int32)
        world.recent, world.spent = np.zeros((2, world.size), np.int64)  # one bit for each trial
        world.took = np.full((len(self.after), world.size), np.nan)

    def start_due_phases(self, world: Batch) -> None:
        for phase in np.flatnonzero(self.after == world.trial - 1):
            self._enter(world, world.phase < phase, phase)

    def judge(self, world: Batch, action: Ints) -> None:
        if not self.window.any():
            return
        phase, everyone = world.phase, np.arange(world.size)
        window = self.window[phase]
        world.recent = (world.recent << 1 | (action == self.target[phase])) & ((1 << window) - 1)
        world.spent += 1
        met = (np.bitwise_count(world.recent) >= self.right[phase]) & (world.spent >= window)
        met &= np.isnan(world.took[phase, everyone])
        world.took[phase[met], everyone[met]] = world.spent[met]
        moving = met & (phase + 1 < len(self.after))
        self._enter(world, moving, phase[moving] + 1)

    @staticmethod
    def _enter(world: Batch, who: Array, phase: Array | np.intp) -> None:
        world.phase[who] = phase
        world.recent[who] = world.spent[who] = world.progress[:, who] = 0


def _goal(
    criterion: Criterion | None, sizes: list[float], actions: tuple[str, ...]
) -> tuple[int, int, int]:
    if criterion is None:
        return 1, 0, 0
    with within("criterion"):
        if criterion.right > criterion.of:
            raise InputError(f"{criterion.right} of {criterion.of} can never be met.")
        if criterion.action is None and sizes.count(min(sizes)) > 1:
            raise InputError("is required, since no one schedule is the richest.", "action")
        if criterion.action not in (None, *actions):
            raise InputError(unknown("action", criterion.action, actions), "action")
    right = actions.index(criterion.action) if criterion.action else sizes.index(min(sizes))
    return criterion.right, criterion.of, right
