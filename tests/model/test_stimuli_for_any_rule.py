"""A rule that knows nothing of stimuli learns each one apart."""

import math

import mesa
import numpy as np
import pytest
from stimulus_runs import KEYS, MAZE, PAYS, at_end, run

from thorndike import agents
from thorndike.agents import Delta
from thorndike.core import InputError, Rule
from thorndike.model import (
    Bandit,
    Group,
    Population,
    Stimuli,
)


class Counter(Rule):
    """Starts in whole numbers, and rebinds its arrays."""

    def begin(self, batch):
        batch.wins = np.ones((batch.n_actions, batch.size), int)

    def probabilities(self, batch):
        return batch.wins / batch.wins.sum(axis=0)

    def learn(self, batch, action, outcome, reward):
        batch.wins = batch.wins + 2.5 * reward * batch.one_hot(action)


class Stayer(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.paid = []

    def choose(self):
        return self.paid[-1] if self.paid else self.random.choice(self.model.actions)

    def learn(self, action, outcome, reward):
        self.paid += [action] if reward else []


@pytest.mark.slow
@pytest.mark.parametrize(
    "rule",
    [
        Counter(),
        Stayer,
        agents.RothErev(strength=1),
        agents.QLearning(order=0, explore=0.05),
        agents.Schema(),
    ],
    ids=["numpy", "agent", "roth-erev", "q-learning", "schema"],
)
def test_any_other_rule_learns_each_stimulus_as_it_would_a_bandit_of_its_own(rule):
    def shares_right(trials, action):
        late = trials[trials.groupby("organism").cumcount().between(20, 39)]
        return (late["action"] == action).groupby(late["organism"]).mean()

    size = 100
    bandit = Bandit(probabilities=[0.8, 0], actions=["left", "right"])
    alone = shares_right(run(bandit, rule, 40, size, size, seed=2).trials_table(), "left")
    model = run(KEYS, rule, 120, size, size)
    trials = model.trials_table()
    for stimulus, action in (("red", "left"), ("green", "right")):
        shares = shares_right(trials[trials["stimulus"] == stimulus], action)
        assert abs(shares.mean() - alone.mean()) <= 4 * math.hypot(shares.sem(), alone.sem())
        assert shares.mean() - 0.5 > 4 * shares.sem()
    assert len(model.agents) == size
    assert all(agent.model is model for agent in model.agents)


def test_a_copy_of_the_state_learns_from_its_own_stimulus_alone():
    model = Population(MAZE, [Group(Counter(), 1)], 1)
    model.run(50)
    trials = model.trials_table()
    wins = (
        1 + 2.5 * trials.groupby(["stimulus", "action"], observed=False)["reward"].sum().unstack()
    )
    expected = (wins["A"] / wins.sum(axis=1)).tolist()
    assert at_end(model)["p_A"].tolist() == pytest.approx(expected)
    organism = next(iter(model.agents))
    assert [organism.probabilities_for(s)[0] for s in wins.index] == pytest.approx(expected)


def test_state_that_cannot_be_copied_is_named():
    class Late(Counter):
        def learn(self, batch, action, outcome, reward):
            batch.last = action

    class Growing(Counter):
        def learn(self, batch, action, outcome, reward):
            batch.wins = np.vstack([batch.wins, reward])

    with pytest.warns(UserWarning, match="keeps 'last'"):
        run(KEYS, Late(), 2, 3)
    with pytest.raises(InputError, match="changes the shape of 'wins'"):
        run(KEYS, Growing(), 2, 3)


def test_a_subclass_of_delta_with_its_own_learning_keeps_whole_stimuli_unless_it_asks():
    class Doubled(Delta):
        def learn(self, batch, action, outcome, reward):
            super().learn(batch, action, outcome, 2 * reward)

    class Summed(Doubled):
        summed_over_elements = ("value",)

    class Tuned(Delta):
        pass

    task = Stimuli(actions=["A"], states={"a+b": {"A": PAYS}, "a": {}})
    for kind, values in ((Doubled, [1, 0]), (Summed, [2, 1]), (Tuned, [1, 0.5])):
        assert at_end(run(task, kind(rate=0.5, initial=0), 1, 2))["value_A"].tolist() == values


def test_likely_slips_are_warned_of():
    class InDictionary(Counter):
        def begin(self, batch):
            super().begin(batch)
            batch.notes = {}

    with pytest.warns(UserWarning, match="'notes' in a dict"):
        run(KEYS, InDictionary(), 1, 2)
    with pytest.warns(UserWarning, match="Nothing leads to the state 'green'"):
        Stimuli(actions=["A"], states={"red": {}, "green": {"A": PAYS}})
    with pytest.warns(UserWarning, match=r"'a\+b\+c'.* Keep rate below 0.667"):
        run(Stimuli(actions=["A"], states={"a+b+c": {}}), Delta(rate=0.7), 1, 2)
