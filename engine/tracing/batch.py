"""The batch that a traced method is given: two organisms, whose arrays are symbols."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core import Batch
from ...core.batch import require_free_names
from ...core.stimuli import PREDICTION_ERROR
from .arrays import MOST_ELEMENTS, ORGANISMS, TracedArray, elements_of, row_numbers, traced
from .expressions import (
    KINDS,
    Expression,
    Kind,
    LeftToNumPyError,
    Trace,
    UnlikeRowsError,
    UntraceableError,
)
from .functions import Count
from .outside import ABSENT, Outside, layout_of
from .scalars import ACROSS_ORGANISMS, MASKED, Scalar, along_loop, expression_of, kind_of_type

STATE = "state_"  # and then its name, as a step's parameter


@dataclass
class Effects:
    """What a method has done to its batch.

    Attributes:
        arrays: The traits and the state that it has used, as they are now.
        layouts: The shape of each for one organism, and its kind.
        draws: The distribution and the purpose of each random number.
        counts: What it has added to each of the events, for each organism.
    """

    arrays: dict[str, TracedArray] = field(default_factory=dict)
    layouts: dict[str, tuple[tuple[int, ...], Kind]] = field(default_factory=dict)
    draws: list[tuple[str, int | None]] = field(default_factory=list)
    counts: dict[str, Any] = field(default_factory=dict)


class TracedBatch:
    """Has the attributes and the methods of a `Batch`."""

    def __init__(self, real: Batch, trace: Trace, outside: Outside, effects: Effects) -> None:
        vars(self).update(_real=real, _trace=trace, _outside=outside, _effects=effects)
        vars(self).update(size=ORGANISMS, events=_Events(effects))
        vars(self).update(trial=traced(Scalar(trace, trace.expression("trial", "i"), None)))

    def __getattr__(self, name: str) -> Any:
        effects, outside = self._effects, self._outside
        if name in effects.arrays:
            return effects.arrays[name]
        if name in ("n_actions", "repertoire"):
            return outside.read((name,), lambda _, batch: getattr(batch, name), can_change=False)
        if name in ("model", "key"):
            raise UntraceableError(f"It reads batch.{name}. Put what it needs in an array.")
        value: Any = vars(self._real).get(name, ABSENT)
        if value is not ABSENT and not isinstance(value, np.ndarray):
            return outside.read(("batch", name), lambda _, batch: vars(batch).get(name, ABSENT))
        outside.reads.layouts[name] = layout_of(value)
        if not isinstance(value, np.ndarray):
            return getattr(self._real, name)
        if value.shape[-1:] != (self._real.size,):
            raise UntraceableError(f"'{name}' needs the organism as its last axis.")
        if value.dtype.kind == "f" and value.dtype != np.float64:
            raise UntraceableError(f"'{name}' needs 64-bit floats.")
        effects.layouts[name] = value.shape[:-1], kind_of_type(value.dtype)
        effects.arrays[name] = symbols(self._trace, STATE + name, *effects.layouts[name])
        declared = outside.declaration_of(name)
        if declared and declared.low >= 0:
            self._trace.not_negative.add(effects.arrays[name].flat[0].expression)
        if name == "stimulus_index":
            count = outside.read(("n_stimuli",), lambda _, b: len(b.repertoire.stimuli), False)
            self._trace.below[effects.arrays[name].flat[0].expression] = max(count, 1)
        return effects.arrays[name]

    def __setattr__(self, name: str, value: Any) -> None:
        require_free_names([name])
        effects = self._effects
        array = traced(value)
        if name == "payoffs" and name in vars(self):  # the engine's, for this trial alone
            vars(self)[name] = array
            return
        if name == PREDICTION_ERROR and name not in effects.arrays:
            effects.layouts[name] = (), "f"
        elif name not in vars(self._real) and name not in effects.arrays:
            raise UntraceableError(f"Make '{name}' in `begin`, with a value for each organism.")
        elif not isinstance(getattr(self, name), TracedArray):
            raise UntraceableError(
                f"It changes '{name}', which all organisms share. Make that an array with a value "
                "for each organism. The number of the trial is batch.trial."
            )
        shape, kind = effects.layouts[name]
        require_room(name, array, kind)
        if array.shape != (*shape, ORGANISMS):
            if array.ndim:
                raise UntraceableError(f"It changes the shape of '{name}'.")
            array = traced(np.full((*shape, ORGANISMS), array.flat[0], object))
        require_own_columns(array)
        effects.arrays[name] = array

    def one_hot(self, action: Any) -> Any:
        """The unit vector of each organism's action."""
        return (row_numbers(self._trace, self.n_actions)[:, None] == action).astype(float)

    def uniform(self, purpose: int | None = None) -> Any:
        """A random number in [0, 1) for each organism."""
        return self._draw("uniform", purpose)

    def normal(self, purpose: int | None = None) -> Any:
        """A standard normal number for each organism."""
        return self._draw("normal", purpose)

    def sample(self, p: Any, purpose: int | None = None) -> Any:
        """An index for each organism, by the same subtractions as `fill_categorical`."""
        left = self.uniform(purpose)
        index = traced(np.zeros(ORGANISMS, int))
        for row in p[:-1]:
            left = left - row
            index = index + (left >= 0)
        return index

    def _draw(self, distribution: str, purpose: int | None) -> TracedArray:
        draws = self._effects.draws
        draws.append((distribution, purpose))
        return symbols(self._trace, f"draw_{len(draws) - 1}", (), "f")


