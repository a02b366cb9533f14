"""NumPy's arithmetic on one element of a traced array: a `Scalar`, or else a plain number."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any, cast

import numpy as np

from ...core.arrays import Array
from .expressions import KINDS, Expression, Kind, Trace, UnlikeRowsError, UntraceableError

ACROSS_ORGANISMS = (
    "It mixes different organisms. The organism is the last axis, so give a sum or a maximum "
    "another, such as axis=0."
)
NO_VALUE = (
    "It needs an organism's value, which is not known until the trial. In place of `if`, `and`, "
    "`min` or `math.exp`, use np.where, &, np.minimum or np.exp."
)
MASKED = (
    "What is picked by a mask can only be assigned back through that mask. Use np.where on whole "
    "arrays."
)
TYPES: dict[Kind, type] = {"b": bool, "i": int, "f": float}

LARGER = np.frompyfunc(max, 2, 1)
"""A maximum that may lose a NaN, which makes it one instruction."""

_OPERATORS = {
    **{"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"},
    **{"floor_divide": "//", "remainder": "%"},
    **{"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="},
    **{"equal": "==", "not_equal": "!="},
    **{"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"},
}
_AS_IN_NUMPY = (
    "absolute fabs sign sqrt cbrt log log2 log10 log1p exp2 expm1 logaddexp hypot floor ceil rint "
    "trunc sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh arctanh isinf isfinite"
)
_TEMPLATES = {
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _OPERATORS.items()},
    **{name: f"np.{name}({{all}})" for name in _AS_IN_NUMPY.split()},
    "negative": "-{0}",
    "positive": "{0}",
    "conjugate": "{0}",
    "square": "{0} * {0}",
    "isnan": "{0} != {0}",
    "exp": "exp_of_any({0})",
    "expit": "1.0 / (1.0 + exp_of_any(-{0}))",
    LARGER.__name__: "select({0} < {1}, {1}, {0})",
    "fmax": "select(({0} < {1}) | ({0} != {0}), {1}, {0})",
    "fmin": "select(({0} > {1}) | ({0} != {0}), {1}, {0})",
    # As in NumPy, a NaN on either side is the result.
    "maximum": "select(({0} < {1}) | ({1} != {1}), {1}, {0})",
    "minimum": "select(({0} > {1}) | ({1} != {1}), {1}, {0})",
}
_ON_TRUTH_VALUES = {
    **dict.fromkeys(["add", "maximum", "logical_or"], "{0} | {1}"),
    **dict.fromkeys(["multiply", "minimum", "logical_and"], "{0} & {1}"),
    **dict.fromkeys(["invert", "logical_not"], "{0} ^ True"),
    "logical_xor": "{0} ^ {1}",
}
_WITH_CONSTANT = {
    "maximum": "select({0} < {1}, {1}, {0})",
    "minimum": "select({0} > {1}, {1}, {0})",
}
_CHANGES_NOTHING = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1, "power": 1}
_CASTS = {
    "bi": "np.int32({0})",
    "bf": "select({0}, 1.0, 0.0)",
    "if": "np.float64({0})",
    "fi": "np.int64({0})",
    "ib": "{0} != 0",
    "fb": "{0} != 0",
}
_LARGEST = {"b": "True", "i": "2**62", "f": "np.inf"}


@dataclass(frozen=True, slots=True, eq=False)
class Scalar:
    """An expression, as it stands in one element of a traced array.

    Attributes:
        organism: Whose number it is, 0 or 1. None if it is everyone's.
        row: Its place along the axis that is a loop, if it differs along that.
        mask: If it was picked by a mask, that. It then stands for nothing where the mask is false.
    """

    trace: Trace
    expression: Expression
    organism: int | None
    row: int | None = None
    mask: Expression | None = None

    def __bool__(self) -> bool:
        raise UntraceableError(NO_VALUE)

    def __lt__(self, other: Any) -> bool:
        raise UntraceableError(NO_VALUE)

    __eq__ = __ne__ = __lt__
    __hash__ = object.__hash__

    def __float__(self) -> float:
        raise UntraceableError(f"{NO_VALUE} For an array to write into, use np.zeros_like.")

    # NumPy's products of matrices call these.

    def __add__(self, other: Any) -> Any:
        return operate(np.add, self, other)

    def __mul__(self, other: Any) -> Any:
        return operate(np.multiply, self, other)

    __radd__ = __add__
    __rmul__ = __mul__


def kind_of(element: Any) -> Kind:
    """Whether an element is a truth value, a whole number or a float."""
    if isinstance(element, Scalar):
        return element.expression.kind
    dtype: Any = type(element)
    return kind_of_type(dtype)


@cache
def kind_of_type(dtype: Any) -> Kind:
    """The kind of a NumPy or a Python type."""
    kind = np.dtype(dtype).kind
    if kind not in KINDS:
        raise UntraceableError(f"It uses {dtype}. Use floats, signed integers or truth values.")
    return cast(Kind, kind)


def expression_of(element: Any, trace: Trace) -> Expression:
    """An element's expression, even if it is a plain number."""
    if isinstance(element, Scalar):
        return element.expression
    kind = kind_of(element)
    return trace.constant(TYPES[kind](element), kind)


