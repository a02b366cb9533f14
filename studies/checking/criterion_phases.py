"""Phases that ended at a criterion, which end for a simulated subject when it meets it too.

The late rows of such a phase exist only because the real subject had not yet learned. Played at
the real lengths, even the true rule would do better on them than the subjects did.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from ...core.arrays import Array, Floats
from .behaviour import Behaviour
from .simulated_trials import SimulatedTrials
from .simulator import Simulator
from .statistics import SummaryStatistics


class CriterionPhases:
    """Repeats the rows of each phase that ends at a criterion, up to the longest real phase.

    A subject that meets the criterion goes on for as many trials as the real one then did.

    Attributes:
        most_rows: The most that a replicate can have.
    """

    def __init__(self, simulator: Simulator, summary: SummaryStatistics) -> None:
        self._simulator = simulator
        self._summary = summary
        phases = summary.schedule.phases
        self._starts = phases.bounds[:-1]
        self._real = phases.lengths
        self._begins_block = ~phases.is_reversal
        first_of_block = np.flatnonzero(self._begins_block)[self._begins_block.cumsum() - 1]
        self._order = np.arange(len(self._real)) - first_of_block
        # One that the real subject never finished was cut short, and so is no longer here.
        was_met = summary.ends_at_criterion & np.isfinite(summary.met)
        self._longest = np.where(was_met, self._real.max(), self._real)
        self._overshoot = np.where(was_met, self._real - summary.met, 0)
        self.most_rows = int(self._longest.sum())

    def studies(self, traits: Mapping[str, Floats], chunk: range, seed: int) -> Iterator[Behaviour]:
        """What is done in each replicate. The arguments are as for `Simulator.simulate`."""
        lengths = self._lengths(traits, chunk, seed)
        rows, simulated = self._simulate(lengths, traits, chunk, seed)
        edges = np.r_[0, lengths.sum(axis=1).cumsum()]
        for n, phase_lengths in enumerate(lengths):
            own = slice(edges[n], edges[n + 1])
            schedule = self._summary.schedule.along(rows[own], phase_lengths)
            yield schedule.played(simulated.of(0, own))

    def _lengths(self, traits: Mapping[str, Floats], chunk: range, seed: int) -> Array:
        """The phases' lengths in each replicate, found in turn. Each pass repeats the last."""
        summary = self._summary
        lengths = np.tile(self._real, (len(chunk), 1))
        for order in np.unique(self._order[summary.ends_at_criterion]):
            now = summary.ends_at_criterion & (self._order == order)
            lengths[:, now] = self._longest[now]
            so_far = lengths * (self._order <= order)
            rows, simulated = self._simulate(so_far, traits, chunk, seed)
            study = summary.schedule.along(rows, so_far).played(simulated.of(0))
            ends = so_far.cumsum().reshape(so_far.shape)[:, now]
            starts = ends - self._longest[now]
            met = summary.criterion.met_on(study.is_success, starts, ends, study.can_end_phase)
            lengths[:, now] = np.minimum(met + self._overshoot[now], self._longest[now])
        return lengths

    def _simulate(
        self, lengths: Array, traits: Mapping[str, Floats], chunk: range, seed: int
    ) -> tuple[Array, SimulatedTrials]:
        """All the replicates as one long table: its rows in the real one, and what was done."""
        starts = lengths.cumsum().reshape(lengths.shape) - lengths
        replicate, phase = np.divmod(
            np.repeat(np.arange(lengths.size), lengths.ravel()), len(self._real)
        )
        done = np.arange(len(phase)) - starts[replicate, phase]
        rows = self._starts[phase] + done % self._real[phase]
        simulator = self._simulator.along(rows, np.append(starts[:, self._begins_block], len(rows)))
        of_row, subject = simulator.conditions
        conditions = simulator.conditions._replace(of_row=of_row + replicate * len(subject))
        first_column = chunk.start * np.count_nonzero(self._begins_block)
        simulator = replace(simulator, conditions=conditions)
        return rows, simulator.simulate_columns(traits, 1, int(first_column), seed)
