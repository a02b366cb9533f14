import pickle

import networkx as nx
import numpy as np
import pytest
from built_in_rules import FOR_ANY_TASK
from pandas.testing import assert_frame_equal

from thorndike.agents import Delta, Fixed, LinearOperator, Schema
from thorndike.core import RULES, Batch, InputError, Repertoire, Rule
from thorndike.core.copying import with_copying
from thorndike.model import (
    Bandit,
    Evolution,
    Game,
    Group,
    Patches,
    Population,
    Record,
    Scenario,
    ScenarioModel,
    Society,
    Stimuli,
)

BANDIT = Bandit(probabilities=[0.7, 0.4, 0.2])
RISKY = Bandit(means=[1, 1.5], sd=[0, 1])
WITH_PROBABILITIES = [n for n in FOR_ANY_TASK if RULES[n].has_probabilities()]


def run(task, groups, society, trials=20, threads=1, **options):
    model = Population(task, groups, 1, society=society, **options)
    model.run(trials, threads)
    return model


def equation(own, seen, copying, conformity):
    weights = [float(n) ** conformity if n else 0 for n in seen]
    if not any(weights):
        return own
    return (1 - copying) * own + copying * np.array(weights) / sum(weights)


def mixed(own, seen, copying, conformity):
    batch = Batch(np.zeros(own.shape[1], np.uint64), Repertoire(tuple("ABC")))
    batch._seen_to_choose, batch.copying, batch.conformity = (
        seen.astype(np.int32),
        copying,
        conformity,
    )
    return with_copying(batch, own)


@pytest.mark.parametrize("most", [2, 10, 5000])
@pytest.mark.parametrize("conformity", [0, 1, 2.5, -1.5, 45, -45, None])
def test_the_mixture_is_the_equation_and_the_same_in_any_company(conformity, most):
    rng = np.random.default_rng(0)
    own = rng.dirichlet([1, 1, 1], 60).T
    seen = rng.integers(most, size=(3, 60)) * rng.integers(2, size=(3, 60))
    sigma = rng.random(60)
    theta = rng.normal(0, 20, 60) if conformity is None else np.full(60, float(conformity))
    together = mixed(own, seen, sigma, theta)
    for i in range(60):
        wanted = equation(own[:, i], seen[:, i], sigma[i], theta[i])
        assert together[:, i] == pytest.approx(wanted, rel=1e-12)
        alone = mixed(own[:, [i]], seen[:, [i]], sigma[[i]], theta[[i]])
        assert (alone[:, 0] == together[:, i]).all()


@pytest.mark.parametrize(("conformity", "wanted"), [(1e9, [0, 1, 0]), (-1e9, [1, 0, 0])])
def test_extreme_conformity_follows_the_majority_or_the_minority(conformity, wanted):
    p = mixed(np.full((3, 1), 1 / 3), np.array([[4], [5], [0]]), np.ones(1), np.full(1, conformity))
    assert p[:, 0] == pytest.approx(wanted)


class PlainFixed(Rule):
    def probabilities(self, batch):
        return np.tile([[0.0], [0.0], [1.0]], batch.size)

    def learn(self, batch, action, outcome, reward):
        pass


class OwnChoice(PlainFixed):
    def choose(self, batch):
        return np.full(batch.size, 2)


@pytest.mark.parametrize("rule", [lambda **k: Fixed(start=[0, 0, 1], **k), PlainFixed, OwnChoice])
def test_a_watcher_of_two_as_and_a_b_chooses_by_the_equation(rule):
    n = 20_000
    groups = [
        Group(Fixed(start=[1, 0, 0]), 2, "a"),
        Group(Fixed(start=[0, 1, 0]), 1, "b"),
        Group(rule(copying=0.6, conformity=2), n, "watchers"),
    ]
    edges = [(watcher, seen) for watcher in range(3, n + 3) for seen in range(3)]
    model = run(BANDIT, groups, Society(edges=edges, directed=True, seats="in-order"), 2)
    rows = model.population_table().query("group == 'watchers'")[["chose_A", "chose_B", "chose_C"]]
    assert rows.iloc[1].tolist() == [0, 0, 1]
    assert rows.iloc[2].tolist() == pytest.approx([0.48, 0.12, 0.4], abs=4 * 0.5 / n**0.5)


