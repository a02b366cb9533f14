"""The ways in which machines may go on. An untried link has a child for each place it may lead."""

import math

import numpy as np

from ...core.arrays import Array, Floats, compiled, inlined
from .automaton import CLASH, NEXT, OUTCOME, PREVIOUS, UNKNOWN, implied_state
from .beam import FREE, ORDER, SIZE, STATE, Beam, window_after
from .beliefs import Beliefs
from .votes import chance_by_vote, chance_of_outcome

# A child's columns: its parent's slot, the link's true outcome, and where the link leads.
PARENT, TRUTH, TO = range(3)
AS_KNOWN = -3  # in place of where a link leads, if the parent has it already

_NEW_STATE = 0.5  # the chance that an untried action leads to a state never met


@compiled
def most_children(beam: Beam, beliefs: Beliefs) -> int:
    """The most children that a beam may have on one cycle."""
    truths = 1
    for action in range(len(beliefs.telling)):
        if beliefs.telling[action]:
            truths = max(truths, int(np.count_nonzero(beliefs.shares[action])))
    return int(len(beam.ranking) * (beam.machines.shape[1] + 1) * truths)


@compiled
def list_children(
    beam: Beam, beliefs: Beliefs, action: int, told: int, children: Array, scores: Floats
) -> int:
    """Write down each child and its score after one more cycle, and return their number."""
    n_outcomes = int(np.count_nonzero(beliefs.shares[action]))
    n = 0
    for slot in beam.ranking:
        if slot == UNKNOWN:
            break
        machine, state = beam.machines[slot], beam.about[slot, STATE]
        is_free = beam.about[slot, ORDER] == FREE
        is_known = machine[state, action, NEXT] != UNKNOWN
        if not (is_free and beliefs.telling[action]):
            met = state, action, told
            chance = chance_by_vote(machine, met, beliefs, beliefs.told, is_free, n_outcomes)
            score = beam.scores[slot] + math.log(chance)
            if is_known:
                n = _note(children, scores, n, (slot, told, AS_KNOWN), score)
            else:
                n = _list_places(beam, beliefs, (slot, action, UNKNOWN), score, children, scores, n)
        elif is_known:
            is_true = machine[state, action, OUTCOME] == told
            chance = chance_of_outcome(is_true, 1 - beliefs.noise, n_outcomes)
            score = beam.scores[slot] + math.log(chance)
            n = _note(children, scores, n, (slot, told, AS_KNOWN), score)
        else:  # where it leads depends on what truly happened, which may not be what was told
            for truth in range(beliefs.shares.shape[1]):
                if not beliefs.shares[action, truth]:
                    continue
                met = state, action, truth
                chance = chance_by_vote(machine, met, beliefs, beliefs.right, True, n_outcomes)
                chance *= chance_of_outcome(truth == told, 1 - beliefs.noise, n_outcomes)
                score = beam.scores[slot] + math.log(chance)
                n = _list_places(beam, beliefs, (slot, action, truth), score, children, scores, n)
    return n


@compiled
def _list_places(
    beam: Beam,
    beliefs: Beliefs,
    untried: tuple[int, int, int],
    score: float,
    children: Array,
    scores: Floats,
    n: int,
) -> int:
    """Add a child for each state that a slot's action, with this true outcome, may lead to."""
    slot, action, truth = untried
    machine, size = beam.machines[slot], beam.about[slot, SIZE]
    if beam.about[slot, ORDER] == FREE:
        to = implied_state(machine, beam.about[slot, STATE], action, truth, beliefs.laws)
    else:
        to = _state_of_window(beam, slot, window_after(beam, slot, action))
    if to == UNKNOWN and beam.search.returns:
        first = n
        for old in range(size):
            if not beliefs.undone[action] or machine[old, action, PREVIOUS] == UNKNOWN:
                n = _note(children, scores, n, (slot, truth, old), score)
        share = math.log((1 - _NEW_STATE) / max(n - first, 1))
        for child in range(first, n):
            scores[child] += share
        score += math.log(_NEW_STATE)
    to = size if to == UNKNOWN else to
    if to == CLASH or to == len(machine):
        return n
    return _note(children, scores, n, (slot, truth, to), score)


@inlined
def _note(
    children: Array, scores: Floats, n: int, child: tuple[int, int, int], score: float
) -> int:
    children[n, PARENT], children[n, TRUTH], children[n, TO] = child
    scores[n] = score
    return n + 1


@inlined
def _state_of_window(beam: Beam, slot: int, window: int) -> int:
    size = int(beam.about[slot, SIZE])
    for state in range(size):
        if beam.windows[slot, state] == window:
            return state
    return size
