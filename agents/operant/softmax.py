"""Choice in proportion to an exponential."""

from typing import Any

from ...core import parameter
from ...core.arrays import Floats, inlined
from ...core.parameters import Unit
from ...core.vector_math import LEAST_EXPONENT, exp, larger


def inverse_temperature(unit: Unit = "1/spread") -> Any:
    """The declaration of `beta`, which says how strongly the softmax favours the best action."""
    meaning = "The inverse temperature."
    return parameter(5.0, meaning, low=0, usual=(0, 20), live=True, scale="log", unit=unit)


@inlined
def softmax(value: Floats, beta: Floats, exponents: Floats, p: Floats, scratch: Floats) -> None:
    """Fill p_k ∝ exp(beta · value_k), and its exponents. `scratch` is working space."""
    if value.shape != p.shape:
        raise ValueError("a softmax needs one value for each action and organism")
    top = scratch[0]  # is taken off, so that no exponential overflows
    fill_top(value, top)
    for k in range(len(value)):
        for i in range(len(beta)):
            exponent = beta[i] * (value[k, i] - top[i])
            exponents[k, i] = exponent
            p[k, i] = exp(max(exponent, LEAST_EXPONENT))
    normalise(p, scratch[0])


@inlined
def fill_top(value: Floats, top: Floats) -> None:
    """The largest of each column."""
    last = len(value) - 1
    for k in range(0, len(value), 3):  # three rows to a pass, which is mostly all
        a, b, c = value[k], value[min(k + 1, last)], value[min(k + 2, last)]
        for i in range(len(top)):
            of_three = max(a[i], b[i], c[i])
            top[i] = larger(top[i], of_three) if k else of_three


@inlined
def normalise(p: Floats, scale: Floats) -> None:
    """Scale each column to a sum of 1. `scale` is working space."""
    last = len(p) - 1
    for k in range(0, len(p), 3):
        a, b, c = p[k], p[min(k + 1, last)], p[min(k + 2, last)]
        for i in range(len(scale)):
            total = scale[i] + a[i] if k else a[i]
            total += b[i] if k + 1 <= last else 0.0
            total += c[i] if k + 2 <= last else 0.0
            scale[i] = total if k + 2 < last else 1 / total
    for k in range(len(p)):
        for i in range(len(scale)):
            p[k, i] *= scale[i]
