"""Checking a newly traced method against its own NumPy, on a few made-up organisms."""

from collections import Counter
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any

import numpy as np

from ...core import Batch, streams
from ...core.batch import context_of
from ...core.steps import BUFFERS, new_buffer
from .traced_step import TracedStep

_SIZE = 7
_TOLERANCE = 1e-9  # a made-up state may be ill-conditioned


def difference_from_numpy(step: TracedStep, owner: Any, batch: Batch) -> str | None:
    """The name of something that the step and its method leave different, or None."""
    rng = np.random.default_rng(0)
    living = copy(batch)
    for name, array in batch.arrays().items():
        if array.shape[-1:] != (batch.size,):  # the method does not read it, or it had been refused
            del vars(living)[name]
    living = living.take(np.arange(_SIZE) % batch.size)
    context_of(living).key = streams.keys(0, 0, _SIZE)
    context_of(living).events = Counter()  # or the real organisms' would count these
    living.trial = max(batch.trial, 1)
    repertoire = living.repertoire
    ends = repertoire.rewards or (0.0, 1.0)
    given = {
        "action": rng.integers(living.n_actions, size=_SIZE, dtype=np.int32),
        "outcome": rng.integers(len(repertoire.outcomes), size=_SIZE, dtype=np.int32),
        "reward": rng.choice(np.array(ends, float), _SIZE),
    }
    if getattr(owner, "full_feedback", False):
        living.payoffs = rng.uniform(*ends, (living.n_actions, _SIZE))

    # Newborns are all alike, which would hide most mistakes. But a rule may refuse other states.
    varied = _copy_of(living)
    for name in step.names.values():
        array = vars(varied)[name]
        if array.dtype.kind == "f":
            array[:] = (array + 0.1) * rng.uniform(0.5, 0.9, array.shape)
    difference = _difference(step, owner, living, given)
    with suppress(IndexError, ValueError):
        return difference or _difference(step, owner, varied, given)
    return difference


def _difference(step: TracedStep, owner: Any, batch: Batch, given: dict[str, Any]) -> str | None:
    in_numpy, compiled = _copy_of(batch), _copy_of(batch)
    takes, fills = step.phase
    with np.errstate(all="ignore"):
        returned = getattr(owner, step.__name__)(in_numpy, *(given[name].copy() for name in takes))
    expected = dict(zip(fills, returned if len(fills) > 1 else [returned], strict=False))

    buffers = {name: new_buffer(name, batch.n_actions, _SIZE) for name in BUFFERS if name in fills}
    arguments = step.arguments(owner, compiled, deepcopy(given) | buffers)
    with suppress(AssertionError):  # it raises that only after it has stored everything
        step.kernel(*arguments)

    pairs = [(name, expected[name], buffers[name]) for name in fills]
    pairs += [(name, array, vars(compiled).get(name)) for name, array in in_numpy.arrays().items()]
    for name, wanted, found in pairs:
        if found is None or (
            found.dtype.kind in "bif"
            and not np.allclose(found, wanted, _TOLERANCE, _TOLERANCE, equal_nan=True)
        ):
            return name
    return None


def _copy_of(batch: Batch) -> Batch:
    return batch.take(np.arange(batch.size))
