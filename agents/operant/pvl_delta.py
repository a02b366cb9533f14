"""The delta rule on the utilities of prospect theory."""

import numpy as np

from ...core import Batch, Trait, of_chosen, parameter
from ...core.arrays import Floats, Ints
from .value_rule import ValueRule


class PVLDelta(ValueRule):
    """The chosen value moves by rate · (u − value), from 0. Ahn and others (2008).

    The utility u is x^curvature, or −loss_aversion · |x|^curvature below 0, where x = r / scale.
    Choice is p ∝ exp(beta · value). Where any parameter is estimated, `scale` is the power of ten
    nearest to the rewards' spread: 100 for the Iowa task in dollars, and 1 in hundreds.
    """

    name = "pvl-delta"
    compiled = trusted = True
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")
    beta: Trait = parameter(
        1.5, "The inverse temperature.", low=0, usual=(0, 20), live=True, scale="log"
    )
    curvature: Trait = parameter(0.5, "The power of a reward's size.", low=0, high=2, live=True)
    loss_aversion: Trait = parameter(
        1.5,
        "How much more a loss weighs than a gain.",
        low=0,
        usual=(0, 10),
        live=True,
        scale="log",
    )
    scale: Trait = parameter(1.0, "The gain whose utility is 1.", low=1e-30, fitted=False)

    def begin(self, batch: Batch) -> None:
        """Set every value to 0."""
        batch.value = np.zeros((batch.n_actions, batch.size))

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move the chosen value toward the reward's utility."""
        weight = np.where(reward < 0, -batch.loss_aversion, reward > 0)
        utility = weight * abs(reward / batch.scale) ** batch.curvature
        batch.prediction_error = utility - of_chosen(batch.value, action)
        batch.value += batch.one_hot(action) * (batch.rate * batch.prediction_error)
