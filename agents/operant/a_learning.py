"""Chaining by conditioned reinforcement."""

import numpy as np

from ...core import Batch, step
from ...core.arrays import Floats, Ints
from ...core.rule import of_chosen
from .look_ahead_rule import StimulusValueRule
from .value_rule import move_chosen


class ALearning(StimulusValueRule):
    """A stimulus that leads to reward comes to reinforce. Enquist, Lind and Ghirlanda (2016).

    With T = r + discount · w(s′): v(s, a) += rate · (T − v(s, a)), and
    w(s) += value_rate · (T − w(s)). Choice is p ∝ exp(beta · v). The stimulus's value w is the
    conditioned reinforcer. Both v and w are sums over elements.
    """

    name = "a-learning"
    independent = trusted = True

    @step
    @staticmethod
    def learn(
        value: Floats,
        stimulus_value: Floats,
        next_stimulus_value: Floats,
        rate: Floats,
        value_rate: Floats,
        discount: Floats,
        action: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> None:
        """Move both values toward the reward plus the next stimulus's value."""
        target = scratch[0]
        for i in range(len(action)):
            target[i] = reward[i] + discount[i] * next_stimulus_value[i]
        for i in range(len(action)):
            stimulus_value[i] += value_rate[i] * (target[i] - stimulus_value[i])
        move_chosen(value, action, rate, target)

    def prediction_error(self, batch: Batch, action: Ints, reward: Floats) -> Floats:
        """The target less the chosen action's value."""
        target = reward + batch.discount * batch.next_stimulus_value
        return np.asarray(target - of_chosen(batch.value, action))
