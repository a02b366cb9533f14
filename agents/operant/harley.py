"""The relative payoff sum."""

from collections.abc import Mapping
from typing import Any, ClassVar, NoReturn

import numpy as np

from ...core import Batch, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints
from .reward_range import RangedRule

_BELOW_ZERO = "rewards below 0 counted as 0"


class _Absent:
    def __get__(self, rule: object, kind: type) -> NoReturn:
        raise AttributeError("memory")


class _WithoutMemoryTable(RangedRule):
    """Hides `Rule.memory`, since in Harley's rule that is the name of a trait."""

    independent = True
    memory: ClassVar[Any] = _Absent()


class Harley(_WithoutMemoryTable):
    """Choice in proportion to fading sums of rewards: p_k = sum_k / Σ sums. Harley (1981).

    Each sum starts at `residual`. On every trial sum ← memory · sum + (1 − memory) · residual,
    and the chosen action's then gains the reward. Noise that takes a reward below 0 counts as 0.
    """

    name = "harley"
    compiled = trusted = True
    lapse = 0.0
    memory: Trait = parameter(  # type: ignore[misc]
        0.95, "The share of each sum that lasts a trial.", low=0, high=1, live=True
    )
    residual: Trait = parameter(
        0.1,
        "What a sum starts at, and fades back to.",
        low=1e-9,
        usual=(0.001, 100),
        live=True,
        scale="log",
        unit="spread",
    )

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0."""
        self.highest_reward(repertoire)

    def begin(self, batch: Batch) -> None:
        """Set every sum to `residual`."""
        batch.sums = np.tile(batch.residual, (batch.n_actions, 1))

    def probabilities(self, batch: Batch) -> Floats:
        """Each sum's share."""
        shares: Floats = batch.sums * (1 / batch.sums.sum(axis=0))
        return shares

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Let every sum fade, and add the reward to the chosen one."""
        r = self.scaled(reward)
        batch.events[_BELOW_ZERO] += np.count_nonzero(r < 0)  # type: ignore[assignment]
        faded = batch.memory * batch.sums + (1 - batch.memory) * batch.residual
        batch.sums = faded + batch.one_hot(action) * np.maximum(r, 0)
