import pickle
from collections import Counter

import mesa
import numpy as np
import pandas as pd
import pytest

from thorndike.agents import Delta, Fixed, Harley, Learner, Learners, LinearOperator
from thorndike.core import RULES, InputError, Rule, Trait, parameter

ABC = ["A", "B", "C"]
PAYS = {"A": 0.9, "B": 0.4, "C": 0.0}
OWN = [0.6, 0.3, 0.1]


class Habit(Rule):
    def begin(self, batch):
        batch.weight = np.ones((batch.n_actions, batch.size))

    def probabilities(self, batch):
        return batch.weight / batch.weight.sum(axis=0)

    def learn(self, batch, action, outcome, reward):
        batch.weight += reward * batch.one_hot(action)


class OwnDraw(Habit):
    def choose(self, batch):
        return batch.sample(self.probabilities(batch), 3)


class OwnCopying(Habit):
    copying: Trait = parameter(7.0, "")


each_rule = pytest.mark.parametrize(
    "rule", [Delta(), LinearOperator(), Harley(), Habit(), OwnDraw()], ids=lambda rule: rule.label
)


def herd(rule, size=6, actions=ABC, seed=1):
    model = mesa.Model(rng=seed)
    agents = mesa.Agent.create_agents(model, size)
    for agent in agents:
        agent.learner = Learner(agent, rule, actions)
    return list(agents)


def one(rule, actions=ABC):
    return herd(rule, 1, actions)[0].learner


def live(learner, trials=30, **keywords):
    choices = []
    for _ in range(trials):
        choices.append(learner.choose(**keywords))
        learner.learn(PAYS[choices[-1]])
    return choices


def assert_shares(choices, expected):
    expected = np.array(expected)
    shares = np.array([choices.count(action) for action in ABC]) / len(choices)
    assert (abs(shares - expected) <= 4 * np.sqrt(expected * (1 - expected) / len(choices))).all()


@pytest.mark.parametrize("conformity", [-1, 0, 1, 2.5])
@pytest.mark.parametrize("offered", [None, ["B", "C"], ["A", "B"]])
def test_choices_follow_the_equation_among_what_is_on_offer(conformity, offered):
    learner = one(Fixed(start=OWN, copying=0.7, conformity=conformity))
    seen = {"A": 0, "B": 1, "C": 3}
    is_offered = np.isin(ABC, offered or ABC)
    own = OWN * is_offered
    weights = np.array([n**conformity if n else 0 for n in seen.values()]) * is_offered
    choices = [learner.choose(seen=seen, offered=offered) for _ in range(2000)]
    assert_shares(choices, 0.3 * own / own.sum() + 0.7 * weights / weights.sum())
    assert learner.probabilities == pytest.approx(OWN)


@pytest.mark.parametrize("rule", [OwnDraw(copying=0.5)])
def test_a_users_rule_copies_too(rule):
    learner = one(rule)
    choices = [learner.choose(seen=["B", "C", "C", "C"]) for _ in range(2000)]
    assert_shares(choices, 0.5 / 3 + 0.5 * np.array([0, 0.25, 0.75]))


def test_every_way_to_say_what_was_seen_is_the_same():
    def choices(seen):
        learner = one(Fixed(start=OWN, copying=0.8))
        return [learner.choose(seen=seen()) for _ in range(50)]

    names = ["C", None, "B", "C"]
    for seen in (iter, tuple, np.array, Counter, lambda _: {"B": 1.0, "C": np.int8(2)}):
        assert choices(lambda seen=seen: seen(names)) == choices(lambda: names)
    assert choices(lambda: "C") == choices(lambda: ["C"]) != choices(lambda: names)


def test_an_action_may_be_a_tuple_or_a_number():
    assert one(Delta(copying=1), [(0, 0), (0, 1)]).choose(seen=(0, 1)) == (0, 1)
    learner = one(Delta(copying=1), range(20))
    assert [learner.choose(seen=seen) for seen in (0, [7], (9, 9))] == [0, 7, 9]


