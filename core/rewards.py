"""Rewards that depend on the action alone: sure, normal, or 0 and 1."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import streams
from .arrays import Floats, Ints, Keys, inlined
from .batch import Batch, context_of
from .saving import stored_by_name
from .steps import SCRATCH_ROWS

_SURE, _NORMAL, _BINARY = range(3)


@stored_by_name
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
        outcome = np.empty(context.size, np.int32)
        reward = np.empty(context.size)
        scratch = np.empty((SCRATCH_ROWS, context.size))
        law = self._as_constants(world, purpose)
        buffers: dict[str, Any] = {
            "action": action,
            "outcome": outcome,
            "reward": reward,
            "scratch": scratch,
        }
        fill_rewards(key=context.key, trial=context.trial, **law, **buffers)
        return outcome, reward

    def _as_constants(self, world: Batch, purpose: int | None = None) -> dict[str, Any]:
        """The first arguments of `fill_rewards`, for one draw."""
        kind = _BINARY if self.binary else _SURE if self.sure else _NORMAL
        purpose = 0 if kind == _SURE else context_of(world).purpose_of_draw(purpose)
        return {"kind": kind, "means": self.means, "sds": self.sds, "purpose": purpose}


@inlined
def fill_rewards(
    kind: int,
    means: Floats,
    sds: Floats,
    purpose: int,
    key: Keys,
    trial: int,
    action: Ints,
    outcome: Ints,
    reward: Floats,
    scratch: Floats,
) -> None:
    """Draw the outcome and the reward of each organism's action."""
    if kind == _BINARY:
        streams.fill_bernoulli(key, trial, purpose, means, action, outcome, reward)
        return
    streams.fill_lookup(means, action, reward)
    if kind == _NORMAL:
        sd = scratch[0]
        z = scratch[1]
        streams.fill_lookup(sds, action, sd)
        streams.fill_normal(key, trial, purpose, outcome, z)
        for i in range(len(action)):
            reward[i] += sd[i] * z[i]
    for i in range(len(action)):
        outcome[i] = 0
