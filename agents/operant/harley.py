"""The relative payoff sum."""

from collections.abc import Mapping
from typing import Any, ClassVar, NoReturn

import numpy as np

from ...core import Batch, Repertoire, Trait, parameter, step
from ...core.arrays import Floats, Ints
from .reward_range import RangedRule, ends_of_range, in_range, ranged_step
from .softmax import normalise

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
    independent = trusted = True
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

    @step
    @staticmethod
    def probabilities(sums: Floats, probabilities: Floats, scratch: Floats) -> None:
        """Each sum's share."""
        for k in range(len(sums)):
            for i in range(sums.shape[1]):
                probabilities[k, i] = sums[k, i]
        normalise(probabilities, scratch[0])

    @ranged_step(constants=ends_of_range, counts=_BELOW_ZERO)
    @staticmethod
    def learn(
        sums: Floats,
        memory: Floats,
        residual: Floats,
        low: float,
        high: float,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> int:
        """Let every sum fade, and add the reward to the chosen one."""
        r = in_range(reward, low, high, scratch[0])
        for k in range(len(sums)):
            for i in range(len(action)):
                gain = max(r[i], 0.0) * (action[i] == k)
                sums[k, i] = memory[i] * sums[k, i] + (1 - memory[i]) * residual[i] + gain
        n_below_zero = 0
        for i in range(len(action)):
            n_below_zero += r[i] < 0
        return n_below_zero
