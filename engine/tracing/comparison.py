"""Checking a newly traced method against its own NumPy, on a few made-up organisms."""

from collections import Counter
from contextlib import suppress
from copy import copy, deepcopy
from typing import Any

import numpy as np

from ...core import Batch, Rule, streams
from ...core.batch import context_of
from ...core.steps import BUFFERS, new_buffer
from .traced_step import TracedStep

_SIZE = 23
_VARIED_STATES = 8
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
        "reward": rng.choice([*ends, *rng.uniform(*ends, 2)], _SIZE),
    }
    if getattr(owner, "full_feedback", False):
        living.payoffs = rng.uniform(*ends, (living.n_actions, _SIZE))
    for name in owner.inputs if isinstance(owner, Rule) else ():
        vars(living)[name] = np.nan_to_num(vars(living)[name], nan=3.0)

    difference = _difference(step, owner, living, given)
    for _ in range(_VARIED_STATES):
        with suppress(IndexError, ValueError):  # a rule may refuse a state that cannot come about
            difference = difference or _difference(step, owner, _varied(living, step, rng), given)
    return difference


def _varied(batch: Batch, step: TracedStep, rng: np.random.Generator) -> Batch:
    """A copy on some other trial, in other states. Newborns are alike, which hides mistakes."""
    varied = _copy_of(batch)
    varied.trial = int(rng.integers(1, 100))
    for name in step.names.values():
        array = vars(varied)[name]
        is_changed = rng.random(array.shape) < 0.7
        if array.dtype.kind == "f":
            array[is_changed] = ((array + 0.1) * rng.uniform(0.5, 0.9, array.shape))[is_changed]
        else:
            array[:] = array ^ is_changed if array.dtype.kind == "b" else array + is_changed
    if "payoffs" in step.parameters:
        varied.payoffs[rng.random(varied.payoffs.shape) < 0.2] = np.nan
    return varied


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
    state = {name: array for name, array in in_numpy.arrays().items() if name != "payoffs"}
    pairs += [(name, array, vars(compiled).get(name)) for name, array in state.items()]
    for name, wanted, found in pairs:
        if found is None or (
            found.dtype.kind in "bif"
            and not np.allclose(found, wanted, _TOLERANCE, _TOLERANCE, equal_nan=True)
        ):
            return name
    return None


def _copy_of(batch: Batch) -> Batch:
    return batch.take(np.arange(batch.size))
