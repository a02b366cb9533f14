"""A population made from flat keywords, as `mesa.batch_run` and `SolaraViz` make their models."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mesa

from ..core import load_plugin
from .population import Population
from .scenario import Scenario

# Mesa 3.3's batch_run drops the last row of a model that stops, so it gets one more to drop.
_SPARE_TRIALS = int(mesa.__version__.startswith("3.3."))


class ScenarioModel(Population):
    """The population of a scenario.

    Args:
        source: A built-in scenario's name, a TOML file, or a `Scenario`.
        run_seed: The seed. It goes before `rng`, and `rng` before the scenario's own.
        rng: The seed, under the name that Mesa 3.5's `batch_run` gives it.
        plugin: A Python file with rules or tasks that the scenario names.
        **changes: Scenario keys to set, such as `**{"groups.0.rate": 0.5}`.

    Attributes:
        settings: The scenario, with its changes and its seed.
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
        **changes: Any,
    ) -> None:
        changes.pop("scenario", None)  # Mesa 3.5's own keyword, which SolaraViz passes on Reset
        if changes.get("seed", 0) is None:
            del changes["seed"]
        if plugin:
            load_plugin(plugin)
        settings = Scenario.load(source, changes)
        seed = next((seed for seed in (run_seed, rng) if seed is not None), settings.seed)
        super().__init__(
            settings.task,
            settings.groups,
            seed,
            record=settings.record,
            model_reporters=model_reporters,
            agent_reporters=agent_reporters,
        )
        self.settings = settings.replace(seed=self.run_seed)

    def step(self) -> None:
        super().step()
        self.running = self.trial < self.settings.trials + _SPARE_TRIALS

    def run_model(self) -> None:
        """Run to the end of the scenario."""
        self.run(max(0, self.settings.trials - self.trial))
        self.running = False
