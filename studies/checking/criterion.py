"""Trials to criterion, and designs in which meeting it ended a phase."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core import InputError, limits
from ...core.arrays import Array, Floats
from ...core.values import whole_number
from ...model.tasks.phases import RIGHT, WINDOW
from ..payoffs.task_means import PhaseMeans
from .phases import Phases

# Phases were ended by the criterion if this share of them stop within a window of meeting it.
_MOST = 0.75
_LEFT_OVER = 0.75  # the most of the lengths' variance that may be in what follows meeting it
_LONGEST_WINDOW = 30  # of a criterion that is looked for
_FEWEST_PHASES = 5  # that must bear such a criterion out


class Criterion(NamedTuple):
    """Met once `right` of a phase's last `of` trials were right, so never before trial `of`."""

    right: int
    of: int

    @classmethod
    def checked(cls, given: Any) -> "Criterion":
        """From a pair of numbers, or from a table as a scenario and run.json have it."""
        if isinstance(given, Mapping) and set(given) == set(cls._fields):
            given = given["right"], given["of"]
        if np.shape(given) != (2,):
            raise InputError(f"must be a pair, such as (17, 20), not {given!r}.", "criterion")
        window = whole_number(given[1], "criterion", 1, limits.CRITERION_WINDOW)
        return cls(whole_number(given[0], "criterion", 1, window), window)

    @classmethod
    def of_task(cls, by_phase: PhaseMeans | None) -> "Criterion | None":
        """The criterion that ends a task's first phase, if one does."""
        if by_phase is None:
            return None
        right, window = by_phase.timetable.plan[[RIGHT, WINDOW], 0].tolist()
        return cls(right, window) if window else None

    @classmethod
    def that_ended(cls, phases: Phases, is_right: Array, scored: Array) -> "Criterion | None":
        """The criterion that most phases stop on the very trial of meeting, if there is one."""
        judged = _not_cut_short(np.ones(len(phases.lengths), bool), phases)
        lengths = phases.lengths[judged]
        found, most = None, _MOST * len(lengths)
        for window in range(2, _LONGEST_WINDOW + 1) if np.ptp(lengths) else ():
            # A phase of just one window meets a lax criterion on its last trial, whatever ended it.
            is_telling = lengths > window
            for right in range(window, window // 2, -1):
                criterion = cls(right, window)
                stops = criterion.met_in(phases, is_right, scored)[judged] == lengths
                needed = max(_MOST * is_telling.sum(), _FEWEST_PHASES)
                if stops.sum() > most and stops[is_telling].sum() >= needed:
                    found, most = criterion, stops.sum()
        return found

    def __str__(self) -> str:
        return f"{self.right} right of the last {self.of}"

    def met_on(
        self, is_right: Array, starts: Array, ends: Array, scored: Array | None = None
    ) -> Floats:
        """The trial on which it is first met in each stretch of rows, or infinity.

        Rows that are not `scored` are in no window.
        """
        rows = np.arange(len(is_right)) if scored is None else np.flatnonzero(scored)
        total = np.r_[0, is_right[rows].cumsum()]
        windows = np.flatnonzero(total[self.of :] - total[: -self.of] >= self.right)
        window_ends = np.r_[rows[windows + self.of - 1] + 1, math.inf]
        last_row = window_ends[np.searchsorted(rows[windows], starts)]
        return np.where(last_row <= ends, last_row - starts, math.inf)

    def met_in(self, phases: Phases, is_right: Array, scored: Array) -> Floats:
        """The trial of each phase on which it is first met, or infinity."""
        return self.met_on(is_right, phases.bounds[:-1], phases.bounds[1:], scored)

    def ended(self, met: Floats, phases: Phases) -> Array:
        """Whether each phase was one that it ends, to judge by when the subjects met it.

        Short phases on a timetable also stop soon after it is met. But theirs are lengths that do
        not follow the learning, so what comes after meeting it varies as much as they do.
        """
        has_ended = np.zeros(len(met), bool)
        for stage in (~phases.is_reversal, phases.is_reversal):
            judged = _not_cut_short(stage, phases)
            lengths, overshoot = phases.lengths[judged], (phases.lengths - met)[judged]
            was_met = np.isfinite(overshoot)
            if not (judged.any() and np.ptp(lengths)):
                continue
            if np.mean(was_met & (overshoot < self.of)) >= _MOST:
                spread = overshoot[was_met].var()
                has_ended |= stage & (spread == 0 or spread < _LEFT_OVER * lengths[was_met].var())
        return has_ended


USUAL_CRITERION = Criterion(17, 20)


def _not_cut_short(among: Array, phases: Phases) -> Array:
    """Which of some phases a reversal ended, or else all. A block may end at any point."""
    were_reversed = among & ~phases.ends_block
    return np.asarray(were_reversed if were_reversed.any() else among)
