"""Checks on what users' rules and tasks return, since compiled code trusts its indices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import Batch, InputError, Rule, Task
from ...core.arrays import Floats, Ints
from ...core.registry import is_built_in


def guarded_choose(rule: Rule) -> Callable[[Batch], Ints]:
    """The rule's `choose`, checked unless it is built in."""
    if is_built_in(type(rule)):
        return rule.choose
    source = f"the actions that {rule.label} chooses"
    return lambda batch: checked_indices(rule.choose(batch), batch.size, batch.n_actions, source)


def guarded_probabilities(rule: Rule, batch: Batch) -> Floats:
    """The rule's `probabilities`, checked unless it is built in."""
    p = rule.probabilities(batch)
    if not is_built_in(type(rule)):
        source, shape = f"the probabilities of {rule.label}", (batch.n_actions, batch.size)
        if np.shape(p) != shape:
            raise InputError(f"{source} need shape (actions, organisms), not {np.shape(p)}.")
        if not (p.min() >= -1e-9 and np.abs(p.sum(axis=0) - 1).max() < 1e-6):
            raise InputError(
                f"{source} must be 0 or more and sum to 1, but on trial {batch.trial} do not."
            )
    return p


def guarded_respond(task: Task) -> Callable[[Batch, Ints], tuple[Ints, Floats]]:
    """The task's `respond`, checked unless it is built in."""
    if is_built_in(type(task)):
        return task.respond

    def respond(world: Batch, action: Ints) -> tuple[Ints, Floats]:
        outcome, reward = task.respond(world, action)
        name, count = type(task).__name__, len(world.repertoire.outcomes)
        return (
            checked_indices(outcome, world.size, count, f"the outcomes of {name}"),
            _rewards(reward, world.size, f"the rewards of {name}"),
        )

    return respond


def checked_indices(values: Any, size: int, count: int, source: str) -> Ints:
    """`values` as `size` indices below `count`. One value stands for every organism."""
    array = _one_each(values, size, source)
    if array.dtype.kind not in "biu":
        raise InputError(f"{source} must be whole numbers, not {array.dtype}.")
    if array.min() < 0 or array.max() >= count:
        raise InputError(
            f"{source} must be from 0 to {count - 1}, but run from {array.min()} to {array.max()}."
        )
    return np.array(array, dtype=np.int32)


def _rewards(values: Any, size: int, source: str) -> Floats:
    array = np.array(_one_each(values, size, source), dtype=np.float64)
    if not np.isfinite(array).all():
        raise InputError(f"{source} must be finite numbers.")
    return array


def _one_each(values: Any, size: int, source: str) -> Any:
    array = np.asarray(values)
    if array.shape not in ((), (size,)):
        raise InputError(f"{source} must have shape ({size},), one each, not {array.shape}.")
    return np.broadcast_to(array, (size,))
