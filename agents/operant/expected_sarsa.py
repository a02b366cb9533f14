"""Chaining by the values of the next choice."""

import numpy as np

from ...core import Batch, step
from ...core.arrays import Floats, Ints
from ...core.rule import of_chosen
from ...core.stimuli import StimulusHandling
from .look_ahead_rule import LookAheadRule
from .softmax import softmax
from .value_rule import move_chosen


class ExpectedSarsa(LookAheadRule):
    """v(s, a) += rate · (T − v(s, a)), with T = r + discount · Σ p(b | s′) v(s′, b).

    Choice is p ∝ exp(beta · v), and v is a sum over elements. Van Seijen and others (2009).
    """

    name = "expected-sarsa"
    independent = trusted = True
    looks_ahead_to = ("value",)

    @step
    @staticmethod
    def learn(
        value: Floats,
        next_value: Floats,
        rate: Floats,
        beta: Floats,
        discount: Floats,
        action: Ints,
        reward: Floats,
        _exponents: Floats,
        scratch: Floats,
    ) -> None:
        """Move the chosen value toward the reward plus the next choice's expected value."""
        next_p = np.empty_like(next_value)
        softmax(next_value, beta, _exponents, next_p, scratch)
        target = scratch[0]
        target[:] = 0.0
        for b in range(len(next_value)):
            for i in range(len(action)):
                target[i] += next_p[b, i] * next_value[b, i]
        for i in range(len(action)):
            target[i] = reward[i] + discount[i] * target[i]
        move_chosen(value, action, rate, target)

    def prediction_error(self, batch: Batch, action: Ints, reward: Floats) -> Floats:
        """The target less the chosen action's value."""
        from scipy import special  # slow to import

        next_p = special.softmax(batch.beta * batch.next_value, axis=0)
        target = reward + batch.discount * (next_p * batch.next_value).sum(axis=0)
        return np.asarray(target - of_chosen(batch.value, action))

    def stimulus_handling(self) -> StimulusHandling:
        return super().stimulus_handling()._replace(weighs_all_actions=True)