@each_rule
def test_without_copying_or_anyone_to_copy_no_choice_changes(rule):
    alone = live(one(rule))
    assert live(one(rule), seen=["C"]) == alone
    assert live(one(rule.replace(copying=0)), seen=["C"]) == alone
    for nobody in (None, [], [None], {"C": 0}):
        assert live(one(rule.replace(copying=1)), seen=nobody) == alone


@each_rule
def test_what_was_seen_holds_for_one_choice(rule):
    watcher, other = one(rule.replace(copying=1)), one(rule)
    assert watcher.choose(seen="C") == "C"
    other.choose()
    assert live(watcher) == live(other)


def test_what_is_not_on_offer_counts_as_nobody():
    offered = ["A", "B"]
    copier = one(Delta(copying=1))
    assert live(copier, seen="C", offered=offered) == live(one(Delta()), offered=offered)


def test_a_series_must_say_whether_it_holds_actions_or_counts():
    learner = one(Delta(copying=1), [0, 1, 2])
    actions = pd.Series([0, 0, 1])
    for seen in (actions, actions.value_counts()):
        with pytest.raises(InputError, match=r"seen: a Series.*tolist.*to_dict"):
            learner.choose(seen=seen)
    for seen in (actions.tolist(), actions.value_counts().to_dict()):
        assert {learner.choose(seen=seen) for _ in range(50)} == {0, 1}


@pytest.mark.parametrize(
    ("seen", "message"),
    [
        *((seen, "unknown action") for seen in (["A", "D"], "AB", 3, [["A"]], {"D": 0})),
        *(({"A": n}, "whole number") for n in (-1, 0.5, np.nan, np.inf, "2", None, True, 2**31)),
    ],
)
@pytest.mark.parametrize("rule", [Delta(), Delta(copying=0.5), Habit(copying=0.5)])
def test_a_mistake_is_named_and_loses_nothing(rule, seen, message):
    agents = herd(rule, 2)
    with pytest.raises(InputError, match=f"(?i)seen.*{message}"):
        agents[0].learner.choose(seen=seen)
    for more in ({}, {"offered": [ABC, ABC]}):
        with pytest.raises(InputError, match=f"(?i)seen.*{message}"):
            Learners(agents).choose(seen=["A", seen], **more)
    assert [agent.learner.trial for agent in agents] == [0, 0]


def test_learners_refuse_one_mapping_for_all():
    with pytest.raises(InputError, match="one value for each of 2 agents"):
        Learners(herd(Delta(), 2)).choose(seen={"A": 3, "B": 1})


def test_a_rule_that_cannot_copy_says_why():
    learner = one(RULES["schema"]())
    with pytest.raises(InputError, match="cannot copy"):
        learner.choose(seen=[])
    with pytest.raises(InputError, match="cannot copy"):
        learner.copying = 0.5
    with pytest.raises(InputError, match="cannot copy"):
        learner.offspring(mesa.Agent(mesa.Model()), {"copying": 0.1})


def test_a_rule_may_declare_a_copying_of_its_own():
    learner = one(OwnCopying())
    learner.copying += 1
    assert learner.traits == {"copying": 8}
    with pytest.raises(InputError, match="of its own"):
        learner.choose(seen="A")


@each_rule
@pytest.mark.parametrize("stimuli", [(None, None), ("red", "red+tone")])
@pytest.mark.parametrize("before", [0, 5])
@pytest.mark.filterwarnings("error")
def test_copying_can_begin_at_any_time(rule, stimuli, before):
    given, gained = one(rule.replace(copying=0.6, conformity=2)), one(rule)
    assert (gained.copying, gained.conformity) == (0, 1)
    assert "copying" not in gained.traits
    for stimulus in stimuli:
        assert live(given, before, stimulus=stimulus) == live(gained, before, stimulus=stimulus)
    with pytest.raises(InputError, match="copying"):
        gained.copying = 2
    gained.copying = 0.6
    gained.conformity = 2
    saved = pickle.loads(pickle.dumps(gained))
    for stimulus in (*stimuli, stimuli[0] and "new"):
        scene = {"stimulus": stimulus, "seen": ["B", "C", "C"]}
        assert live(given, **scene) == live(gained, **scene) == live(saved, **scene)
    assert gained.rule == given.rule


