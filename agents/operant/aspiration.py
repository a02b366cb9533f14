"""Learning from satisfaction and disappointment."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, InputError, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints, compiled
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
        super().check(repertoire, traits)
        if repertoire.rewards is None:
            raise InputError("aspiration needs a task that knows its range of rewards.", "rule")

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        lowest, highest = map(float, batch.repertoire.rewards or (0, 1))
        _adjust(batch.p, action, reward, batch.rate, batch.aspiration, lowest, highest)


@compiled
def _adjust(
    p: Floats,
    action: Ints,
    reward: Floats,
    rate: Floats,
    aim: Floats,
    lowest: float,
    highest: float,
) -> None:
    others, after = np.zeros(action.size), np.empty(action.size)
    for k in range(len(p)):
        for i in range(action.size):
            others[i] += p[k, i] * (action[i] != k)
    for i in range(action.size):
        furthest = max(highest - aim[i], aim[i] - lowest, abs(reward[i] - aim[i]), 1e-300)
        s = rate[i] * (reward[i] - aim[i]) / furthest
        after[i] = max(others[i] - s * (others[i] if s >= 0 else 1 - others[i]), 0.0)
    for k in range(len(p) if len(p) > 1 else 0):
        for i in range(action.size):
            share = p[k, i] / others[i] if others[i] > 1e-300 else 1 / (len(p) - 1)
            p[k, i] = max(1 - after[i], 0.0) if action[i] == k else after[i] * share
