"""Where a sweep's runs are done: here, on local processes, or on a Dask cluster."""

from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any

from ...core import InputError
from .design import Run
from .job import Job, Outcome

_SECONDS_TO_CONNECT = 10
# The runs that are out on a cluster at a time: enough that no thread waits for its next one,
_RUNS_PER_THREAD = 2
# and a few more, so that a cluster with no workers yet has work to give them.
_SPARE_RUNS = 2


def run_locally(job: Job, runs: Iterable[Run], workers: int) -> Iterator[Outcome]:
    """Each run's outcome as it ends. A single worker is this process, with all its threads.

    Raises:
        ChildProcessError: If a worker is killed.
    """
    if workers == 1:
        for run in runs:
            yield job(run, threads=None)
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
    """A client of the Dask scheduler at an address.

    Raises:
        InputError: If Dask is not installed, or no scheduler answers.
    """
    try:
        import distributed
    except ImportError:
        raise InputError(
            "a cluster needs Dask, which is an optional extra. In the checkout, run: "
            'pip install ".[dask]"'
        ) from None
    try:
        return distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None


def run_on_cluster(job: Job, runs: Iterable[Run], client: Any) -> Iterator[Outcome]:
    """Each run's outcome as it ends.

    Only a few runs for each thread are out at a time, so memory does not grow with the sweep.

    Raises:
        ConnectionError: If the scheduler is lost.
    """
    import distributed

    waiting = iter(runs)
    submitted: dict[Any, Run] = {}
    completed = distributed.as_completed(loop=client.loop)
    while True:
        threads = sum(client.nthreads().values())  # asked each time, as workers come and go
        room = _RUNS_PER_THREAD * threads + _SPARE_RUNS - len(submitted)
        for run in islice(waiting, max(room, 0)):
            future = client.submit(job, run, pure=False)
            submitted[future] = run
            completed.add(future)
        if not submitted:
            return
        future = next(completed)
        yield _outcome_of(future, submitted.pop(future))


def _outcome_of(future: Any, run: Run) -> Outcome:
    """What came of a run on the cluster. One that keeps killing its workers has failed."""
    import distributed

    try:
        outcome: Outcome = future.result()
    except distributed.KilledWorker as error:
        return Outcome(run, error=f"KilledWorker: {error}")
    except CancelledError:
        raise ConnectionError(
            "the Dask scheduler was lost. Finished runs are kept: give the same folder again"
        ) from None
    return outcome
