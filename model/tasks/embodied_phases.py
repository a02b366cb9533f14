"""Embodied tasks that change on set cycles."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

from ...core import limits, parameter
from ...core.errors import within
from .embodied import EmbodiedTask
from .phases import TaskPhase, Timetable, phases_of


class EmbodiedPhase(TaskPhase):
    """What holds from cycle `after` + 1 on. What it leaves out stays as it was."""

    after: int = parameter(..., "The last cycle before it.", low=0, high=limits.TRIALS)


class PhasedTask(EmbodiedTask):
    """A task whose `phases` each replace some of its keys."""

    independent = True

    @cached_property
    def _timetable(self) -> Timetable:
        return Timetable(phases_of(self))

    @cached_property
    def _later_stages(self) -> list[Self]:
        self._timetable.phase_after(0)  # refuses phases that are out of order
        stages = [self]
        for index, phase in enumerate(phases_of(self)):
            keys = {name: value for name, value in phase if value is not None and name != "after"}
            with within(f"phases.{index}"):
                stages.append(stages[-1].replace(phases=[], **keys))
        return stages[1:]

    def _stages(self) -> Iterator[Self]:
        yield self  # first, so that a fault of its own is not put down to a phase
        yield from self._later_stages

    def _in_force(self, trial: int) -> Self:
        begun = self._timetable.phase_after(trial - 1)
        return self._later_stages[begun - 1] if begun else self