def test_copying_mutates_though_the_rule_was_not_given_it():
    model = mesa.Model(rng=3)  # an AgentSet alone would not keep its agents alive
    children = mesa.Agent.create_agents(model, 300)
    parent = one(Delta())
    born = [parent.offspring(child, {"copying": 0.1}) for child in children]
    half_normal_mean, half_normal_sd = 0.1 * np.sqrt([2 / np.pi, 1 - 2 / np.pi])
    mean = np.mean([learner.copying for learner in born])
    assert mean == pytest.approx(half_normal_mean, abs=4 * half_normal_sd / np.sqrt(300))
    assert {learner.conformity for learner in born} == {1}
    assert born[0].offspring(children[0]).copying == born[0].copying
    assert "copying" not in parent.traits


@each_rule
@pytest.mark.parametrize("more", [{}, {"offered": ["A", "C"]}, {"stimulus": "red"}])
def test_one_call_gives_what_each_alone_would(rule, more):
    if isinstance(rule, OwnDraw) and "offered" in more:
        more = {}
    singly, together = herd(rule), herd(rule)
    learners = Learners(together)
    actions = [None] * 6
    for trial in range(30):
        seen = [actions[:n] for n in range(6)]
        actions = [a.learner.choose(seen=saw, **more) for a, saw in zip(singly, seen, strict=True)]
        for_each = {key: [value] * 6 for key, value in more.items()}
        assert learners.choose(seen=map(iter, seen), **for_each) == actions
        if trial < 5:  # between a choice and its reward
            singly[trial].learner.copying = together[trial].learner.copying = 0.2 * trial
        for agent, action in zip(singly, actions, strict=True):
            agent.learner.learn(PAYS[action])
        learners.learn([PAYS[action] for action in actions])
    assert (Learners(singly).probabilities == learners.probabilities).all()


def test_harleys_memory_is_a_trait():
    learner = one(Harley(memory=0.9, residual=1))
    learner.memory = 0.5
    learner.learn(2, action="A")
    learner.learn(1, action="B")
    assert learner.probabilities == pytest.approx(np.array([2, 2, 1]) / 5)
    assert learner.memory == learner.rule.memory == 0.5
    assert learner.offspring(mesa.Agent(mesa.Model(rng=1)), {"memory": 0.1}).memory != 0.5


@pytest.mark.parametrize(("copying", "reference"), [(0, 0.217), (0.3, 0.527)])
def test_collective_rescue_in_a_plain_mesa_model(copying, reference):
    n_bands, band = 100, 10
    rule = Delta(rate=0.5, beta=7, initial=0, copying=copying, conformity=2)
    agents = herd(rule, n_bands * band, ["A", "B"])
    learners = Learners(agents)
    actions = [None] * len(agents)
    risky = []
    for _ in range(150):
        starts = [n - n % band for n in range(len(agents))]
        seen = [actions[at:n] + actions[n + 1 : at + band] for n, at in enumerate(starts)]
        actions = learners.choose(seen=seen)
        risky.append(np.array(actions) == "B")
        learners.learn(np.where(risky[-1], agents[0].model.rng.normal(1.5, 1, len(agents)), 1))
    by_band = np.reshape(risky[75:], (75, n_bands, band)).mean(axis=(0, 2))
    assert by_band.mean() == pytest.approx(reference, abs=4 * by_band.std() / np.sqrt(n_bands))


def test_a_conformity_that_means_something_else_cannot_go_with_copying():
    class Strict(Delta):
        conformity: Trait = parameter(0.5, "Something else.")

    with pytest.raises(InputError, match="'conformity' is a name of the engine's"):
        one(Strict(copying=0.5))
