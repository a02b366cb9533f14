"""The Mesa cells of organisms on a grid or a graph. The run itself reads only its own arrays."""

import warnings
from collections.abc import Container, Hashable, Sequence
from typing import Any, TypeGuard

import networkx as nx
import numpy as np
from mesa.discrete_space import CellAgent, Network, OrthogonalMooreGrid, OrthogonalVonNeumannGrid

from ..agents import AgentRule, Organism
from ..core import Task
from ..core.errors import within
from .cohorts.cohort import Cohort
from .society.society import Society
from .society.spaces import label_of, nodes_in_order
from .tasks.game import Game


def is_spatial(task: Task) -> TypeGuard[Game]:
    """Whether the task itself gives each organism a place."""
    return isinstance(task, Game) and task.spatial


def has_cells(task: Task, society: Society | None) -> bool:
    """Whether the organisms live on a grid or a graph. Bands have no cells."""
    return is_spatial(task) or bool(society and society._has_cells)


def needs_cells(cohorts: Sequence[Cohort]) -> bool:
    """Whether some organisms are a user's `CellAgent`s, which expect a cell from the start."""
    kinds = [cohort.rule.agent for cohort in cohorts if isinstance(cohort.rule, AgentRule)]
    return any(issubclass(kind, CellAgent) for kind in kinds)


def _given_space(task: Task, society: Society | None) -> Any:
    if is_spatial(task) and task._space is not None:
        return task._space
    return society._space if society else None


def space_of(task: Task, society: Society | None, everyone: int, model: Any) -> Any:
    """The space that was given, unless another model lives there. Or else one like it."""
    given = _given_space(task, society)
    if hasattr(given, "all_cells") and all(
        agent.model is model for agent in given.all_cells.agents
    ):
        return given
    if isinstance(given, nx.Graph):  # so that a cell's coordinate is its node's own name
        return Network(given, random=model.random)
    if is_spatial(task):
        society = task._society(everyone)
    assert society
    if society.grid:
        grid = OrthogonalMooreGrid if society.diagonals else OrthogonalVonNeumannGrid
        return grid(tuple(society.grid), torus=society.torus, random=model.random)
    graph = nx.empty_graph(everyone, nx.DiGraph if society.directed else nx.Graph)
    graph.add_edges_from(society.edges)
    return Network(graph, random=model.random)


def cells_by_seat(space: Any, task: Task) -> list[Any]:
    """A game numbers the nodes of its own graph in their order, whatever their labels."""
    return nodes_in_order(space, by_label=not (is_spatial(task) and task._space is not None))


def numbered_as_game(task: Task, society: Society | None, sizes: Sequence[int]) -> Society | None:
    """The society, with its nodes in the order of a game's own graph if that has the same nodes."""
    if not (society and society.edges and society._space is not None):
        return society
    if not (is_spatial(task) and task.edges and task._space is not None):
        return society
    games = [label_of(node) for node in cells_by_seat(task._space, task)]
    own = [label_of(node) for node in nodes_in_order(society._space)]
    are_names = all(isinstance(label, Hashable) for label in games + own)
    if not are_names or games == own or set(games) != set(own):
        return society
    with within("society"):
        society.check(sizes)
    new_place = {label: place for place, label in enumerate(games)}
    return society._renumbered(np.array([new_place[label] for label in own]), sizes)


def put_in(agent: Any, cell: Any, cells: Container[Any]) -> None:
    """Put a player in its cell, one of `cells`. A user's agent that has taken one keeps that."""
    if isinstance(agent, Organism):
        agent._move_to(cell)
    elif isinstance(agent, CellAgent) and agent.cell is None:
        agent.cell = cell
    elif isinstance(agent, CellAgent) and agent.cell is not cell and agent.cell in cells:
        warnings.warn(
            "An agent has put itself in another cell than the one from which it plays. The game "
            "seats its players by their numbers: leave `cell` unset, and it will be given.",
            stacklevel=1,
        )


def take_out(agent: Any) -> None:
    """Free the cell of a user's agent whose generation has ended."""
    if isinstance(agent, CellAgent):
        agent.cell = None
