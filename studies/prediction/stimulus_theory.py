"""What is predicted of one group on a task with stimuli. No formula of the bandit is used here."""

from ...core.arrays import Array, Floats
from ...theory.finite_rate import Forecast, no_forecast
from . import notes
from .forecast_by_simulation import simulated_forecast
from .group_theory import GroupTheory
from .replicator_path import replicator_path


class StimulusTheory(GroupTheory):
    """One group's predictions for each stimulus of `stimuli`, `chain` or `two-step`."""

    def bayes(self, trials: Array) -> Floats | None:
        """The coupled replicator equations, with shape (actions, stimuli, trials), or None."""
        path = replicator_path(self.scenario, self.index, self.sampler, trials)
        if isinstance(path, str):
            self.notes.append(notes.on_no_equations(path))
            return None
        self.notes.append(notes.ON_EQUATIONS)
        return path

    def forecast(self, trials: Array, most_organisms: int) -> Forecast:
        """The simulated mean and spread of p, with a row for each action and stimulus."""
        if self.obstacle:
            return no_forecast(len(self.actions) * len(self.stimuli), len(trials))
        return simulated_forecast(self._design, trials, most_organisms)
