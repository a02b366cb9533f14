"""An actor that follows a critic's surprise."""

import numpy as np

from ...core import Batch, Trait, step
from ...core.arrays import Floats, Ints
from ...core.stimuli import StimulusHandling
from .look_ahead_rule import StimulusValueRule
from .softmax import inverse_temperature, softmax


class ActorCritic(StimulusValueRule):
    """With δ = r + discount · w(s′) − w(s): v(s, a) += rate · beta · (1 − p(a | s)) · δ.

    The critic learns by w(s) += value_rate · δ. Choice is p ∝ exp(beta · v), and both v and w are
    sums over elements.
    """

    name = "actor-critic"
    independent = trusted = True
    beta: Trait = inverse_temperature(unit="1/sqrt(spread)")  # it scales the step too

    @step
    @staticmethod
    def learn(
        value: Floats,
        stimulus_value: Floats,
        next_stimulus_value: Floats,
        rate: Floats,
        value_rate: Floats,
        beta: Floats,
        discount: Floats,
        action: Ints,
        reward: Floats,
        _exponents: Floats,
        scratch: Floats,
    ) -> None:
        """Move the actor and the critic by the same surprise δ."""
        p = np.empty_like(value)
        softmax(value, beta, _exponents, p, scratch)
        surprise = scratch[0]
        for i in range(len(action)):
            surprise[i] = reward[i] + discount[i] * next_stimulus_value[i] - stimulus_value[i]
        for i in range(len(action)):
            stimulus_value[i] += value_rate[i] * surprise[i]
        for k in range(len(value)):
            for i in range(len(action)):
                chosen = 1.0 if action[i] == k else 0.0
                value[k, i] += chosen * rate[i] * beta[i] * (1 - p[k, i]) * surprise[i]

    def prediction_error(self, batch: Batch, action: Ints, reward: Floats) -> Floats:
        """The critic's δ."""
        target = reward + batch.discount * batch.next_stimulus_value
        return np.asarray(target - batch.stimulus_value)

    def stimulus_handling(self) -> StimulusHandling:
        return super().stimulus_handling()._replace(weighs_all_actions=True)
