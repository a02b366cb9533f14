"""Rewards that depend on the action alone: sure, normal, or 0 and 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import streams
from .arrays import Floats, Ints
from .batch import Batch


@dataclass(frozen=True, eq=False)
class RewardLaw:
    """The mean θ and the spread of each action's reward."""

    means: Floats
    sds: Floats
    binary: bool = False

    @classmethod
    def normal(cls, means: ArrayLike, sd: ArrayLike = 0.0) -> "RewardLaw":
        """Normal rewards, which are sure where `sd` is 0."""
        theta = np.array(means, dtype=np.float64)
        return cls(theta, np.full(theta.shape, sd, dtype=np.float64))

    @classmethod
    def bernoulli(cls, probabilities: ArrayLike) -> "RewardLaw":
        """A reward of 1 with these probabilities, else 0."""
        theta = np.array(probabilities, dtype=np.float64)
        return cls(theta, np.sqrt(theta * (1 - theta)), binary=True)

    @cached_property
    def sure(self) -> bool:
        return not self.sds.any()

    def draw(self, world: Batch, action: Ints, purpose: int = 0) -> tuple[Ints, Floats]:
        """The outcome and the reward of each organism's action."""
        if self.binary:
            return streams.bernoulli(world.key, world.trial, purpose, self.means, action)
        outcome = np.zeros(world.size, np.int32)
        if self.sure:
            return outcome, streams.lookup(self.means, action)
        return outcome, streams.normal(
            world.key, world.trial, purpose, self.means, self.sds, action
        )
