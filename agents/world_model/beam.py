"""The likeliest machines so far.

A machine's score is the log probability of it and of the outcomes together, in nats.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Floats, compiled, inlined
from ...core.saving import stored_by_name
from .automaton import LINK_COLUMNS, UNKNOWN, add_state

# What is noted of a machine: its present state, its size, its order, and the cycle of its birth.
# One of order k takes its last k actions for its state. Any other is `FREE`.
STATE, SIZE, ORDER, BORN = range(4)
FREE = -1

_COST_OF_ORDER = 2.0  # for each action that a machine of fixed order remembers
_COST_OF_FREEDOM = 4.0


@stored_by_name
class Search(NamedTuple):
    """How a beam is kept.

    Attributes:
        width: The most machines that it keeps, besides newborn ones.
        hopeless: How far a machine may fall behind the best.
        cost_of_change: That of supposing that the world has just changed, and beginning afresh.
        returns: Whether an action may lead to a known state where no law says so.
    """

    width: int
    hopeless: float
    cost_of_change: float
    returns: bool


@stored_by_name
class Beam(NamedTuple):
    """Slots for machines, of which `ranking` lists those in use, the best first.

    Attributes:
        machines: Each slot's table.
        windows: The last actions that each state stands for, in a machine of fixed order.
        about: Each slot's state, size, order and birth.
        scores: Each slot's.
        ranking: It is padded with `UNKNOWN`.
        orders: Those of the newborn machines.
        search: How it is kept.
    """

    machines: Array
    windows: Array
    about: Array
    scores: Floats
    ranking: Array
    orders: Array
    search: Search


def empty_beam(search: Search, states: int, n_actions: int, orders: list[int]) -> Beam:
    """An empty beam, which `begin` must fill."""
    most = search.width + len(orders)
    slots = 2 * most  # for parents and their children
    machines = np.zeros((slots, states, n_actions, LINK_COLUMNS), np.int16)
    windows = np.zeros((slots, states), np.int32)
    about = np.zeros((slots, 4), np.int64)
    ranking = np.full(most, UNKNOWN)
    return Beam(machines, windows, about, np.zeros(slots), ranking, np.array(orders), search)


def begin(beam: Beam) -> None:
    """Keep only a newborn machine of each order.

    They count as born on cycle 0 wherever the remembered history begins, since a later birth
    says that the world has changed.
    """
    beam.ranking[:] = UNKNOWN
    add_newborns(beam, 0, 0.0, 0)


@compiled
def add_newborns(beam: Beam, kept: int, score: float, cycle: int) -> None:
    """Add a machine of each order that knows nothing, beside the first `kept`."""
    is_taken = slots_taken(beam)
    slot = 0
    for order in beam.orders:
        while is_taken[slot]:
            slot += 1
        is_taken[slot] = True
        beam.about[slot, STATE] = beam.windows[slot, 0] = 0
        beam.about[slot, SIZE] = add_state(beam.machines[slot], 0)
        beam.about[slot, ORDER] = order
        beam.about[slot, BORN] = cycle
        cost = _COST_OF_FREEDOM if order == FREE else _COST_OF_ORDER * order
        beam.scores[slot] = score - cost * (len(beam.orders) > 1)
        kept = rank(beam, kept, slot)


@inlined
def slots_taken(beam: Beam) -> Array:
    """Whether each is in use."""
    is_taken = np.zeros(len(beam.scores), np.bool_)
    for slot in beam.ranking:
        if slot != UNKNOWN:
            is_taken[slot] = True
    return is_taken


@inlined
def rank(beam: Beam, kept: int, slot: int) -> int:
    """Put a slot in its place among the first `kept`, and return their new number."""
    place = kept
    while place and beam.scores[beam.ranking[place - 1]] < beam.scores[slot]:
        beam.ranking[place] = beam.ranking[place - 1]
        place -= 1
    beam.ranking[place] = slot
    return kept + 1


@inlined
def window_after(beam: Beam, slot: int, action: int) -> int:
    """The last actions of a machine of fixed order, as a number's digits. None is a 0."""
    base = beam.machines.shape[2] + 1
    window = beam.windows[slot, beam.about[slot, STATE]]
    return int((window * base + action + 1) % base ** beam.about[slot, ORDER])
