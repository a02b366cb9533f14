"""Neighbours that are listed: those of a grid, and of a list of edges."""

from dataclasses import dataclass

import numpy as np

from ...core import limits
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.saving import Saved

_MOST_AROUND = 8  # neighbours of a grid's cell
_BYTES_PER_CELL = 8 + 4 * _MOST_AROUND
_BYTES_PER_NODE = 24


@dataclass(eq=False)
class Graph(Saved):
    """Seat s sees `neighbours[first[s] : first[s + 1]]`: in rising order, and never itself."""

    first: Array
    neighbours: Ints

    _saved = ("first", "neighbours")

    @classmethod
    def of_edges(cls, edges: Array, seats: int, directed: bool) -> "Graph":
        """From pairs of seats, with shape (edges, 2). Loops and repeats are dropped."""
        limits.require_memory(seats * _BYTES_PER_NODE, "Lower the number of organisms.")
        arrows = edges if directed else np.concatenate([edges, edges[:, ::-1]])
        source, target = arrows.T
        # With one number for each arrow, a single sort brings the repeats together.
        codes = np.sort((source * seats + target)[source != target])
        source, target = np.divmod(codes[np.diff(codes, prepend=-1) > 0], seats)
        return cls(np.searchsorted(source, np.arange(seats + 1)), target.astype(np.int32))

    @classmethod
    def of_grid(cls, rows: int, columns: int, torus: bool, diagonals: bool) -> "Graph":
        """The graph of a grid, whose cells are numbered row by row."""
        limits.require_memory(rows * columns * _BYTES_PER_CELL, "Make the grid smaller.")
        return cls(*_grid(rows, columns, torus, diagonals))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Graph)
            and np.array_equal(self.first, other.first)
            and np.array_equal(self.neighbours, other.neighbours)
        )

    def degrees(self) -> Array:
        """How many each seat sees."""
        return np.diff(self.first)

    def fewest_and_most(self) -> tuple[int, int]:
        """How many neighbours a seat can have."""
        degrees = self.degrees()
        return int(degrees.min()), int(degrees.max())

    def arrows(self) -> Array:
        """Each seat with each that it sees, with shape (arrows, 2)."""
        degrees = self.degrees()
        return np.column_stack([np.repeat(np.arange(len(degrees)), degrees), self.neighbours])

    def survey(self, action: Ints, n_actions: int) -> tuple[Array, ...]:
        """What `count` needs to know of each seat's action, which is -1 where there is none."""
        return (action,)

    def count(self, survey: tuple[Array, ...], seats: Ints, counts: Array) -> None:
        """Fill (actions, seats) with how many neighbours of each of these seats chose each."""
        _count(self.first, self.neighbours, survey[0], seats, counts)

    def best(self, fitness: Floats) -> Floats:
        """For each seat, the highest fitness of its holder and its neighbours."""
        return _best(self.first, self.neighbours, fitness)

    def draw_fit_enough(self, seats: Array, fitness: Floats, enough: Floats, draw: Floats) -> Array:
        """For each of these seats, any neighbour whose fitness is `enough` for it. One must be."""
        return _draw_fit_enough(self.first, self.neighbours, seats, fitness, enough, draw)

    def draw_by_fitness(self, seats: Array, fitness: Floats, draw: Floats) -> Array:
        """For each of these seats, a neighbour in proportion to fitness, or -1 if none has any."""
        return _draw_by_fitness(self.first, self.neighbours, seats, fitness, draw)


@compiled
def _grid(rows: int, columns: int, torus: bool, diagonals: bool) -> tuple[Array, Ints]:
    first = np.zeros(rows * columns + 1, np.int64)
    neighbours = np.empty(rows * columns * _MOST_AROUND, np.int32)
    for cell in range(rows * columns):
        end = first[cell]
        for down in range(-1, 2):
            for across in range(-1, 2):
                row = cell // columns + down
                column = cell % columns + across
                is_there = torus or (0 <= row < rows and 0 <= column < columns)
                other = row % rows * columns + column % columns
                if is_there and other != cell and (diagonals or not (down and across)):
                    end = _insert(neighbours, first[cell], end, other)
        first[cell + 1] = end
    return first, neighbours[: first[-1]].copy()


@compiled
def _insert(values: Ints, start: int, end: int, new: int) -> int:
    """Keep a stretch of `values` rising and free of repeats, and return its new end."""
    for place in range(start, end):
        if values[place] == new:
            return end
    place = end
    while place > start and values[place - 1] > new:
        values[place] = values[place - 1]
        place -= 1
    values[place] = new
    return end + 1


@compiled
def _count(first: Array, neighbours: Ints, action: Ints, seats: Ints, counts: Array) -> None:
    counts[:] = 0
    for i in range(len(seats)):
        seat = np.uint32(seats[i])
        for edge in range(first[seat], first[seat + 1]):
            chosen = np.uint32(action[np.uint32(neighbours[np.uint64(edge)])])
            if chosen < len(counts):  # unsigned, so that -1 is not
                counts[chosen, i] += 1


@compiled
def _best(first: Array, neighbours: Ints, fitness: Floats) -> Floats:
    best = fitness.copy()
    for seat in range(len(best)):
        for edge in range(first[seat], first[seat + 1]):
            best[seat] = max(best[seat], fitness[neighbours[edge]])
    return best


@compiled
def _draw_fit_enough(
    first: Array, neighbours: Ints, seats: Array, fitness: Floats, enough: Floats, draw: Floats
) -> Array:
    drawn = np.empty(len(seats), np.int64)
    candidates = np.empty(len(fitness), np.int32)
    for i, seat in enumerate(seats):
        found = 0
        for other in neighbours[first[seat] : first[seat + 1]]:
            if fitness[other] >= enough[seat]:
                candidates[found] = other
                found += 1
        drawn[i] = candidates[int(draw[i] * found)]
    return drawn


@compiled
def _draw_by_fitness(
    first: Array, neighbours: Ints, seats: Array, fitness: Floats, draw: Floats
) -> Array:
    drawn = np.full(len(seats), -1)
    for i, seat in enumerate(seats):
        around = neighbours[first[seat] : first[seat + 1]]
        weights = fitness[around]
        left = draw[i] * weights.sum()
        for place, weight in enumerate(weights):
            if weight > 0 and left >= 0:
                drawn[i] = around[place]
            left -= weight
    return drawn
