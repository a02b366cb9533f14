"""Chaining by the values of the next choice."""

from ...core import Batch, of_chosen, softmax
from ...core.arrays import Floats, Ints
from ...core.stimuli import StimulusHandling
from .look_ahead_rule import LookAheadRule


class ExpectedSarsa(LookAheadRule):
    """v(s, a) += rate · (T − v(s, a)), with T = r + discount · Σ p(b | s′) v(s′, b).

    Choice is p ∝ exp(beta · v), and v is a sum over elements. Van Seijen and others (2009).
    """

    name = "expected-sarsa"
    compiled = trusted = True
    looks_ahead_to = ("value",)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move the chosen value toward the reward plus the next choice's expected value."""
        next_p = softmax(batch.next_value, batch.beta)
        target = reward + batch.discount * (next_p * batch.next_value).sum(axis=0)
        batch.prediction_error = target - of_chosen(batch.value, action)
        batch.value += batch.one_hot(action) * (batch.rate * batch.prediction_error)

    def stimulus_handling(self) -> StimulusHandling:
        return super().stimulus_handling()._replace(weighs_all_actions=True)
