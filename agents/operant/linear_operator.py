"""The Law of Effect."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, InputError, Repertoire, Trait, parameter
from ...core.arrays import BLOCK, TINY, Floats, Ints, compiled
from ...core.traits import is_function
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule

CLIPPED = "steps clipped to [0, 1]"


class LinearOperator(RangedRule, ProbabilityRule):
    """A rewarded action grows more likely: p += rate · r · (e_i − p). Zhang (2009), Eq. 3.

    The step `rate · r` is clipped to [0, 1], and clipped steps are counted. From Python, `rate`
    may be a function of one organism's p (the paper's footnote 3).
    """

    name = "linear-operator"
    rate: Trait = parameter(
        0.1, "The learning rate ε.", low=0, usual=(0, 1), live=True, scale="log", unit="1/reward"
    )

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Apply Eq. 3."""
        if self._rate_is_function:
            batch.rate = self._rates_at(batch.p)
        clipped = reinforce(batch.p, action, self.scaled(reward), batch.rate)
        if clipped:
            batch.events[CLIPPED] += clipped

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0, and steps above 1."""
        super().check(repertoire, traits)
        self.require_steps_within_1(repertoire, traits["rate"])

    def bayes_rate(self, batch: Batch) -> Floats | None:
        """The rate for the task's own rewards, unless it is a function."""
        low, high = self.reward_range or (0, 1)
        return None if self._rate_is_function else batch.rate / (high - low)

    def trait_from_function(self, name: str, size: int) -> Floats:
        """Zeros, since `learn` works out the rates on each trial."""
        return np.zeros(size)

    @property
    def _rate_is_function(self) -> bool:
        return is_function(self.rate)

    def _rates_at(self, p: Floats) -> Floats:
        rates = np.fromiter(map(self.rate, p.T.copy()), np.float64, p.shape[1])
        if not (np.isfinite(rates) & (rates >= 0)).all():
            raise InputError("the function must return a finite number of 0 or more.", "rate")
        return rates


@compiled
def reinforce(p: Floats, action: Ints, reward: Floats, rate: Floats) -> int:
    """Apply Eq. 3 in place, and return how many steps were clipped."""
    step = np.empty(BLOCK)
    clipped = 0
    for first in range(0, action.size, BLOCK):
        span = slice(first, first + BLOCK)
        chosen = action[span]
        r = reward[span]
        epsilon = rate[span]
        for i in range(chosen.size):
            step[i] = min(max(epsilon[i] * r[i], 0.0), 1.0)
            clipped += step[i] != epsilon[i] * r[i]
        for k in range(len(p)):
            p_k = p[k][span]
            for i in range(chosen.size):
                moved = p_k[i] + step[i] * ((1.0 if chosen[i] == k else 0.0) - p_k[i])
                p_k[i] = moved if moved > TINY else 0.0
    return clipped
