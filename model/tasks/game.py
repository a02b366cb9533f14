"""Two-player matrix games."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.errors import unknown
from ...core.values import Name
from .neighbours import adjacency, grid_edges, space_as_keys
from .payoff_task import action_names

_MATCHINGS = ("pairs", "random", "grid", "graph")


class Game(Task):
    """Organisms play each other. The outcome is what the other player did.

    In pairs the number of players must be even. On a grid or a graph, each plays one neighbour,
    drawn afresh on each trial, and a node with no neighbours is refused. Several groups are
    placed at random. From Python, `matching` may be a NetworkX graph or a Mesa grid.
    """

    name = "game"
    together = True
    payoffs: list[list[float]] = parameter(..., "[own action][the other's]: the reward.", live=True)
    second_payoffs: list[list[float]] | None = parameter(
        None,
        "The same for the second of two equal groups, which then play only each other.",
        live=True,
    )
    actions: list[Name] | None = parameter(
        None, "The actions' names. A side with fewer actions has the first ones."
    )
    matching: Any = parameter("random", "pairs (for life), random (on each trial), grid or graph.")
    shape: list[int] | None = parameter(
        None, "A grid's rows and columns. By default it is square.", low=1
    )
    torus: bool = parameter(True, "Whether a grid wraps round.")
    diagonals: bool = parameter(True, "Whether a grid's cell has eight neighbours, not four.")
    edges: list[tuple[int, int]] | None = parameter(
        None, "A graph's pairs of nodes, from 0.", low=0, high=10**9
    )

    def __init__(self, /, **values: Any) -> None:
        if not isinstance(matching := values.get("matching", ""), str):
            values |= space_as_keys(matching)
        elif matching:
            values["matching"] = matching.lower()
        super().__init__(**values)

    def model_post_init(self, _: Any) -> None:
        if self.matching not in _MATCHINGS:
            raise InputError(unknown("matching", self.matching, _MATCHINGS), "matching")
        if (self.matching == "graph") != bool(self.edges):
            raise InputError('go with matching = "graph", and it needs them.', "edges")
        if self.shape is not None and (self.matching != "grid" or len(self.shape) != 2):
            raise InputError('is [rows, columns], and goes with matching = "grid".', "shape")
        if self.second_payoffs and self.spatial:
            raise InputError("two sides play in pairs or at random, not in space.", "matching")
        self.repertoire()

    @property
    def spatial(self) -> bool:
        return self.matching in ("grid", "graph")

    @cached_property
    def matrices(self) -> list[Floats]:
        """Each side's payoffs. A symmetric game has one side."""
        own = len(self.payoffs)
        if self.second_payoffs is None:
            return [_matrix(self.payoffs, own, "payoffs")]
        other = len(self.second_payoffs)
        return [
            _matrix(self.payoffs, other, "payoffs"),
            _matrix(self.second_payoffs, own, "second_payoffs"),
        ]

    @cached_property
    def table(self) -> Floats:
        """The matrices, padded to one square shape."""
        count = max(map(len, self.matrices))
        return np.array([np.pad(m, [(0, count - n) for n in m.shape]) for m in self.matrices])

    def repertoire(self) -> Repertoire:
        names = action_names(self.actions, self.table.shape[1])
        span = min(m.min() for m in self.matrices), max(m.max() for m in self.matrices)
        return Repertoire(names, names, span)

    def repertoire_of(self, group: int) -> Repertoire:
        whole, matrix = self.repertoire(), self.matrices[min(group, len(self.matrices) - 1)]
        return replace(
            whole, actions=whole.actions[: len(matrix)], rewards=(matrix.min(), matrix.max())
        )

    def grid_shape(self, players: int) -> tuple[int, int]:
        rows, columns = self.shape or (math.isqrt(players),) * 2
        return rows, columns

    def check_players(self, sizes: Sequence[int], evolving: bool) -> None:
        players = sum(sizes)
        if self.second_payoffs and (len(sizes) != 2 or sizes[0] != sizes[1] or evolving):
            raise InputError(
                "a game with second_payoffs needs two groups of one size, and no evolution."
            )
        if not self.spatial and players % 2:
            raise InputError(
                f"players meet in pairs, so there must be an even number, not {players:,}."
            )
        if self.spatial:
            nodes = (
                int(np.max(self.edges)) + 1 if self.edges else math.prod(self.grid_shape(players))
            )
            if nodes != players:
                raise InputError(
                    f"the {self.matching} has {nodes:,} places for {players:,} players."
                )
            self._adjacency(players)

    def _adjacency(self, players: int) -> tuple[Array, Array]:
        edges = (
            np.array(self.edges)
            if self.edges
            else grid_edges(*self.grid_shape(players), self.torus, self.diagonals)
        )
        return adjacency(edges, players)

    def begin(self, world: Batch) -> None:
        world.side = world.group * bool(self.second_payoffs)
        if self.matching == "pairs":
            world.partner = _pair_up(world.uniform(), bool(self.second_payoffs))
        elif self.spatial:
            world.node = np.argsort(world.uniform()) if world.group.any() else np.arange(world.size)
            first, neighbours = self._adjacency(world.size)
            world.first, world.degree = first[world.node], np.diff(first)[world.node]
            world.neighbours = (np.argsort(world.node)[neighbours],)  # shared, so not an array

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        if self.spatial:
            partner = world.neighbours[0][
                world.first + (world.uniform() * world.degree).astype(int)
            ]
        elif self.matching == "random":
            partner = _pair_up(world.uniform(), bool(self.second_payoffs))
        else:
            partner = world.partner
        other = action.take(partner)
        count = self.table.shape[1]
        return other, self.table.take((world.side * count + action) * count + other)

    def results(self, world: Batch) -> dict[str, Array]:
        if self.matching == "pairs":
            return {"partner": world.partner + 1}
        return {"node": world.node} if self.spatial else {}


def _matrix(rows: list[list[float]], columns: int, key: str) -> Floats:
    if not rows or not columns:
        raise InputError("needs a row for each action.", key)
    for number, row in enumerate(rows, start=1):
        if len(row) != columns:
            raise InputError(
                f"row {number} has {len(row)} payoffs, but the other player has {columns} actions.",
                key,
            )
    return np.array(rows)


@compiled
def _pair_up(draw: Floats, two_sides: bool) -> Ints:
    """Each player's partner, after a Fisher–Yates shuffle of everyone or of the second half."""
    half, order = draw.size // 2, np.arange(draw.size, dtype=np.int32)
    first = half if two_sides else 0
    for i in range(draw.size - 1, first, -1):
        j = first + int(draw[i] * (i - first + 1))
        order[i], order[j] = order[j], order[i]
    partner = np.empty(draw.size, np.int32)
    for i in range(half):
        partner[order[i]], partner[order[half + i]] = order[half + i], order[i]
    return partner
