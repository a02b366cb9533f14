"""Learning from satisfaction and disappointment."""

from collections.abc import Mapping

from ...core import Batch, InputError, Repertoire, Trait, parameter, step
from ...core.arrays import TINY, Floats, Ints
from .probability_rule import ProbabilityRule, fill_others


def _range_of_rewards(rule: "Aspiration", batch: Batch) -> dict[str, float]:
    lowest, highest = batch.repertoire.rewards or (0, 1)
    return {"lowest": float(lowest), "highest": float(highest)}


class Aspiration(ProbabilityRule):
    """The chosen p gains s (1 − p) if s ≥ 0, and s p if not. Macy and Flache (2002).

    s = rate · (r − aspiration) / (the largest possible distance from the aspiration). The other
    actions share the rest in proportion, or evenly if they had nothing.
    """

    name = "aspiration"
    independent = trusted = True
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

    @step(constants=_range_of_rewards)
    @staticmethod
    def learn(
        p: Floats,
        rate: Floats,
        aspiration: Floats,
        lowest: float,
        highest: float,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> None:
        """Move the chosen p by the satisfaction s."""
        if len(p) == 1:
            return
        others = scratch[0]
        others_after = scratch[1]
        fill_others(p, action, others)
        for i in range(len(action)):
            surplus = reward[i] - aspiration[i]
            furthest = max(highest - aspiration[i], aspiration[i] - lowest, abs(surplus), TINY)
            s = rate[i] * surplus / furthest
            gain = s * others[i] if s >= 0 else s * (1 - others[i])
            others_after[i] = max(others[i] - gain, 0.0)
        for k in range(len(p)):
            for i in range(len(action)):
                share = p[k, i] / others[i] if others[i] > TINY else 1 / (len(p) - 1)
                chosen = max(1 - others_after[i], 0.0)
                p[k, i] = chosen if action[i] == k else others_after[i] * share
