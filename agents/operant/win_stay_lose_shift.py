"""A memory of one trial."""

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import Floats, Ints
from .probability_rule import ProbabilityRule


class WinStayLoseShift(ProbabilityRule):
    """After a reward above `aspiration`, repeat with probability `stay`. Otherwise move to another
    action with probability `shift`."""

    name = "win-stay-lose-shift"
    compiled = trusted = True
    stay: Trait = parameter(1.0, "The chance of repeating after a win.", low=0, high=1, live=True)
    shift: Trait = parameter(1.0, "The chance of moving after a loss.", low=0, high=1, live=True)
    aspiration: Trait = parameter(
        0.0, "A reward above this is a win.", live=True, fitted=False, unit="reward"
    )

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Set p from this trial alone."""
        if batch.n_actions > 1:
            repeat = np.where(reward > batch.aspiration, batch.stay, 1 - batch.shift)
            batch.p = np.where(batch.one_hot(action), repeat, (1 - repeat) / (batch.n_actions - 1))
