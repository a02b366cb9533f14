"""The published mixture of model-based and model-free learning, for the two-step task."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core import (
    Batch,
    InputError,
    Repertoire,
    Rule,
    StimulusHandling,
    Trait,
    of_chosen,
    parameter,
    softmax,
)
from ...core.arrays import Floats, Ints
from .own_tables import summed, table_of

TWO_STEPS = ("start", "left", "right")
"""The first stage, and the states to which the first and the second action usually lead."""


def _weight(default: float, meaning: str) -> Any:
    return parameter(
        default, meaning, low=0, usual=(0, 20), live=True, scale="log", unit="1/spread"
    )


class Daw(Rule):
    """The first choice has p ∝ exp(beta_mf · Q1 + beta_mb · T · max Q2 + stickiness · again).

    Daw and others (2011), with a weight for each system. The second has p ∝ exp(beta_second · Q2).
    With δ = r − Q2, the first choice's Q1 moves by rate · (Q2 − Q1 + trace · δ), and the second's
    Q2 by rate · δ. T is known: each action leads to its usual state with the chance `common`. A fit
    takes the usual states from each subject's majority. `again` is 1 for the last first choice.
    """

    name = "daw"
    compiled = trusted = sees_stimuli = True
    lapse = 0.0
    value_axes = {"value": ("action",), "planned": ("action",)}
    rate: Trait = parameter(0.4, "The learning rate.", low=0, high=1, live=True, scale="log")
    trace: Trait = parameter(
        0.6, "λ: how much of δ goes back to the first choice.", low=0, high=1, live=True
    )
    beta_mb: Trait = _weight(2.0, "The weight of the model-based values.")
    beta_mf: Trait = _weight(1.5, "The weight of the model-free values.")
    beta_second: Trait = _weight(3.0, "The inverse temperature of the second choice.")
    stickiness: Trait = parameter(
        0.5, "The pull to repeat the first choice.", usual=(-5, 5), live=True
    )
    common: Trait = parameter(
        0.7, "The chance of the usual state.", low=0, high=1, live=True, fitted=False
    )
    initial: Trait = parameter(0.0, "Every Q at first.", fitted=False, unit="reward")

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse any task but the two-step."""
        if repertoire.stimuli != TWO_STEPS or len(repertoire.actions) != 2:
            raise InputError(
                "daw is for the task two-step: two actions, and the stimuli start, left and right "
                "in that order. For other tasks with episodes, use hybrid.",
                "rule",
            )

    def begin(self, batch: Batch) -> None:
        """Set every Q to `initial`."""
        batch.q = table_of(batch, batch.stimuli, batch.initial)
        batch.again = np.zeros((batch.n_actions, batch.size))
        batch.awaits_credit = np.zeros(batch.size)

    def planned(self, batch: Batch) -> Floats:
        """The model-based value of each first action."""
        best = batch.q[1:].max(axis=1)
        values: Floats = batch.common * best + (1 - batch.common) * best[::-1]
        return values

    def probabilities(self, batch: Batch) -> Floats:
        """The softmax of the stage that is shown."""
        q = summed(batch.stimuli, batch.q)
        first = (
            batch.beta_mf * q + batch.beta_mb * self.planned(batch) + batch.stickiness * batch.again
        )
        return softmax(np.where(batch.stimuli[0], first, batch.beta_second * q))

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Note a first choice. After a second, move the values of both."""
        is_first = batch.stimuli[0]
        chosen = batch.one_hot(action)
        q2 = of_chosen(summed(batch.stimuli, batch.q), action)
        error = reward - q2
        credited = batch.again * batch.awaits_credit * (1 - is_first)
        batch.q[0] += credited * batch.rate * (q2 - batch.q[0] + batch.trace * error)
        batch.q[1:] += batch.stimuli[1:, None] * chosen * (batch.rate * error)
        batch.again = np.where(is_first, chosen, batch.again)
        batch.awaits_credit = is_first * ~batch.episode_ends
        batch.prediction_error = np.where(is_first, np.nan, error)

    def learned_values(self, batch: Batch) -> dict[str, Floats]:
        """The model-free values of the stage that is shown, and the model-based of the first."""
        return {"value": summed(batch.stimuli, batch.q), "planned": self.planned(batch)}

    def stimulus_handling(self) -> StimulusHandling:
        return StimulusHandling(copied=(), weighs_all_actions=True)
