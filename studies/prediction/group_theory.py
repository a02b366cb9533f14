"""What theory predicts of one group of a scenario."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ... import theory
from ...agents import Bayesian, ProbabilityRule
from ...core import streams
from ...core.arrays import Array, Floats
from ...model import Scenario
from ...model.engine.bayes_path import BayesPath
from ...theory.finite_rate import Forecast, no_forecast
from ...theory.grid import GRID_ACTIONS
from .stages import stages_of, stretches_of

# A number whose estimated error is larger than this is left out.
TRUSTED = 0.05

# The points that stand for an even spread. The grid takes them all at once, but the expansion,
# which serves for more actions, must follow each.
_STARTS_FOR_GRID = 2**14
_STARTS_FOR_EXPANSION = 2**12
# The error of standing for an even spread by finitely many points.
_EVEN_STARTS_ERROR = 5e-4
# The organisms whose rates stand for a distribution of rates.
_SAMPLED_ORGANISMS = 2**14


class GroupTheory:
    """One group's predictions, and notes on how they were made.

    Args:
        scenario: Its task's rewards must depend on the action alone.
        index: The group's place in the scenario.

    Attributes:
        stretches: What the finite-rate theory needs, or a sentence on why it does not apply.
        start: The rule's first action probabilities, as a `ProbabilityRule` declares them.
        notes: Sentences for the user, which `table` and `absorption` add to.
    """

    def __init__(self, scenario: Scenario, index: int) -> None:
        group = scenario.groups[index]
        self.scenario = scenario
        self.index = index
        self.name = group.name
        self.rule = group.rule
        self.size = group.size
        self.task = scenario.task
        self.actions = scenario.task.repertoire().actions
        self.stretches = stretches_of(scenario, index, scenario.trials)
        self.start = self.rule.start if isinstance(self.rule, ProbabilityRule) else "equal"
        self.notes: list[str] = []

    def starts(self) -> Floats:
        """Starting probabilities that stand for the group, with shape (actions, starts)."""
        n_actions = len(self.actions)
        if self.start == "uniform":
            fits_grid = n_actions <= max(GRID_ACTIONS)
            count = _STARTS_FOR_GRID if fits_grid else _STARTS_FOR_EXPANSION
            return theory.even_starts(n_actions, count)
        rows = np.ones((1, n_actions)) if self.start == "equal" else np.atleast_2d(self.start)
        return np.asarray(rows.T / rows.sum(axis=1))

    def table(self, trials: Array) -> pd.DataFrame:
        """The group's rows of prediction.csv, for rising trials from 0."""
        bayes = self.bayes(trials)
        forecast = self.forecast(trials)
        trusted = forecast.error <= TRUSTED
        measures = {
            "bayes": np.full(forecast.mean.shape, np.nan) if bayes is None else bayes,
            "p": np.where(trusted, forecast.mean, np.nan),
            "sd": np.where(trusted, forecast.sd, np.nan),
        }
        columns: dict[str, Any] = {"trial": trials, "group": self.name}
        for measure, by_action in measures.items():
            for action, values in zip(self.actions, by_action, strict=True):
                columns[f"{measure}_{action}"] = values
        if forecast.method == "none":
            columns["method"] = "none"
        else:
            columns["method"] = np.where(trusted, forecast.method, "untrusted")
        columns["error"] = np.where(trusted, forecast.error, np.nan)
        self.notes += self._notes_on(forecast, trials, trusted)
        return pd.DataFrame(columns)

    def absorption(self) -> pd.DataFrame:
        """The group's rows of absorption.csv. They are empty where no number can be trusted."""
        table = pd.DataFrame(
            {"group": self.name, "action": self.actions, "probability": np.nan, "error": np.nan}
        )
        if isinstance(self.stretches, str) or self.stretches[-1].rate == 0:
            return table
        found = theory.absorption(self.starts(), self.stretches)
        if found.error.max() <= TRUSTED:
            table["probability"] = found.probability
            table["error"] = found.error + self._error_of_starts()
            self.notes.append(f"Absorption, by the {found.method}: if the last rewards go on.")
        else:
            self.notes.append("No absorption: neither the grid nor the bound can be trusted here.")
        return table

    def bayes(self, trials: Array) -> Floats | None:
        """The mean of Eq. 10, with shape (actions, trials), or None if the rule has no Eq. 10."""
        if self._bayes_rates(self.scenario) is None:
            return None
        starts = self.starts()
        path = BayesPath(starts, rates=np.zeros(1))
        means = [starts.mean(axis=1)]
        for stage in stages_of(self.scenario, trials[-1]):
            rates = self._bayes_rates(stage.scenario)
            if (rates != rates[0]).any():
                # Each rate needs a start of its own, so go round the starts as often as it takes.
                n_priors = path.priors.shape[1]
                path.priors = path.priors[:, np.arange(len(rates)) % n_priors]
            path = path.with_rates(rates)
            in_stage = trials[(trials > stage.after) & (trials <= stage.end)]
            means += [path.at(trial, stage.scenario.task) for trial in in_stage]
            path.at(stage.end, stage.scenario.task)  # the next stage goes on from here
        return np.array(means).T

    def forecast(self, trials: Array) -> Forecast:
        """The mean and spread of p at the group's finite rate, by whatever method applies."""
        if isinstance(self.stretches, str):
            found = self._exact_bayesian(trials) or no_forecast(len(self.actions), len(trials))
        else:
            found = theory.forecast(self.starts(), self.stretches, trials)
        return replace(found, error=found.error + self._error_of_starts())

    def _error_of_starts(self) -> float:
        """The error of letting `starts` stand for the group."""
        return _EVEN_STARTS_ERROR if self.start == "uniform" else 0.0

    def _bayes_rates(self, settings: Scenario) -> Any:
        """Each organism's rate in Eq. 10 under these settings, or None if the rule has none.

        They are the group's own if any parameter is listed for each organism, else a sample.
        """
        rule = settings.groups[self.index].rule
        if not isinstance(rule, ProbabilityRule):
            return None
        lists_starts = isinstance(rule.start[0], list)
        lists_traits = any(isinstance(getattr(rule, name), list) for name in rule.traits())
        size = self.size if lists_starts or lists_traits else _SAMPLED_ORGANISMS
        traits = rule.draw_traits(size, 0)
        organisms = rule.newborn(streams.keys(0, 0, size), self.task.repertoire(), traits)
        return rule.bayes_rate(organisms)

    def _exact_bayesian(self, trials: Array) -> Forecast | None:
        """With sure rewards and one rate, each Bayesian is its own Eq. 10. Otherwise None."""
        if type(self.rule) is not Bayesian or not isinstance(self.rule.rate, float):
            return None
        if self.scenario.changes:
            return None
        if not all(law.sure for _, law in self.task.spans(0, trials[-1])):
            return None
        starts = self.starts()
        rewards = np.zeros(len(self.actions))
        means = []
        sds = []
        for previous, trial in pairwise([0, *trials]):
            rewards += sum(count * law.means for count, law in self.task.spans(previous, trial))
            posteriors = theory.posterior(starts, self.rule.rate * rewards)
            means.append(posteriors.mean(axis=1))
            sds.append(posteriors.std(axis=1))
        return Forecast(np.array(means).T, np.array(sds).T, np.zeros(len(trials)), "exact")

    def _notes_on(self, forecast: Forecast, trials: Array, trusted: Array) -> list[str]:
        """Which method gave the forecast and how far it holds, or why there is none."""
        if forecast.method == "none":
            reason = self.stretches if isinstance(self.stretches, str) else "it would take too long"
            return [f"No mean or spread: {reason}. Simulate it with `run`."]
        error = forecast.error[trusted].max()
        notes = [f"Method: {forecast.method}. Estimated error: {error:.2g}."]
        if not trusted.all():
            notes.append(
                f"From trial {trials[~trusted][0]} on, neither method can be trusted, so no mean "
                "or spread is given. Lower the rate, or simulate with `run`."
            )
        return notes
