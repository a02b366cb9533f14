"""The finite-rate prediction that the page draws beside a run."""

import numpy as np

from ... import theory
from ...model import Scenario
from ...studies.prediction.group_theory import TRUSTED, GroupTheory
from .watch import Prediction, Watch

_PREDICTED_POINTS = 200  # along a dotted line


def prediction_of(watch: Watch, scenario: Scenario, group: int) -> Prediction | None:
    """A group's mean at the finite rate, on the trials where the theory can be trusted."""
    known = GroupTheory(scenario, group)
    if isinstance(known.stretches, str):
        return None
    # A small group's own starts, so that the prediction begins where its mean does.
    starts = watch.tracked_starts(group)
    if starts is None or starts.shape[1] != known.size:
        starts = known.starts()
    trials = np.unique(np.linspace(0, scenario.trials, _PREDICTED_POINTS).astype(int))
    forecast = theory.forecast(starts, known.stretches, trials)
    trusted = forecast.error <= TRUSTED
    return Prediction(trials[trusted], forecast.mean[:, trusted]) if trusted.any() else None
