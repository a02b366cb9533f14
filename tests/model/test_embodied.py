from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from thorndike.agents import Bayesian, Fixed, LinearOperator, Schema
from thorndike.core import RULES, Batch, InputError, streams
from thorndike.core.registry import is_built_in
from thorndike.model import (
    AABB,
    AB,
    POMDP,
    Bandit,
    Group,
    Population,
    Record,
    Runs,
    SmallLoop,
    embodied,
)


def play(task, sequences):
    """The world after each row of actions, and the rewards."""
    actions = np.array(sequences, np.int32).T.copy()
    world = Batch(streams.keys(1, 0, actions.shape[1]), task.repertoire())
    task.begin(world)
    rewards = []
    for action in actions:
        world.trial += 1
        rewards.append(task.respond(world, action)[1])
    return world, np.array(rewards).T


def letters(text):
    return [["AB".index(letter) for letter in text]]


def test_runs_by_hand():
    assert play(AB(), letters("AABA"))[1].tolist() == [[1, -1, 1, 1]]
    assert play(AABB(), letters("AAABBA"))[1].tolist() == [[-1, 1, -1, -1, 1, -1]]
    assert play(Runs(length=3), letters("BBBB"))[1].tolist() == [[-1, -1, 2, -1]]
    changed = AB(valences={"failure": -4, "B success": 7})
    assert play(changed, letters("AAB"))[1].tolist() == [[1, -4, 7]]


@pytest.mark.parametrize("task", [AB(), AABB()], ids=lambda task: task.name)
def test_the_pomdp_pays_what_the_program_pays_from_the_third_cycle(task):
    sequences = list(product((0, 1), repeat=10))
    paid, hidden = play(task, sequences)[1], play(POMDP(preset=task.name), sequences)[1]
    assert (paid[:, 2:] == hidden[:, 2:]).all()


def test_a_pomdp_draws_its_start_its_move_and_the_new_states_observation_independently():
    start = [0.5, 0.3, 0.2]
    transitions = [
        [[0.1, 0.6, 0.3], [0.2, 0.1, 0.7], [0.5, 0.4, 0.1]],
        [[0.3, 0.2, 0.5], [0.8, 0.1, 0.1], [0.1, 0.7, 0.2]],
    ]
    # Its columns sum to 1 as well, so that reading it the wrong way round raises no error.
    emissions = [[0.1, 0.7, 0.2], [0.3, 0.1, 0.6], [0.6, 0.2, 0.2]]
    # Each move has a reward of its own, so the records say which hidden states it joined.
    rewards = np.arange(18).reshape(2, 3, 3)
    task = POMDP(start=start, transitions=transitions, emissions=emissions, rewards=rewards)
    size = 40_000
    model = Population(task, [Group(Fixed(), size)], 1, record=Record(organisms=size))
    model.run(2)

    state_chances = np.array(start)
    for _, trial in model.trials_table().groupby("trial"):
        expected = np.zeros((2, 3, 3, 3))
        for action, state, after, seen in np.ndindex(expected.shape):
            move = 0.5 * state_chances[state] * transitions[action][state][after]
            expected[action, state, after, seen] = move * emissions[after][seen]
        cell = 3 * trial["reward"].astype(int) + trial["outcome"].cat.codes
        counts = np.bincount(cell, minlength=expected.size)
        assert chisquare(counts, size * expected.ravel()).pvalue > 0.001
        state_chances = expected.sum(axis=(0, 1, 3))


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ("AABB" * 5, 0),
        ("ABA" + "BBAA" * 5, 3),
        ("AABB" * 9 + "B" + "AABB" * 5 + "A", 37),
        ("ABA" + "BBAA" * 4 + "BBA", np.nan),
        ("AABB" * 9 + "BB", np.nan),
    ],
)
def test_mastery(actions, expected):
    world, _ = play(AABB(), letters(actions))
    np.testing.assert_equal(AABB().results(world)["mastered_at"], [expected])


def test_the_small_loop_by_hand():
    forward, left, right, front, to_left, to_right = range(6)
    route = [front, to_left, to_right, forward, forward, forward, forward, right, forward, left]
    world, rewards = play(SmallLoop(), [route])
    assert rewards.tolist() == [[-1, -1, -1, 5, 5, 5, -10, -3, 5, -3]]
    assert world.pose.ravel().tolist() == [5, 4, 2]


def test_random_action_in_the_small_loop_earns_what_its_markov_chain_says():
    rows = SmallLoop().grid
    free = {x + 1j * y for y, row in enumerate(rows) for x, cell in enumerate(row) if cell != "#"}
    poses = list(product(free, (1, 1j, -1, -1j)))
    moves, reward = np.eye(len(poses)) / 2, np.zeros(len(poses))
    for n, (cell, way) in enumerate(poses):
        ahead = cell + way if cell + way in free else cell
        for pose in ((ahead, way), (cell, way * 1j), (cell, way * -1j)):
            moves[n, poses.index(pose)] += 1 / 6
        reward[n] = ((-10 if ahead == cell else 5) - 3 * 2 - 1 * 3) / 6
    # -1.92 is the mean over poses. Walkers pile up facing walls, which makes it -2.17 in time.
    assert reward.mean() == pytest.approx(-1.92, abs=0.005)
    expected = np.linalg.matrix_power(moves, 4096)[0] @ reward
    model = Population(SmallLoop(), [Group(Fixed(), 2_000)], 1)
    model.run(2_000)
    assert model.population_table()["reward"][500:].mean() == pytest.approx(expected, abs=0.01)


