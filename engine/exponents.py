"""Reading the exponents of a softmax, which keep the ratios of probabilities too small to hold."""

from typing import cast

import numpy as np

from ..core import Batch, Rule
from ..core.arrays import Array, Floats
from ..core.batch import context_of
from ..core.steps import Step, new_buffer
from . import guards

FLOORED = 1e-290  # a softmax's probability below this may stand for a far smaller one


def has_exponents(kind: type[Rule]) -> bool:
    """Whether a rule's probabilities are a softmax whose exponents can be read."""
    return isinstance(kind.probabilities, Step) and "_exponents" in kind.probabilities.parameters


def exponents_of(rule: Rule, batch: Batch) -> Floats:
    """The exponents of the softmax of a rule that `has_exponents`."""
    context = context_of(batch)
    names = ("probabilities", "_exponents")
    buffers = {name: new_buffer(name, context.n_actions, context.size) for name in names}
    cast(Step, type(rule).probabilities).run(rule, batch, buffers)
    exponents: Floats = buffers["_exponents"]
    return exponents


def exponents_if_tiny(rule: Rule, batch: Batch, p: Floats) -> Floats:
    """A softmax's exponents, if some of its probabilities have lost their ratios. Else zeros."""
    if has_exponents(type(rule)) and p.min() < FLOORED:
        return exponents_of(rule, batch)
    return np.zeros(p.shape)


def weights_of_offered(rule: Rule, batch: Batch, offered: Array) -> Floats:
    """Weights in proportion to the rule's probabilities, and 0 for what is not on offer."""
    if not has_exponents(type(rule)):
        return np.asarray(guards.probabilities(rule, batch) * offered)
    # A far better action that is not on offer must not drown the others.
    exponents = np.where(offered, exponents_of(rule, batch), -np.inf)
    return np.asarray(np.exp(exponents - exponents.max(axis=0)))
