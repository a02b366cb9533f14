"""The finite-rate prediction that the page draws beside a run."""

import numpy as np

from ...agents import Bayesian
from ...model import Scenario
from ...studies.prediction.forecast_by_simulation import FEWEST_ORGANISMS
from ...studies.prediction.group_theory import GroupTheory
from ...theory.refinement import TRUSTED
from .watch import Prediction, Watch

_PREDICTED_POINTS = 200  # along a dotted line


def prediction_of(watch: Watch, scenario: Scenario, group: int) -> Prediction | None:
    """A group's mean at the finite rate, on the trials where it can be trusted."""
    if isinstance(scenario.groups[group].rule, Bayesian):
        return None  # the page has its Bayes line
    # A small group's own starts, so that the prediction begins where its mean does.
    starts = watch.tracked_starts(group)
    if starts is not None and starts.shape[1] != scenario.groups[group].size:
        starts = None
    trials = np.unique(np.linspace(0, scenario.trials, _PREDICTED_POINTS).astype(int))
    # Each edit asks anew, so a simulation is kept short.
    forecast = GroupTheory(scenario, group, starts).forecast(trials, FEWEST_ORGANISMS)
    trusted = forecast.error <= TRUSTED
    return Prediction(trials[trusted], forecast.mean[:, trusted]) if trusted.any() else None
