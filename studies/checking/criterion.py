"""Trials to criterion, and designs in which meeting it ended a phase."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core import InputError, limits
from ...core.arrays import Array, Floats
from ...core.values import whole_number
from .phases import Phases

# Phases were ended by the criterion if this share of them stop within a window of meeting it.
_MOST = 0.75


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

    def ended(self, met: Floats, phases: Phases) -> Array:
        """Whether each phase was one that it ends, to judge by when the subjects met it."""
        lengths = phases.lengths
        ends_soon = np.isfinite(met) & (lengths - met < self.of)
        has_ended = np.zeros(len(lengths), bool)
        for stage in (~phases.is_reversal, phases.is_reversal):
            if stage.any() and np.ptp(lengths[stage]) and ends_soon[stage].mean() >= _MOST:
                has_ended |= stage
        return has_ended
