"""Chaining by conditioned reinforcement."""

from ...core import Batch, of_chosen
from ...core.arrays import Floats, Ints
from .look_ahead_rule import StimulusValueRule


class ALearning(StimulusValueRule):
    """A stimulus that leads to reward comes to reinforce. Enquist, Lind and Ghirlanda (2016).

    With T = r + discount · w(s′): v(s, a) += rate · (T − v(s, a)), and
    w(s) += value_rate · (T − w(s)). Choice is p ∝ exp(beta · v). The stimulus's value w is the
    conditioned reinforcer. Both v and w are sums over elements.
    """

    name = "a-learning"
    compiled = trusted = True

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move both values toward the reward plus the next stimulus's value."""
        target = reward + batch.discount * batch.next_stimulus_value
        batch.prediction_error = target - of_chosen(batch.value, action)
        batch.value += batch.one_hot(action) * (batch.rate * batch.prediction_error)
        batch.stimulus_value += batch.value_rate * (target - batch.stimulus_value)
