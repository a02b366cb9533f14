"""Who is next to whom: on a grid, a NetworkX graph or a Mesa space."""

from typing import Any

import numpy as np

from ...core import InputError
from ...core.arrays import Array


def space_as_keys(space: Any) -> dict[str, Any]:
    """A graph or a Mesa space as a game's own keys, so that a scenario can hold it."""
    kind = type(space).__name__
    if kind.startswith("Orthogonal") and len(space.dimensions) == 2:
        shape = {"shape": list(space.dimensions), "torus": space.torus}
        return {"matching": "grid", "diagonals": "Moore" in kind} | shape
    if kind in ("SingleGrid", "MultiGrid"):
        return {"matching": "grid", "shape": [space.width, space.height], "torus": space.torus}
    if hasattr(space, "all_cells"):
        adjacent = {cell: list(cell.neighborhood) for cell in space.all_cells}
    elif hasattr(graph := getattr(space, "G", space), "adj"):
        adjacent = graph.adj
    else:
        raise InputError(
            f"must be a name, a NetworkX graph or a Mesa grid, not {kind}.", "matching"
        )
    number = {node: n for n, node in enumerate(adjacent)}
    for node, others in adjacent.items():
        if not set(others) - {node}:
            raise InputError(
                f"node {node!r} has no neighbours, so it has nobody to play.", "matching"
            )
    edges = {tuple(sorted((number[a], number[b]))) for a in adjacent for b in adjacent[a] if a != b}
    return {"matching": "graph", "edges": sorted(map(list, edges))}


def grid_edges(rows: int, columns: int, torus: bool, diagonals: bool) -> Array:
    row, column = np.divmod(cell := np.arange(rows * columns), columns)
    edges = []
    for down, across in [(0, 1), (1, 0), (1, 1), (1, -1)][: 4 if diagonals else 2]:
        y, x = row + down, column + across
        inside = torus | ((y < rows) & (x >= 0) & (x < columns))
        edges.append(np.c_[cell, y % rows * columns + x % columns][inside])
    return np.concatenate(edges)


def adjacency(edges: Array, nodes: int) -> tuple[Array, Array]:
    """Where each node's neighbours begin in one list of them all, and that list."""
    both = np.concatenate([edges, edges[:, ::-1]])
    source, target = np.divmod(np.unique(both[both[:, 0] != both[:, 1]] @ [nodes, 1]), nodes)
    first = np.searchsorted(source, np.arange(nodes + 1))
    if len(lonely := np.flatnonzero(np.diff(first) == 0)):
        raise InputError(
            f"node {lonely[0]} has no neighbours, so it has nobody to play.", "matching"
        )
    return first, target
