"""What theory predicts of a scenario, without simulating it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ... import theory
from ...agents import Bayesian, Fixed, LinearOperator, ProbabilityRule
from ...core import InputError, limits, streams
from ...core.arrays import Array, Floats
from ...model import Scenario
from ...model.engine.bayes_path import BayesPath
from ...theory import Stretch
from ...theory.finite_rate import Forecast
from ..results.result import Result

TRUSTED = 0.05  # a number whose estimated error is larger than this is left out
_SAMPLED_STARTS = 5e-4  # the error of standing for an even spread by finitely many points


def predict(source: str | Path | Scenario) -> Result:
    """The tables `prediction` and `absorption`, for groups of unlimited size.

    `info["notes"]` says, for each group, which method was used or why none applies.
    """
    scenario = Scenario.load(source).seeded()
    task = scenario.task
    if task.law(1) is None:
        raise InputError(
            f"no theory applies: Zhang's needs rewards that depend on the action alone, and those "
            f"of {task.name} depend on what came before or on others. Simulate it with `run`."
        )
    if scenario.evolution:
        raise InputError("no theory applies: Zhang's is of one lifetime, not of evolution.")
    if scenario.trials > limits.PREDICTED_TRIALS:
        raise InputError(f"a prediction reaches {limits.PREDICTED_TRIALS:,} trials.", "trials")
    scenario.check_rules()
    trials = np.unique(np.r_[np.arange(0, scenario.trials, scenario.record.every), scenario.trials])
    limits.require_memory(
        200 * trials.size * len(task.repertoire().actions) * len(scenario.groups),
        "Raise record.every.",
    )
    parts = [GroupTheory(scenario, index) for index in range(len(scenario.groups))]
    prediction = pd.concat(part.table(trials) for part in parts)
    tables = {
        "prediction": prediction.sort_values("trial", kind="stable", ignore_index=True),
        "absorption": pd.concat((part.absorption() for part in parts), ignore_index=True),
    }
    notes = {part.name: part.notes for part in parts}
    return Result(tables, {"command": "predict", "seed": scenario.seed, "notes": notes}, scenario)


def _stages(scenario: Scenario, last: int) -> Iterator[tuple[int, int, Scenario]]:
    """Each stage up to trial `last`, with the trials done before it and after it."""
    ends = [after for after, _ in scenario.stages[1:]] + [last]
    for (done, stage), end in zip(scenario.stages, ends, strict=True):
        if done < min(end, last):
            yield done, min(end, last), stage


def stretches_of(scenario: Scenario, index: int, last: int) -> list[Stretch] | str:
    """The steps of a group of linear operators up to trial `last`, or why they are not known."""
    stretches = []
    for done, end, stage in _stages(scenario, last):
        rule = stage.groups[index].rule
        if type(rule) is Fixed:
            rate, floor = 0.0, 0.0
        elif type(rule) is not LinearOperator:
            return f"the finite-rate theory is of the linear operator, not of {rule.label}"
        elif not isinstance(rule.rate, float):
            return "the finite-rate theory needs one constant rate for the whole group"
        else:
            floor, ceiling = rule.reward_range or (0.0, 1.0)
            rate = rule.rate / (ceiling - floor)
        stretches += [Stretch(law, rate, n, floor) for n, law in stage.task.spans(done, end)]
    return stretches


class GroupTheory:
    """One group's predictions, and notes on how they were made."""

    def __init__(self, scenario: Scenario, index: int) -> None:
        group = scenario.groups[index]
        self.name, self.rule, self.size = group.name, group.rule, group.size
        self.task, self.actions = scenario.task, scenario.task.repertoire().actions
        self.stretches = stretches_of(scenario, index, scenario.trials)
        self.scenario, self.index = scenario, index
        self.spread = getattr(self.rule, "start", None) == "uniform"
        self.notes: list[str] = []

    def starts(self, most: int = 2**14) -> Floats:
        """Starting probabilities that stand for the group, with shape (actions, starts)."""
        start, count = getattr(self.rule, "start", "equal"), len(self.actions)
        if self.spread:
            return theory.even_starts(count, most if count <= 3 else min(most, 2**12))
        rows = np.ones((1, count)) if start == "equal" else np.atleast_2d(start)
        return np.asarray(rows.T / rows.sum(axis=1))

    def bayes(self, trials: Array) -> Floats | None:
        """The mean of Eq. 10, with shape (actions, trials)."""
        if not isinstance(self.rule, ProbabilityRule) or self._rates(self.rule) is None:
            return None
        starts = self.starts()
        path, means = BayesPath(starts, np.zeros(1)), [starts.mean(axis=1)]
        for done, end, stage in _stages(self.scenario, trials[-1]):
            rates = self._rates(stage.groups[self.index].rule)
            if (rates != rates[0]).any():
                path.priors = path.priors[:, np.arange(len(rates)) % path.priors.shape[1]]
            path = path.with_rates(rates)
            means += [path.at(t, stage.task) for t in trials[(trials > done) & (trials <= end)]]
            path.at(end, stage.task)
        return np.array(means).T

    def _rates(self, rule: Any) -> Any:
        """The rates of the group's organisms if any parameter is listed, else of a large sample."""
        values = [rule.start[0], *(getattr(rule, name) for name in rule.traits())]
        size = self.size if any(isinstance(value, list) for value in values) else 2**14
        key, traits = streams.keys(0, 0, size), rule.draw_traits(size, 0)
        return rule.bayes_rate(rule.newborn(key, self.task.repertoire(), traits))

    def table(self, trials: Array) -> pd.DataFrame:
        bayes, forecast = self.bayes(trials), self.forecast(trials)
        trusted = forecast.error <= TRUSTED
        columns = {"trial": trials, "group": self.name}
        for measure, values in (("bayes", bayes), ("p", forecast.mean), ("sd", forecast.sd)):
            for k, action in enumerate(self.actions):
                known = np.nan if values is None else values[k]
                columns[f"{measure}_{action}"] = np.where(
                    trusted | (values is bayes), known, np.nan
                )
        if forecast.method == "none":
            return pd.DataFrame(columns | {"method": "none", "error": np.nan})
        self.notes.append(
            f"Method: {forecast.method}. Estimated error: {forecast.error[trusted].max():.2g}."
        )
        if not trusted.all():
            self.notes.append(
                f"From trial {trials[~trusted][0]} on, neither method can be trusted, so no mean "
                "or spread is given. Lower the rate, or simulate with `run`."
            )
        method = np.where(trusted, forecast.method, "untrusted")
        return pd.DataFrame(
            columns | {"method": method, "error": np.where(trusted, forecast.error, np.nan)}
        )

    def forecast(self, trials: Array) -> Forecast:
        blank = np.full((len(self.actions), len(trials)), np.nan)
        forecast = self._exact_bayesian(trials) or Forecast(
            blank, blank, np.ones(len(trials)), "none"
        )
        if not isinstance(self.stretches, str):
            forecast = theory.forecast(self.starts(), self.stretches, trials)
        if forecast.method == "none":
            reason = self.stretches if isinstance(self.stretches, str) else "it would take too long"
            self.notes.append(f"No mean or spread: {reason}. Simulate it with `run`.")
        error = forecast.error + self.spread * _SAMPLED_STARTS
        return Forecast(forecast.mean, forecast.sd, error, forecast.method)

    def _exact_bayesian(self, trials: Array) -> Forecast | None:
        """With sure rewards, each Bayesian is its own Eq. 10."""
        if type(self.rule) is not Bayesian or not isinstance(self.rule.rate, float):
            return None
        if self.scenario.changes or not all(law.sure for _, law in self.task.spans(0, trials[-1])):
            return None
        starts, phi, moments = self.starts(), np.zeros(len(self.actions)), []
        for done, last in zip(np.r_[0, trials[:-1]], trials, strict=True):
            phi += sum(count * law.means for count, law in self.task.spans(done, last))
            each = theory.posterior(starts, self.rule.rate * phi)
            moments.append((each.mean(axis=1), each.std(axis=1)))
        mean, sd = np.transpose(moments, (1, 2, 0))
        return Forecast(mean, sd, np.zeros(len(trials)), "exact")

    def absorption(self) -> pd.DataFrame:
        probability = error = np.full(len(self.actions), np.nan)
        if not isinstance(self.stretches, str) and self.stretches[-1].rate:
            found = theory.absorption(self.starts(), self.stretches)
            if found.error.max() <= TRUSTED:
                probability, error = found.probability, found.error + self.spread * _SAMPLED_STARTS
                self.notes.append(f"Absorption, by the {found.method}: if the last rewards go on.")
            else:
                self.notes.append(
                    "No absorption: neither the grid nor the bound can be trusted here."
                )
        columns = {"action": self.actions, "probability": probability, "error": error}
        return pd.DataFrame({"group": self.name} | columns)
