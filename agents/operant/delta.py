"""The delta rule with softmax choice."""

from typing import Any

import numpy as np

from ...core import Batch, Trait, of_chosen, parameter, softmax
from ...core.arrays import Floats, Ints
from .softmax import inverse_temperature
from .value_rule import ValueRule


class Delta(ValueRule):
    """The chosen value moves by rate · δ, where δ = r − value, and p_k ∝ exp(beta · value_k).

    More traits give its usual variants, and have no effect unless they are given. `loss_rate` is
    the rate where δ < 0. With `forget`, each unchosen value moves by forget · (initial − value).
    With `kernel`, p_k ∝ exp(beta · value_k + kernel · c_k), where the choice trace c starts at 0
    and moves by kernel_rate · (1 for the chosen action, else 0, − c). `bias` is added to the first
    action's exponent. With `counterfactual_rate`, each unchosen value moves at that rate toward its
    own forgone payoff, where that is shown (Palminteri and others 2017).

    A stimulus's value is the sum of its elements', and each gets the whole step. That is
    Rescorla and Wagner's (1972) rule, so it shows blocking and overshadowing. Each stimulus has a
    choice trace of its own.
    """

    name = "delta"
    compiled = trusted = True
    for_whole_stimuli = ("choice_trace",)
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
    bias: Trait = parameter(
        0.0,
        "The pull toward the first action, such as a side.",
        usual=(-5, 5),
        live=True,
        fitted=False,
        optional=True,
    )
    counterfactual_rate: Trait = parameter(
        0.0,
        "The learning rate of the unchosen values, from their forgone payoffs.",
        low=0,
        high=1,
        live=True,
        fitted=False,
        scale="log",
        optional=True,
    )

    @property
    def full_feedback(self) -> bool:  # type: ignore[override]
        """Whether it learns from forgone payoffs."""
        return self.has_trait("counterfactual_rate")

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        """A subclass that learns in its own way was not written for sums, unless it says so."""
        super().__pydantic_init_subclass__(**kwargs)
        if vars(cls).keys() & {"begin", "learn"} and "summed_over_elements" not in vars(cls):
            cls.summed_over_elements = ()

    def begin(self, batch: Batch) -> None:
        """Set every value to `initial`."""
        batch.value = batch.initial[None].repeat(batch.n_actions, axis=0)
        if self.has_trait("kernel"):
            batch.choice_trace = np.zeros_like(batch.value)

    def probabilities(self, batch: Batch) -> Floats:
        """The softmax of the values, and of the choice trace and the bias."""
        if not (self.has_trait("kernel") or self.has_trait("bias")):
            return softmax(batch.value, batch.beta)
        # With the best value taken off, a kernel or a bias of 0 changes no digit.
        pull = batch.beta * (batch.value - batch.value.max(axis=0))
        if self.has_trait("kernel"):
            pull += batch.kernel * batch.choice_trace
        if self.has_trait("bias"):
            pull += batch.bias * batch.one_hot(np.zeros(batch.size, np.int32))
        return softmax(pull)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move the chosen value toward the reward, and the others toward `initial`."""
        chosen = batch.one_hot(action)
        error = batch.prediction_error = reward - of_chosen(batch.value, action)
        rate = batch.rate
        if self.has_trait("loss_rate"):
            rate = np.where(error < 0, batch.loss_rate, rate)
        batch.value[action, np.arange(batch.size)] += rate * error
        if self.has_trait("counterfactual_rate"):
            forgone_error = np.nan_to_num(batch.payoffs - batch.value)
            batch.value += (1 - chosen) * batch.counterfactual_rate * forgone_error
        if self.has_trait("forget"):
            batch.value += (1 - chosen) * batch.forget * (batch.initial - batch.value)
        if self.has_trait("kernel"):
            kernel_rate = batch.kernel_rate if self.has_trait("kernel_rate") else 1
            batch.choice_trace += kernel_rate * (chosen - batch.choice_trace)

    def fallback_trait(self, name: str) -> str | None:
        return "rate" if name == "loss_rate" else None
