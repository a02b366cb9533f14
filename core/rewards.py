"""Rewards that depend on the action alone: sure, normal, or 0 and 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import streams
from .arrays import Floats, Ints
from .batch import Batch, context_of


@dataclass(frozen=True, eq=False)
class RewardLaw:
    """The mean θ and the spread of each action's reward.

    Attributes:
        means: Each action's mean reward.
        sds: Each action's standard deviation.
        binary: Rewards are 0 and 1, with the outcomes `unpaid` and `paid`.
    """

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
        """Whether each action always pays its mean."""
        return not self.sds.any()

    def draw(self, world: Batch, action: Ints, purpose: int | None = None) -> tuple[Ints, Floats]:
        """The outcome and the reward of each organism's action. `purpose` is as for `Batch`."""
        context = context_of(world)
        if self.sure and not self.binary:
            return np.zeros(context.size, np.int32), streams.lookup(self.means, action)
        stream = context.key, context.trial, context.purpose_of_draw(purpose)
        if self.binary:
            return streams.bernoulli(*stream, self.means, action)
        return np.zeros(context.size, np.int32), streams.normal(
            *stream, self.means, self.sds, action
        )
