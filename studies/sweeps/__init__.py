"""Sweeps that stream to disk, resume, and run on local cores or on a cluster."""

import json
import tempfile
from collections.abc import Callable, Mapping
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
from .folder import SUMMARY, SweepFolder, seeded_for
from .workers import Job, Outcome, connect, run_locally, run_on_cluster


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
        vary: In place of the scenario's own `sweep.vary`.
        out: The folder. One that holds this sweep is resumed. By default, nothing is kept.
        workers: Local processes. By default, one for each core.
        scheduler: The address of a Dask scheduler, in place of local processes.
        force: Start afresh, and replace the result that is in the folder.
        figures: Draws into the folder, as `thorndike.viz.save_figures` does.
        progress: Called with the number of runs that have ended, and the number in all.
        **settings: Other keys of the [sweep] table, such as `replicates`.
    """
    if workers is not None and (scheduler or not 1 <= workers <= limits.THREADS):
        raise InputError(
            f"give from 1 to {limits.THREADS:,} workers, or a scheduler, but not both."
        )
    scenario = Scenario.load(source)
    if vary is not None:
        settings["vary"] = json.loads(
            json.dumps(dict(vary), default=lambda v: np.asarray(v).tolist())
        )
    if settings:
        scenario = scenario.replace(sweep=(scenario.sweep or {}) | settings)
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        scenario = seeded_for(scenario, path, force)
        design = Design(scenario)
        design.check()
        client = stack.enter_context(connect(scheduler)) if scheduler else None
        folder, job = SweepFolder(path, scenario, force), Job.of(design.base)
        left = [number for number in range(design.runs) if not folder.has(number)]
        runs, local = map(design.run, left), min(workers or cores(), max(len(left), 1))
        outcomes = run_on_cluster(job, runs, client) if client else run_locally(job, runs, local)
        failures: dict[int, Outcome] = {}
        for ended, outcome in enumerate(outcomes, start=design.runs - len(left) + 1):
            if outcome.error:
                failures[outcome.run.number] = outcome
            else:
                folder.keep(outcome)
            if progress:
                progress(ended, design.runs)
        folder.finish(design.runs, failures)
        if figures:
            folder.draw(figures)
        return read_table(path / SUMMARY)
