"""Learning that keeps track of its own uncertainty."""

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
from ...core.arrays import TINY, Floats, Ints
from ...core.stimuli import elements_in
from ...core.stimulus_state import stimuli_for
from .own_tables import summed, table_of
from .softmax import inverse_temperature


def _variance(default: float, meaning: str, **options: Any) -> Any:
    return parameter(default, meaning, usual=(0, 4), scale="log", unit="spread^2", **options)


class Kalman(Rule):
    """A Kalman filter, with a mean m and a variance v for each action. Daw and others (2006).

    With the gain k = v / (v + noise), the chosen m moves by k · (r − m), and its v shrinks by k.
    Then for all actions m = initial + decay · (m − initial), and v = decay² · v + drift. Choice is
    p ∝ exp(beta · m + bonus · √v + thompson · m / √Σv), after Gershman (2018). Each stimulus has
    its own m and v, and they drift on every trial.
    """

    name = "kalman"
    compiled = trusted = sees_stimuli = True
    lapse = 0.0
    value_axes = {"value": ("action",), "variance": ("action",)}
    beta: Trait = inverse_temperature()
    drift: Trait = _variance(0.01, "The variance that each trial adds.", low=0, live=True)
    bonus: Trait = parameter(
        0.0,
        "The pull of uncertainty: directed exploration.",
        usual=(-10, 10),
        live=True,
        unit="1/spread",
    )
    thompson: Trait = parameter(
        0.0,
        "The weight of the mean over the total uncertainty: random exploration.",
        usual=(0, 20),
        live=True,
        fitted=False,
        scale="log",
        optional=True,
    )
    decay: Trait = parameter(
        1.0,
        "The share of a mean's distance from `initial` that lasts a trial.",
        low=0,
        high=1,
        live=True,
        fitted=False,
    )
    noise: Trait = _variance(1.0, "The variance of a reward.", low=1e-30, live=True, fitted=False)
    variance: Trait = _variance(1.0, "Every v at first.", low=0, fitted=False)
    initial: Trait = parameter(0.5, "Every mean at first.", fitted=False, unit="reward")

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse compounds, whose cues would need a covariance."""
        for stimulus in stimuli_for(self, repertoire):
            if len(elements_in(stimulus)) > 1:
                problem = f"kalman keeps no covariance of cues, so cannot learn about '{stimulus}'."
                raise InputError(f"{problem} Use pearce-hall or delta.", "rule")

    def begin(self, batch: Batch) -> None:
        """Set each mean to `initial`, and each variance to `variance`."""
        batch.m = table_of(batch, batch.stimuli, batch.initial)
        batch.v = table_of(batch, batch.stimuli, batch.variance)

    def probabilities(self, batch: Batch) -> Floats:
        """The softmax of the means and of their uncertainty."""
        m, v = summed(batch.stimuli, batch.m), summed(batch.stimuli, batch.v)
        pull = batch.beta * m + batch.bonus * np.sqrt(v)
        if self.has_trait("thompson"):
            pull += batch.thompson * m / np.sqrt(v.sum(axis=0) + TINY)
        return softmax(pull)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Take in the reward, and then let every action drift."""
        error = batch.prediction_error = reward - of_chosen(summed(batch.stimuli, batch.m), action)
        v = of_chosen(summed(batch.stimuli, batch.v), action)
        gain = batch.stimuli[:, None] * batch.one_hot(action) * (v / (v + batch.noise))
        batch.m += gain * error
        batch.v *= 1 - gain
        batch.m = batch.initial + batch.decay * (batch.m - batch.initial)
        batch.v = batch.decay**2 * batch.v + batch.drift

    def learned_values(self, batch: Batch) -> dict[str, Floats]:
        """The means and the variances, for the stimulus that is shown."""
        return {"value": summed(batch.stimuli, batch.m), "variance": summed(batch.stimuli, batch.v)}

    def stimulus_handling(self) -> StimulusHandling:
        return StimulusHandling(copied=(), weighs_all_actions=self.has_trait("thompson"))
