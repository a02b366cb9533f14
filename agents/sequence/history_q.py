"""The staged learner of Georgeon, Casado and Matignon (2015), Section 6."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import Array, Floats, Ints
from .trajectory_q import TrajectoryQ
from .trajectory_tables import NO_CHILDREN, locate

# The phases of a stage, in order.
_RANDOM = 0
_LEARNING = 1
_GREEDY = 2
_PHASES_PER_STAGE = 3


def rank_sum(uses: Array, gap: Floats, change: Floats) -> Floats:
    """Our ambiguity score, since the paper gives none: lowest for the most ambiguous trajectory.

    It adds three ranks: most used, closest two best Q-values, and largest mean change of Q. The
    arguments have shape (trajectories, organisms), and are NaN for trajectories not in use.
    """
    return np.asarray(_ranks(-uses) + _ranks(gap) + _ranks(-change), np.float64)


def _ranks(values: Array) -> Array:
    """Each value's place in its column, from 0 for the lowest. Of equals, the first is lower."""
    order = np.argsort(values, axis=0, kind="stable")
    return np.argsort(order, axis=0)


class HistoryQ(TrajectoryQ):
    """Q-learning on trajectories that grow where they are ambiguous, in stages.

    It starts at order 1. Stage n has n × `random_trials` of random actions, `learning_trials`
    that explore a little, and `greedy_trials`. Between stages, the most ambiguous trajectories
    grow by one step. After the last stage it stays greedy. The defaults are the paper's, but the
    ambiguity score is a reconstruction.
    """

    name = "history-q"
    independent = trusted = True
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
        lengths = []
        for stage in range(1, self.stages + 1):
            lengths += [stage * self.random_trials, self.learning_trials, self.greedy_trials]
        return list(accumulate(lengths))

    def shape(self, roots: int, steps: int) -> tuple[int, int]:
        """The tree is at its largest in the last stage, and a stage adds at most one step."""
        return self._states_after(self.stages - 1, roots, steps), self.stages

    def _states_after(self, extensions: int, roots: int, steps: int) -> int:
        """The number of states once the tree has been extended so many times."""
        parents = roots + self.extend * extensions
        return roots + steps * parents

    def grow_first_tree(self, batch: Batch) -> None:
        """Start at order 1, where only the roots have children."""
        first_child = batch.roots + batch.steps * np.arange(batch.roots)
        batch.children[: batch.roots] = first_child[:, None]

    def exploration(self, batch: Batch) -> Floats:
        """The chance of a random action is 1, then `explore`, then 0 in each stage."""
        phases_done = bisect_left(self.phase_ends, batch.trial)
        all_done = phases_done == len(self.phase_ends)
        phase = _GREEDY if all_done else phases_done % _PHASES_PER_STAGE
        if phase == _RANDOM:
            return np.ones(batch.size)
        if phase == _LEARNING:
            return np.asarray(batch.explore)
        return np.zeros(batch.size)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Update Q, and extend the tree at the end of every stage but the last."""
        super().learn(batch, action, outcome, reward)
        stage_ends = self.phase_ends[_GREEDY:-1:_PHASES_PER_STAGE]
        if batch.trial in stage_ends:
            self._extend_ambiguous(batch, stage_ends.index(batch.trial))

    def _extend_ambiguous(self, batch: Batch, done_before: int) -> None:
        """Give children to each organism's most ambiguous trajectories, and count afresh."""
        in_use = (batch.uses > 0) & (batch.children == NO_CHILDREN)
        uses = np.where(in_use, batch.uses, np.nan)
        best_two = np.sort(batch.q, axis=1)[:, -2:]
        gap = np.where(in_use, best_two[:, -1] - best_two[:, 0], np.nan)
        mean_change = batch.change / uses
        score = np.where(in_use, self.ambiguity(uses, gap, mean_change), np.inf)
        most_ambiguous = np.argsort(score, axis=0, kind="stable")[: self.extend]

        first_free = self._states_after(done_before, batch.roots, batch.steps)
        everyone = np.arange(batch.size)
        for rank, states in enumerate(most_ambiguous):
            growing = np.flatnonzero(in_use[states, everyone])
            batch.children[states[growing], growing] = first_free + rank * batch.steps

        batch.uses[:] = 0
        batch.change[:] = 0
        batch.state = locate(batch.children, batch.history)
