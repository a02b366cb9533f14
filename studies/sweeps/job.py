"""One run of a sweep, as a worker does it.

A worker needs no disk. It is sent the scenario and any plug-ins, and sends back a Parquet file.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ...core import RULES, TASKS, Rule
from ...core.registry import PLUGINS, is_built_in, run_plugin
from ...model import Scenario, ScenarioModel
from .design import Run


class Outcome(NamedTuple):
    """A run's time series as Parquet, or its error."""

    run: Run
    parquet: bytes = b""
    error: str = ""


def classes_in(scenario: Scenario) -> set[type]:
    """The classes of a scenario's task and rules."""
    rules = {type(group.rule) for group in scenario.groups}
    return {type(scenario.task), *rules}


@dataclass(frozen=True)
class Job:
    """All that a worker needs for any run of a sweep.

    Attributes:
        scenario: The sweep's scenario as data, without its [sweep] table.
        plugins: The file name and the source of each plug-in that is loaded.
        classes: Rules and tasks from a script or a notebook. With no file to run, they go whole.
    """

    scenario: dict[str, Any]
    plugins: dict[str, tuple[str, bytes]]
    classes: tuple[Any, ...]

    @classmethod
    def of(cls, scenario: Scenario) -> "Job":
        """The job of running this scenario with other keys and seeds."""
        from_scripts = [
            kind
            for kind in classes_in(scenario)
            if not is_built_in(kind) and kind.__module__ not in PLUGINS
        ]
        return cls(scenario.to_data(), dict(PLUGINS), tuple(from_scripts))

    def __call__(self, run: Run, threads: int | None = 1) -> Outcome:
        """Do one run. An error is returned and not raised, so that the other runs go on."""
        try:
            self._register_users_classes()
            series = self._time_series(run, threads)
            return Outcome(run, parquet=series.to_parquet(index=False))
        except Exception as error:
            return Outcome(run, error=f"{type(error).__name__}: {error}")

    def _register_users_classes(self) -> None:
        """Make the user's rules and tasks known by name in this process."""
        for filename, source in self.plugins.values():
            run_plugin(filename, source)
        for kind in self.classes:
            registry = RULES if issubclass(kind, Rule) else TASKS
            registry.add(kind.name, kind)

    def _time_series(self, run: Run, threads: int | None) -> pd.DataFrame:
        """The run's population table, after the columns that say what run it is."""
        model = ScenarioModel(run.scenario(self.scenario))
        model.run(model.settings.total_trials, threads)
        table = model.population_table()
        if "mastered" in table:
            groups = model.organisms_table().groupby("group", observed=False)
            medians = groups["mastered_at"].median().to_dict()
            is_last_trial = table["trial"] == model.trial
            table["median_mastered_at"] = table["group"].map(medians).where(is_last_trial)
        which_run = pd.DataFrame(run.columns(), index=table.index)
        return pd.concat([which_run, table], axis=1)
