"""The delta rule with softmax choice."""

from typing import Any

import numpy as np

from ...core import Batch, Trait, parameter, step
from ...core.arrays import Floats, Ints, inlined
from ...core.rule import optional_traits_given
from .softmax import fill_top, inverse_temperature, softmax
from .value_rule import ValueRule

_VARIANTS = ("loss_rate", "forget", "kernel", "kernel_rate")
_ALSO_READS = {"forget": "initial", "kernel": "choice_trace"}


def _absent(rule: "Delta", batch: Batch) -> dict[str, None]:
    """None for each variant that the rule was not given. Its code is then never compiled."""
    absent = [name for name in _VARIANTS if name not in optional_traits_given(rule)]
    return dict.fromkeys(absent + [_ALSO_READS[name] for name in absent if name in _ALSO_READS])


class Delta(ValueRule):
    """The chosen value moves by rate · δ, where δ = r − value, and p_k ∝ exp(beta · value_k).

    Four traits give its usual variants, and have no effect unless they are given. `loss_rate` is
    the rate where δ < 0. With `forget`, each unchosen value moves by forget · (initial − value).
    With `kernel`, p_k ∝ exp(beta · value_k + kernel · c_k), where the choice trace c starts at 0
    and moves by kernel_rate · (1 for the chosen action, else 0, − c).

    A stimulus's value is the sum of its elements', and each gets the whole step. That is
    Rescorla and Wagner's (1972) rule, so it shows blocking and overshadowing. Each stimulus has a
    choice trace of its own.
    """

    name = "delta"
    independent = trusted = True
    rate: Trait = parameter(0.1, "The learning rate.", low=0, high=1, live=True, scale="log")
    beta: Trait = inverse_temperature()
    initial: Trait = parameter(0.5, "Every action's value at first.", fitted=False, unit="reward")
    loss_rate: Trait = parameter(
        None,
        "The learning rate where the reward is below the value. By default, `rate`.",
        low=0,
        high=1,
        live=True,
        fitted=False,
        scale="log",
        optional=True,
    )
    forget: Trait = parameter(
        0.0,
        "How fast an unchosen value goes back to `initial`.",
        low=0,
        high=1,
        live=True,
        fitted=False,
        scale="log",
        optional=True,
    )
    kernel: Trait = parameter(
        0.0,
        "The pull to repeat recent choices. Below 0, it is a wish to switch.",
        usual=(-10, 10),
        live=True,
        fitted=False,
        optional=True,
    )
    kernel_rate: Trait = parameter(
        1.0,
        "How fast the choice trace moves. At 1, only the last choice counts.",
        low=0,
        high=1,
        live=True,
        fitted=False,
        optional=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """A subclass that learns in its own way was not written for sums, unless it says so."""
        super().__pydantic_init_subclass__(**kwargs)
        if vars(cls).keys() & {"begin", "learn"} and "summed_over_elements" not in vars(cls):
            cls.summed_over_elements = ()

    def begin(self, batch: Batch) -> None:
        """Set every value to `initial`."""
        batch.value = np.tile(batch.initial, (batch.n_actions, 1))
        if "kernel" in optional_traits_given(self):
            batch.choice_trace = np.zeros_like(batch.value)

    @step(constants=_absent)
    @staticmethod
    def probabilities(
        value: Floats,
        beta: Floats,
        kernel: Floats | None,
        choice_trace: Floats,
        _exponents: Floats,
        probabilities: Floats,
        scratch: Floats,
    ) -> None:
        """The softmax of the values, and of the choice trace."""
        if kernel is None:
            softmax(value, beta, _exponents, probabilities, scratch)
        else:
            pull = _with_kernel(value, beta, kernel, choice_trace, scratch[0])
            scratch[1] = 1.0  # beta is in the pull already
            softmax(pull, scratch[1], _exponents, probabilities, scratch)

    probabilities.rows_like = "value"

    @step(constants=_absent)
    @staticmethod
    def learn(
        value: Floats,
        rate: Floats,
        initial: Floats,
        loss_rate: Floats | None,
        forget: Floats | None,
        kernel_rate: Floats | None,
        choice_trace: Floats | None,
        action: Ints,
        reward: Floats,
    ) -> None:
        """Move the chosen value toward the reward, and the others toward `initial`."""
        for k in range(len(value)):
            for i in range(len(action)):
                chosen = 1.0 if action[i] == np.int32(k) else 0.0
                error = reward[i] - value[k, i]
                speed = rate[i]
                if loss_rate is not None:
                    speed = loss_rate[i] if error < 0 else speed
                value[k, i] += chosen * speed * error
                if forget is not None:
                    value[k, i] += (1 - chosen) * forget[i] * (initial[i] - value[k, i])
                if choice_trace is not None:
                    speed = 1.0 if kernel_rate is None else kernel_rate[i]
                    choice_trace[k, i] += speed * (chosen - choice_trace[k, i])

    def fallback_trait(self, name: str) -> str | None:
        return "rate" if name == "loss_rate" else None


@inlined
def _with_kernel(value: Floats, beta: Floats, kernel: Floats, trace: Floats, top: Floats) -> Floats:
    """beta · value + kernel · c. With the top value taken off, a kernel of 0 changes no digit."""
    fill_top(value, top)
    pull = np.empty_like(value)
    for k in range(len(value)):
        for i in range(len(beta)):
            pull[k, i] = beta[i] * (value[k, i] - top[i]) + kernel[i] * trace[k, i]
    return pull
