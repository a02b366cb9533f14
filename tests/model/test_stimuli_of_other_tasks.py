"""Stimuli that a user's task, a POMDP or a Gymnasium environment shows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from stimulus_runs import BY_EPISODE, at_end, run

from thorndike import agents
from thorndike.agents import ALearning, Delta, ExpectedSarsa, Hybrid, LinearOperator
from thorndike.core import InputError, Repertoire, Task
from thorndike.model import (
    POMDP,
    Bandit,
    Chain,
    Group,
    Gymnasium,
    Population,
    as_gymnasium,
    check_task,
)


class Door(Task):
    """A user's chain of two links."""

    def repertoire(self):
        return Repertoire(("A", "B"), ("unpaid", "paid"), (0, 1), stimuli=("link1", "link2"))

    def begin(self, world):
        world.stimulus = 0

    def respond(self, world, action):
        is_right = action == world.stimulus
        paid = is_right & (world.stimulus == 1)
        world.ended = paid | ~is_right
        world.stimulus = ~world.ended
        return paid, paid


class SharedDoor(Door):
    together = True


@pytest.mark.parametrize("task", [Door(), SharedDoor()])
def test_a_users_task_shows_stimuli_and_ends_episodes(task):
    check_task(task)
    groups = [Group(ALearning(), 7), Group(BY_EPISODE, 5)]
    own, built_in = (Population(each, groups, 1) for each in (task, Chain(sequence=["A", "B"])))
    own.run(40)
    built_in.run(40)
    pd.testing.assert_frame_equal(own.trials_table(), built_in.trials_table())
    pd.testing.assert_frame_equal(own.stimuli_table(), built_in.stimuli_table())


def test_a_bandits_equation_is_not_given_for_a_bandit_with_stimuli():
    class Lit(Bandit):
        def repertoire(self):
            return replace(super().repertoire(), stimuli=("red", "green"))

        def begin(self, world):
            world.stimulus = world.uniform() < 0.5

    table = run(Lit(probabilities=[1, 0]), LinearOperator(), 5, 4).population_table()
    assert "chose_A" in table
    assert "bayes_A" not in table


def test_a_users_compounds_may_be_spelt_in_any_way():
    def lit(*stimuli):
        class Lit(Door):
            def repertoire(self):
                return replace(super().repertoire(), stimuli=stimuli)

            def respond(self, world, action):
                return 0, 1

        return at_end(run(Lit(), Delta(rate=0.5, initial=0), 1, 1))

    assert lit("tone + light", "light").loc["light", ["value_A", "value_B"]].sum() == 0.5
    with pytest.raises(InputError, match="named twice"):
        lit("tone+light", "light + tone")


def test_a_users_stimulus_is_checked():
    class Wild(Door):
        def respond(self, world, action):
            world.stimulus = 2
            return 0, 0

    with pytest.raises(InputError, match="stimuli of Wild must be from 0 to 1"):
        run(Wild(), Delta(), 1, 3)


def test_without_stimuli_every_trial_is_an_episode():
    bandit = Bandit(probabilities=[0.7, 0.2])

    def choices(rule):
        return run(bandit, rule, 50, 20, 20).trials_table()["action"].tolist()

    delta = choices(Delta(rate=0.3, initial=0))
    assert choices(ALearning(rate=0.3)) == choices(ExpectedSarsa(rate=0.3)) == delta
    assert choices(Hybrid(rate=0.3)) == delta
    assert choices(BY_EPISODE) == choices(LinearOperator(rate=0.2))


def test_observations_are_stimuli_for_rules_that_look_ahead_or_on_request():
    pytest.importorskip("gymnasium")
    lake = {"id": "FrozenLake-v1", "options": {"desc": ["SFFG"], "is_slippery": False}}
    groups = [Group(ALearning(rate=0.5, value_rate=0.5, discount=0.5), 10), Group(Delta(), 2)]
    model = Population(Gymnasium(**lake), groups, 1)
    model.run(400)
    values = at_end(model)["value_C"]  # the third action goes right
    assert 0 < values["0"] < values["1"] < values["2"] == pytest.approx(1)
    assert set(model.stimuli_table()["group"]) == {"a-learning"}
    assert model.trials_table().groupby("group")["episode"].count().tolist() == [4_000, 0]
    assert len(at_end(run(Gymnasium(**lake, stimuli=True), Delta(), 5, 2))) == 4
    assert "nothing yet" in at_end(run(POMDP(preset="aabb"), ExpectedSarsa(), 5, 2)).index


def test_q_learning_takes_an_environments_episodes_alike_as_stimuli_and_as_observations():
    pytest.importorskip("gymnasium")
    lake = {"id": "FrozenLake-v1", "options": {"desc": ["SFH", "FFG"], "max_episode_steps": 6}}
    rule = agents.QLearning(order=0, explore=0.2)
    plain, shown = (run(Gymnasium(**lake, stimuli=s), rule, 300, 4, 4) for s in (None, True))
    pd.testing.assert_frame_equal(plain.trials_table(), shown.trials_table().iloc[:, :6])


def test_a_subclass_of_pomdp_keeps_its_own_names():
    class Own(POMDP):
        def begin(self, world):
            super().begin(world)
            world.stimulus = np.full(world.size, 2.5)

    for rule in (Delta(), ALearning()):
        model = run(Own(preset="ab"), rule, 5, 2)
        assert model.cohorts[0].task_state("stimulus").tolist() == [2.5, 2.5]


def test_as_an_environment_a_task_shows_its_stimuli():
    pytest.importorskip("gymnasium")
    env = as_gymnasium(Chain(sequence=["A", "B"]))
    assert env.reset(seed=1)[0] == 0
    assert env.step(0) == (1, 0, False, False, {"ended": False})
    assert env.step(1) == (0, 1, False, False, {"ended": True})
