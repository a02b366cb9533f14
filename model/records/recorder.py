"""What a population records as it runs."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa
import numpy as np

from ...core import InputError, limits, parameter
from ...core.arrays import Array, Floats
from ...core.declared import Declared
from .summary import Sums

if TYPE_CHECKING:
    from ..population import Population


class Record(Declared):
    """How much of a run is kept."""

    every: int = parameter(
        1,
        "Trials between rows. Trial 0 and the last trial are always recorded.",
        low=1,
        high=limits.TRIALS,
    )
    organisms: int = parameter(
        100, "How many of each group get a row for every trial.", low=0, high=limits.ORGANISMS
    )


class Recorder:
    """Feeds a Mesa `DataCollector` with each group's measures, and keeps tracked organisms' paths.

    With several groups, a measure's column is `<group>.<measure>`. With one, it is `<measure>`.

    Attributes:
        columns: For each group, its measures and their columns in the collector.
        paths: For each group, (trial, organisms' numbers, their probabilities) at each collection.
    """

    def __init__(
        self,
        model: "Population",
        model_reporters: Mapping[str, Any],
        agent_reporters: Mapping[str, Any],
    ) -> None:
        self.model = model
        self._rows: list[dict[str, float]] | None = None
        self.paths: list[list[tuple[int, Array, Floats]]] = [[] for _ in model.cohorts]
        self.columns: list[dict[str, str]] = []
        reporters: dict[str, Any] = {"trial": "trial"}
        for index, cohort in enumerate(model.cohorts):
            prefix = f"{cohort.name}." if len(model.cohorts) > 1 else ""
            self.columns.append({measure: prefix + measure for measure in cohort.row(0)})
            for measure, column in self.columns[index].items():
                reporters[column] = partial(_measure, index, measure)
        if taken := reporters.keys() & model_reporters.keys():
            raise InputError(
                f"'{min(taken)}' is recorded already. Give your reporter another name."
            )
        # Mesa wraps a name in a local function, which cannot be pickled.
        agent_reporters = {
            column: partial(_attribute, reporter) if isinstance(reporter, str) else reporter
            for column, reporter in agent_reporters.items()
        }
        self.collector = _Collector({**reporters, **model_reporters}, agent_reporters)

    def collect(self, sums: list[list[Sums]] | None = None) -> None:
        """Record now. `sums`, for each group and tile, saves adding up again."""
        model = self.model
        self.measure(sums)
        self.collector.collect(model)
        if model.datacollector is not self.collector:
            model.datacollector.collect(model)
        for cohort, path in zip(model.cohorts, self.paths, strict=True):
            if cohort.tracked and cohort.rule.has_probabilities():
                path.append(
                    (model.trial, cohort.tracked_numbers, cohort.probabilities(cohort.tracked))
                )

    def measure(self, sums: list[list[Sums]] | None = None) -> list[dict[str, float]]:
        """Each group's measures, worked out once for all the reporters of a collection."""
        if self._rows is None:
            trial, cohorts = self.model.trial, self.model.cohorts
            self._rows = [c.row(trial, sums[n] if sums else None) for n, c in enumerate(cohorts)]
        return self._rows

    def thin(self, rows: int, trials: int) -> None:
        """Bound the memory of an endless run: about `rows` collections, and the last `trials`."""
        collector, now = self.collector, self.model.trial
        for cohort in self.model.cohorts:
            cohort.log = [b for b in cohort.log if b.first_trial + len(b.reward) > now - trials]
        if len(times := collector.model_vars["trial"]) > 2 * rows:
            kept = np.unique(np.searchsorted(times, np.linspace(0, times[-1], rows))).tolist()
            ticks = getattr(collector, "_collection_steps", [])
            for series in (*collector.model_vars.values(), ticks, *self.paths):
                series[:] = [series[n] for n in kept if n < len(series)]

    def forget(self) -> None:
        self._rows = None


class _Collector(mesa.DataCollector):  # type: ignore[misc]
    def collect(self, model: "Population") -> None:
        try:
            super().collect(model)
        finally:
            model.recorder.forget()


def _measure(group: int, measure: str, model: "Population") -> float:
    return model.recorder.measure()[group].get(measure, float("nan"))


def _attribute(name: str, agent: Any) -> Any:
    return getattr(agent, name, None)
