"""What is predicted of one group of a scenario, and by which method."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ... import theory
from ...agents import Bayesian, LinearOperator, ProbabilityRule
from ...core.arrays import Array, Floats
from ...model import Scenario
from ...theory.absorbing_states import Absorption, no_absorption
from ...theory.finite_rate import Forecast, forecast_rank, no_forecast
from ...theory.refinement import TRUSTED
from . import notes
from .absorption_by_simulation import SimulatedAbsorption, simulated_absorption
from .bayesian_path import bayes_rates, bayesian_path, exact_bayesians
from .forecast_by_simulation import MOST_ORGANISMS, SimulatedForecast, simulated_forecast
from .intervals import copies, intervals_of, obstacle_of, stretches_of
from .sampling import GroupSampler, Sample
from .simulated_organisms import SimulationDesign, StationaryTask
from .small_rate_limit import small_rate_limit

# Where theory's error is larger than this, a simulation may do better, so one is tried.
_GOOD_ENOUGH = 0.01

# An even sample stands for organisms that are drawn with at most so many random numbers each,
_MOST_EVEN_DRAWS = 2
# and adds this to the error. With more, its error is not known, and the group is simulated.
_EVEN_SAMPLE_ERROR = 5e-4


class GroupTheory:
    """One group's predictions, and notes on how they were made.

    Args:
        scenario: A scenario whose task's rewards depend on the action alone.
        index: The group's place in the scenario.
        starts: Each organism's first probabilities, in place of those of the rule.

    Attributes:
        obstacle: Why no method gives the group's mean and spread, or None.
        notes: Sentences for the user, which `table` and `absorption` add to.
    """

    def __init__(self, scenario: Scenario, index: int, starts: Floats | None = None) -> None:
        group = scenario.groups[index]
        self.scenario = scenario
        self.index = index
        self.name = group.name
        self.rule = group.rule
        self.actions = scenario.task.repertoire().actions
        self.stimuli = scenario.task.repertoire().stimuli
        self.sampler = GroupSampler(scenario, index, starts)
        self.obstacle = obstacle_of(scenario, index)
        self.notes: list[str] = []

    def starts(self) -> Floats:
        """Starting probabilities that stand for the group, with shape (actions, starts)."""
        return self._sample.starts

    def table(self, trials: Array) -> pd.DataFrame:
        """The group's rows of prediction.csv, for rising trials from 0."""
        bayes = self.bayes(trials)
        forecast = self.forecast(trials, MOST_ORGANISMS)
        trusted = forecast.error <= TRUSTED
        rows_per_trial = max(len(self.stimuli), 1)
        shape = (len(self.actions), rows_per_trial, len(trials))
        measures = {
            "bayes": np.full(shape, np.nan) if bayes is None else bayes.reshape(shape),
            "p": np.where(trusted, forecast.mean, np.nan).reshape(shape),
            "sd": np.where(trusted, forecast.sd, np.nan).reshape(shape),
        }
        columns: dict[str, Any] = {"trial": trials.repeat(rows_per_trial), "group": self.name}
        if self.stimuli:
            columns["stimulus"] = np.tile(np.array(self.stimuli, object), len(trials))
        for measure, by_action in measures.items():
            for action, values in zip(self.actions, by_action, strict=True):
                columns[f"{measure}_{action}"] = values.T.ravel()
        method = np.where(trusted | (forecast.method == "none"), forecast.method, "untrusted")
        columns["method"] = method.repeat(rows_per_trial)
        columns["error"] = np.where(trusted, forecast.error, np.nan).repeat(rows_per_trial)
        columns["standard_error"] = np.nan
        if isinstance(forecast, SimulatedForecast):
            largest_sd = measures["sd"].max(axis=0).T.ravel()
            columns["standard_error"] = largest_sd / math.sqrt(forecast.organisms)

        if self.obstacle:
            self.notes.append(notes.on_no_forecast(self.obstacle))
        else:
            self.notes += notes.on_forecast(forecast, trials)
        # Eq. 10 is a built-in rule's limit already. A subclass may inherit it and learn otherwise.
        if self.obstacle and (bayes is None or not self.rule.trusted):
            columns |= self._limit_columns(trials)
        return pd.DataFrame(columns)

    def _limit_columns(self, trials: Array) -> dict[str, Floats]:
        """The small-rate limit and its gap to a simulation, if averaging applies to the group."""
        if self.stimuli or copies(self.scenario, self.index):  # the notes say so already
            return {}
        limit = small_rate_limit(self.scenario, self.index, self.sampler, trials)
        self.notes += notes.on_limit(limit, trials, self.actions)
        if isinstance(limit, str):
            return {}
        values = np.full((len(self.actions) + 1, len(trials)), np.nan)
        values[:, : len(limit.gap)] = [*limit.path, limit.gap]
        names = [*(f"limit_{action}" for action in self.actions), "gap"]
        return dict(zip(names, values, strict=True))

    def absorption(self) -> pd.DataFrame:
        """The group's rows of absorption.csv. They are empty where no number can be trusted."""
        found = no_absorption(len(self.actions))
        if self.stimuli and not self.obstacle:
            self.notes.append(notes.NO_ABSORPTION_WITH_STIMULI)
        elif type(self.rule) is LinearOperator and not self.obstacle:
            found = self._best_absorption()
            self.notes.append(notes.on_absorption(found))
        columns = {
            "group": self.name,
            "action": self.actions,
            "probability": found.probability,
            "error": np.nan if found.method == "none" else found.error,
            "method": found.method,
            "standard_error": np.nan,
        }
        if isinstance(found, SimulatedAbsorption):
            columns["standard_error"] = found.standard_error
        return pd.DataFrame(columns)

    def bayes(self, trials: Array) -> Floats | None:
        """The mean of Eq. 10, with shape (actions, trials), or None if Eq. 10 does not apply."""
        if not isinstance(self.rule, ProbabilityRule) or copies(self.scenario, self.index):
            return None
        for interval in intervals_of(self.scenario, trials[-1]):
            if bayes_rates(interval.scenario, self.index, self._sample) is None:
                return None
        return bayesian_path(self.scenario, self.index, self._sample, trials)

    def forecast(self, trials: Array, most_organisms: int) -> Forecast:
        """The mean and spread of p at the group's finite rate, by theory or by simulation."""
        if self.obstacle:
            return no_forecast(len(self.actions), len(trials))
        by_theory = self._forecast_by_theory(trials)
        if by_theory.error.max() <= _GOOD_ENOUGH:
            return by_theory
        simulated = simulated_forecast(self._design, trials, most_organisms)
        return min(simulated, by_theory, key=forecast_rank)

    @cached_property
    def _stretches(self) -> list[theory.Stretch] | str:
        """What the finite-rate theory needs, or a sentence on why it does not apply."""
        return stretches_of(self.scenario, self.index, self.scenario.trials)

    @cached_property
    def _sample(self) -> Sample:
        """The organisms that stand for the group in theory."""
        return self.sampler.even_sample()

    @cached_property
    def _design(self) -> SimulationDesign:
        """What a simulation of the group needs."""
        return SimulationDesign(self.scenario, self.index, self.sampler)

    @property
    def _error_of_sample(self) -> float:
        """The error of letting `_sample` stand for the group. It is 1 where it is not known."""
        if not self.sampler.n_draws:
            return 0.0
        draws_only_starts = self.sampler.n_listed == 1 and not self.sampler.drawn_traits
        if draws_only_starts and self.sampler.n_draws <= _MOST_EVEN_DRAWS:
            return _EVEN_SAMPLE_ERROR
        return 1.0

    def _forecast_by_theory(self, trials: Array) -> Forecast:
        """The forecast without simulating, which may be none."""
        found = no_forecast(len(self.actions), len(trials))
        if self._error_of_sample > TRUSTED:
            return found
        if not isinstance(self._stretches, str):
            found = theory.forecast(self.starts(), self._stretches, trials)
        elif type(self.rule) is Bayesian and self._rewards_are_sure():
            found = exact_bayesians(self.scenario, self.index, self._sample, trials)
        return replace(found, error=found.error + self._error_of_sample)

    def _rewards_are_sure(self) -> bool:
        """Whether each action pays its mean on every trial."""
        tasks = [period.task for period in self._design.periods]
        return all(isinstance(task, StationaryTask) and task.rewards.sure for task in tasks)

    def _best_absorption(self) -> Absorption:
        """Where the group's linear operators end, by theory or by simulation."""
        candidates = [no_absorption(len(self.actions))]
        if not isinstance(self._stretches, str) and self._error_of_sample <= TRUSTED:
            if self._stretches[-1].rate == 0:
                return candidates[0]
            found = theory.absorption(self.starts(), self._stretches)
            by_theory = replace(found, error=found.error + self._error_of_sample)
            if by_theory.error.max() <= _GOOD_ENOUGH:
                return by_theory
            candidates.append(by_theory)
        simulated = simulated_absorption(self._design)
        if simulated is not None:
            candidates.append(simulated)
        best = min(candidates, key=lambda found: found.error.max())
        return best if best.error.max() <= TRUSTED else candidates[0]
