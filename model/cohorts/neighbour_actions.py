"""Counting what the neighbours of each organism that copies chose on the last trial."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import Array, Ints, compiled
from ...core.copying import can_copy
from ...engine.history import NO_ACTION
from ...engine.tile import Tile
from ..society.seating import Seating
from .cohort import Cohort


class NeighbourActions:
    """A copy of everyone's last action, so that tiles may go on to the next trial in any order."""

    def __init__(self, seating: Seating, cohorts: Sequence[Cohort]) -> None:
        self._seating = seating
        action = np.full(len(seating.seat), NO_ACTION, np.int32)  # the removed are not seen
        for cohort in cohorts:
            for tile in cohort.tiles:
                _put_in_seats(tile.tally.last_action, tile.tally.number, seating.seat, action)
        self._survey = seating.neighbourhood.survey(action, len(cohorts[0].repertoire.actions))

    def show(self, tile: Tile) -> None:
        """Tell each organism of a tile how many of its neighbours chose each action."""
        if can_copy(tile.organisms):
            seats = _seats_of(tile.tally.number, self._seating.seat)
            self._seating.neighbourhood.count(self._survey, seats, tile.organisms._seen_to_choose)


def _seats_of(numbers: Array, seat: Ints) -> Ints:
    first, last = numbers[0], numbers[-1]
    has_gaps = last - first >= len(numbers)
    return seat[numbers - 1] if has_gaps else seat[first - 1 : last]


@compiled
def _put_in_seats(values: Ints, numbers: Array, seat: Ints, by_seat: Ints) -> None:
    for i in range(len(values)):
        by_seat[np.uint32(seat[np.uint64(numbers[i] - 1)])] = values[i]
