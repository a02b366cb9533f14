"""One cycle of the beam search: the machines' best children take their place."""

import math

import numpy as np

from ...core.arrays import Array, Floats, compiled, inlined
from .automaton import (
    CLASH,
    LINK_COLUMNS,
    LONGEST_BINDING,
    NEXT,
    OUTCOME,
    UNKNOWN,
    add_state,
    extend,
)
from .beam import (
    BORN,
    FREE,
    ORDER,
    SIZE,
    STATE,
    Beam,
    add_newborns,
    rank,
    slots_taken,
    window_after,
)
from .beliefs import Beliefs
from .children import AS_KNOWN, PARENT, TO, TRUTH, list_children, most_children
from .votes import pin, vote

# A larger or a younger machine is behind until the others have been refuted, so each has some room.
_KEPT_OF_A_KIND = 2
_SHARE_FOR_SIZES = 1 / 3
_SHARE_FOR_THE_YOUNG = 1 / 8
_WIDTHS_TRIED = 4  # a child that its votes put behind so many others gives up its place


@compiled
def live_through(beam: Beam, beliefs: Beliefs, history: Array, first_cycle: int) -> int:
    """Take in some cycles, each an action and an outcome. How many surprised the best machine?"""
    _, states, n_actions, _ = beam.machines.shape
    children = np.empty((most_children(beam, beliefs), 3), np.int32)
    scores = np.empty(len(children))
    pending = np.empty((states * n_actions, 2), np.int32)
    surprises = 0
    for done in range(len(history)):
        action, told = int(history[done, 0]), int(history[done, 1])
        best = beam.ranking[0]
        expected = beam.machines[best, beam.about[best, STATE], action, OUTCOME]
        is_surprise = expected != UNKNOWN and expected != told
        is_full = beam.about[best, SIZE] + LONGEST_BINDING > states
        afresh = beam.scores[best] + math.log(beliefs.shares[action, told])
        if beam.search.returns or not is_full:  # without returns, any machine fills up
            afresh -= beam.search.cost_of_change
        n = list_children(beam, beliefs, action, told, children, scores)
        kept = _keep_best(beam, beliefs, action, told, children[:n], scores[:n], pending)
        if is_surprise or is_full or not kept:
            add_newborns(beam, kept, afresh, first_cycle + done + 1)
        surprises += is_surprise
    return surprises


@compiled
def _keep_best(
    beam: Beam,
    beliefs: Beliefs,
    action: int,
    told: int,
    children: Array,
    scores: Floats,
    pending: Array,
) -> int:
    """Put the best children that keep the laws in their parents' place, and return their number."""
    width = beam.search.width
    is_taken = slots_taken(beam)
    claims = _in_order_of_claim(beam, children, scores)
    least = beam.scores[beam.ranking[0]] - beam.search.hopeless
    if len(claims) > _WIDTHS_TRIED * width:
        least = scores[claims[_WIDTHS_TRIED * width]]
    kept = spare = 0
    for child in claims:
        if kept == width:
            break
        slot, to, score = int(children[child, PARENT]), int(children[child, TO]), scores[child]
        state, is_free = beam.about[slot, STATE], beam.about[slot, ORDER] == FREE
        if to != AS_KNOWN:
            while is_taken[spare]:
                spare += 1
            link = (state, action, int(children[child, TRUTH]), to)
            if not _bear(beam, beliefs, slot, spare, link, pending):
                continue
            slot = spare
            if is_free and beliefs.telling[action]:
                loss = -pin(beam.machines[slot], beam.about[slot, SIZE], state, action, beliefs)
                score -= loss
                if kept and loss > 1 and score < least:
                    continue
            is_taken[slot] = True
        vote(beam.machines[slot], state, action, told, beliefs, is_free)
        beam.about[slot, STATE] = beam.machines[slot, state, action, NEXT]
        beam.scores[slot] = score
        kept = rank(beam, kept, slot)
    beam.ranking[kept:] = UNKNOWN
    return kept


@compiled
def _in_order_of_claim(beam: Beam, children: Array, scores: Floats) -> Array:
    """The plausible children, best first. If room is short, the best of each kind lead."""
    claims = np.empty(len(scores), np.int64)
    least = scores.max() - beam.search.hopeless if len(scores) else 0.0
    n, is_in_order = 0, True
    for child in range(len(scores)):
        if scores[child] > least:
            is_in_order &= n == 0 or scores[child] <= scores[claims[n - 1]]
            claims[n] = child
            n += 1
    claims = claims[:n]
    if not is_in_order:
        claims = claims[np.argsort(-scores[claims])]
    if n <= beam.search.width or not beam.search.returns:
        return claims
    is_early = _are_best_of_their_kind(beam, children[claims])
    return np.concatenate((claims[is_early], claims[~is_early]))


@compiled
def _are_best_of_their_kind(beam: Beam, children: Array) -> Array:
    """Kinds are each order, each size, and all that were not born with the best machine."""
    width, born = beam.search.width, beam.about[beam.ranking[0], BORN]
    of_order = np.zeros(len(beam.orders), np.int64)
    of_size = np.zeros(beam.machines.shape[1] + 1, np.int64)
    young = for_sizes = 0
    is_early = np.zeros(len(children), np.bool_)
    for child in range(len(children)):
        slot = children[child, PARENT]
        size, order = beam.about[slot, SIZE], beam.about[slot, ORDER]
        if order != FREE:
            of_order[order] += 1
            is_early[child] = of_order[order] <= _KEPT_OF_A_KIND
        elif beam.about[slot, BORN] != born:
            young += 1
            is_early[child] = young <= _SHARE_FOR_THE_YOUNG * width
        elif for_sizes < _SHARE_FOR_SIZES * width:
            size += children[child, TO] == size
            of_size[size] += 1
            is_early[child] = of_size[size] <= _KEPT_OF_A_KIND
            for_sizes += is_early[child]
    return is_early


@inlined
def _bear(
    beam: Beam,
    beliefs: Beliefs,
    parent: int,
    slot: int,
    link: tuple[int, int, int, int],
    pending: Array,
) -> bool:
    """Fill a slot with a parent's machine and one more link. False if that breaks a law."""
    size = beam.about[parent, SIZE]
    # Loops, since Numba's assignment of slices is several times slower.
    source, copy = beam.machines[parent].reshape(-1), beam.machines[slot].reshape(-1)
    for cell in range(size * beam.machines.shape[2] * LINK_COLUMNS):
        copy[cell] = source[cell]
    for column in range(beam.about.shape[1]):
        beam.about[slot, column] = beam.about[parent, column]
    if beam.about[parent, ORDER] == FREE:
        size = extend(beam.machines[slot], size, link, beliefs.laws, beliefs.undone, pending)
    else:
        state, action, _, to = link
        for each in range(size):
            beam.windows[slot, each] = beam.windows[parent, each]
        beam.windows[slot, to] = window_after(beam, parent, action)
        if to == size:
            size = add_state(beam.machines[slot], size)
        beam.machines[slot, state, action, NEXT] = to
    beam.about[slot, SIZE] = size
    return bool(size != CLASH)
