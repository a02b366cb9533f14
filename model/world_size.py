"""Measuring the state of a task that cannot say how large it is: a user's, or Gymnasium's."""

import copy
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..core import Batch, Task, streams
from ..core.batch import context_of
from ..core.registry import is_built_in
from .engine.sharing import global_generators_kept
from .tasks.gymnasium_task import Gymnasium

# A smaller population is not measured, which spares a user's `begin` the extra calls.
_FEWEST_ORGANISMS = 500
_FEWEST_ENVIRONMENTS = 50  # each can take a megabyte or more

# The larger of the two measured worlds has as many more organisms as fit in these bytes.
_SMALL_WORLD = 2  # organisms
_PROBE_BYTES = 2_000_000
_MOST_EXTRA = 200  # organisms

_MEASURED: dict[tuple[type, int], float] = {}


def measured_world_bytes(task: Task, population: int) -> float:
    """The bytes that `begin` takes for each organism, or 0 where they are not measured."""
    if isinstance(task, Gymnasium):
        is_worthwhile = population >= _FEWEST_ENVIRONMENTS
    else:
        is_worthwhile = population >= _FEWEST_ORGANISMS and not is_built_in(type(task).begin)
    if not is_worthwhile:
        return 0
    key = (type(task), hash(repr(task)))
    if key not in _MEASURED:
        try:
            _MEASURED[key] = _measure(copy.deepcopy(task))
        except Exception:  # it may need its whole population, and the run reports any real fault
            return 0
    # A world that everyone shares is kept whole, and again in parts for the records.
    return _MEASURED[key] * (2 if task.together else 1)


def _measure(task: Task) -> float:
    """The difference between two small worlds, which leaves out what all organisms share."""
    with global_generators_kept():
        _begun(task, _SMALL_WORLD)  # imports and caches are paid for once
        with _tracing():
            small = _traced_bytes(task, _SMALL_WORLD)
            extra = _SMALL_WORLD * _PROBE_BYTES // max(small, 1)
            extra = min(max(extra, _SMALL_WORLD), _MOST_EXTRA)
            large = _traced_bytes(task, _SMALL_WORLD + extra)
    return max(large - small, 0) / extra


def _begun(task: Task, size: int) -> Batch:
    """A world of this many organisms, before its first trial."""
    world = Batch(streams.keys(0, 0, size), task.repertoire())
    if task.together:
        context_of(world).group = np.zeros(size, np.int32)
    task.begin(world)
    return world


def _traced_bytes(task: Task, size: int) -> int:
    """The memory that a world of this many organisms holds."""
    before, _ = tracemalloc.get_traced_memory()
    world = _begun(task, size)
    after, _ = tracemalloc.get_traced_memory()
    del world
    return after - before


@contextmanager
def _tracing() -> Iterator[None]:
    """Trace allocations, and leave a user's own tracing as it was."""
    if tracemalloc.is_tracing():
        yield
        return
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()
