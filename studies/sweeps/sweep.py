"""Running a scenario's sweep, from its design to its summary."""

import json
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.machine import cores
from ...model import Scenario
from ..results.folders import writing
from ..results.result import Result
from ..results.table_files import read_table
from .checks import check
from .design import Design
from .folder import SweepFolder
from .job import Job, Outcome
from .tables import SUMMARY
from .users_code import Parts
from .workers import SECONDS_TO_WAIT, connect, run_locally, run_on_cluster


def sweep(
    source: str | Path | Scenario,
    vary: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    wait: float = SECONDS_TO_WAIT,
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
        wait: The seconds for which that scheduler may have no workers.
        force: Start afresh. The result that is in the folder stays until the new one is whole.
        figures: Draws into the folder, as `thorndike.viz.save_figures` does.
        progress: Called with the number of runs that have ended, and the number in all.
        **settings: Other keys of the [sweep] table, such as `replicates`.

    Returns:
        A row for each run and group: `run`, `replicate`, `seed`, each varied key, the run's last
        row of population.csv, and `error`. `load_result(out).series` has every recorded trial.

    Raises:
        InputError: Before any run, if the sweep or any of its points has a mistake, the folder
            holds another result or is being written, or no scheduler answers.
        ChildProcessError: If a local worker is killed. Finished runs are kept in `out`.
        ConnectionError: If the scheduler is lost or has no workers. Finished runs are kept in
            `out`.
    """
    if workers is not None and (scheduler or not 1 <= workers <= limits.THREADS):
        raise InputError(
            f"give from 1 to {limits.THREADS:,} workers, or a scheduler, but not both."
        )
    if not wait >= 0:
        raise InputError("must be 0 seconds or more.", "wait")
    scenario = _with_settings(Scenario.load(source), vary, settings)
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(writing(path))
        folder = SweepFolder(path, scenario, force)
        design = Design(folder.scenario)
        parts = check(design)
        missing = folder.missing_runs(design.runs)
        runs = map(design.run, missing)
        workers = min(workers or cores(), max(len(missing), 1))
        job = _job(design, parts, stays_here=workers == 1 and not scheduler)
        if scheduler:
            client = stack.enter_context(connect(scheduler))
            outcomes = run_on_cluster(job, runs, client, wait)
        else:
            outcomes = run_locally(job, runs, workers)

        folder.begin(design.runs, parts)
        ended = design.runs - len(missing)
        failures: dict[int, Outcome] = {}
        for outcome in stack.enter_context(closing(outcomes)):
            if outcome.error:
                failures[outcome.run.number] = outcome
            else:
                folder.keep(outcome)
            ended += 1
            if progress:
                progress(ended, design.runs)

        folder.finish(failures, figures)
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
    try:
        text = json.dumps(data, default=lambda value: np.asarray(value).tolist())
    except (ValueError, TypeError):
        raise InputError("takes only numbers, text, lists and tables.", "sweep.vary") from None
    return json.loads(text)


def _job(design: Design, parts: Parts, stays_here: bool) -> Job:
    """The job of doing any of the runs. This process has the user's code already."""
    return Job(design.base.to_data(), None if stays_here else parts.parcel())
