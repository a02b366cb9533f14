"""Where the organisms of one generation sit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...core import Batch, streams
from ...core.arrays import Array, Floats, Ints, Keys
from ...core.saving import Saved
from .society import Neighbourhood, Society

_PLACING = 0  # the purpose of the draw


@dataclass(eq=False)
class Seating(Saved):
    """A neighbourhood and who sits in it.

    Attributes:
        neighbourhood: The neighbours of each seat.
        seat: Each organism's, in the order of their numbers.
    """

    neighbourhood: Neighbourhood
    seat: Ints

    _saved = ("neighbourhood", "seat")

    def by_seat(self, values: Array) -> Array:
        """A value for each organism, in the order of their seats."""
        ordered = np.empty_like(values)
        ordered[self.seat] = values
        return ordered

    def neighbours_choices(self, action: Ints, n_actions: int) -> Floats:
        """How many neighbours of each organism chose each action: (actions, organisms)."""
        counts = np.empty((n_actions, len(action)))
        survey = self.neighbourhood.survey(self.by_seat(action), n_actions)
        self.neighbourhood.count(survey, self.seat, counts)
        return counts


def seated(society: Society, sizes: Sequence[int], keys: Keys, at_random: bool = False) -> Seating:
    """Seat groups of these sizes as the society says, or else at random. One group sits in order.

    Args:
        society: The places.
        sizes: Each group's size.
        keys: One for each organism, from which a random seating follows.
        at_random: Set aside the society's `seats`, as for a later generation.
    """
    seats = "random" if at_random else society.seats
    if isinstance(seats, list):
        seat = np.argsort(np.ravel(seats), kind="stable")
    elif seats == "in-order" or not any(sizes[1:]):
        seat = np.arange(sum(sizes))
    elif seats == "central":
        seat = _from_the_rim_inward(*society.grid or ())
    else:
        seat = np.argsort(streams.uniform(keys, 0, _PLACING))
    return Seating(society._neighbourhood(sum(sizes)), seat.astype(np.int32))


def _from_the_rim_inward(rows: int, columns: int) -> Array:
    row, column = np.divmod(np.arange(rows * columns), columns)
    distance = np.hypot(row - (rows - 1) / 2, column - (columns - 1) / 2)
    return np.argsort(-distance, kind="stable")


def seating_in(world: Batch, otherwise: Society) -> Seating:
    """The seating of a world that holds everyone. One that was given none is seated now."""
    if "_seating" in vars(world):
        seating: Seating = world._seating
        return seating
    sizes = np.bincount(world.group).tolist() if "group" in vars(world) else [world.size]
    return seated(otherwise, sizes, world.key)