@pytest.mark.parametrize(
    "society",
    [
        Society(size=6),
        Society(),
        Society(grid=[4, 6], torus=False),
        Society.of(nx.gnp_random_graph(24, 0.15, seed=1, directed=True)),
    ],
)
def test_pure_copiers_choose_only_what_a_neighbour_last_chose(society):
    groups = [Group(Fixed(copying=1, conformity=1e9), 12, name) for name in "ab"]
    model = run(Bandit(probabilities=[0.5] * 6), groups, society, 2)
    seat = model.organisms_table()["seat"].to_numpy()
    action = np.empty((24, 2), int)
    action[seat] = model.trials_table()["action"].cat.codes.to_numpy().reshape(24, 2)
    for own in range(24):
        if society.grid:
            around = [
                s for s in range(24) if max(abs(s // 6 - own // 6), abs(s % 6 - own % 6)) == 1
            ]
        elif society.edges:
            around = [j for i, j in society.edges if i == own]
        else:
            size = society.size or 24
            around = [s for s in range(24) if s // size == own // size and s != own]
        counts = np.bincount(action[around, 0], minlength=6)
        assert counts[action[own, 1]] == counts.max()


@pytest.mark.parametrize(
    ("copying", "published", "error"), [(0, 0.217, 0.002), (0.3, 0.527, 0.003)]
)
def test_collective_rescue(copying, published, error):
    rule = Delta(rate=0.5, beta=7, initial=0, copying=copying, conformity=2)
    model = run(RISKY, [Group(rule, 20_000)], Society(size=10), 150, record=Record(organisms=0))
    share = model.population_table().query("trial > 75")["chose_B"].mean()
    own_error = 0.19 / 2_000**0.5  # from the sd of a band's share
    assert share == pytest.approx(published, abs=4 * np.hypot(error, own_error))


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_PROBABILITIES)
def test_without_copying_a_society_changes_no_choice(name):
    groups = [Group(RULES[name](), 6, "a"), Group(RULES[name](), 6, "b")]
    alone = run(BANDIT, groups, None)
    seated = run(BANDIT, groups, Society(grid=[3, 4]))
    assert_frame_equal(seated.trials_table(), alone.trials_table(), check_exact=True)
    assert_frame_equal(seated.population_table(), alone.population_table(), check_exact=True)


@pytest.mark.parametrize("rule", [Delta(), OwnChoice()])
def test_those_who_do_not_copy_or_see_nobody_learn_as_if_alone(rule):
    alone = run(BANDIT, [Group(rule, 4)], None).trials_table()
    some = [Group(rule.replace(copying=[0.5, 0.5, 0, 0.5]), 4)]
    seated = run(BANDIT, some, Society(edges=[[0, 1], [1, 2]])).trials_table()
    assert_frame_equal(seated.query("organism > 2"), alone.query("organism > 2"))


TASKS = [
    BANDIT,
    Patches(),
    Game(payoffs=[[0.3, 0], [0.4, 0.1]]),
    Stimuli(actions=["A", "B"], states={"red": {"A": {"reward": 1}}, "green": {}}),
]


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
@pytest.mark.parametrize("society", [Society(size=10), Society(grid=[20, 30])])
def test_stepping_running_threads_and_a_pickle_agree(task, society, monkeypatch):
    spread = {"distribution": "uniform", "low": 0, "high": 1}
    groups = [Group(Delta(copying=spread, conformity=2), 400), Group(LinearOperator(), 200)]
    whole = run(task, groups, society, record=Record(every=7))
    monkeypatch.setattr("thorndike.model.cohorts.cohort.TILE_BYTES", 2_000)
    monkeypatch.setattr("thorndike.model.cohorts.schedule.TILE_BYTES", 2_000)
    threaded = run(task, groups, society, threads=2)
    stepped = Population(task, groups, 1, society=society)
    for trial in range(20):
        stepped.step()
        if trial == 9:
            stepped = pickle.loads(pickle.dumps(stepped))
    for other in (threaded, stepped):
        assert_frame_equal(other.organisms_table(), whole.organisms_table(), check_exact=True)
        assert_frame_equal(other.trials_table(), whole.trials_table(), check_exact=True)


class PythonDelta(Delta):
    def learn(self, batch, action, outcome, reward):
        super().learn(batch, action, outcome, reward)


def test_python_and_the_compiled_loop_agree():
    first, second = (
        run(BANDIT, [Group(kind(copying=0.4, conformity=3), 3000, "a")], Society(size=10))
        for kind in (Delta, PythonDelta)
    )
    assert_frame_equal(first.organisms_table(), second.organisms_table(), check_exact=True)


def scenario(**keys):
    return Scenario(seed=1, trials=12, task=BANDIT, groups=[Group(LinearOperator(), 12)], **keys)


@pytest.mark.parametrize("way", ["planned", "live", "by hand"])
def test_copying_changes_during_a_run_and_the_saved_scenario_repeats_it(way, tmp_path):
    keys = {"groups.0.copying": 0.9}
    planned = scenario(society={"size": 4}, changes=[{"after": 5, "set": keys}])
    model = ScenarioModel(planned if way == "planned" else planned.replace(changes=None))
    model.run(5)
    if way == "live":
        model.change(keys)
    elif way == "by hand":
        model.agents.set("copying", 0.9)
    model.run(7)
    (tmp_path / "saved.toml").write_text(Scenario.of(model).to_toml())
    again, never = ScenarioModel(tmp_path / "saved.toml"), ScenarioModel(scenario())
    again.run(12)
    never.run(12)
    trials = model.trials_table()
    assert_frame_equal(again.trials_table(), trials)
    assert_frame_equal(never.trials_table().query("trial <= 5"), trials.query("trial <= 5"))
    assert not never.trials_table().equals(trials)
    # Theory for independent learners stops where copying starts.
    late = model.population_table().query("trial > 5")
    assert late[["bayes_A", "expected_reward"]].isna().all(axis=None)


def test_without_a_society_everyone_is_one_band():
    changes = [{"after": 3, "set": {"groups.0.copying": 0.5}}]
    models = [ScenarioModel(scenario(changes=changes, society=s)) for s in (None, {"size": 12})]
    for model in models:
        model.run(12)
    assert_frame_equal(models[0].trials_table(), models[1].trials_table())
    with pytest.raises(InputError, match=r"given from the start.*give copying = 0\."):
        ScenarioModel(scenario()).change({"groups.0.copying": 0.5})


def test_copying_evolves_from_nothing_where_it_pays():
    groups = [Group(Fixed(start=[0.9, 0.1]), 500)]
    evolution = Evolution(mutation={"copying": 0.05, "conformity": 0.3})
    options = {"evolution": evolution, "lifetime": 5, "record": Record(every=50, organisms=0)}
    model = run(Bandit(means=[1, 0], sd=0), groups, Society(size=10), 500, **options)
    first, last = (row for _, row in model.generations_table().iloc[[0, -1]].iterrows())
    assert (first["copying_mean"], first["conformity_mean"]) == (0, 1)
    assert last["copying_mean"] > 0.3
    assert last["conformity_mean"] > 2


def test_the_removed_are_not_seen():
    groups = [Group(Fixed(start=[1, 0, 0]), 1, "a"), Group(Fixed(start=[0, 1, 0], copying=1), 1)]
    model = run(BANDIT, groups, Society(size=2), 2)
    model_organism, watcher = model.agents
    assert watcher.action == "A"
    model_organism.remove()
    model.step()
    assert watcher.action == "B"


def test_one_who_copies_cannot_step_alone_or_catch_up():
    model = Population(BANDIT, [Group(Delta(), 4)], 1, society=Society(size=2))
    organism = next(iter(model.agents))
    organism.step()
    organism.copying = 0.5
    with pytest.raises(InputError, match="only the model can step"):
        organism.step()
    with pytest.raises(InputError, match="more trials"):
        model.step()


class OwnState(Fixed):
    def begin(self, batch):
        super().begin(batch)
        batch.copying = batch._seen = np.ones(batch.size)


def test_a_state_called_copying_cannot_go_with_the_trait():
    assert run(BANDIT, [Group(OwnState(), 4)], None).trial == 20
    with pytest.raises(InputError, match="state of its own called 'copying'"):
        run(BANDIT, [Group(OwnState(copying=0.5), 4)], None)


def test_a_rule_without_probabilities_cannot_copy_but_can_be_seen():
    with pytest.raises(InputError, match=r"schema cannot copy.*such as delta"):
        Schema(copying=0.2)
    groups = [Group(Schema(), 1), Group(Fixed(copying=1), 1)]
    actions = run(BANDIT, groups, Society(size=2)).trials_table()["action"].tolist()
    assert actions[21:] == actions[:19]
