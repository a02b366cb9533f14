"""A sweep's design: its points, and each run's place and seed."""

import json
import math
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pydantic

from ...core import InputError, limits, parameter, streams
from ...core.declared import Declared
from ...core.errors import within
from ...model import Scenario
from ...model.scenario.keys import get_key, set_keys
from ...model.scenario.settings import dotted


class Span(Declared):
    """A range to sample from."""

    low: float = parameter(..., "Its lower end.")
    high: float = parameter(..., "Its upper end.")
    log: bool = parameter(False, "Spread the samples evenly in the logarithm.")

    def model_post_init(self, _: Any) -> None:
        if not (0 if self.log else -math.inf) < self.low < self.high:
            raise InputError("low must be below high, and above 0 if log is set.")

    def at(self, share: float) -> float:
        if self.log:
            return float(self.low * (self.high / self.low) ** share)
        return self.low + share * (self.high - self.low)


class Sweep(Declared):
    """The [sweep] table of a scenario."""

    vary: Annotated[dict[str, Any], pydantic.BeforeValidator(dotted)] = parameter(
        {}, "Scenario keys, each with a list of values or, for a sample, {low, high}."
    )
    replicates: int = parameter(1, "Runs at each point.", low=1, high=limits.SWEEP_RUNS)
    method: Literal["grid", "lhs", "sobol"] = parameter(
        "grid", "Every combination, a Latin hypercube sample or a Sobol sample."
    )
    samples: int | None = parameter(
        None, "The points in a sample.", low=1, high=limits.SWEEP_POINTS
    )
    measures: list[str] | None = parameter(None, "The columns of summary.csv to draw.")
    theory: bool = parameter(False, "Draw the finite-rate theory over one varied key.")


class Run(NamedTuple):
    number: int
    replicate: int
    seed: int
    keys: dict[str, Any]
    labels: dict[str, Any]


class Design:
    """The runs of a seeded scenario's sweep. Keys go in alphabetical order, however written."""

    def __init__(self, scenario: Scenario) -> None:
        if scenario.sweep is None:
            raise InputError(
                "the scenario has no [sweep] table. Add one, with a line such as "
                'vary = {"groups.0.rate" = [0.5, 1.0]}.'
            )
        self.base, self.seed = scenario.replace(sweep=None), scenario.seed or 0
        with within("sweep"):
            self.sweep = Sweep(**scenario.sweep)
            if (self.sweep.method == "grid") != (self.sweep.samples is None):
                raise InputError(
                    'goes with method = "lhs" or "sobol", and they need it.', "samples"
                )
            self.axes = {
                key: self._axis(key, values) for key, values in sorted(self.sweep.vary.items())
            }
            self.points = self.sweep.samples or math.prod(map(len, self.axes.values()))
            self.runs = self.points * self.sweep.replicates
            if self.points > limits.SWEEP_POINTS or self.runs > limits.SWEEP_RUNS:
                raise InputError(
                    f"has {self.points:,} points and {self.runs:,} runs. The limits are "
                    f"{limits.SWEEP_POINTS:,} and {limits.SWEEP_RUNS:,}."
                )

    def _axis(self, key: str, values: Any) -> Any:
        with within("vary", key):
            if key.lower().split(".")[0] in ("seed", "sweep"):
                raise InputError("cannot be varied. For more seeds, raise sweep.replicates.")
            if isinstance(values, dict) and self.sweep.samples:
                return Span(**values)
            if not isinstance(values, list | tuple) or not values:
                raise InputError("needs a list of one or more values, such as [0.5, 1.0].")
            return list(values)

    @cached_property
    def _sample(self) -> Any:
        from scipy.stats import qmc  # slow to import

        if self.sweep.method == "lhs":
            return qmc.LatinHypercube(len(self.axes), rng=self.seed).random(self.points)
        return qmc.Sobol(len(self.axes), rng=self.seed).random_base2(
            math.ceil(math.log2(self.points))
        )

    @cached_property
    def _whole_numbers(self) -> set[str]:
        data = self.base.to_data()
        return {key for key in self.axes if isinstance(get_key(data, key), int)}

    def keys_at(self, point: int) -> dict[str, Any]:
        if not self.sweep.samples:
            places = np.unravel_index(point, [len(axis) for axis in self.axes.values()])
            return {key: axis[n] for (key, axis), n in zip(self.axes.items(), places, strict=True)}
        keys = {}
        for (key, axis), share in zip(self.axes.items(), self._sample[point].tolist(), strict=True):
            if isinstance(axis, Span):
                keys[key] = round(axis.at(share)) if key in self._whole_numbers else axis.at(share)
            else:
                keys[key] = axis[int(share * len(axis))]
        return keys

    def run(self, number: int) -> Run:
        point, replicate = divmod(number, self.sweep.replicates)
        # 48 bits, so that a spreadsheet or R holds the seed exactly.
        seed, keys = streams.derive_seed(self.seed, point, replicate) >> 15, self.keys_at(point)
        return Run(
            number, replicate, seed, keys, {k: self._label_of[k](v) for k, v in keys.items()}
        )

    @cached_property
    def _label_of(self) -> dict[str, Any]:
        """How each key's values are written in tables, so that its column has one type."""

        def writer(axis: Any) -> Any:
            kinds = {int} if isinstance(axis, Span) else set(map(type, axis))
            if kinds <= {int, float}:
                return float if float in kinds else lambda value: value
            return lambda value: value if isinstance(value, str) else json.dumps(value)

        return {key: writer(axis) for key, axis in self.axes.items()}

    def check(self) -> None:
        """Refuse the sweep if any of its points would be refused."""
        for point in range(self.points):
            run = self.run(point * self.sweep.replicates)
            try:
                scenario_of(self.base.to_data(), run).check()
            except InputError as error:
                place = ", ".join(f"{key} = {value}" for key, value in run.labels.items())
                raise InputError(f"at the sweep's point {place or 0}: {error}") from None


def scenario_of(base: dict[str, Any], run: Run) -> Scenario:
    """One run's scenario. A sweep keeps no single organism's trials."""
    return Scenario(**set_keys(base, run.keys | {"seed": run.seed, "record.organisms": 0}))
