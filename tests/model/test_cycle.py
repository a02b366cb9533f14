"""What the trial cycle promises to any rule and task."""

import copy

import mesa
import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import special

from thorndike.agents import Bayesian, Fixed, LinearOperator
from thorndike.core import Batch, InputError, Repertoire, Rule, Task, Trait, parameter
from thorndike.model import Bandit, Game, Group, Population, Record, check_rule, check_task

EVEN = Bandit(probabilities=[0.5, 0.5])


class Shared(Task):
    """Each action pays its supply, shared among those who chose it."""

    together = True

    def repertoire(self):
        return Repertoire(("A", "B"), rewards=(0, 2), full_feedback=True)

    def respond(self, world, action):
        world.counts = tuple(np.bincount(action, minlength=2))
        return 0, np.array([2, 1])[action] / np.array(world.counts)[action]

    def every_reward(self, world):
        return np.outer(np.array([2, 1]) / (np.array(world.counts) + 1), np.ones(world.size))


def test_a_task_with_together_gives_full_feedback():
    model = Population(Shared(), [Group(Fixed(), 3), Group(Bayesian(rate=0.7), 4)], 1)
    model.run(6)
    evidence = np.zeros((2, 7))
    for _, rows in model.trials_table().groupby("trial"):
        for k, (action, supply) in enumerate({"A": 2, "B": 1}.items()):
            chose = (rows["action"] == action).to_numpy()
            evidence[k] += supply / (chose.sum() + ~chose)
    expected = special.softmax(0.7 * evidence[:, 3:], axis=0)[0]
    assert model.organisms_table()["p_A"][3:].tolist() == pytest.approx(expected.tolist())
    check_task(Shared())
    check_rule(Bayesian(), Shared())


class Drawing(Fixed):
    drawn: list = []

    def learn(self, batch, action, outcome, reward):
        even = np.full((2, batch.size), 0.5)
        draws = batch.uniform(), batch.uniform(), batch.normal(), batch.sample(even)
        self.drawn.append([action, reward, *draws])


def test_draws_that_name_no_purpose_are_independent_of_the_choice_and_of_each_other():
    size, rule = 20_000, Drawing()
    Population(EVEN, [Group(rule, size)], 1).run(2)
    first, second = rule.drawn
    correlations = np.corrcoef([*first, *second]) - np.eye(12)
    assert np.abs(correlations).max() < 4.5 / np.sqrt(size)
    check_rule(Drawing(), EVEN)


def test_a_rule_that_names_the_purpose_of_its_choice_again_is_caught():
    class Reusing(Fixed):
        def learn(self, batch, action, outcome, reward):
            batch.luck = batch.uniform(0)

    with pytest.raises(AssertionError, match="the very number that chose the action"):
        check_rule(Reusing())


def test_reading_noisy_probabilities_changes_nothing():
    class Noisy(Rule):
        def probabilities(self, batch):
            p = batch.uniform()
            return np.array([p, 1 - p])

        def learn(self, batch, action, outcome, reward):
            batch.luck = batch.uniform()

    often, seldom = (
        Population(EVEN, [Group(Noisy(), 4_000)], 1, record=Record(every=n, organisms=4_000))
        for n in (1, 5)
    )
    for model in (often, seldom):
        model.run(5)
    assert_frame_equal(often.trials_table(), seldom.trials_table())
    assert often.population_table()["p_A"].iloc[-1] == pytest.approx(
        often.organisms_table()["p_A"].mean()
    )
    # If one number set p and made the choice too, A would never be chosen.
    assert (often.trials_table()["action"] == "A").mean() == pytest.approx(0.5, abs=0.015)


def test_a_rule_that_changes_its_arguments_spoils_no_record():
    class Careless(Fixed):
        def learn(self, batch, action, outcome, reward):
            action[:] = 0
            reward -= 100

    careless, careful = (
        Population(EVEN, [Group(rule, 9, "all")], 1) for rule in (Careless(), Fixed())
    )
    for model in (careless, careful):
        model.run(4)
    assert_frame_equal(careless.trials_table(), careful.trials_table())
    assert_frame_equal(careless.population_table(), careful.population_table())


@pytest.mark.parametrize("name", ["model", "payoffs", "context", "stimulus"])
def test_a_trait_may_have_a_name_that_the_engine_uses(name):
    def learn(self, batch, action, outcome, reward):
        batch.p += getattr(batch, name) * reward * (batch.one_hot(action) - batch.p)

    body = {"__annotations__": {name: Trait}, name: parameter(0.1, "A rate."), "learn": learn}
    mine, usual = (
        Population(EVEN, [Group(rule, 5)], 1)
        for rule in (type("Mine", (Fixed,), body)(), LinearOperator())
    )
    for model in (mine, usual):
        model.run(9)
        model.agents.do("step")
    assert mine.organisms_table()["p_A"].tolist() == pytest.approx(
        usual.organisms_table()["p_A"].tolist()
    )


def test_a_trait_that_would_hide_the_repertoire_is_refused():
    with pytest.raises(InputError, match="'repertoire' is a name of the engine's"):

        class Hiding(Fixed):
            repertoire: Trait = parameter(0.1, "A number.")


def test_a_subclass_steps_on_every_trial_whatever_is_recorded():
    class Cooling(Population):
        def step(self):
            super().step()
            self.agents.set("rate", 1 / (1 + self.trial))

    often, seldom = (
        Cooling(EVEN, [Group(LinearOperator(), 3)], 1, record=Record(every=n)) for n in (1, 4)
    )
    for model in (often, seldom):
        model.run(10)
    assert_frame_equal(often.organisms_table(), seldom.organisms_table())
    assert seldom.population_table()["trial"].tolist() == [0, 4, 8, 10]


def test_an_action_that_perceive_changes_reaches_the_rule_and_not_the_records():
    class Mirror(Bandit):
        def perceive(self, world, action, outcome, reward):
            action[:] = 1 - action
            return outcome, reward

    model = Population(Mirror(means=[1, 1]), [Group(LinearOperator(rate=1, start=[1, 0]), 2)], 1)
    model.run(3)
    assert model.trials_table()["action"].tolist() == [*"ABA", *"ABA"]


def test_a_mesa_agent_in_a_game_reads_the_present_trial_whatever_is_recorded():
    class Alternating(mesa.Agent):
        def choose(self):
            return self.model.actions[self.model.trial % 2]

        def learn(self, action, outcome, reward):
            pass

    game = Game(payoffs=[[3, 0], [4, 1]])
    model = Population(game, [Group(Alternating, 2)], 1, record=Record(every=10))
    model.run(20)
    assert model.organisms_table()["total_reward"].tolist() == [40, 40]


def test_a_copy_of_a_batch_has_its_own_trial():
    batch = Batch(np.zeros(2, np.uint64), EVEN.repertoire())
    copy.copy(batch).trial += 1
    assert batch.trial == 0
