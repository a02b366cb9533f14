"""A memory of one trial."""

from ...core import Trait, parameter, step
from ...core.arrays import Floats, Ints
from .probability_rule import ProbabilityRule


class WinStayLoseShift(ProbabilityRule):
    """After a reward above `aspiration`, repeat with probability `stay`. Otherwise move to another
    action with probability `shift`."""

    name = "win-stay-lose-shift"
    independent = trusted = True
    stay: Trait = parameter(1.0, "The chance of repeating after a win.", low=0, high=1, live=True)
    shift: Trait = parameter(1.0, "The chance of moving after a loss.", low=0, high=1, live=True)
    aspiration: Trait = parameter(
        0.0, "A reward above this is a win.", live=True, fitted=False, unit="reward"
    )

    @step
    @staticmethod
    def learn(
        p: Floats, stay: Floats, shift: Floats, aspiration: Floats, action: Ints, reward: Floats
    ) -> None:
        """Set p from this trial alone."""
        if len(p) == 1:
            return
        for k in range(len(p)):
            for i in range(len(action)):
                repeat = stay[i] if reward[i] > aspiration[i] else 1 - shift[i]
                p[k, i] = repeat if action[i] == k else (1 - repeat) / (len(p) - 1)
