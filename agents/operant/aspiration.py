"""Learning from satisfaction and disappointment."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, InputError, Repertoire, Trait, parameter
from ...core.arrays import TINY, Floats, Ints
from .probability_rule import ProbabilityRule, of_others


class Aspiration(ProbabilityRule):
    """The chosen p gains s (1 − p) if s ≥ 0, and s p if not. Macy and Flache (2002).

    s = rate · (r − aspiration) / (the largest possible distance from the aspiration). The other
    actions share the rest in proportion, or evenly if they had nothing.
    """

    name = "aspiration"
    compiled = trusted = True
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")
    aspiration: Trait = parameter(
        0.5, "The reward that neither pleases nor disappoints.", live=True, unit="reward"
    )

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse a task whose range of rewards is not known."""
        super().check(repertoire, traits)
        if repertoire.rewards is None:
            advice = "Where a function pays them, give the task rewards=[lowest, highest]."
            problem = f"aspiration needs a task that knows its range of rewards. {advice}"
            raise InputError(problem, "rule")

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move the chosen p by the satisfaction s."""
        if batch.n_actions == 1:
            return
        lowest, highest = batch.repertoire.rewards or (0, 1)
        surplus = reward - batch.aspiration
        furthest = np.maximum(highest - batch.aspiration, batch.aspiration - lowest)
        s = batch.rate * surplus / np.maximum(np.maximum(furthest, abs(surplus)), TINY)

        chosen = batch.one_hot(action)
        others = of_others(batch.p, chosen)
        gain = s * np.where(s >= 0, others, 1 - others)
        others_after = np.maximum(others - gain, 0)
        shares = np.where(
            others > TINY, batch.p / np.maximum(others, TINY), 1 / (batch.n_actions - 1)
        )
        batch.p = np.where(chosen, np.maximum(1 - others_after, 0), others_after * shares)