class _Events:
    """Takes `batch.events[name] += np.count_nonzero(...)`."""

    def __init__(self, effects: Effects) -> None:
        self._counts = effects.counts

    def __getitem__(self, name: str) -> int:
        return 0

    def __setitem__(self, name: str, count: Any) -> None:
        if not isinstance(count, Count) or self._counts.keys() - {name}:
            raise UntraceableError("A method can add np.count_nonzero(...) to one of the events.")
        self._counts[name] = self._counts.get(name, 0) + count.of_each


def _loop_axis(trace: Trace, shape: tuple[int, ...]) -> int | None:
    axes = [axis for axis, length in enumerate(shape) if trace.loops_over(length)]
    if len(axes) > 1:
        raise UnlikeRowsError
    return axes[0] if axes else None


def _cell(variable: str, place: tuple[int, ...], loop_axis: int | None) -> str:
    indices = ["k" if axis == loop_axis else str(index) for axis, index in enumerate(place)]
    return f"{variable}[{', '.join([*indices, 'i'])}]"


def symbols(trace: Trace, variable: str, shape: tuple[int, ...], kind: Kind) -> TracedArray:
    """The array that a step has as a parameter, with this shape for each organism."""
    if np.prod(shape) * ORGANISMS > MOST_ELEMENTS:
        raise LeftToNumPyError
    axis = _loop_axis(trace, shape)
    array = np.empty((*shape, ORGANISMS), object)
    for place in np.ndindex(shape):
        load = trace.expression(_cell(variable, place, axis), kind, by_row=axis is not None)
        row = None if axis is None else place[axis]
        array[place] = [Scalar(trace, load, organism, row) for organism in range(ORGANISMS)]
    return traced(array)


def assignments(trace: Trace, variable: str, array: Any) -> Iterator[tuple[str, Expression]]:
    """Each cell to write for a step's parameter to hold an array, and what goes there."""
    require_own_columns(array)
    column = elements_of(array)[..., 0]
    axis = _loop_axis(trace, column.shape)
    for place in np.ndindex(column.shape):
        if axis is None:
            if getattr(column[place], "row", None) is not None:
                raise UnlikeRowsError
            value = expression_of(column[place], trace)
        elif place[axis] == 0:
            value = along_loop(column[(*place[:axis], slice(None), *place[axis + 1 :])], trace)
        else:
            continue
        if value.template != (cell := _cell(variable, place, axis)):
            yield cell, value


def require_room(name: str, array: TracedArray, kind: Kind) -> None:
    """Refuse values that an array of this kind could not hold."""
    if KINDS.index(array.kind) > KINDS.index(kind):
        held = "truth values" if kind == "b" else "whole numbers"
        raise UntraceableError(f"'{name}' holds {held}. Convert this, or make it with floats.")


def require_own_columns(array: TracedArray) -> None:
    """Refuse an array unless each organism's column is the same function of its own values."""
    for first, second in elements_of(array).reshape(-1, ORGANISMS):
        if isinstance(first, Scalar) and isinstance(second, Scalar):
            if first.mask:
                raise UntraceableError(MASKED)
            is_alike = first.expression is second.expression and first.row == second.row
            is_own = (first.organism, second.organism) in ((0, 1), (None, None))
        else:
            is_own = not isinstance(first, Scalar) and not isinstance(second, Scalar)
            is_alike = is_own and repr(first) == repr(second)
        if not (is_alike and is_own):
            raise UntraceableError(ACROSS_ORGANISMS)
