"""What a rule has learned: by name for one organism, and as the columns of a table."""

import itertools
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import limits
from .arrays import Array
from .batch import Batch
from .errors import InputError, unknown
from .repertoire import Repertoire
from .rule import Rule
from .stimuli import PREDICTION_ERROR, elements_of

_MOST_CELLS = 50_000_000  # of one value in a table, if it has several axes


def values_and_error(rule: Rule, batch: Batch) -> dict[str, Array]:
    """The rule's learned values, and the prediction error of the last trial if it reports one."""
    error = vars(batch).get(PREDICTION_ERROR)
    return rule.learned_values(batch) | ({} if error is None else {PREDICTION_ERROR: error})


def values_of_one(rule: Rule, batch: Batch) -> dict[str, Any]:
    """A copy of what the one organism of a batch has learned: numbers, and arrays."""
    values = values_and_error(rule, batch).items()
    return {name: each.item() if each.ndim == 1 else each[..., 0].copy() for name, each in values}


def fitting_a_table(values: Mapping[str, Array], n_rows: int) -> dict[str, Array]:
    """The values that a table of so many rows has room for. The others are warned of."""
    kept = {}
    for name, array in values.items():
        n_columns = math.prod(array.shape[:-1])
        is_large = n_columns > limits.ACTIONS or n_columns * n_rows > _MOST_CELLS
        if array.ndim > 2 and is_large:
            warnings.warn(
                f"'{name}' has {n_columns:,} values for each organism, which is too many for a "
                "table. Read it from `organism.values`, or name it in the rule's `unreported`.",
                stacklevel=1,
            )
        else:
            kept[name] = array
    return kept


def as_columns(
    rule: Rule, repertoire: Repertoire, values: Mapping[str, Array]
) -> Iterator[tuple[str, Array]]:
    """A column for each element of each value, named as `value_left` or `weight_tone_left`."""
    for name, array in values.items():
        labels = labels_of(rule, repertoire, name, array.shape[:-1])
        columns = ("_".join((name, *each)) for each in itertools.product(*labels))
        yield from zip(columns, np.reshape(array, (-1, array.shape[-1])), strict=True)


def labels_of(
    rule: Rule, repertoire: Repertoire, name: str, shape: tuple[int, ...]
) -> list[Sequence[str]]:
    """The names along each axis of a value. Where the rule does not say, they are numbers from 0.

    Raises:
        InputError: The rule's `value_axes` do not fit the shape.
    """
    if name not in rule.value_axes:
        is_by_action = shape == (len(repertoire.actions),) and (
            name == "p" or not rule.sees_stimuli
        )
        return [repertoire.actions] if is_by_action else [list(map(str, range(n))) for n in shape]
    stimuli = repertoire.stimuli or ("0",)
    known = {"action": repertoire.actions, "cue": elements_of(stimuli).names, "stimulus": stimuli}
    axes = rule.value_axes[name]
    for axis in (axes := (axes,) if isinstance(axes, str) else axes):
        if axis not in known:
            raise InputError(unknown("axis", axis, known), "value_axes")
    if tuple(len(known[axis]) for axis in axes) != shape:
        problem = f"'{name}' has shape {shape} for each organism, so is not by {', '.join(axes)}."
        raise InputError(problem, "value_axes")
    return [known[axis] for axis in axes]
