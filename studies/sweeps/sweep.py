"""Running a scenario's sweep, from its design to its summary."""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.machine import cores
from ...model import Scenario
from ..results.result import Result
from ..results.table_files import read_table
from .design import Design
from .folder import SUMMARY, SweepFolder
from .identity import seeded_for
from .job import Job, Outcome
from .workers import connect, run_locally, run_on_cluster


def sweep(
    source: str | Path | Scenario,
    vary: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    figures: Callable[[Result, Path], object] | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run a scenario's sweep, and return summary.csv. A run that failed has its `error` there.

    Args:
        source: A built-in scenario's name, a TOML file, or a `Scenario`.
        vary: In place of the scenario's own `sweep.vary`, such as {"groups.0.rate": [0.5, 1.0]}.
        out: The folder. One that holds this sweep is resumed. By default, nothing is kept.
        workers: Local processes. By default, one for each core.
        scheduler: The address of a Dask scheduler, in place of local processes.
        force: Start afresh, and replace the result that is in the folder.
        figures: Draws into the folder, as `thorndike.viz.save_figures` does.
        progress: Called with the number of runs that have ended, and the number in all.
        **settings: Other keys of the [sweep] table, such as `replicates`.

    Returns:
        A row for each run and group: `run`, `replicate`, `seed`, each varied key, the run's last
        row of population.csv, and `error`. `load_result(out).series` has every recorded trial.

    Raises:
        InputError: Before any run, if the sweep or any of its points has a mistake, the folder
            holds another result, or no scheduler answers.
        ChildProcessError: If a local worker is killed. Finished runs are kept in `out`.
        ConnectionError: If the scheduler is lost. Finished runs are kept in `out`.
    """
    if workers is not None and (scheduler or not 1 <= workers <= limits.THREADS):
        raise InputError(
            f"give from 1 to {limits.THREADS:,} workers, or a scheduler, but not both."
        )
    scenario = _with_settings(Scenario.load(source), vary, settings)
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        scenario = seeded_for(scenario, path, force)
        design = Design(scenario)
        design.check()
        client = stack.enter_context(connect(scheduler)) if scheduler else None

        folder = SweepFolder(path, scenario, force)
        missing = [number for number in range(design.runs) if not folder.has(number)]
        ended = design.runs - len(missing)
        failures: dict[int, Outcome] = {}
        for outcome in _run_all(design, missing, workers, client):
            if outcome.error:
                failures[outcome.run.number] = outcome
            else:
                folder.keep(outcome)
            ended += 1
            if progress:
                progress(ended, design.runs)

        folder.finish(design.runs, failures)
        if figures:
            folder.draw(figures)
        return read_table(path / SUMMARY)


def _with_settings(
    scenario: Scenario, vary: Mapping[str, Any] | None, settings: Mapping[str, Any]
) -> Scenario:
    """The scenario, with the caller's keys put into its [sweep] table."""
    changes = dict(settings)
    if vary is not None:
        changes["vary"] = _as_plain_data(dict(vary))
    if not changes:
        return scenario
    table = scenario.sweep or {}
    return scenario.replace(sweep=table | changes)


def _as_plain_data(data: Any) -> Any:
    """The data with plain lists and numbers for arrays and ranges, so that TOML can hold it."""
    text = json.dumps(data, default=lambda value: np.asarray(value).tolist())
    return json.loads(text)


def _run_all(
    design: Design, numbers: list[int], workers: int | None, client: Any
) -> Iterator[Outcome]:
    """The outcomes of these runs as they end: from the cluster if there is a client, else here."""
    job = Job.of(design.base)
    runs = map(design.run, numbers)
    if client:
        return run_on_cluster(job, runs, client)
    most_useful = max(len(numbers), 1)
    return run_locally(job, runs, min(workers or cores(), most_useful))
