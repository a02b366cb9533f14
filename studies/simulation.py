"""Running a scenario."""

from collections.abc import Callable
from pathlib import Path

from ..model import Population, Scenario, ScenarioModel
from .results.result import Result


def simulate(
    source: str | Path | Scenario,
    threads: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> Result:
    """Run a scenario to its end. `threads` and `progress` are those of `Population.run`."""
    scenario = Scenario.load(source).seeded()
    scenario.check()
    model = ScenarioModel(scenario)
    model.run(scenario.total_trials, threads, progress)
    return result_of(model)


def result_of(model: Population) -> Result:
    """What a population has recorded so far, to save or to draw."""
    tables = {
        "population": model.population_table(),
        "trials": model.trials_table(),
        "paths": model.paths_table(),
        "organisms": model.organisms_table(),
    }
    if len(memories := model.memories_table()):
        tables["memories"] = memories
    if model.evolution:
        tables["generations"] = model.generations_table()
    events = {cohort.name: dict(cohort.events()) for cohort in model.cohorts if cohort.events()}
    info = {"command": "run", "seed": model.run_seed, "events": events}
    return Result(tables, info, Scenario.of(model))
