"""A population made from flat keywords, as `mesa.batch_run` and `SolaraViz` make their models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mesa

from ...core import load_plugin
from ..population import Population
from .scenario import Scenario
from .settings import Change

# Mesa 3.3's batch_run drops the last row of a model that stops, so it gets one more to drop.
_SPARE_TRIALS = int(mesa.__version__.startswith("3.3."))


class ScenarioModel(Population):
    """The population of a scenario.

    Args:
        source: A built-in scenario's name, a TOML file, or a `Scenario`.
        run_seed: The seed. It goes before `rng`, and `rng` before the scenario's own.
        rng: The seed, under the name that Mesa 3.5's `batch_run` gives it.
        plugin: A Python file with rules or tasks that the scenario names.
        **kwargs: Scenario keys to set, such as `**{"groups.0.rate": 0.5}`.

    Attributes:
        settings: The scenario, with its changes and its seed.
        stage: The scenario as it stands now, after the changes made during the run.
    """

    def __init__(
        self,
        source: str | Path | Scenario = "zhang-fig3",
        run_seed: int | None = None,
        rng: Any = None,
        *,
        plugin: str | Path | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
        **kwargs: Any,  # SolaraViz on Mesa 3.3 takes any other name for a required parameter
    ) -> None:
        kwargs.pop("scenario", None)  # Mesa 3.5's own keyword, which SolaraViz passes on Reset
        if plugin:
            load_plugin(plugin)
        settings = Scenario.load(source, kwargs)
        seeds = [seed for seed in (run_seed, rng, settings.seed) if seed is not None]
        super().__init__(
            settings.task,
            settings.groups,
            seeds[0] if seeds else None,
            record=settings.record,
            evolution=settings.evolution,
            lifetime=settings.trials if settings.evolution else None,
            model_reporters=model_reporters,
            agent_reporters=agent_reporters,
        )
        self.settings = settings.replace(seed=self.run_seed)
        self.stage = self.settings.stages[0].scenario
        self._due = list(settings.changes or [])

    def change(self, keys: Mapping[str, Any]) -> None:
        """Set live keys from the next trial on, and note it in `settings`.

        Args:
            keys: Dotted keys and their new values, such as {"groups.0.rate": 0.5}.

        Raises:
            InputError: A key cannot change during a run, or its value is wrong. Nothing changes.
        """
        self.prepare(1)
        self._enter(self.stage.changed(keys))
        changes = {change.after: change.set for change in self.settings.changes or []}
        # Keys are set in order, so one that is set again moves to the end.
        earlier = changes.get(self.trial, {})
        kept = {key: value for key, value in earlier.items() if key not in keys}
        changes[self.trial] = kept | dict(keys)
        timeline = [Change(after=after, set=changes[after]) for after in sorted(changes)]
        self.settings = self.settings.replace(changes=timeline)

    def prepare(self, trials: int) -> int:
        """Make the changes that are due, too. Returns how many of `trials` can then run on."""
        trials = super().prepare(trials)
        while self._due and self._due[0].after <= self.trial:
            self._enter(self.stage.changed(self._due.pop(0).set))
        return min(trials, self._due[0].after - self.trial) if self._due else trials

    def _enter(self, stage: Scenario) -> None:
        """Go on with the task and the rules of another stage."""
        age = self.trial - self.born_at
        for cohort, group in zip(self.cohorts, stage.groups, strict=True):
            changed = cohort.retune(group.rule, stage.task, age)
            if self.evolution:
                size, traits = self._founders[cohort.index]
                for name in changed:
                    traits[name] = group.rule.draw_trait(name, size, self.run_seed)
        self.stage = stage
        self.task = stage.task
        self.groups = stage.groups

    def step(self) -> None:
        """One trial for everyone. `running` turns false at the end of the scenario."""
        super().step()
        self.running = self.trial < self.settings.total_trials + _SPARE_TRIALS

    def run_model(self) -> None:
        """Run to the end of the scenario."""
        self.run(max(0, self.settings.total_trials - self.trial))
        self.running = False
