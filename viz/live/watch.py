"""What the views read from a model, and the organism that is being watched."""

from collections import deque
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError
from ...core.arrays import Array, Floats
from ...model import Population
from ...model.engine.cohort import Cohort

MOST_DOTS = 10_000
_MOST_POINTS = 600


class Watch:
    """A model, seen with one organism picked.

    Attributes:
        number: The picked organism. Its group is the one whose actions are charted.
        trail: Its probabilities, back to birth if it is tracked, else to when it was picked.
        steps: The last cells of a maze that it was seen in.
        predictions: For some groups, (trials, mean probabilities) at the finite rate.
    """

    def __init__(self, model: Population) -> None:
        self.model = model
        self.predictions: dict[int, tuple[Array, Floats]] = {}
        self.trail: deque[tuple[int, Floats]] = deque(maxlen=2_000)
        self.steps: deque[complex] = deque(maxlen=8)
        self.pick(1)

    @property
    def size(self) -> int:
        return sum(cohort.size for cohort in self.model.cohorts)

    def pick(self, number: int) -> None:
        if not 1 <= number <= self.size:
            raise InputError(f"organisms are numbered from 1 to {self.size:,}.")
        self.number = number
        self.trail.clear()
        self.steps.clear()
        for trial, numbers, p in self.model.recorder.paths[self.group]:
            if trial >= self.model.born_at and numbers[0] <= number <= numbers[-1]:
                self.trail.append((trial, p[:, number - numbers[0]]))

    @property
    def group(self) -> int:
        cohorts = enumerate(self.model.cohorts)
        return next(n for n, cohort in cohorts if self.number < cohort.first + cohort.size)

    @property
    def cohort(self) -> Cohort:
        return self.model.cohorts[self.group]

    def state(self) -> Any:
        return self.cohort.state_of(self.number - self.cohort.first)

    def history(self) -> dict[str, Any]:
        return self.cohort.history_of(self.number - self.cohort.first)

    def path(self) -> Floats:
        """The picked organism's probabilities up to now, with shape (actions, points)."""
        if not self.trail or self.trail[-1][0] != self.model.trial:
            if self.trail and self.trail[-1][0] <= self.model.born_at > 0:
                self.trail.clear()  # that was an ancestor's
            p = self.cohort.padded(self.cohort.rule.probabilities(self.state()))
            self.trail.append((self.model.trial, p[:, 0]))
        return np.array([p for _, p in self.trail]).T

    def series(self, measure: str, group: int | None = None) -> Floats:
        """A group's measure from the `DataCollector`, thinned to what a chart can show."""
        recorder = self.model.recorder
        column = recorder.columns[self.group if group is None else group].get(measure, measure)
        values = recorder.collector.model_vars.get(
            column, [np.nan] * len(recorder.collector.model_vars["trial"])
        )
        stride = -(-len(values) // _MOST_POINTS)
        return np.array(values[:-1:stride] + values[-1:], dtype=np.float64)

    def has(self, measure: str, group: int | None = None) -> bool:
        return measure in self.model.recorder.columns[self.group if group is None else group]

    def by_action(self, measure: str, group: int | None = None) -> Floats:
        return np.array([self.series(f"{measure}_{a}", group) for a in self.model.actions])

    def latest(self, measure: str) -> Floats:
        """The watched group's last value of a measure, for each action."""
        row = self.model.recorder.columns[self.group]
        values = self.model.recorder.collector.model_vars
        return np.array([values[row[f"{measure}_{a}"]][-1] for a in self.model.actions])

    def sample(self, cohort: Cohort, most: int = MOST_DOTS) -> tuple[Array, Floats]:
        """The numbers and probabilities of the group's share of `most` organisms."""
        count = min(cohort.size, -(-most * cohort.size // self.size))
        return cohort.first + np.arange(count), cohort.probabilities(count)

    def time_range(self) -> tuple[float, float]:
        planned = getattr(getattr(self.model, "settings", None), "trials", 10)
        ahead = planned if self.group in self.predictions else min(planned, 100)
        return 0, max(ahead, self.model.trial)

    def details(self) -> pd.DataFrame:
        """The picked organism's Q-table, strongest schemas or probabilities."""
        rule, state = self.cohort.rule, self.state()
        if (memory := rule.memory(state)) is not None:
            return memory.drop(columns=["pre", "post", "length", "order"], errors="ignore").head(6)
        if not rule.has_probabilities():
            return pd.DataFrame()
        p = rule.probabilities(state)[:, 0]
        shown = np.sort(np.argsort(-p)[:10])
        return pd.DataFrame([p[shown]], columns=[f"p({self.model.actions[k]})" for k in shown])
