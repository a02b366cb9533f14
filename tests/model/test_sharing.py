"""What is recorded, threads and tiles never change what happens, whatever a user's code shares."""

from typing import ClassVar

import mesa
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from thorndike.agents import Fixed, LinearOperator
from thorndike.core import InputError, Repertoire, Task
from thorndike.model import Bandit, Group, Population, Record, check_task

BANDIT = Bandit(probabilities=[0.8, 0.3])
LARGE = 160_000  # three tiles of two actions


class Imitator(mesa.Agent):
    """Does what the organism half the population away did last, unless that earned nothing."""

    action, reward = "B", 0.0

    def choose(self):
        other = self.model.everyone[self.unique_id - len(self.model.everyone) // 2]
        return other.action if other.reward else self.random.choice(self.model.actions)

    def learn(self, action, outcome, reward):
        self.action, self.reward = action, reward


@pytest.mark.parametrize(
    "groups",
    [
        [Group(Imitator, 500)],
        [Group(Imitator, 10, "one"), Group(Imitator, 10, "two")],
        [Group(LinearOperator(), 10), Group(Imitator, 10)],
    ],
    ids=["many", "two groups", "beside organisms"],
)
def test_mesa_agents_that_read_one_another(groups):
    def organisms(every):
        model = Population(BANDIT, groups, 1, record=Record(every=every))
        model.everyone = sorted(model.agents, key=lambda agent: agent.unique_id)
        model.run(20)
        return model.organisms_table()

    for every in (7, 20):
        assert_frame_equal(organisms(every), organisms(1))


class Crowded(Task):
    """An action pays the share who did not take it."""

    def repertoire(self):
        return Repertoire(("A", "B"), rewards=(0, 1))

    def respond(self, world, action):
        return 0, 1 - np.bincount(action, minlength=2)[action] / world.size


class Pond(Crowded):
    """One stock, which lasts longer than any check."""

    def begin(self, world):
        world.stock = 1e9

    def respond(self, world, action):
        world.stock -= int(action.sum())
        return 0, action * float(world.stock > 0)


class Clock(Crowded):
    """Its organisms share a count of the trials, and nothing else."""

    def begin(self, world):
        world.time = 0

    def respond(self, world, action):
        world.time += 1
        return 0, action == world.time % 2


class OwnDice(Crowded):
    """Draws from a generator of its own."""

    def begin(self, world):
        world.dice = np.random.default_rng(1)

    def respond(self, world, action):
        return 0, world.dice.random(world.size) < 0.3 + 0.4 * action


class Capacity(Crowded):
    """A pays only while nearly everyone is not there, which random choosers never find out."""

    def respond(self, world, action):
        return 0, np.where(action == 0, float((action == 0).mean() < 0.9), 0.2)


class Pantry(Crowded):
    def begin(self, world):
        world.stock = {"food": 300}

    def respond(self, world, action):
        world.stock["food"] -= int(action.sum())
        return 0, action * float(world.stock["food"] > 0)


def test_a_total_that_has_not_yet_mattered_is_one_for_all_groups():
    with pytest.raises(AssertionError, match="together = True"):
        check_task(Pond())
    groups = [Group(Fixed(start=[0, 1]), 5, "few"), Group(Fixed(start=[0, 1]), 7, "many")]
    model = Population(Pond(), groups)
    model.run(3)
    assert [cohort.tiles[0].world.stock for cohort in model.cohorts] == [1e9 - 3 * 12] * 2


@pytest.mark.parametrize("every", [1, 7, 40])
def test_a_stock_outside_the_world_is_left_alone_and_drawn_on_in_turn(every):
    class Lake(Crowded):
        stock: ClassVar[dict] = {"fish": 100}

        def respond(self, world, action):
            self.stock["fish"] -= world.size
            return 0, float(self.stock["fish"] >= 0)

    groups = [Group(Fixed(), 5, "first"), Group(Fixed(), 5, "second")]
    model = Population(Lake(), groups, 1, record=Record(every=every))
    model.run(40)
    assert model.organisms_table()["total_reward"].tolist() == [10] * 10


def test_a_rule_that_reads_another_group_sees_its_present_trial():
    board = {}

    class Demonstrator(Fixed):
        def learn(self, batch, action, outcome, reward):
            board["trial"] = batch.trial

    class Observer(Fixed):
        def learn(self, batch, action, outcome, reward):
            assert board["trial"] == batch.trial

    groups = [Group(Demonstrator(), 2, "shows"), Group(Observer(), 2, "sees")]
    Population(BANDIT, groups, 1, record=Record(every=50)).run(50)
    assert board == {"trial": 50}


@pytest.mark.parametrize("task", [Crowded, Capacity, Pantry])
def test_a_task_that_lacks_together_is_found_and_a_lone_step_is_refused(task):
    with pytest.raises(AssertionError, match="together = True"):
        check_task(task())
    model = Population(task(), [Group(Fixed(), 40)])
    with pytest.raises(InputError, match="depends on what others do"):
        model.agents.do("step")
    assert not model.organisms_table()["total_reward"].any()


def test_a_removal_that_would_part_a_shared_world_is_refused():
    model = Population(Crowded(), [Group(Fixed(), 4, "one"), Group(Fixed(), 4, "two")])
    with pytest.raises(InputError, match="depends on what others do"):
        model.agents[0].remove()
    assert len(model.agents) == 8


class Conformist(Fixed):
    def learn(self, batch, action, outcome, reward):
        batch.p[:] = batch.one_hot(action).mean(axis=1, keepdims=True)


def test_a_rule_that_reads_its_batch_cannot_step_alone():
    with pytest.raises(InputError, match="under Conformist its life depends"):
        Population(BANDIT, [Group(Conformist(), 20)]).agents.do("step")


def test_the_search_for_sharing_leaves_no_trace():
    calls = []

    class Logged(Crowded):
        def respond(self, world, action):
            calls.append(np.random.random())  # noqa: NPY002
            return 0, action * calls[-1]

    np.random.seed(5)  # noqa: NPY002
    with pytest.warns(UserWarning, match="sees only its own column"):
        Population(Logged(), [Group(Fixed(), 4)]).agents.do("step")
    assert calls == np.random.RandomState(5).random(4).tolist()


def test_the_groups_of_such_a_task_share_one_world():
    groups = [Group(Fixed(start=[1, 0]), 3, "few"), Group(Fixed(start=[0, 1]), 7, "many")]
    model = Population(Crowded(), groups)
    model.step()
    assert model.organisms_table()["total_reward"].tolist() == pytest.approx([0.7] * 3 + [0.3] * 7)


def test_a_false_declaration_fails_the_check():
    class Claiming(Crowded):
        independent = True

    with pytest.raises(AssertionError, match="together = True"):
        check_task(Claiming())


def test_one_large_group_of_such_a_task_shares_one_world():
    model = Population(Crowded(), [Group(Fixed(), LARGE)], 1, record=Record(organisms=LARGE))
    model.run(1, threads=2)
    trials = model.trials_table()
    share = trials["action"].map(trials["action"].value_counts(normalize=True)).astype(float)
    np.testing.assert_allclose(trials["reward"], 1 - share, rtol=1e-12)


def test_a_large_group_of_a_rule_that_reads_its_batch_is_one_batch():
    model = Population(BANDIT, [Group(Conformist(), LARGE)], 1)
    model.run(1, threads=2)
    assert model.organisms_table()["p_A"].nunique() == 1


def test_a_shared_clock_serves_groups_but_not_lone_steps():
    model = Population(Clock(), [Group(Fixed(), 5), Group(LinearOperator(), 5)], 1)
    model.run(3)
    with pytest.raises(InputError, match="cannot step alone"):
        model.agents.do("step")


def test_a_task_with_its_own_generator_still_runs_in_every_way():
    def organisms(every):
        groups = [Group(Fixed(), 5), Group(LinearOperator(), 5)]
        model = Population(OwnDice(), groups, 1, record=Record(every=every))
        model.run(9)
        model.agents.do("step")
        return model.organisms_table()

    assert_frame_equal(organisms(1), organisms(9))
