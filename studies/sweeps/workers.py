"""Running a sweep's runs: here, on local processes, or on a Dask cluster.

A worker needs no disk. It is sent the scenario and any plug-ins, and sends back a Parquet file.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from ...core import RULES, TASKS, InputError, Rule
from ...core.registry import PLUGINS, is_built_in, run_plugin
from ...model import Scenario, ScenarioModel
from .design import Run, scenario_of


class Outcome(NamedTuple):
    """A run's time series as Parquet, or its error."""

    run: Run
    parquet: bytes = b""
    error: str = ""


@dataclass(frozen=True)
class Job:
    """All that a worker needs for any run of a sweep."""

    scenario: dict[str, Any]
    plugins: dict[str, tuple[str, bytes]]
    classes: tuple[Any, ...]

    @classmethod
    def of(cls, scenario: Scenario) -> "Job":
        # A class from a script or a notebook travels whole. A plug-in's travels as its source.
        used = {type(scenario.task), *(type(group.rule) for group in scenario.groups)}
        own = [kind for kind in used if not is_built_in(kind) and kind.__module__ not in PLUGINS]
        return cls(scenario.to_data(), dict(PLUGINS), tuple(own))

    def __call__(self, run: Run, threads: int | None = 1) -> Outcome:
        try:
            for filename, source in self.plugins.values():
                run_plugin(filename, source)
            for kind in self.classes:
                (RULES if issubclass(kind, Rule) else TASKS).add(kind.name, kind)
            return Outcome(run, _series(self.scenario, run, threads).to_parquet(index=False))
        except Exception as error:
            return Outcome(run, error=f"{type(error).__name__}: {error}")


def _series(base: dict[str, Any], run: Run, threads: int | None) -> pd.DataFrame:
    model = ScenarioModel(scenario_of(base, run))
    model.run(model.settings.total_trials, threads)
    table = model.population_table()
    if "mastered" in table:
        medians = model.organisms_table().groupby("group", observed=False)["mastered_at"].median()
        last = table["trial"] == model.trial
        table["median_mastered_at"] = table["group"].map(medians.to_dict()).where(last)
    return pd.concat([pd.DataFrame(place_of(run), index=table.index), table], axis=1)


def place_of(run: Run) -> dict[str, Any]:
    return {"run": run.number, "replicate": run.replicate, "seed": run.seed} | run.labels


def run_locally(job: Job, runs: Iterable[Run], workers: int) -> Iterator[Outcome]:
    if workers == 1:
        yield from (job(run, threads=None) for run in runs)
        return
    import joblib  # slow to import
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    parallel = joblib.Parallel(workers, return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(joblib.delayed(job)(run) for run in runs)
    except TerminatedWorkerError:
        raise ChildProcessError(
            "a worker was killed, perhaps for lack of memory. Finished runs are kept: give the "
            "same folder again, with fewer workers, to go on"
        ) from None


def connect(address: str) -> Any:
    """A client of the Dask scheduler at an address."""
    try:
        import distributed
    except ImportError:
        raise InputError(
            "a cluster needs Dask, which is an optional extra. In the checkout, run: "
            'pip install ".[dask]"'
        ) from None
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None


def run_on_cluster(job: Job, runs: Iterable[Run], client: Any) -> Iterator[Outcome]:
    """Only a few runs for each thread are out at a time, so memory does not grow with the sweep."""
    import distributed

    out: dict[Any, Run] = {}
    waiting, queue = iter(runs), distributed.as_completed(loop=client.loop)
    while True:
        room = 2 * sum(client.nthreads().values()) + 2 - len(out)
        for run in islice(waiting, max(room, 0)):
            out[future := client.submit(job, run, pure=False)] = run
            queue.add(future)
        if not out:
            return
        run = out.pop(future := next(queue))
        try:
            yield future.result()
        except distributed.KilledWorker as error:
            yield Outcome(run, error=f"KilledWorker: {error}")
        except CancelledError:
            raise ConnectionError(
                "the Dask scheduler was lost. Finished runs are kept: give the same folder again"
            ) from None
