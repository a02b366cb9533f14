"""What all of an organism's machines take for granted: laws, echoes and the noise."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Floats
from ...core.saving import stored_by_name
from .automaton import ANY, LONGEST_LAW, UNKNOWN

Step = tuple[int, int]  # an action, and an outcome or `ANY`
Law = tuple[Step, ...]
Laws = tuple[Law, ...]

MOST_LEAD = 12
CERTAIN = MOST_LEAD + 1  # the lead of an outcome that no vote can change
_EVENING = 20  # meetings that are added to each outcome, so that early shares are near even


class Echo(NamedTuple):
    """An action tells what `source` would, after `step`: as feeling left tells of the front.

    Each has two outcomes, which match in order unless they are `swapped`. `step` may be `UNKNOWN`.
    """

    action: int
    step: int
    source: int
    swapped: bool


@stored_by_name
class Outlook(NamedTuple):
    """What is supposed of a world in general. `noise` is the chance of a wrong outcome."""

    laws: Laws
    echoes: tuple[Echo, ...]
    noise: float


@stored_by_name
class Beliefs(NamedTuple):
    """An outlook, in the arrays that compiled code reads.

    Attributes:
        laws: Each, from every step at which it may begin.
        undone: Whether each action is part of a law with several steps.
        telling: Whether the laws depend on each action's outcome.
        echoes: The step and the source of each action. Without an echo it is its own source.
        to_source: Each outcome of each action, as one of its source.
        from_source: The reverse.
        shares: Each outcome's share of each action's meetings.
        right: The chance that the leading outcome is the true one, for each action and lead.
        told: The chance of being told it.
        noise: The chance of being told a wrong outcome.
    """

    laws: Array
    undone: Array
    telling: Array
    echoes: Array
    to_source: Array
    from_source: Array
    shares: Floats
    right: Floats
    told: Floats
    noise: float


def beliefs_of(outlook: Outlook, met: Floats) -> Beliefs:
    """The beliefs of an organism that has met each action and outcome this often."""
    weights = np.where(met > 0, met + _EVENING, 0)
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
    others = np.maximum((met > 0).sum(axis=1, keepdims=True) - 1, 1)
    noise = outlook.noise
    odds = noise / others / (1 - noise)  # of one wrong outcome against the true one
    # Products, since a power's last digit depends on the processor, and could break a tie.
    powers = np.vander(odds.ravel(), CERTAIN + 1, increasing=True)
    right = 1 / (1 + others * powers)
    told = right * (1 - noise) + (1 - right) * noise / others
    laws, echoes = _law_arrays(outlook.laws, len(met)), _echo_arrays(outlook.echoes, met)
    return Beliefs(*laws, *echoes, shares, right, told, noise)


def turns_of(law: Law) -> list[Law]:
    """A law, begun from each of its steps."""
    return [law[first:] + law[:first] for first in range(len(law))]


def _law_arrays(laws: Laws, n_actions: int) -> tuple[Array, Array, Array]:
    undone, telling = np.zeros((2, n_actions), bool)
    starts = []
    for law in laws:
        for action, outcome in law:
            undone[action] |= len(law) > 1
            telling[action] |= outcome != ANY
        # One that needs a certain outcome says nothing until that has come about.
        turns = turns_of(law)
        starts += sorted({turn for turn in turns if turn[0][1] != ANY} or set(turns))
    table = np.full((len(starts), LONGEST_LAW, 2), UNKNOWN, np.int16)
    for row, law in zip(table, starts, strict=True):
        row[: len(law)] = law
    return table, undone, telling


def _echo_arrays(echoes: tuple[Echo, ...], met: Floats) -> tuple[Array, Array, Array]:
    table = np.column_stack([np.full(len(met), UNKNOWN), np.arange(len(met))])
    to_source, from_source = np.zeros((2, *met.shape), np.int64)
    for action, step, source, swapped in echoes:
        own, theirs = np.flatnonzero(met[action]), np.flatnonzero(met[source])
        if len(own) == len(theirs):  # unless a third outcome has since been met
            theirs = theirs[::-1] if swapped else theirs
            table[action] = step, source
            to_source[action, own], from_source[action, theirs] = theirs, own
    return table, to_source, from_source