def test_noise_misleads_the_organism_but_not_the_records():
    class Listener(Fixed):
        def learn(self, batch, action, outcome, reward):
            batch.told, batch.felt = outcome, reward

    model = Population(
        SmallLoop(noise=0.2), [Group(Listener(start=[0.5, 0.5, 0, 0, 0, 0]), 40_000)], 1
    )
    model.step()
    tile = model.cohorts[0].tiles[0]
    forward, felt = tile.tally.last_action == 0, tile.organisms.felt
    assert (tile.tally.last_reward == np.where(forward, 5, -3)).all()
    assert (felt[~forward] == -3).all()
    assert (felt[forward] == -10).mean() == pytest.approx(0.2, abs=4 * np.sqrt(0.16 / 20_000))


def test_noise_tells_each_of_the_actions_other_outcomes_equally_often():
    interactions = {"A": {"w": 0, "x": 1, "y": 2, "z": 3}, "B": {"elsewhere": 4}}
    task = embodied("always-x", interactions)(lambda action, memory: "x")(noise=0.3)
    size = 20_000
    world, _ = play(task, [[0]] * size)
    action = np.zeros(size, np.int32)
    told, felt = task.perceive(world, action, *task.respond(world, action))
    assert (felt == told).all()
    counts = np.bincount(told, minlength=4)
    assert chisquare(counts, size * np.array([0.1, 0.7, 0.1, 0.1])).pvalue > 0.001


@pytest.mark.parametrize(("task", "limit"), [(AB(), 0), (AABB(), -0.5)])
def test_memoryless_rules_stay_below_their_limit(task, limit):
    groups = [Group(Fixed(), 500), Group(LinearOperator(reward_range=[-1, 1]), 500)]
    model = Population(task, groups, 1)
    model.run(500)
    rewards = model.population_table().query("trial > 2").groupby("group")["reward"].mean()
    assert rewards["fixed"] == pytest.approx(limit, abs=0.01)
    assert rewards["linear-operator"] <= limit


@pytest.mark.parametrize("name", [name for name in RULES if is_built_in(RULES[name])])
@pytest.mark.parametrize(
    "task",
    [
        Bandit(means=[0.5, 0.1], sd=0.3),
        Bandit(probabilities=[1]),
        SmallLoop(noise=0.1),
        POMDP(preset="ab"),
    ],
    ids=["normal", "one-action", "maze", "pomdp"],
)
def test_any_rule_runs_on_any_task_or_says_why_not(name, task):
    try:
        model = Population(task, [Group(RULES[name](), 3)], 1)
    except InputError as error:
        assert f"{name} " in str(error)
    else:
        model.run(300)
        assert np.isfinite(model.organisms_table()["total_reward"]).all()


@pytest.mark.parametrize(
    ("rule", "task", "reason"),
    [
        (Bayesian(), AB(), "what every action would have paid"),
        (LinearOperator(), AB(), r"reward_range = \[-1, 1\]"),
        (Schema(), POMDP(preset="ab"), "hidden state"),
    ],
)
def test_refusals_give_their_reason(rule, task, reason):
    with pytest.raises(InputError, match=reason):
        Population(task, [Group(rule)])


def test_a_program_must_keep_to_its_outcomes():
    task = embodied("wrong", {"A": {"hit": 1}})(lambda action, memory: "hti")
    with pytest.raises(InputError, match="Did you mean 'hit'"):
        Population(task(), [Group(Fixed())]).step()


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (["###", "#v", "###"], "row 2 has 2 cells"),
        (["v.", ".x"], "row 2 has 'x' in column 2"),
        (["v.", ".^"], "row 2 has a second start"),
        ([".."], "no start"),
        ([], "no start"),
    ],
)
def test_a_bad_grid_is_refused_with_its_row(grid, message):
    with pytest.raises(InputError, match=message):
        SmallLoop(grid=grid)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": [[[1, 0], [0.5, 0.4]]]}, "action 1, state 2 must be chances"),
        ({"transitions": [[[1, 0], [1]]]}, "action 1, state 2 needs 2 entries"),
        ({"rewards": [[1]]}, "rewards: the row for action 1 needs 2"),
        ({"rewards": [[1, "x"]]}, "only numbers"),
        ({"rewards": [[[], []]]}, "action 1, state 1 needs 2"),
        ({"rewards": [[]]}, "rewards"),
        ({"emissions": [[1, 0], [2, -1]]}, "emissions: the row for state 2"),
        ({"start": [1]}, "start"),
    ],
)
def test_a_bad_pomdp_is_refused_with_its_row(change, message):
    with pytest.raises(InputError, match=message):
        POMDP(**{"transitions": [[[1, 0], [0, 1]]], "rewards": [[0, 1]]} | change)
