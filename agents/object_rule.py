"""The adapter for learners that are one Python object for each organism."""

from abc import abstractmethod
from typing import Protocol

import numpy as np

from ..core import Batch, Repertoire, Rule
from ..core.arrays import Floats, Ints
from ..core.batch import Objects

_USUAL_MIND_BYTES = 10_000


class LearnerObject(Protocol):
    """The Python object that holds one organism's memory, and chooses and learns."""

    def choose(self, draw: float) -> int:
        """The index of an action. `draw` is this trial's random number, in [0, 1)."""

    def learn(self, action: int, outcome: int, reward: float) -> None:
        """Take in what happened."""


class ObjectRule(Rule):
    """A rule whose memory is a growing structure, kept in one object for each organism.

    A subclass writes `create`, which returns an object with `choose(draw)` and
    `learn(action, outcome, reward)`. These objects are `batch.minds`.
    """

    independent = True
    per_organism = True

    @abstractmethod
    def create(self, batch: Batch, column: int) -> LearnerObject:
        """The newborn object of the organism in one column of the batch."""

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """A guess, which a subclass may better."""
        return _USUAL_MIND_BYTES

    def begin(self, batch: Batch) -> None:
        """Make each organism's object."""
        batch.minds = Objects(self.create(batch, column) for column in range(batch.size))

    def choose(self, batch: Batch) -> Ints:
        """Ask each organism's object for its action."""
        draws = batch.uniform().tolist()
        actions = [learner.choose(draw) for learner, draw in zip(batch.minds, draws, strict=True)]
        return np.array(actions, dtype=np.int32)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Tell each organism's object what it did and got."""
        interactions = zip(action.tolist(), outcome.tolist(), reward.tolist(), strict=True)
        for learner, interaction in zip(batch.minds, interactions, strict=True):
            learner.learn(*interaction)
