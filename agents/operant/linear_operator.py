"""The Law of Effect."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, InputError, Repertoire, Trait, parameter
from ...core.arrays import TINY, Floats, Ints, compiled
from ...core.steps import FOR_EVER
from ...core.traits import is_function
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule, ends_of_range, in_range, ranged_step

CLIPPED = "steps clipped to [0, 1]"


def _constants(rule: "LinearOperator", batch: Batch) -> dict[str, float]:
    if is_function(rule.rate):
        batch.rate = rule._rates_at(batch.p)
    return ends_of_range(rule, batch)


def _steady(rule: "LinearOperator", trial: int) -> int:
    return 1 if is_function(rule.rate) else FOR_EVER


class LinearOperator(RangedRule, ProbabilityRule):
    """A rewarded action grows more likely: p += rate · r · (e_i − p). Zhang (2009), Eq. 3.

    The step `rate · r` is clipped to [0, 1], and clipped steps are counted. From Python, `rate`
    may be a function of one organism's p (the paper's footnote 3).
    """

    name = "linear-operator"
    rate: Trait = parameter(
        0.1, "The learning rate ε.", low=0, usual=(0, 1), live=True, scale="log", unit="1/reward"
    )

    @ranged_step(constants=_constants, steady=_steady, counts=CLIPPED)
    @staticmethod
    def learn(
        p: Floats,
        rate: Floats,
        low: float,
        high: float,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> int:
        """Apply Eq. 3."""
        r = in_range(reward, low, high, scratch[0])
        return reinforce(p, action, r, rate, scratch[1])

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0, and steps above 1."""
        super().check(repertoire, traits)
        self.require_steps_within_1(repertoire, traits["rate"])

    def bayes_rate(self, batch: Batch) -> Floats | None:
        """The rate for the task's own rewards, unless it is a function."""
        low, high = self.reward_range or (0, 1)
        return None if is_function(self.rate) else batch.rate / (high - low)

    def trait_from_function(self, name: str, size: int) -> Floats:
        """Zeros, since `learn` works out the rates on each trial."""
        return np.zeros(size)

    def _rates_at(self, p: Floats) -> Floats:
        rates = np.fromiter(map(self.rate, p.T.copy()), np.float64, p.shape[1])
        if not (np.isfinite(rates) & (rates >= 0)).all():
            raise InputError("the function must return a finite number of 0 or more.", "rate")
        return rates


@compiled
def reinforce(p: Floats, action: Ints, reward: Floats, rate: Floats, size: Floats) -> int:
    """Apply Eq. 3 in place, and return how many steps were clipped. `size` is working space."""
    clipped = 0
    for i in range(len(action)):
        wanted = rate[i] * reward[i]
        size[i] = min(max(wanted, 0.0), 1.0)
        clipped += size[i] != wanted
    for k in range(len(p)):
        for i in range(len(action)):
            e = 1.0 if action[i] == k else 0.0
            moved = p[k, i] + size[i] * (e - p[k, i])
            p[k, i] = moved if moved > TINY else 0.0
    return clipped
