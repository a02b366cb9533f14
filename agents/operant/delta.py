"""The delta rule with softmax choice."""

import numpy as np

from ...core import Batch, Rule, Trait, parameter
from ...core.arrays import Floats, Ints, compiled

_LEAST_EXPONENT = -700.0  # below this, the exponential is a subnormal number


class Delta(Rule):
    """The chosen value moves by rate · (r − value), and p_k ∝ exp(beta · value_k)."""

    name = "delta"
    lapse = 0.0
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")
    beta: Trait = parameter(
        5.0, "The inverse temperature.", low=0, usual=(0, 20), live=True, scale="log"
    )
    initial: Trait = parameter(0.5, "Every action's value at first.", fitted=False, unit="reward")

    def begin(self, batch: Batch) -> None:
        """Set every value to `initial`."""
        batch.value = np.tile(batch.initial, (batch.n_actions, 1))

    def probabilities(self, batch: Batch) -> Floats:
        """The softmax of the values."""
        weights = _exponents(batch.value, batch.beta)
        return _normalise(np.exp(weights, out=weights))  # NumPy's exp is vectorised, Numba's not

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move the chosen value toward the reward."""
        _update(batch.value, action, reward, batch.rate)


@compiled
def _update(value: Floats, action: Ints, reward: Floats, rate: Floats) -> None:
    for k in range(len(value)):
        for i in range(action.size):
            value[k, i] += (action[i] == k) * rate[i] * (reward[i] - value[k, i])


@compiled
def _exponents(value: Floats, beta: Floats) -> Floats:
    """beta · value, less its greatest, so that no exponential overflows."""
    top = value[0].copy()
    out = np.empty(value.shape)
    for k in range(1, len(value)):
        for i in range(beta.size):
            top[i] = max(top[i], value[k, i])
    for k in range(len(value)):
        for i in range(beta.size):
            out[k, i] = max(beta[i] * (value[k, i] - top[i]), _LEAST_EXPONENT)
    return out


@compiled
def _normalise(weights: Floats) -> Floats:
    total = np.zeros(weights.shape[1])
    for k in range(len(weights)):
        for i in range(total.size):
            total[i] += weights[k, i]
    for k in range(len(weights)):
        for i in range(total.size):
            weights[k, i] /= total[i]
    return weights
