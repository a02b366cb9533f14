"""The `[society]` table."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import InputError, limits, parameter
from ...core.arrays import Array
from ...core.declared import Declared
from ...core.errors import unknown, within
from ...core.values import spelling
from .bands import Bands
from .graphs import Graph
from .spaces import edges_as_keys, is_space, space_as_keys

Neighbourhood = Bands | Graph

SEATINGS = ("random", "in-order", "central")
_GROUP_NUMBERS = pydantic.TypeAdapter(list[int] | list[list[int]])
_GOES_WITH = {"torus": "grid", "diagonals": "grid", "directed": "edges", "nodes": "edges"}


def _as_seats(seats: Any) -> Any:
    if isinstance(seats, str):
        word = spelling(seats).replace("_", "-")
        if word not in SEATINGS:
            raise InputError(unknown("seating", seats, [*SEATINGS, "a list of group numbers"]))
        return word
    try:
        return _GROUP_NUMBERS.validate_python(seats)
    except pydantic.ValidationError:
        raise InputError("must list a group's number, from 0, for each place.") from None


class Society(Declared):
    """Who sees whom: bands, a grid, or a list of edges. With none of them, all are in one band.

    Neighbours are those whom an organism copies, plays and is replaced by. Nobody is their own
    neighbour, and a repeated edge counts once. Places are numbered from 0, a grid's row by row.
    """

    _has_frozen_lists = True

    size: int | None = parameter(
        None, "Bands of this many, in which all see each other.", low=1, high=limits.ORGANISMS
    )
    grid: list[int] | None = parameter(None, "A grid's rows and columns.", low=1)
    torus: bool = parameter(True, "Whether the grid wraps round.", optional=True)
    diagonals: bool = parameter(
        True, "Whether a cell has eight neighbours, not four.", optional=True
    )
    edges: list[tuple[int, int]] | None = parameter(
        None, "Pairs of places. [i, j] means that i sees j.", low=0, high=limits.ORGANISMS
    )
    directed: bool = parameter(False, "Whether an edge goes only one way.", optional=True)
    nodes: int | None = parameter(
        None, "The graph's places, if the population must have just that many.", low=0
    )
    seats: Annotated[Any, pydantic.PlainValidator(_as_seats)] = parameter(
        "random",
        'The number of the group in each place; or "random", "in-order", or "central", which puts '
        "later groups nearer the middle of a grid.",
        low=0,
    )

    def __init__(self, /, **values: Any) -> None:
        of_graph = edges_as_keys(values.get("edges"))
        if of_graph:
            values = of_graph | values | {"edges": of_graph["edges"]}
        super().__init__(**values)

    @classmethod
    def of(cls, space: Any, seats: Any = "random") -> "Society":
        """The society of a NetworkX graph, or of a Mesa grid or network.

        A Mesa space counts by its cells' connections, so a removed connection is a wall. Nodes
        that are labelled 0, 1, 2… are those places, and others are numbered in their order.

        Args:
            space: The graph or the space.
            seats: Which group sits where.
        """
        society = cls(**space_as_keys(space), seats=seats)
        society.__dict__["_space"] = space
        return society

    @cached_property
    def _space(self) -> Any:
        """What it was made of. Like any cache, that is not pickled."""
        return None

    @property
    def _has_cells(self) -> bool:
        """Whether it is a grid or a graph, and not bands."""
        return self.grid is not None or self.edges is not None

    def model_post_init(self, _: Any) -> None:
        """Refuse keys that do not go together."""
        kinds = [key for key in ("size", "grid", "edges") if getattr(self, key) is not None]
        if len(kinds) > 1:
            raise InputError(f"give one of size, grid and edges, not {' and '.join(kinds)}.")
        for key, kind in _GOES_WITH.items():
            if (
                key in self.model_fields_set
                and getattr(self, key) is not None
                and kind not in kinds
            ):
                raise InputError(f"goes with `{kind}`.", key)
        if self.grid is not None and len(self.grid) != 2:
            raise InputError("is [rows, columns].", "grid")
        if self.seats == "central" and not self.grid:
            raise InputError('"central" goes with `grid`.', "seats")
        if isinstance(self.seats, list) and self.seats and isinstance(self.seats[0], list):
            self._check_rows_of_seats()

    def _check_rows_of_seats(self) -> None:
        width = self.grid[1] if self.grid else self.size or len(self.seats[0])
        for number, row in enumerate(self.seats, start=1):
            if len(row) != width:
                raise InputError(f"row {number} has {len(row)} places, and needs {width}.", "seats")

    def check(self, sizes: Sequence[int]) -> None:
        """Refuse groups of these sizes unless they fill the places, one organism to each."""
        everyone = sum(sizes)
        if self.size and everyone % self.size:
            more = math.ceil(everyone / self.size) * self.size
            totals = " or ".join(f"{total:,}" for total in (more - self.size, more) if total)
            raise InputError(
                f"{everyone:,} organisms do not fill bands of {self.size:,}. Make the groups' "
                f"sizes add up to a multiple of that, such as {totals}.",
                "size",
            )
        places = math.prod(self.grid) if self.grid else self.nodes
        if places is not None and places != everyone:
            raise InputError(
                f"has {places:,} places for {everyone:,} organisms. Make the groups' sizes add up "
                f"to {places:,}.",
                "grid" if self.grid else "nodes",
            )
        if self._edges.size and self._edges.max() >= everyone:
            edge = self._edges[self._edges.max(axis=1) >= everyone][0]
            raise InputError(
                f"{edge.tolist()} leads to nobody. With {everyone:,} organisms, the places are "
                f"numbered from 0 to {everyone - 1:,}.",
                "edges",
            )
        if isinstance(self.seats, list):
            with within("seats"):
                _check_seats(np.ravel(self.seats).astype(np.int64), sizes)

    def _renumbered(self, new_place: Array, sizes: Sequence[int]) -> "Society":
        """The same graph with other numbers for its places. Each keeps the group that it had."""
        seats = self.seats
        if seats != "random":
            in_order = np.repeat(np.arange(len(sizes)), sizes)
            groups = in_order if seats == "in-order" else np.ravel(seats)
            seats = groups[np.argsort(new_place)]
        return self.replace(edges=new_place[self._edges], seats=seats)

    @cached_property
    def _edges(self) -> Array:
        return np.array(self.edges or [], np.int64).reshape(-1, 2)

    @cached_property
    def _graphs(self) -> dict[int, Graph]:
        return {}

    def _neighbourhood(self, everyone: int) -> Neighbourhood:
        """The neighbours of each seat, for a population that `check` has let pass."""
        if not self._has_cells:
            size = self.size or everyone
            return Bands(size, everyone // size)
        return self._graph(everyone)

    def _graph(self, everyone: int) -> Graph:
        if everyone not in self._graphs:
            if self.grid:
                rows, columns = self.grid
                graph = Graph.of_grid(rows, columns, self.torus, self.diagonals)
            else:
                graph = Graph.of_edges(self._edges, everyone, self.directed)
            self._graphs[everyone] = graph
        return self._graphs[everyone]


def _check_seats(groups: Array, sizes: Sequence[int]) -> None:
    if len(groups) != sum(sizes):
        raise InputError(f"lists {len(groups):,} places, and needs {sum(sizes):,}: one for each.")
    if groups.max() >= len(sizes):
        raise InputError(
            f"there is no group {groups.max()}. They are numbered from 0 to {len(sizes) - 1}."
        )
    for group, seats in enumerate(np.bincount(groups, minlength=len(sizes))):
        if seats != sizes[group]:
            raise InputError(
                f"gives group {group} {seats:,} places, and its size is {sizes[group]:,}. Make the "
                "two the same."
            )


def as_society(given: Any) -> Society | None:
    """A society from whatever can stand for one: its table, a graph or a Mesa space."""
    if given is None or isinstance(given, Society):
        return given
    if isinstance(given, dict) and all(isinstance(key, str) for key in given):
        return Society(**given)
    if is_space(given):
        return Society.of(given)
    raise InputError(
        "should be a [society] table, with a line such as size = 10. From Python it may be "
        f"Society(size=10), a NetworkX graph or a Mesa grid, but not {type(given).__name__}."
    )