def apply(template: str, kind: Kind, *operands: Any) -> Scalar:
    """The result of some source on elements, at least one of which is a `Scalar`."""
    scalars = [each for each in operands if isinstance(each, Scalar)]
    organisms = {each.organism for each in scalars} - {None}
    rows = {each.row for each in scalars} - {None}
    if len(organisms) > 1:
        raise UntraceableError(ACROSS_ORGANISMS)
    masks = {each.mask for each in scalars} - {None}
    if len(masks) > 1:
        raise UntraceableError(MASKED)
    if len(rows) > 1:
        raise UnlikeRowsError
    trace = scalars[0].trace
    arguments = tuple(expression_of(each, trace) for each in operands)
    expression = trace.expression(template, kind, arguments, by_row=bool(rows))
    return Scalar(trace, expression, *(next(iter(each), None) for each in (organisms, rows, masks)))  # type: ignore[arg-type]


def picked_by(mask: Any, element: Any) -> Any:
    """An element of `array[mask]`. It is kept whatever the mask's value, and is marked."""
    if not isinstance(mask, Scalar) or mask.mask or getattr(element, "mask", None):
        raise UntraceableError(MASKED)
    if not isinstance(element, Scalar):
        element = Scalar(mask.trace, expression_of(element, mask.trace), mask.organism)
    return replace(element, mask=mask.expression)


def assigned_through(mask: Any, new: Any, old: Any) -> Any:
    """An element after `array[mask] = new`."""
    if getattr(new, "mask", None) is getattr(mask, "expression", ...):
        new = replace(new, mask=None)
    return choose(mask, new, old)


def converted(element: Any, kind: Kind) -> Any:
    """An element as another kind, as `astype` would give it."""
    if not isinstance(element, Scalar):
        return TYPES[kind](element)
    own = kind_of(element)
    return element if own == kind else apply(_CASTS[own + kind], kind, element)


def operate(ufunc: np.ufunc, *operands: Any) -> Any:
    """What one of NumPy's elementwise functions gives for some elements."""
    if not any(isinstance(each, Scalar) for each in operands):
        with np.errstate(all="ignore"):
            return np.asarray(ufunc(*operands)).item()
    name = ufunc.__name__
    if name == "clip":
        return operate(np.minimum, operate(np.maximum, *operands[:2]), operands[2])
    taken, given = _kinds_of_loop(ufunc, *map(kind_of, operands))
    first, *others = (converted(each, taken) for each in operands)
    if name in _WITH_CONSTANT and not isinstance(first, Scalar):
        first, others = others[0], [first]
    template = _template(name, taken, len(operands))
    if others and not isinstance(others[0], Scalar) and taken != "b":
        if others[0] == _CHANGES_NOTHING.get(name):
            return first
        if name == "power" and others[0] == 2:
            template = _TEMPLATES["square"]
        if name in _WITH_CONSTANT and not math.isnan(others[0]):
            template = _WITH_CONSTANT[name]
    return apply(template, given, first, *others)


