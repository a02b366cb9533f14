"""Doing the runs that a folder lacks, for a sweep or for other work that is made of runs."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core import InputError, limits
from ...core.machine import cores
from ..results.folders import writing
from .design import Run
from .folder import SweepFolder
from .job import Job, RunResult, TableOfRun
from .users_code import Components
from .workers import connect, run_locally, run_on_cluster

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class WorkerPool:
    """The processes that do the runs.

    Attributes:
        workers: How many local processes. By default, one for each core.
        scheduler: The address of a Dask scheduler, in place of local processes.
        wait: The seconds for which that scheduler may have no workers.
    """

    workers: int | None
    scheduler: str | None
    wait: float

    def __post_init__(self) -> None:
        workers = self.workers
        if workers is not None and (self.scheduler or not 1 <= workers <= limits.THREADS):
            raise InputError(
                f"give from 1 to {limits.THREADS:,} workers, or a scheduler, but not both."
            )
        if not self.wait >= 0:
            raise InputError("must be 0 seconds or more.", "wait")


@dataclass(frozen=True)
class RunSet:
    """All the runs of a sweep or a power analysis.

    Attributes:
        runs: How many there are in all.
        run: Gives the run with a number.
        table_of: Does a run. It goes to the workers, so it holds plain data alone.
        components: The rules, tasks and environments that the runs use.
    """

    runs: int
    run: Callable[[int], Run]
    table_of: TableOfRun
    components: Components


@contextmanager
def locked_or_temporary(out: str | Path | None) -> Iterator[Path]:
    """Lock the folder `out`, or a temporary folder if it is None."""
    with ExitStack() as stack:
        path = Path(out or stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(writing(path))
        yield path


def run_missing(
    run_set: RunSet, folder: SweepFolder, pool: WorkerPool, progress: Progress | None
) -> dict[int, RunResult]:
    """Do each missing run and keep its table. Returns those that failed, by number."""
    missing = folder.missing_runs(run_set.runs)
    runs = map(run_set.run, missing)
    workers = min(pool.workers or cores(), max(len(missing), 1))
    stays_here = workers == 1 and not pool.scheduler  # where the user's code is already
    job = Job(run_set.table_of, None if stays_here else run_set.components.pack())
    with ExitStack() as stack:
        if pool.scheduler:
            client = stack.enter_context(connect(pool.scheduler))
            results = run_on_cluster(job, runs, client, pool.wait)
        else:
            results = run_locally(job, runs, workers)

        folder.begin(run_set.runs, run_set.components)
        ended = run_set.runs - len(missing)
        failures: dict[int, RunResult] = {}
        for result in stack.enter_context(closing(results)):
            if result.error:
                failures[result.run.number] = result
            else:
                folder.keep(result)
            ended += 1
            if progress:
                progress(ended, run_set.runs)
    return failures
