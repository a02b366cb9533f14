"""Frequency-dependent copying, which goes with any rule that has probabilities.

With n_k the number of others who were seen to choose action k,

    P(k) = (1 − copying) · own(k) + copying · n_k^conformity / Σ n_j^conformity

This is the model of McElreath and others (2008). The n_k lie on the batch as `_seen_to_choose`.
Whoever runs the trial fills them in: a society, a table of choices, or a `Learner`.
"""

import math

import numpy as np

from .arrays import TINY, Floats, Ints, compiled
from .batch import Batch, context_of
from .errors import InputError, name_taken
from .steps import Step, new_buffer
from .vector_math import LEAST_EXPONENT, exp

TRAITS = ("copying", "conformity")
STATE = ("_seen_to_choose", "conformity")

_LOGS = np.log(np.arange(1024).clip(1))  # of small counts, since a look-up is quicker
_MILD = 30  # up to this conformity no power of a count overflows. Past it, the largest counts as 1


def begin_copying(batch: Batch, has_conformity: bool) -> None:
    """Give newborns who can copy their counts, in which nobody has been seen yet."""
    batch._seen_to_choose = np.zeros((batch.n_actions, batch.size), np.int32)
    if not has_conformity:
        if "conformity" in vars(batch):
            raise name_taken("conformity")
        batch.conformity = np.ones(batch.size)


def can_copy(batch: Batch) -> bool:
    """Whether these organisms have the trait `copying`, though it may be 0."""
    return "_seen_to_choose" in vars(batch)


def anyone_copies(batch: Batch) -> bool:
    """Whether what others do can change a choice of any of these organisms."""
    return can_copy(batch) and not _all_are(batch.copying, 0.0)


def with_copying(batch: Batch, own: Floats) -> Floats:
    """The chances of each action, given the rule's own and what has been seen."""
    context = context_of(batch)
    if np.shape(own) != batch._seen_to_choose.shape:
        raise InputError(f"probabilities need shape (actions, organisms), not {np.shape(own)}.")
    p = np.array(own, np.float64, order="C")
    room = (new_buffer(name, context.n_actions, context.size) for name in ("_weights", "scratch"))
    COPY.kernel(batch._seen_to_choose, batch.copying, batch.conformity, p, *room)
    return p


def _copy(
    _seen_to_choose: Ints,
    copying: Floats,
    conformity: Floats,
    probabilities: Floats,
    _weights: Floats,
    scratch: Floats,
) -> None:
    """Mix the rule's own probabilities with the shares of what was seen."""
    if _all_are(copying, 0.0):
        return
    _fill_weights(_seen_to_choose, conformity, _weights, scratch[0])
    total = scratch[0]
    for k in range(len(_weights)):
        for i in range(len(copying)):
            total[i] = total[i] + _weights[k, i] if k else _weights[k, i]
    sigma = scratch[1]
    per_weight = scratch[2]
    for i in range(len(copying)):
        sigma[i] = copying[i] * (total[i] > 0)  # with nobody seen, P = own
        per_weight[i] = sigma[i] / max(total[i], TINY)
    for k in range(len(_weights)):
        for i in range(len(copying)):
            own = probabilities[k, i]
            probabilities[k, i] = (1 - sigma[i]) * own + per_weight[i] * _weights[k, i]


@compiled
def _fill_weights(seen: Ints, conformity: Floats, weights: Floats, room: Floats) -> None:
    """n^conformity, or 0 where n is 0. Both ways of working it out agree to the last bit."""
    most = _most(seen)
    is_alike = _all_are(conformity, conformity[0]) and abs(conformity[0]) <= _MILD
    if is_alike and most < len(room):  # the usual case: a few powers serve everyone
        for n in range(most + 1):
            room[n] = _bounded_exp(conformity[0] * _log(n)) * (n > 0)
        for k in range(len(seen)):
            for i in range(len(conformity)):
                weights[k, i] = room[np.uint32(seen[k, i])]
        return
    top = room
    for i in range(len(conformity)):
        top[i] = 0.0 if abs(conformity[i]) <= _MILD else _top(seen[:, i], conformity[i])
    for k in range(len(seen)):
        weight, n_seen = weights[k], seen[k]
        for i in range(len(conformity)):
            weight[i] = conformity[i] * _log(n_seen[i]) - top[i]
        for i in range(len(conformity)):
            weight[i] = _bounded_exp(weight[i]) * (n_seen[i] > 0)


@compiled
def _bounded_exp(x: float) -> float:
    return exp(min(max(x, LEAST_EXPONENT), -LEAST_EXPONENT))


@compiled
def _log(n: int) -> float:
    return _LOGS[np.uint32(n)] if n < len(_LOGS) else math.log(n)


@compiled
def _top(seen: Ints, conformity: float) -> float:
    """The logarithm of the largest weight."""
    top = -math.inf
    for n in seen:
        if n:
            top = max(top, conformity * _log(n))
    return top


@compiled
def _most(seen: Ints) -> int:
    most = 0
    for k in range(len(seen)):
        for i in range(seen.shape[1]):
            most = max(most, seen[k, i])
    return most


@compiled
def _all_are(values: Floats, value: float) -> bool:
    others = 0
    for i in range(len(values)):
        others += values[i] != value
    return others == 0


def _read_own(p: Floats, probabilities: Floats) -> None:
    """A rule that keeps its probabilities as its state must not have that mixed."""
    for k in range(len(p)):
        for i in range(p.shape[1]):
            probabilities[k, i] = p[k, i]


COPY = Step(_copy)
READ_OWN = Step(_read_own)