@cache
def _kinds_of_loop(ufunc: np.ufunc, *kinds: Kind) -> tuple[Kind, Kind]:
    """The kind that NumPy turns the operands into, and that of the result."""
    if ufunc.__name__.startswith("logical_"):
        return "b", "b"
    if ufunc is LARGER:
        return "f", "f"
    if ufunc.nout > 1:
        raise UntraceableError(f"np.{ufunc.__name__} is not supported.")
    dtypes = ufunc.resolve_dtypes((*(np.dtype(TYPES[kind]) for kind in kinds), None))
    return kind_of_type(dtypes[0]), kind_of_type(dtypes[-1])


def _template(name: str, kind: Kind, n_operands: int) -> str:
    template = (kind == "b" and _ON_TRUTH_VALUES.get(name)) or _TEMPLATES.get(name)
    if template is None:
        raise UntraceableError(f"{name} is not supported.")
    return template.replace("{all}", ", ".join(f"{{{n}}}" for n in range(n_operands)))


def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`np.where`, for elements."""
    kind = max(kind_of(if_true), kind_of(if_false), key=KINDS.index)
    if not isinstance(condition, Scalar):
        return converted(if_true if condition else if_false, kind)
    operands = converted(condition, "b"), converted(if_true, kind), converted(if_false, kind)
    return apply("select({0}, {1}, {2})", kind, *operands)


def read_at(load: Scalar, index: Any) -> Scalar:
    """One row of the loop's axis in an array of the step. The index is clipped to the axis."""
    row = "min(max({0}, 0), rows - 1)"
    own = Scalar(load.trace, expression_of(index, load.trace), getattr(index, "organism", None))
    if own.organism not in (load.organism, None):
        raise UntraceableError(ACROSS_ORGANISMS)
    template = re.sub(r"\bk\b", row, load.expression.template)
    return apply(template, kind_of(load), replace(own, organism=load.organism))


def reduced(ufunc: np.ufunc, elements: Sequence[Any] | Array) -> Any:
    """The sum, the maximum or the like of some elements, from the first to the last."""
    name = ufunc.__name__
    kind = max(map(kind_of, elements), key=KINDS.index)
    if name.startswith("logical_"):
        kind = "b"
    elif kind == "b" and name in ("add", "multiply"):
        kind = "i"
    elements = [converted(each, kind) for each in elements]
    first = elements[0]
    if not (isinstance(first, Scalar) and first.row is not None and len(elements) > 1):
        return reduce(lambda so_far, each: operate(ufunc, so_far, each), elements)
    if len({each.organism for each in elements if isinstance(each, Scalar)}) > 1:
        raise UntraceableError(ACROSS_ORGANISMS)
    starts = {
        LARGER.__name__: f"-{_LARGEST[kind]}",
        "minimum": _LARGEST[kind],
        "maximum": "False" if kind == "b" else f"-{_LARGEST[kind]}",
    }
    start = starts.get(name) or (ufunc.identity in (0, 1) and repr(ufunc.identity))
    if not start or len(elements) != first.trace.rows:
        raise UnlikeRowsError
    argument = along_loop(elements, first.trace)
    total = first.trace.expression(_template(name, kind, 2), kind, (argument,), start=start)
    return Scalar(first.trace, total, first.organism, mask=first.mask)


def along_loop(elements: Sequence[Any] | Array, trace: Trace) -> Expression:
    """The one expression that all the rows of the loop have."""
    expressions = {expression_of(each, trace) for each in elements}
    are_in_order = all(getattr(each, "row", None) in (k, None) for k, each in enumerate(elements))
    if len(expressions) > 1 or not are_in_order:
        raise UnlikeRowsError
    return expressions.pop()
