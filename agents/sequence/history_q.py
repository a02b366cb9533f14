"""The staged learner of Georgeon, Casado and Matignon (2015), Section 6."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import Array, Floats, Ints
from .trajectory_q import TrajectoryQ, locate


def rank_sum(uses: Array, gap: Floats, change: Floats) -> Floats:
    """Our ambiguity score, since the paper gives none: lowest for the most ambiguous trajectory.

    It adds three ranks: most used, closest two best Q-values, and largest mean change of Q. The
    arguments have shape (trajectories, organisms), and are NaN for trajectories not in use.
    """
    keys = (-uses, gap, -change)
    return np.asarray(sum(np.argsort(np.argsort(k, 0, "stable"), 0) for k in keys), np.float64)


class HistoryQ(TrajectoryQ):
    """Q-learning on trajectories that grow where they are ambiguous, in stages.

    It starts at order 1. Stage n has n × `random_trials` of random actions, `learning_trials`
    that explore a little, and `greedy_trials`. Between stages, the most ambiguous trajectories
    grow by one step. After the last stage it stays greedy. The defaults are the paper's, but the
    ambiguity score is a reconstruction.
    """

    name = "history-q"
    explore: Trait = parameter(
        0.1, "The chance ε of a random action while learning.", low=0, high=1, live=True
    )
    stages: int = parameter(3, "The number of stages.", low=1, high=100, usual=(1, 10))
    random_trials: int = parameter(40, "Random cycles in the first stage.", low=0)
    learning_trials: int = parameter(160, "Cycles with exploration ε in each stage.", low=0)
    greedy_trials: int = parameter(40, "Greedy cycles in each stage.", low=1)
    extend: int = parameter(
        3, "How many trajectories grow between stages.", low=0, high=1_000, usual=(0, 10)
    )
    ambiguity: Callable[[Array, Floats, Floats], Floats] = parameter(
        rank_sum, "From Python: a score of (uses, gap, change), lowest for the most ambiguous."
    )

    @cached_property
    def phase_ends(self) -> list[int]:
        """The last cycle of the random, the learning and the greedy phase of each stage."""
        later = self.learning_trials, self.greedy_trials
        stages = range(1, self.stages + 1)
        return list(accumulate(n for stage in stages for n in (stage * self.random_trials, *later)))

    def shape(self, roots: int, steps: int) -> tuple[int, int]:
        return roots + steps * (roots + self.extend * (self.stages - 1)), self.stages

    def grow_first_tree(self, batch: Batch) -> None:
        batch.children[: batch.roots] = batch.roots + batch.steps * np.c_[: batch.roots]

    def exploration(self, batch: Batch) -> Floats:
        phase = min(bisect_left(self.phase_ends, batch.trial), len(self.phase_ends) - 1) % 3
        return np.asarray(batch.explore) if phase == 1 else np.full(batch.size, float(phase == 0))

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        super().learn(batch, action, outcome, reward)
        if batch.trial in (stage_ends := self.phase_ends[2:-1:3]):
            self._extend_ambiguous(batch, stage_ends.index(batch.trial))

    def _extend_ambiguous(self, batch: Batch, done_before: int) -> None:
        in_use = (batch.uses > 0) & (batch.children == 0)
        uses = np.where(in_use, batch.uses, np.nan)
        best_two = np.sort(batch.q, axis=1)[:, -2:]
        gap = np.where(in_use, best_two[:, -1] - best_two[:, 0], np.nan)
        score = np.where(in_use, self.ambiguity(uses, gap, batch.change / uses), np.inf)
        free = batch.roots + batch.steps * (batch.roots + self.extend * done_before)
        for rank, states in enumerate(np.argsort(score, 0, "stable")[: self.extend]):
            (who,) = np.nonzero(in_use[states, np.arange(batch.size)])
            batch.children[states[who], who] = free + rank * batch.steps
        batch.uses[:], batch.change[:] = 0, 0
        batch.state = locate(batch.children, batch.history)
