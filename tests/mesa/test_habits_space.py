"""Games in Mesa's spaces: cells, walls and arrows."""

import copy
import pickle
import random

import networkx as nx
import pytest
from mesa.discrete_space import CellAgent, Network, OrthogonalMooreGrid, OrthogonalVonNeumannGrid

from thorndike.agents import Fixed
from thorndike.core import InputError, mesa_versions
from thorndike.model import (
    Bandit,
    Evolution,
    Game,
    Group,
    Population,
    Scenario,
    ScenarioModel,
    SmallLoop,
)


class Named(CellAgent):
    """Plays its own number, so that an outcome tells who was met."""

    def choose(self):
        return self.model.actions[self.unique_id - 1]

    def learn(self, action, outcome, reward):
        pass


def game_on(space, places=2):
    return Game(payoffs=[[1] * places] * places, matching=space)


def who_meets_whom(space, places):
    model = Population(game_on(space, places), [Group(Named, places)], 1)
    model.run(100)
    trials = model.trials_table()
    return set(zip(trials["organism"] - 1, trials["outcome"].cat.codes, strict=True))


def connections(space):
    cells = list(space.all_cells)
    return {(cells.index(a), cells.index(b)) for a in cells for b in a.connections.values()}


def grid(kind=OrthogonalVonNeumannGrid, **keywords):
    return kind((2, 3), random=random.Random(1), **keywords)


EDITS = {
    "wall": lambda space: space.remove_connection(space[0, 0], space[0, 1]),
    "one way": lambda space: space[0, 0].disconnect(space[0, 1]),
    "bridge": lambda space: space.add_connection(space[0, 0], space[1, 2]),
    "hole": lambda space: space.remove_cell(space[0, 0]),
    "none": lambda space: None,
}


@pytest.mark.parametrize("kind", [OrthogonalVonNeumannGrid, OrthogonalMooreGrid])
@pytest.mark.parametrize("edit", EDITS)
def test_players_meet_along_a_grids_connections(kind, edit):
    space = grid(kind)
    EDITS[edit](space)
    assert who_meets_whom(space, len(space.all_cells)) == connections(space)
    assert (game_on(space).matching == "grid") == (edit == "none")


@pytest.mark.parametrize("as_space", [False, True])
def test_a_player_meets_those_that_it_points_to(as_space):
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 0), (2, 1)])
    space = Network(graph, random=random.Random(1)) if as_space else graph
    assert who_meets_whom(space, 3) == set(graph.edges)


def test_a_directed_graph_goes_into_a_scenario_and_a_dead_end_is_refused():
    model = Population(game_on(nx.cycle_graph(5, nx.DiGraph)), [Group(Fixed(), 5)], 1)
    model.run(9)
    again = ScenarioModel(Scenario(**Scenario.of(model).to_data()))
    again.run_model()
    assert again.trials_table().equals(model.trials_table())
    with pytest.raises(InputError, match="node 2 has no neighbours"):
        game_on(nx.path_graph(3, nx.DiGraph))


def assert_in_their_cells(model):
    for agent in model.agents:
        assert agent.cell.coordinate == divmod(agent.node, 3)
        assert list(agent.cell.agents) == [agent]


def test_an_organism_has_its_cell_in_each_generation():
    space = grid(capacity=1)
    groups = [Group(Fixed(), 3, "a"), Group(Fixed(), 3, "b")]
    model = Population(game_on(space), groups, 1, evolution=Evolution(), lifetime=2)
    unplaced = pickle.loads(pickle.dumps(model))
    for _ in range(3):
        assert_in_their_cells(model)
        assert set(space.agents) == set(model.agents)
        model.run(2)
    second = Population(game_on(space), groups, 2)
    for other in (unplaced, second, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_in_their_cells(other)
    with pytest.raises(InputError, match="keeps its place"):
        model.agents.set("cell", space[0, 0])


def test_a_users_cell_agent_has_its_cell():
    space = grid()
    model = Population(game_on(space, 6), [Group(Named, 6)], 1)
    assert model.agents.get("cell") == list(space.all_cells)


def test_on_other_tasks_an_organism_goes_where_it_is_put():
    space = grid()
    (organism,) = Population(Bandit(probabilities=[1, 0]), [Group(Fixed(), 1)], 1).agents
    assert organism.cell is None
    organism.cell = space[0, 0]
    organism.cell = space[1, 1]
    assert [cell.coordinate for cell in space.all_cells if cell.agents] == [(1, 1)]
    organism.remove()
    assert not list(space.agents)


def test_a_wall_that_is_built_after_the_game_is_refused():
    space = grid()
    model = Population(game_on(space), [Group(Fixed(), 6)], 1)
    EDITS["wall"](space)
    with pytest.raises(InputError, match="Build the walls first"):
        model.step()


@pytest.mark.parametrize("edit", ["wall", "one way", "bridge", "hole"])
@pytest.mark.parametrize("as_society", [False, True])
def test_a_space_that_changes_after_some_trials_is_refused(edit, as_society):
    space = grid()
    task = Bandit(means=[1, 0]) if as_society else game_on(space)
    model = Population(task, [Group(Fixed(), 6)], 1, society=space if as_society else None)
    model.run(3)
    EDITS[edit](space)
    for go_on in (model.step, lambda: model.run(2)):
        with pytest.raises(InputError, match="Build the walls first"):
            go_on()
    assert model.trial == 3


@pytest.mark.skipif(not mesa_versions.HAS_EVENTS, reason="from Mesa 3.5 on")
def test_a_wall_that_an_event_builds_is_refused():
    space = grid()
    model = Population(game_on(space), [Group(Fixed(), 6)], 1)

    def build():
        EDITS["wall"](space)

    model.schedule_event(build, at=4)
    with pytest.raises(InputError, match="Build the walls first"):
        model.run(9)
    assert model.trial == 4


def test_a_graph_that_a_models_own_step_rewires_is_refused_until_it_is_put_back():
    graph = nx.cycle_graph(6)

    class Rewiring(Population):
        def step(self):
            super().step()
            if self.trial == 2:
                nx.double_edge_swap(graph, seed=1)

    model = Rewiring(game_on(graph), [Group(Fixed(), 6)], 1)
    with pytest.raises(InputError, match="Build the walls first"):
        model.run(5)
    graph.clear_edges()
    nx.add_cycle(graph, range(6))
    model.run(3)
    assert model.trial == 5


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (game_on(nx.cycle_graph(6)), game_on(nx.path_graph(6))),
        (SmallLoop(), SmallLoop(grid=[">."])),
    ],
)
def test_a_task_with_other_walls_cannot_take_the_place_of_the_first(first, second):
    model = Population(first, [Group(Fixed(), 6)], 1)
    model.run(3)
    model.task = second
    with pytest.raises(InputError, match="settled when the organisms were born"):
        model.step()


def test_an_agent_that_seats_itself_elsewhere_is_warned_of():
    space = grid()

    class Wilful(Named):
        def __init__(self, model):
            super().__init__(model)
            self.cell = space[0, 0]

    with pytest.warns(UserWarning, match="another cell than the one from which it plays"):
        Population(game_on(space, 6), [Group(Wilful, 6)], 1)


def test_a_cell_has_the_name_of_its_node():
    model = Population(game_on(nx.Graph([(1, 0), (2, 0), (3, 0)])), [Group(Fixed(), 4)], 1)
    hubs = [cell.coordinate for cell in model.agents.get("cell") if len(cell.connections) == 3]
    assert hubs == [0]
