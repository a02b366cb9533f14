import random

import networkx as nx
import numpy as np
import pytest
from mesa.discrete_space import OrthogonalMooreGrid, OrthogonalVonNeumannGrid
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from thorndike import theory, viz
from thorndike.agents import Fixed, LinearOperator, QLearning, SchemaPlanner
from thorndike.core import InputError
from thorndike.model import Game, Group, Population, Record
from thorndike.studies import result_of, simulate

DILEMMA, HAWK_DOVE = [[3, 0], [4, 1]], [[0, 1], [0.25, 0.75]]


def run(game, groups, trials, threads=1):
    model = Population(game, groups, 1, record=Record(every=max(trials // 10, 1)))
    model.run(trials, threads)
    return model


def meetings(model):
    """[own action, the other's]: the share of an action's trials on which it met each other."""
    trials = model.trials_table()
    counts = np.zeros((len(trials["action"].cat.categories),) * 2)
    np.add.at(counts, (trials["action"].cat.codes, trials["outcome"].cat.codes), 1)
    return counts / counts.sum(axis=1, keepdims=True)


def test_partners_see_each_other_and_sequence_learners_can_play():
    groups = [Group(SchemaPlanner(), 3), Group(QLearning(), 3), Group(Fixed(), 4)]
    model = run(Game(payoffs=DILEMMA, matching="pairs"), groups, 30)
    trials, partner = model.trials_table(), model.organisms_table()["partner"].to_numpy() - 1
    own, seen = (
        trials[column].cat.codes.to_numpy().reshape(10, 30) for column in ("action", "outcome")
    )
    assert (seen == own[partner]).all()
    assert (trials["reward"] == np.array(DILEMMA)[own, seen].ravel()).all()
    with pytest.raises(InputError, match="only the model"):
        next(iter(model.agents)).step()


def test_random_matching_is_even():
    groups = [Group(Fixed(start=p), 1, name) for name, p in zip("abcd", np.eye(4), strict=True)]
    met = (
        run(Game(payoffs=np.eye(4)), groups, 6_000).trials_table().query("group == 'a'")["outcome"]
    )
    assert_allclose(
        met.value_counts(normalize=True, sort=False), [0, 1 / 3, 1 / 3, 1 / 3], atol=0.025
    )


@pytest.mark.parametrize(
    ("space", "neighbours"),
    [
        (nx.path_graph(["x", "y", "z", 1, 2, 3]), {"B"}),
        (OrthogonalVonNeumannGrid((2, 3), torus=False, random=random.Random(1)), {"B", "D"}),
        (OrthogonalVonNeumannGrid((2, 3), torus=True, random=random.Random(1)), {"B", "C", "D"}),
    ],
)
def test_in_space_only_neighbours_meet(space, neighbours):
    model = run(Game(payoffs=np.eye(6), matching=space), [Group(Fixed(start=np.eye(6)), 6)], 100)
    assert set(model.trials_table().query("organism == 1")["outcome"]) == neighbours


@pytest.mark.parametrize("shape", [(4, 5), (5, 3), (2, 6), (1, 4)], ids=str)
@pytest.mark.parametrize("torus", [True, False], ids=["torus", "bounded"])
@pytest.mark.parametrize("kind", [OrthogonalMooreGrid, OrthogonalVonNeumannGrid])
def test_on_a_grid_each_meets_the_neighbours_that_mesa_gives_it_equally_often(kind, torus, shape):
    grid = kind(shape, torus=torus, random=random.Random(1))
    places = list(np.ndindex(shape))
    expected = np.zeros((len(places), len(places)))
    for node, place in enumerate(places):
        neighbours = {cell.coordinate for cell in grid[place].neighborhood} - {place}
        for neighbour in neighbours:
            expected[node, places.index(tuple(neighbour))] = 1 / len(neighbours)

    # Each player has an action of its own, so an outcome says whom it met.
    own_action = np.eye(len(places))
    diagonals = kind is OrthogonalMooreGrid
    game = Game(payoffs=own_action, matching="grid", shape=shape, torus=torus, diagonals=diagonals)
    assert Game(payoffs=own_action, matching=grid) == game
    trials = 500
    shares = meetings(run(game, [Group(Fixed(start=own_action), len(places))], trials))
    assert ((shares > 0) == (expected > 0)).all()
    assert_allclose(shares, expected, atol=4 * 0.5 / np.sqrt(trials))


def test_groups_that_are_placed_at_random_meet_the_neighbours_of_their_nodes():
    rows, columns = 3, 4
    own_action = np.eye(rows * columns)
    game = Game(payoffs=own_action, matching="grid", shape=[rows, columns], torus=False)
    groups = [
        Group(Fixed(start=own_action[:5]), 5, "a"),
        Group(Fixed(start=own_action[5:]), 7, "b"),
    ]
    model = run(game, groups, 300)
    nodes = model.organisms_table()["node"].tolist()
    assert nodes != sorted(nodes)
    row, column = np.divmod(nodes, columns)
    kings_moves = np.maximum(abs(row - row[:, None]), abs(column - column[:, None]))
    assert ((meetings(model) > 0) == (kings_moves == 1)).all()


def test_two_sides_may_have_different_actions():
    game = Game(payoffs=[[1, 1, 1], [0, 0, 0]], second_payoffs=[[0, 0], [0, 0], [1, 0.5]])
    model = run(game, [Group(LinearOperator(), 50, name) for name in ("row", "column")], 200)
    last = model.population_table().tail(2)
    assert_allclose(last[["p_A", "p_B", "p_C"]], [[1, 0, 0], [0, 0, 1]], atol=0.001)
    assert "replicator" in viz.figures_of(result_of(model))


def test_the_dilemma_rests_at_the_reference_value():
    late = simulate("prisoners-dilemma").population.query("trial > 1000")
    assert late["p_cooperate"].mean() == pytest.approx((np.sqrt(3) - 1) / 2, abs=0.004)


def test_the_replicator_dynamics_agree_with_nashpy():
    nashpy, times = pytest.importorskip("nashpy"), np.linspace(0, 5, 20)
    a, b = np.random.default_rng(1).uniform(-1, 1, (2, 3, 3))
    x, y = np.array([0.2, 0.3, 0.5]), np.array([0.6, 0.3, 0.1])
    alone = nashpy.Game(a).replicator_dynamics(y0=x, timepoints=times)
    assert_allclose(theory.game_paths([x], [a], [[1]], times)[0].T, alone, atol=1e-5)
    both = nashpy.Game(a, b).asymmetric_replicator_dynamics(x0=x, y0=y, timepoints=times)
    ours = theory.game_paths([x, y], [a, b.T], [[0, 1], [1, 0]], times)
    assert_allclose(ours.transpose(0, 2, 1), both, atol=1e-5)


def test_linear_operators_approach_the_replicator_dynamics_as_the_rate_falls():
    path, gaps = (
        theory.game_paths([[0.1, 0.9]], [HAWK_DOVE], [[1]], np.linspace(0, 10, 11))[0, 0],
        [],
    )
    for rate in (0.5, 0.1, 0.02, 0.005):
        model = run(
            Game(payoffs=HAWK_DOVE),
            [Group(LinearOperator(rate=rate, start=[0.1, 0.9]), 40_000)],
            round(10 / rate),
        )
        gaps.append(abs(model.population_table()["p_A"] - path).max())
    assert gaps[0] > 2 * gaps[1] > 4 * gaps[2] > 8 * gaps[3]
    assert gaps[3] < 0.01


def test_threads_and_steps_change_nothing():
    game, groups = Game(payoffs=HAWK_DOVE), [Group(LinearOperator(), 110_000)]
    stepped = Population(game, groups, 1)
    for _ in range(20):
        stepped.step()
    assert_frame_equal(
        stepped.organisms_table(), run(game, groups, 20, 3).organisms_table(), check_exact=True
    )


@pytest.mark.parametrize(
    ("keywords", "size", "message"),
    [
        ({}, 3, "even number"),
        ({"payoffs": [[1, 2], [3]]}, 2, "row 2 has 1 payoffs"),
        ({"payoffs": [[1, 2, 3], [4, 5, 6]]}, 2, "other player has 2 actions"),
        ({"matching": nx.Graph({0: [1], "loner": []})}, 3, "'loner' has no neighbours"),
        ({"matching": "graph", "edges": [[0, 2]]}, 3, "node 1 has no neighbours"),
        ({"matching": "grid"}, 10, "9 places for 10 players"),
        ({"matching": "pair"}, 2, "Did you mean 'pairs'"),
        ({"second_payoffs": DILEMMA}, 2, "two groups"),
    ],
)
def test_bad_games_are_refused(keywords, size, message):
    with pytest.raises(InputError, match=message):
        Population(Game(**{"payoffs": DILEMMA} | keywords), [Group(Fixed(), size)])
