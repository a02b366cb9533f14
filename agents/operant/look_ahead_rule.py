"""What the rules that look to the next stimulus share."""

import numpy as np

from ...core import Batch, Trait, parameter
from .softmax import inverse_temperature
from .value_rule import ValueRule


class LookAheadRule(ValueRule):
    """A rule that learns from the reward and from what the next stimulus is worth."""

    independent = True
    rate: Trait = parameter(
        0.1, "The learning rate of the actions' values.", low=0, high=1, live=True, scale="log"
    )
    beta: Trait = inverse_temperature()
    discount: Trait = parameter(
        1.0,
        "The share of the next stimulus's worth that counts.",
        low=0,
        high=1,
        live=True,
        fitted=False,
    )
    initial: Trait = parameter(0.0, "Every value at first.", fitted=False, unit="reward")

    def begin(self, batch: Batch) -> None:
        """Set every value to `initial`."""
        batch.value = np.tile(batch.initial, (batch.n_actions, 1))


class StimulusValueRule(LookAheadRule):
    """A rule that learns w(s), the value of a stimulus, and looks ahead to that."""

    independent = True
    summed_over_elements = ("value", "stimulus_value")
    looks_ahead_to = ("stimulus_value",)
    value_rate: Trait = parameter(
        0.1, "The learning rate of the stimulus's value.", low=0, high=1, live=True, scale="log"
    )

    def begin(self, batch: Batch) -> None:
        """Set the stimulus's value to `initial` too."""
        super().begin(batch)
        batch.stimulus_value = batch.initial.copy()
