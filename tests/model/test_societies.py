"""Who sits where, and who is whose neighbour."""

import random
from itertools import product

import networkx as nx
import numpy as np
import pytest
from mesa.discrete_space import HexGrid, Network, OrthogonalMooreGrid, OrthogonalVonNeumannGrid
from pandas.testing import assert_frame_equal
from society_runs import BANDIT, groups_by_seat, run

from thorndike.agents import Delta, Fixed, LinearOperator
from thorndike.core import InputError
from thorndike.model import (
    Game,
    Group,
    Population,
    Scenario,
    ScenarioModel,
    Society,
)


def neighbours(society, size):
    """Read off a game in which each seat has an action of its own, worth a power of two."""
    game = Game(payoffs=[[2.0**k for k in range(size)]] * size, matching="neighbours")
    model = run(game, [Group(Fixed(start=np.eye(size).tolist()), size)], society)
    sums = model.organisms_table()["total_reward"].astype(int)
    return [{k for k in range(size) if total >> k & 1} for total in sums]


@pytest.mark.parametrize("kind", [OrthogonalMooreGrid, OrthogonalVonNeumannGrid])
@pytest.mark.parametrize(("shape", "torus"), list(product([(3, 5), (2, 2), (1, 4)], [True, False])))
def test_a_grid_has_mesas_neighbours(kind, shape, torus):
    grid = kind(shape, torus=torus, random=random.Random(1))
    cells = list(grid.all_cells)
    wanted = [
        {cells.index(other) for other in cell.neighborhood if other != cell} for cell in cells
    ]
    keys = Society(grid=shape, torus=torus, diagonals=kind is OrthogonalMooreGrid)
    assert neighbours(keys, len(cells)) == neighbours(grid, len(cells)) == wanted


def test_bands_edges_and_graphs():
    assert neighbours(Society(size=2), 4) == [{1}, {0}, {3}, {2}]
    assert neighbours(None, 3) == [{1, 2}, {0, 2}, {0, 1}]
    edges = [(2, 0), (0, 1), (0, 1), (1, 1)]
    assert neighbours(Society(edges=edges), 4) == [{1, 2}, {0}, {0}, set()]
    assert neighbours(Society(edges=edges, directed=True), 3) == [{1}, set(), {0}]
    assert neighbours(nx.DiGraph(edges), 3) == [{1}, set(), {0}]
    assert neighbours(nx.MultiGraph(edges), 3) == [{1, 2}, {0}, {0}]
    assert neighbours(Network(nx.Graph(edges), random=random.Random(1)), 3) == [{1, 2}, {0}, {0}]
    assert neighbours(nx.Graph({"z": ["a"], "a": [], "loner": []}), 3) == [{1}, {0}, set()]
    assert neighbours(nx.empty_graph(2), 2) == [set(), set()]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_graphs_edges_stand_for_it(kind):
    graph = kind([(2, 0), (0, 1)])
    assert neighbours(Society(edges=graph.edges), 3) == neighbours(graph, 3)
    assert neighbours(Society(edges=graph.edges, directed=False), 3) == [{1, 2}, {0}, {0}]


def test_a_subclass_of_a_grid_is_a_grid():
    class Meadow(OrthogonalMooreGrid):
        pass

    assert Society.of(Meadow((3, 4), random=random.Random(1))).grid == [3, 4]


def test_mesas_old_grids():
    old = pytest.importorskip("mesa.space")

    class Meadow(old.MultiGrid):
        pass

    for kind in (old.SingleGrid, Meadow):
        assert neighbours(kind(3, 3, False), 9)[4] == {0, 1, 2, 3, 5, 6, 7, 8}
    for kind in (old.HexSingleGrid, old.HexMultiGrid):
        with pytest.raises(InputError, match=r"society: .*discrete_space\.HexGrid"):
            neighbours(kind(2, 2, False), 4)


def test_a_removed_connection_is_a_wall_and_organisms_have_cells():
    grid = OrthogonalVonNeumannGrid((1, 3), torus=False, random=random.Random(1))
    grid[0, 0].disconnect(grid[0, 1])
    assert neighbours(grid, 3) == [set(), {0, 2}, {1}]
    hexagons = HexGrid((2, 4), torus=False, random=random.Random(1))
    model = run(BANDIT, [Group(Fixed(), 4, name) for name in "ab"], hexagons)
    cells = list(hexagons.all_cells)
    assert all(organism.cell is cells[organism.seat] for organism in model.agents)


def test_a_wall_built_too_late_is_refused():
    grid = OrthogonalMooreGrid((2, 2), random=random.Random(1))
    model = Population(BANDIT, [Group(Fixed(), 4)], society=grid)
    grid[0, 0].disconnect(grid[0, 1])
    with pytest.raises(InputError, match="Build the walls first"):
        model.step()


