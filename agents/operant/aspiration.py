"""Learning from satisfaction and disappointment."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, InputError, Repertoire, Trait, parameter
from ...core.arrays import TINY, Floats, Ints, compiled
from .probability_rule import ProbabilityRule


class Aspiration(ProbabilityRule):
    """The chosen p gains s (1 − p) if s ≥ 0, and s p if not. Macy and Flache (2002).

    s = rate · (r − aspiration) / (the largest possible distance from the aspiration). The other
    actions share the rest in proportion, or evenly if they had nothing.
    """

    name = "aspiration"
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")
    aspiration: Trait = parameter(
        0.5, "The reward that neither pleases nor disappoints.", live=True, unit="reward"
    )

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse a task whose range of rewards is not known."""
        super().check(repertoire, traits)
        if repertoire.rewards is None:
            raise InputError("aspiration needs a task that knows its range of rewards.", "rule")

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move the chosen p by the satisfaction s."""
        lowest, highest = map(float, batch.repertoire.rewards or (0, 1))
        _adjust(batch.p, action, reward, batch.rate, batch.aspiration, lowest, highest)


@compiled
def _adjust(
    p: Floats,
    action: Ints,
    reward: Floats,
    rate: Floats,
    aspiration: Floats,
    lowest: float,
    highest: float,
) -> None:
    if len(p) == 1:
        return
    others = np.zeros(action.size)  # 1 − the chosen p, without the rounding of a subtraction
    for k in range(len(p)):
        for i in range(action.size):
            others[i] += p[k, i] * (action[i] != k)
    others_after = np.empty(action.size)
    for i in range(action.size):
        surplus = reward[i] - aspiration[i]
        furthest = max(highest - aspiration[i], aspiration[i] - lowest, abs(surplus), TINY)
        s = rate[i] * surplus / furthest
        gain = s * others[i] if s >= 0 else s * (1 - others[i])
        others_after[i] = max(others[i] - gain, 0.0)
    for k in range(len(p)):
        for i in range(action.size):
            share = p[k, i] / others[i] if others[i] > TINY else 1 / (len(p) - 1)
            p[k, i] = max(1 - others_after[i], 0.0) if action[i] == k else others_after[i] * share
