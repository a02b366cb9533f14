"""What stands in a trace for the functions that would look at an array's values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...core.softmax import softmax
from ...core.vector_math import LEAST_EXPONENT
from .arrays import FUNCTIONS, TracedArray, elementwise, row_numbers, traced, traced_if_array
from .expressions import UntraceableError
from .scalars import ACROSS_ORGANISMS, LARGER, TYPES, Scalar, apply, choose

OWN_DRAWS = "Draw from batch.uniform(), batch.normal() or batch.sample(p)."


class Softmax(TracedArray):
    """Probabilities that keep their exponents, which a fit reads where they are too small."""

    exponents: TracedArray | None = None
    total: Any = None
    as_made: tuple[Any, ...] = ()


def exponents_in(probabilities: Any) -> TracedArray | None:
    """The exponents of probabilities that are a softmax, and have not been changed in place."""
    if not isinstance(probabilities, Softmax):
        return None
    is_as_made = list(map(id, probabilities.as_made)) == list(map(id, probabilities.flat))
    return probabilities.exponents if is_as_made else None


@dataclass
class Count:
    """A count over all the organisms. It can only be added to `batch.events`."""

    of_each: TracedArray

    def __getattr__(self, name: str) -> Any:
        raise UntraceableError(ACROSS_ORGANISMS)

    def __radd__(self, nothing_yet: int) -> "Count":
        return self


@softmax.register
def _softmax(values: TracedArray, beta: Any = 1.0) -> Any:
    """With the same operations as `fill_softmax`, so that no digit differs."""
    if not all(map(_is_not_negative, traced(beta).flat)):
        values, beta = beta * values, 1.0
    exponents = beta * (values - LARGER.reduce(values))  # a NaN shows in its own exponent
    weights = elementwise(_exp_of_exponent, np.maximum(exponents, LEAST_EXPONENT))
    total = weights.sum(axis=0)
    p = (weights * (1 / total)).view(Softmax)
    p.total = total
    p.exponents = exponents
    p.as_made = tuple(p.flat)
    return p


def _is_not_negative(x: Any) -> bool:
    return bool(x.expression in x.trace.not_negative if isinstance(x, Scalar) else x >= 0)


def _where(condition: Any, *options: Any) -> Any:
    if not options:
        raise UntraceableError("Give np.where its three arguments, so that no shape changes.")
    return elementwise(choose, condition, *options)


def _nansum(array: Any, axis: Any = None, **options: Any) -> Any:
    return np.where(np.isnan(array), 0, array).sum(axis, **options)


def _exp_of_exponent(x: Any) -> Any:
    return apply("exp({0})", "f", x) if isinstance(x, Scalar) else float(np.exp(x))


def _first_of(best: Callable[..., Any], array: Any, axis: Any = None, **options: Any) -> Any:
    if axis is None:
        raise UntraceableError(ACROSS_ORGANISMS)
    array = traced(array)
    if not any(isinstance(each, Scalar) for each in array.flat):
        return traced(
            np.argmax(np.array((array == best(array, axis, keepdims=True)).tolist()), axis)
        )
    length = array.shape[axis]
    others = [n for n in range(array.ndim) if n != axis % array.ndim]
    rows = np.expand_dims(row_numbers(array.recording, length), others)
    is_best = array == best(array, axis, keepdims=True)
    first = np.where(is_best, rows, length - 1).min(axis, keepdims=options.get("keepdims", False))
    array.recording.below.update((each.expression, length) for each in first.flat)
    return first


def _along_axis(array: Any, indices: Any, axis: int) -> tuple[Any, ...]:
    grid: list[Any] = list(np.indices(np.shape(array), sparse=True))
    grid[axis] = indices
    return tuple(grid)


def _take(array: Any, indices: Any, axis: int | None = None) -> Any:
    array = traced(array)
    if axis is None:
        return array.ravel()[indices]
    return array[(*[slice(None)] * (axis % array.ndim), indices)]


def _select(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = elementwise(choose, condition, choice, default)
    return default


def _count_nonzero(array: Any, axis: int | None = None, **options: Any) -> Any:
    if axis is not None:
        return np.sum(array != 0, axis=axis, **options)
    return Count(np.sum(array != 0, axis=tuple(range(array.ndim - 1))) + 0)


def _filled_like(array: Any, fill_value: Any, dtype: Any = None, shape: Any = None) -> Any:
    filled = np.broadcast_to(traced(fill_value), np.shape(array) if shape is None else shape)
    return traced(filled).astype(dtype or TYPES[traced(array).kind])


def _nan_to_num(array: Any, nan: float = 0.0) -> Any:
    largest = np.finfo(float).max
    return np.where(np.isnan(array), nan, np.clip(array, -largest, largest))


def _logsumexp(array: Any, axis: Any = None, keepdims: bool = False) -> Any:
    top = np.max(array, axis, keepdims=True)
    total = np.log(np.exp(array - top).sum(axis, keepdims=True)) + top
    return total if keepdims else total.squeeze(axis)


def _scipy_softmax(array: Any, axis: Any = None) -> Any:
    if axis is None:
        raise UntraceableError(ACROSS_ORGANISMS)
    return (
        softmax(array) if axis == 0 else np.moveaxis(softmax(np.moveaxis(array, axis, 0)), 0, axis)
    )


FUNCTIONS.update(
    {
        np.where: _where,
        np.var: TracedArray.var,
        np.std: TracedArray.std,
        np.nansum: _nansum,
        np.nanmean: lambda a, axis=None, **o: _nansum(a, axis, **o) / (~np.isnan(a)).sum(axis, **o),
        np.nanmax: lambda array, axis=None, **options: np.fmax.reduce(array, axis, **options),
        np.nanmin: lambda array, axis=None, **options: np.fmin.reduce(array, axis, **options),
        np.isin: lambda array, among: np.stack([array == each for each in np.ravel(among)]).any(
            axis=0
        ),
        np.select: _select,
        np.choose: lambda index, choices: _select(
            [index == k for k in range(len(choices))], choices
        ),
        np.argmax: partial(_first_of, np.max),
        np.argmin: partial(_first_of, np.min),
        np.take: _take,
        np.take_along_axis: lambda array, indices, axis=-1: traced(array)[
            _along_axis(array, indices, axis)
        ],
        np.put_along_axis: lambda array, indices, values, axis: array.__setitem__(
            _along_axis(array, indices, axis), values
        ),
        np.count_nonzero: _count_nonzero,
        np.full_like: _filled_like,
        np.zeros_like: partial(_filled_like, fill_value=0),
        np.empty_like: partial(_filled_like, fill_value=0),
        np.ones_like: partial(_filled_like, fill_value=1),
        np.nan_to_num: _nan_to_num,
        np.round: lambda array, decimals=0: np.rint(array * 10**decimals) / 10**decimals,
        np.isclose: lambda a, b, rtol=1e-5, atol=1e-8: abs(a - b) <= atol + rtol * abs(b),
    }
)

FROM_SCIPY = {"softmax": _scipy_softmax, "logsumexp": _logsumexp}
"""SciPy's functions turn their arguments into floats, so these stand for them."""


class TracedNumPy:
    """Stands for `np`, so that the arrays that a method makes can take symbols and be indexed."""

    def __getattr__(self, name: str) -> Any:
        if name == "random":
            raise UntraceableError(OWN_DRAWS)
        member = getattr(np, name)
        if not callable(member) or isinstance(member, type | np.ufunc):
            return member
        return lambda *given, **options: traced_if_array(member(*given, **options))

    take = staticmethod(_take)  # NumPy's looks only at the table for symbols

    def asarray(self, value: Any, dtype: Any = None) -> Any:
        """The array itself, unless it is of another kind."""
        array = traced(value)
        is_wanted = dtype is None or np.dtype(dtype).kind == array.kind
        return array if is_wanted else array.astype(dtype)

    def array(self, value: Any, dtype: Any = None) -> Any:
        """A copy."""
        return self.asarray(value, dtype).copy()
