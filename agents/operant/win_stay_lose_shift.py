"""A memory of one trial."""

from ...core import Batch, Trait, parameter
from ...core.arrays import Floats, Ints, compiled
from .probability_rule import ProbabilityRule


class WinStayLoseShift(ProbabilityRule):
    """After a reward above `aspiration`, repeat with probability `stay`. Otherwise move to another
    action with probability `shift`."""

    name = "win-stay-lose-shift"
    stay: Trait = parameter(1.0, "The chance of repeating after a win.", low=0, high=1, live=True)
    shift: Trait = parameter(1.0, "The chance of moving after a loss.", low=0, high=1, live=True)
    aspiration: Trait = parameter(
        0.0, "A reward above this is a win.", live=True, fitted=False, unit="reward"
    )

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Set p from this trial alone."""
        _react(batch.p, action, reward, batch.stay, batch.shift, batch.aspiration)


@compiled
def _react(
    p: Floats, action: Ints, reward: Floats, stay: Floats, shift: Floats, aim: Floats
) -> None:
    for k in range(len(p) if len(p) > 1 else 0):
        for i in range(action.size):
            repeat = stay[i] if reward[i] > aim[i] else 1 - shift[i]
            p[k, i] = repeat if action[i] == k else (1 - repeat) / (len(p) - 1)
