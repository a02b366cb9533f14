"""The adapter for learners that are one Python object for each organism."""

from abc import abstractmethod
from typing import Any, Protocol

import numpy as np

from ..core import Batch, Repertoire, Rule
from ..core.arrays import Floats, Ints
from ..core.batch import Objects


class Mind(Protocol):
    """One organism's learner."""

    def choose(self, draw: float) -> int:
        """The index of an action. `draw` is this trial's random number, in [0, 1)."""

    def learn(self, action: int, outcome: int, reward: float) -> None:
        """Take in what happened."""


class ObjectRule(Rule):
    """Gives the batch interface to minds whose memory is a growing structure."""

    per_organism = True

    @abstractmethod
    def create(self, batch: Batch, column: int) -> Mind:
        """The newborn mind of one organism."""

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        return 10_000

    def begin(self, batch: Batch) -> None:
        batch.minds = Objects(self.create(batch, column) for column in range(batch.size))

    def choose(self, batch: Batch) -> Ints:
        draws = zip(batch.minds, batch.uniform().tolist(), strict=True)
        return np.array([mind.choose(draw) for mind, draw in draws], dtype=np.int32)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        events: Any = zip(action.tolist(), outcome.tolist(), reward.tolist(), strict=True)
        for mind, event in zip(batch.minds, events, strict=True):
            mind.learn(*event)