@pytest.mark.parametrize(
    ("first", "later"),
    [(Society(size=4), later) for later in (Society(size=2), nx.path_graph(4), None)]
    + [(None, Society(size=2))],
)
def test_a_society_cannot_be_replaced(first, later):
    model = run(BANDIT, [Group(Fixed(), 4)], first)
    with pytest.raises(InputError, match=r"society: is settled.*Learner"):
        model.society = later
    assert model.society == first


def test_a_society_cannot_be_added_later():
    model = run(BANDIT, [Group(Fixed(), 4)], None)
    with pytest.raises(InputError, match="society: is settled"):
        model.society = nx.path_graph(4)


@pytest.mark.parametrize(
    ("seats", "wanted"),
    [
        ([0, 0, 1, 0, 0, 0, 0, 0, 0], "aabaaaaaa"),
        ([[0, 0, 0], [1, 0, 0], [0, 0, 0]], "aaabaaaaa"),
        ("central", "aaaabaaaa"),
        ("in-order", "aaaaaaaab"),
    ],
)
def test_seats(seats, wanted):
    groups = [Group(Fixed(), 8, "a"), Group(Fixed(), 1, "b")]
    assert groups_by_seat(run(BANDIT, groups, Society(grid=[3, 3], seats=seats))) == wanted


def test_several_groups_are_seated_at_random():
    groups = [Group(Fixed(), 5000, name) for name in "ab"]
    seats = groups_by_seat(run(BANDIT, groups, Society(size=2)))
    mixed = np.mean([seats[n] != seats[n + 1] for n in range(0, 10_000, 2)])
    assert mixed == pytest.approx(0.5, abs=4 * 0.5 / 5000**0.5)


def test_a_games_own_grid_is_its_society():
    game = Game(payoffs=[[0.3, 0], [0.4, 0.1]], matching="grid", diagonals=False)
    plain = [Group(LinearOperator(), 8, name) for name in "ab"]
    grid = Society(grid=[4, 4], diagonals=False)
    assert_frame_equal(*(run(game, plain, s, 9).trials_table() for s in (None, grid)))
    copiers = [Group(LinearOperator(copying=0.5), 8, name) for name in "ab"]
    implied, given = (run(game, copiers, s, 9).organisms_table() for s in (None, grid))
    assert_frame_equal(implied, given)
    assert implied["seat"].equals(implied["node"])
    with pytest.raises(InputError, match="other neighbours than the game's"):
        run(game, plain, Society(size=4))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize(
    ("seats", "wanted"), [("random", None), ("in-order", "aaab"), ([0, 0, 1, 0], "aaba")]
)
def test_one_graph_serves_a_game_and_its_society(kind, seats, wanted):
    graph = kind([(2, 0), (0, 1), (1, 3), (3, 0)])  # its nodes are not in the order of their labels
    game = Game(payoffs=[[1, 0], [0, 1]], matching=graph)
    groups = [Group(Delta(copying=0.5), 3, "a"), Group(Delta(), 1, "b")]
    society = Society.of(graph, seats)
    model = run(game, groups, society, 9)
    if wanted:
        group_at = {organism.cell.coordinate: organism.group for organism in model.agents}
        assert "".join(group_at[node] for node in range(4)) == wanted
    else:
        assert_frame_equal(model.trials_table(), run(game, groups, None, 9).trials_table())
    planned = Scenario(seed=1, trials=9, task=game, groups=groups, society=society)
    for scenario in (planned, Scenario.of(model)):
        again = ScenarioModel(Scenario(**scenario.to_data()))
        again.run_model()
        assert_frame_equal(again.trials_table(), model.trials_table())
    with pytest.raises(InputError, match="other neighbours than the game's"):
        run(game, groups, kind([(0, 2), (2, 1), (1, 3), (3, 2)]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"size": 4}, "society.size: 6 organisms do not fill bands of 4.*4 or 8"),
        ({"grid": [2, 2]}, "4 places for 6 organisms"),
        ({"grid": [10**9, 10**9]}, "places for 6 organisms"),
        ({"grid": [6]}, r"\[rows, columns\]"),
        ({"edges": [[0, 6]]}, r"\[0, 6\] leads to nobody.*0 to 5"),
        ({"edges": [[0, -1]]}, "edges"),
        ({"size": 2, "grid": [2, 3]}, "one of size, grid and edges"),
        ({"size": 2, "torus": False}, "goes with `grid`"),
        ({"seats": [0, 1]}, "needs 6"),
        ({"seats": [0, 0, 0, 0, 1, 1]}, "group 0 4 places, and its size is 3"),
        ({"seats": [0, 0, 0, 1, 1, 2]}, "no group 2"),
        ({"grid": [2, 3], "seats": [[0, 0], [0, 1], [1, 1]]}, "row 1 has 2 places"),
        ({"seats": "centre"}, "central"),
        (nx.path_graph(5), "5 places for 6 organisms"),
        (3, r"Society\(size=10\)"),
    ],
)
def test_a_bad_society_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        run(BANDIT, [Group(Fixed(), 3, name) for name in "ab"], keys)
