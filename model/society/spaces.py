"""Reading NetworkX graphs and Mesa spaces as a society's own keys."""

from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np

from ...core import InputError
from .graphs import Graph


def is_space(space: Any) -> bool:
    """Whether it is a NetworkX graph, or one of Mesa's grids or networks."""
    graph = getattr(space, "G", space)
    return _is_old_grid(space) or hasattr(space, "all_cells") or hasattr(graph, "adj")


def space_as_keys(space: Any, by_label: bool = True) -> dict[str, Any]:
    """The keys of a `Society` with the same neighbours, so that a scenario can hold it.

    Seats go in the order of `nodes_in_order`.
    """
    if not is_space(space):
        raise InputError(f"must be a NetworkX graph or a Mesa grid, not {type(space).__name__}.")
    if _is_a(space, "HexSingleGrid", "HexMultiGrid"):
        raise InputError(
            f"a {type(space).__name__} has no connections to read. For hexagons, use "
            "mesa.discrete_space.HexGrid."
        )
    if _is_old_grid(space):
        return {"grid": [space.width, space.height], "torus": space.torus}
    neighbours = neighbours_by_node(space)
    seat = {node: n for n, node in enumerate(nodes_in_order(space, by_label))}
    pairs = [(seat[a], seat[b]) for a, seen in neighbours.items() for b in seen if b in seat]
    arrows = np.array(pairs, np.int64).reshape(-1, 2)
    graph = Graph.of_edges(arrows, len(seat), directed=True)

    diagonals = _is_a(space, "OrthogonalMooreGrid")
    if (diagonals or _is_a(space, "OrthogonalVonNeumannGrid")) and len(space.dimensions) == 2:
        rows, columns = space.dimensions
        if graph == Graph.of_grid(rows, columns, space.torus, diagonals):
            return {"grid": [rows, columns], "torus": space.torus, "diagonals": diagonals}
    edges = graph.arrows()
    directed = graph != Graph.of_edges(arrows, len(seat), directed=False)
    if not directed:
        edges = edges[edges[:, 0] < edges[:, 1]]
    return {"edges": list(map(tuple, edges.tolist())), "directed": directed, "nodes": len(seat)}


def edges_as_keys(edges: Any) -> dict[str, Any]:
    """A NetworkX graph's `edges` as a list of pairs, and whether they are arrows."""
    if not isinstance(edges, nx.reportviews.OutEdgeView):  # the base of all such views
        return {}
    both_ways = isinstance(edges, nx.reportviews.EdgeView | nx.reportviews.MultiEdgeView)
    return {"edges": list(edges()), "directed": not both_ways}


def nodes_in_order(space: Any, by_label: bool = True) -> list[Any]:
    """The cells or nodes in their own order, or by their labels if those are 0, 1, 2…"""
    nodes = list(neighbours_by_node(space))
    labels = [label_of(node) for node in nodes]
    are_numbers = all(isinstance(label, Integral) for label in labels)
    if by_label and are_numbers and set(labels) == set(range(len(nodes))):
        return sorted(nodes, key=label_of)
    return nodes


def label_of(node: Any) -> Any:
    """A cell's coordinate, or a graph's node itself."""
    return getattr(node, "coordinate", node)


def neighbours_by_node(space: Any) -> Any:
    """A mapping from each cell or node to its neighbours."""
    if hasattr(space, "all_cells"):
        return {cell: cell.connections.values() for cell in space.all_cells}
    graph = getattr(space, "G", space)  # Mesa's NetworkGrid keeps its graph as G
    return graph.adj


def links_of(space: Any) -> list[Any]:
    """The space's own table of each cell's or node's connections, which is quick to compare."""
    if _is_old_grid(space):
        return []
    if hasattr(space, "all_cells"):
        return [cell.connections for cell in space.all_cells]
    return [neighbours for _, neighbours in getattr(space, "G", space).adjacency()]


def _is_old_grid(space: Any) -> bool:
    """Whether it is a grid of `mesa.space`, which has no connections to read."""
    return _is_a(space, "SingleGrid", "MultiGrid")


def _is_a(space: Any, *kinds: str) -> bool:
    """`isinstance` by the classes' names, since not every version of Mesa has them all."""
    return any(kind.__name__ in kinds for kind in type(space).__mro__)
