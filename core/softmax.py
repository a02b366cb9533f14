"""Choice in proportion to an exponential."""

from functools import singledispatch
from typing import Any

import numpy as np

from .arrays import Floats, inlined
from .vector_math import LEAST_EXPONENT, exp, larger


@singledispatch
def softmax(values: Floats, beta: Any = 1.0) -> Floats:
    """p_k ∝ exp(beta · value_k) along the first axis, with no overflow.

    Where a compiled rule returns this as its probabilities, a fit gets the true loss of a choice
    whose probability is too small for a float.

    Args:
        values: Usually of shape (actions, organisms).
        beta: The inverse temperature: one number, or one for each organism.
    """
    columns = np.ascontiguousarray(values, np.float64).reshape(len(values), -1)
    betas = np.full(np.shape(values)[1:], beta, np.float64).ravel()
    if betas.min(initial=0) < 0:  # the largest exponent is then not that of the largest value
        columns, betas = columns * betas, np.ones_like(betas)
    p, exponents = np.empty((2, *columns.shape))
    fill_softmax(columns, betas, exponents, p, np.empty_like(betas))
    return np.asarray(p.reshape(np.shape(values)))


@inlined
def fill_softmax(value: Floats, beta: Floats, exponents: Floats, p: Floats, room: Floats) -> None:
    """Fill the softmax and its exponents, for beta >= 0. `room` is a row of working space."""
    top = room  # is taken off, so that no exponential overflows
    top[:] = -np.inf
    for k in range(len(value)):
        for i in range(len(beta)):
            top[i] = larger(top[i], value[k, i])
    for k in range(len(value)):
        for i in range(len(beta)):
            exponents[k, i] = beta[i] * (value[k, i] - top[i])
            p[k, i] = exp(max(exponents[k, i], LEAST_EXPONENT))

    total = room
    total[:] = 0.0
    for k in range(len(p)):
        for i in range(len(beta)):
            total[i] += p[k, i]
    for i in range(len(beta)):
        total[i] = 1 / total[i]
    for k in range(len(p)):
        for i in range(len(beta)):
            p[k, i] *= total[i]
