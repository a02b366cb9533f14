"""Reading the exponents of a softmax, which keep the ratios of probabilities too small to hold."""

import numpy as np

from ..core import Batch, Rule
from ..core.arrays import Array, Floats
from ..core.batch import context_of
from ..core.steps import new_buffer
from . import guards
from .tracing.methods import step_of

FLOORED = 1e-290  # a softmax's probability below this may stand for a far smaller one


def has_exponents(rule: Rule, batch: Batch) -> bool:
    """Whether a rule's probabilities are a softmax whose exponents can be read."""
    step = step_of(rule, "probabilities", batch)
    return bool(step and step.with_exponents)


def exponents_of(rule: Rule, batch: Batch) -> Floats:
    """The exponents of the softmax of a rule that `has_exponents`."""
    context = context_of(batch)
    names = ("probabilities", "_exponents")
    buffers = {name: new_buffer(name, context.n_actions, context.size) for name in names}
    step = step_of(rule, "probabilities", batch)
    assert step and step.with_exponents
    step.with_exponents.run(rule, batch, buffers)
    exponents: Floats = buffers["_exponents"]
    return exponents


def exponents_if_tiny(rule: Rule, batch: Batch, p: Floats) -> Floats:
    """A softmax's exponents, if some of its probabilities have lost their ratios. Else zeros."""
    if p.min() < FLOORED and has_exponents(rule, batch):
        return exponents_of(rule, batch)
    return np.zeros(p.shape)


def weights_of_offered(rule: Rule, batch: Batch, offered: Array) -> Floats:
    """Weights in proportion to the rule's probabilities, and 0 for what is not on offer."""
    if not has_exponents(rule, batch):
        return np.asarray(guards.probabilities(rule, batch) * offered)
    # A far better action that is not on offer must not drown the others.
    exponents = np.where(offered, exponents_of(rule, batch), -np.inf)
    return np.asarray(np.exp(exponents - exponents.max(axis=0)))
