"""The many-armed bandit."""

from bisect import bisect_left
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import InputError, Repertoire, RewardLaw, limits, parameter
from ...core.declared import Declared
from ...core.errors import within
from ...core.values import NUMBERS, Name
from .payoff_task import PayoffTask, Spread, action_names, repertoire_of, returned_numbers
from .phases import require_rising

Values = Annotated[
    Any,
    pydantic.PlainValidator(
        lambda v: v if callable(v) or v is None else NUMBERS.validate_python(v)
    ),
]


class Phase(Declared):
    """What holds from trial `after` + 1 on. What it leaves out stays as it was."""

    after: int = parameter(..., "The last trial before it.", low=0, high=limits.TRIALS)
    means: list[float] | None = parameter(None, "The new mean rewards.", live=True)
    sd: Spread = parameter(None, "Their new standard deviation.", low=0, live=True)
    probabilities: list[float] | None = parameter(
        None, "The new chances.", low=0, high=1, live=True
    )


class Bandit(PayoffTask):
    """Each action pays a sure, a normal or a Bernoulli reward, which may change by phase.

    From Python, `means` or `probabilities` may be a function of the trial, counted from 1.
    """

    name = "bandit"
    means: Values = parameter(None, "Each action's mean reward θ.", live=True)
    sd: Spread = parameter(
        0.0, "The rewards' standard deviation: one, or one for each action.", low=0, live=True
    )
    probabilities: Values = parameter(
        None, "In place of means: each action's chance of a reward of 1.", low=0, high=1, live=True
    )
    actions: list[Name] | None = parameter(None, "The actions' names. By default A, B, C…")
    phases: list[Phase] = parameter(
        [], "Later rewards: tables with `after` and the keys that change."
    )

    def model_post_init(self, _: Any) -> None:
        if (self.means is None) == (self.probabilities is None):
            raise InputError(
                "give either means (sure or normal rewards) or probabilities (rewards of 0 and 1)."
            )
        if self._function and self.phases:
            raise InputError("cannot be used with a function of time.", "phases")
        require_rising(self._afters)
        self.repertoire()

    def repertoire(self) -> Repertoire:
        return self._repertoire

    def law(self, trial: int) -> RewardLaw:
        if self._function:
            return self._law_from_function(trial, len(self._laws[0].means))
        return self._laws[bisect_left(self._afters, trial)]

    @cached_property
    def _key(self) -> str:
        return "means" if self.probabilities is None else "probabilities"

    @cached_property
    def _function(self) -> Any:
        return given if callable(given := getattr(self, self._key)) else None

    @cached_property
    def _afters(self) -> list[int]:
        return [phase.after for phase in self.phases]

    @cached_property
    def _repertoire(self) -> Repertoire:
        return repertoire_of(action_names(self.actions, len(self._laws[0].means)), self._laws)

    @cached_property
    def _laws(self) -> list[RewardLaw]:
        if self._function:
            return [self._law_from_function(1, None)]
        values, sd = getattr(self, self._key), self.sd
        count, laws = len(values), [self._make_law(values, sd)]
        for index, phase in enumerate(self.phases):
            with within("phases", index):
                changes = phase.to_data()
                for other in changes.keys() - {"after", "sd", self._key}:
                    raise InputError(f"the task has {self._key}, so its phases must too.", other)
                values, sd = changes.get(self._key, values), changes.get("sd", sd)
                if len(values) != count:
                    raise InputError(f"has {len(values)} values for {count} actions.", self._key)
                laws.append(self._make_law(values, sd))
        return laws

    def _law_from_function(self, trial: int, count: int | None) -> RewardLaw:
        values = returned_numbers(self._function(trial), count, self._key, trial)
        with within(self._key):
            self.parameters()[self._key].check(values.tolist())
        return self._make_law(values, self.sd)

    def _make_law(self, values: Any, sd: Any) -> RewardLaw:
        if self.probabilities is not None:
            if np.any(sd):
                raise InputError("goes with means. Rewards of 0 and 1 have no sd to set.", "sd")
            return RewardLaw.bernoulli(values)
        if np.ndim(sd) and len(sd) != len(values):
            raise InputError(f"has {len(sd)} values for {len(values)} actions.", "sd")
        return RewardLaw.normal(values, sd)
