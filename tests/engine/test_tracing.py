"""A traced method gives what its own NumPy gives, or is refused with its line."""

import math
import random
import re
import types

import mesa
import numpy as np
import pytest
import scipy.special
from built_in_rules import FOR_ANY_TASK
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from thorndike.agents import Delta, Learner, Learners, LinearOperator
from thorndike.core import RULES, InputError, Repertoire, Rule, Task, Trait, parameter, softmax
from thorndike.engine.tracing.methods import step_of
from thorndike.model import Bandit, Chain, Group, Population, Record, check_rule, check_task
from thorndike.studies import fit, read_choices

COMPILED = [name for name in FOR_ANY_TASK if RULES[name].compiled]
VARIANTS = {"loss_rate": 0.3, "forget": 0.1, "kernel": 0.7, "kernel_rate": 0.4, "bias": 0.2}


def bandit(n_actions):
    return Bandit(probabilities=np.linspace(0.2, 0.8, n_actions).tolist())


def lived(task, rule, trials=30):
    model = Population(task, [Group(rule, 23)], 1, record=Record(every=trials, organisms=23))
    model.run(trials)
    return model


def is_in_loop(model):
    return model.cohorts[0].tiles[0]._cycle.compiled is not None


def in_numpy(owner):
    plain = type("Plain", (type(owner),), {"compiled": False, "independent": True})
    return plain(**{name: getattr(owner, name) for name in owner.model_fields_set})


def assert_same_lives(traced, plain):
    assert is_in_loop(traced)
    assert not is_in_loop(plain)
    for table in (Population.trials_table, Population.organisms_table):
        one, other = (table(model).drop(columns="group") for model in (traced, plain))
        assert_frame_equal(one, other, rtol=1e-12, atol=1e-12, check_like=True, check_dtype=False)
    assert +traced.cohorts[0].events() == +plain.cohorts[0].events()


def assert_as_in_numpy(rule, task):
    assert_same_lives(lived(task, rule), lived(task, in_numpy(rule)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "task",
    [bandit(1), bandit(3), Bandit(means=np.linspace(0.1, 0.9, 9).tolist(), sd=0.4), Chain()],
    ids=["one", "three", "nine with noise", "chain"],
)
@pytest.mark.parametrize("name", [*COMPILED, "variants"])
def test_each_built_in_rule(name, task):
    rule = Delta(**VARIANTS) if name == "variants" else RULES[name]()
    if rule.full_feedback and not task.repertoire().full_feedback:
        pytest.skip("a chain gives no full feedback")
    assert_as_in_numpy(rule, task)


class Base(Rule):
    rate: Trait = parameter(0.3, "A rate.", low=0, high=1)

    def begin(self, batch):
        batch.q = np.linspace(0, 1, batch.n_actions)[:, None] * batch.uniform()
        batch.s = np.zeros(batch.size)
        batch.n = np.zeros((batch.n_actions, batch.size), int)
        batch.m = np.eye(batch.n_actions)[:, :, None].repeat(batch.size, axis=-1)

    def probabilities(self, batch):
        return softmax(batch.q + batch.s * batch.n, 2)

    def learn(self, batch, action, outcome, reward):
        pass


def rule_that(*lines, **names):
    """A compiled rule whose `learn` is these lines."""
    names |= {
        "np": np,
        "math": math,
        "special": scipy.special,
        "softmax": softmax,
        "random": random,
        "__name__": "a_users_file",
    }
    body = "\n    ".join(["cols = np.arange(b.size)", *lines])
    exec(f"def learn(self, b, action, outcome, reward):\n    {body}", names)
    rule = type("Mine", (Base,), {"compiled": True, "learn": names["learn"]})()
    return rule, names


IDIOMS = {
    "indexing": [
        "b.q[action, cols] += b.rate * (reward - b.q[action, cols])",
        "b.n[action, cols] += 1",
        "b.s = np.take_along_axis(b.q, action[None], 0)[0] * TABLE[outcome]",
        "b.s += b.q.T[cols, action - 1]",
    ],
    "masks": [
        "won = reward > 0",
        "b.s[won] += b.rate[won] / 9",
        "b.q[:, ~won] *= 0.9",
        "b.q[b.one_hot(action) > 0] = 0.4",
    ],
    "new arrays": [
        "e = np.zeros((b.n_actions, b.size))",
        "e[action, cols] = reward",
        "b.q = np.clip(b.q + e / 3 - np.eye(b.n_actions)[action].T / 7, -1, 1)",
        "b.s = np.array([reward, b.s], dtype=float).mean(axis=0) / (1 + b.trial)",
    ],
    "reductions": [
        "best = b.q.argmax(axis=0)",
        "b.n += b.one_hot(best).astype(int) * (b.q > 0.2).any(axis=0)",
        "b.s = b.q.std(axis=0) - b.q.cumsum(axis=0)[-1] / 9 + (b.q > 0).sum(axis=0) / 50",
        "b.s += np.var(b.q, axis=0, ddof=1) - np.std(b.q, 0, keepdims=True)[0]",
        "b.q += (np.argmin(b.q, axis=0) == np.arange(b.n_actions)[:, None]) * reward / 5",
    ],
    "matrices": [
        "x = b.one_hot(action) + 0.1",
        "gain = np.einsum('ijn,jn->in', b.m, x)",
        "gain /= (gain * x).sum(axis=0) + 1",
        "b.q += gain * (reward - (b.q.T[:, None] @ x.T[:, :, None])[:, 0, 0])",
        "b.m -= gain[:, None] * np.einsum('in,ijn->jn', x, b.m)[None]",
    ],
    "functions": [
        "b.s = np.tanh(reward - b.s) * special.expit(b.s) + np.log1p(abs(b.s)) ** 1.5 / 9",
        "b.q = special.softmax(np.exp(b.q) - np.sign(b.s), axis=0) - special.logsumexp(b.q, 0) / 9",
        "b.q += np.select([b.q > 0.3, b.q > 0.1], [-0.1, 0.1], 0) + np.exp(-900 - b.q**2)",
    ],
    "softmax changed in place": ["p = self.probabilities(b)", "p[0] *= 2", "b.q += p / 9"],
    "blanks and sets": [
        "b.q *= ~np.isin(b.trial, [10, 20])",
        "some = np.where(b.one_hot(action) > 0, np.nan, b.q + reward)",
        "b.s = np.nanmax(some, axis=0) - np.nanmean(some, axis=0) + np.logaddexp.reduce(b.q) / 9",
        "whole = np.zeros_like(action)",
        "whole[:] = reward * 1.5",
        "b.q += softmax(b.q * 900, -b.rate) * whole / 9",
    ],
    "draws": [
        "b.s = b.uniform() / 9 + b.normal() / 9 - b.uniform(7) / 9",
        "b.q += b.one_hot(b.sample(self.probabilities(b))) / 5",
        "b.events['lucky'] += np.count_nonzero(b.s > 0)",
        "b.prediction_error = reward * 2",
    ],
}


@pytest.mark.parametrize("n_actions", [2, pytest.param(6, marks=pytest.mark.slow)])
@pytest.mark.parametrize("idiom", IDIOMS)
def test_what_rules_are_written_with(idiom, n_actions):
    rule, _ = rule_that(*IDIOMS[idiom], TABLE=np.array([0.1, -0.2]))
    assert_as_in_numpy(rule, bandit(n_actions))


TERMS = st.recursive(
    st.sampled_from(
        ["b.q", "b.s", "b.rate", "reward", "b.one_hot(action)", "0.3", "b.n", "b.trial"]
    ),
    lambda term: st.one_of(
        st.builds("({} {} {})".format, term, st.sampled_from("+-*"), term),
        st.builds("({} / (1 + abs({})))".format, term, term),
        st.builds("np.{}({}, {})".format, st.sampled_from(["maximum", "minimum"]), term, term),
        st.builds("np.where(reward > 0, {}, {})".format, term, term),
        st.builds("np.exp(-abs({}))".format, term),
        st.builds("(b.q + {}).{}(axis=0)".format, term, st.sampled_from(["sum", "max", "mean"])),
        st.builds("(b.q * {})[action, cols]".format, term),
    ),
    max_leaves=6,
)


@pytest.mark.slow
@settings(max_examples=15, deadline=None)
@given(first=TERMS, second=TERMS, n_actions=st.sampled_from([2, 3, 7]))
def test_random_small_rules(first, second, n_actions):
    """One trial at a time, since a random rule may amplify its rounding."""
    lines = f"b.q += np.tanh({first})", f"b.s = np.tanh((b.q * 0 + {second}).min(axis=0))"
    rule, _ = rule_that(*lines)
    rng = np.random.default_rng(0)
    traced = rule.newborn(np.arange(9, dtype=np.uint64), bandit(n_actions).repertoire(), {})
    traced.rate = rng.random(9)
    for trial in range(1, 6):
        traced.trial = trial
        plain = traced.take(np.arange(9))
        told = (
            rng.integers(n_actions, size=9, dtype=np.int32),
            np.zeros(9, np.int32),
            rng.normal(size=9),
        )
        step_of(rule, "learn", traced)(rule, traced, *told)
        rule.learn(plain, *told)
        for name in ("q", "s"):
            np.testing.assert_allclose(
                vars(traced)[name], vars(plain)[name], rtol=1e-12, atol=1e-12
            )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("if reward[0] > 0: b.s += 1", "np.where"),
        ("b.s = np.array([max(r, 0) for r in reward])", "np.where"),
        ("b.s += math.exp(reward[0])", "np.exp"),
        ("b.s += reward - reward.mean()", "different organisms"),
        ("b.q -= b.q.max()", "different organisms"),
        ("b.s = np.roll(reward, 1)", "different organisms"),
        ("b.s += reward[0]", "different organisms"),
        ("b.s = reward * cols", "different organisms"),
        ("m = b.s < 5; b.q[action[m], cols[m]] += reward[m]", "picked by a mask"),
        ("b.s += reward[reward > 0]", "picked by a mask"),
        ("b.s += random.random() < 0.3", "batch.uniform"),
        ("b.last = action", "Make 'last' in `begin`"),
        ("b.s += np.random.random(b.size)", "batch.uniform"),
        ("b.q = np.sort(b.q, axis=0)", "np.where"),
        ("b.q = b.q[:1]", "changes the shape of 'q'"),
        ("b.n = b.n + 0.5", "holds whole numbers"),
        ("b.s = b.typo", "typo"),
        ("b.s += b.model.steps", "batch.model"),
        ("self.count = 1", "on the batch"),
    ],
)
def test_what_cannot_be_traced_is_refused_with_its_line(line, cause):
    with pytest.raises(InputError, match=f"(?s)Mine.learn cannot .* line 3.*{re.escape(cause)}"):
        lived(bandit(2), rule_that(line)[0])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("b.s += reward / len(reward)", "another 's' than its NumPy"),
        ("b.s += RNG.random()", "changes 'RNG'"),
        ("LOG.append(1)", "changes 'LOG'"),
        ("b.s += 1 / b.size", "another 's' than its NumPy"),
        ("b.s = b.rate", "one array"),
    ],
)
def test_what_only_a_whole_trace_shows_is_refused(line, cause):
    rule, _ = rule_that(line, RNG=np.random.default_rng(1), LOG=[])
    with pytest.raises(InputError, match=cause):
        lived(bandit(2), rule)


def test_an_index_out_of_bounds_and_bad_probabilities_are_found_when_they_happen():
    rule, _ = rule_that("b.s = b.q[action + (b.trial > 20), cols]")
    with pytest.raises(InputError, match=r"out of bounds at .* line 3"):
        lived(bandit(2), rule)

    class Swelling(Base):
        compiled = True

        def probabilities(self, batch):
            return np.full((2, batch.size), 0.5) + (batch.trial == 9)

    with pytest.raises(InputError, match="sum to 1"):
        lived(bandit(2), Swelling())


class Caller:
    step = 3.0

    def __call__(self):
        return self.step


def test_what_a_parents_method_reads_is_watched_too():
    parent, names = rule_that("b.s += STEP", STEP=3.0)

    class Child(type(parent)):
        compiled = True

        def learn(self, batch, action, outcome, reward):
            super().learn(batch, action, outcome, reward)

    model = lived(bandit(2), Child(), 2)
    names["STEP"] = 5.0
    model.run(1)
    assert set(model.organisms_table()["s"]) == {3 + 3 + 5}


@pytest.mark.parametrize("compiled", [True, False])
def test_a_passing_nan_is_not_taken_for_the_first_action(compiled):
    rule, _ = rule_that("b.s = np.where(b.trial == 5, np.nan, np.zeros(b.size))")
    with pytest.raises(InputError, match="are NaN"):
        lived(bandit(2), rule if compiled else in_numpy(rule))


def test_a_softmax_takes_a_negative_beta():
    assert softmax(np.array([[0.0], [100.0]]), -10)[:, 0] == pytest.approx([1, 0])


@pytest.mark.parametrize(
    ("term", "change"),
    [
        ("STEP", lambda names: names.update(STEP=5.0)),
        ("LIST[0]", lambda names: names["LIST"].insert(0, 5.0)),
        ("ARRAY[action]", lambda names: names["ARRAY"].fill(5.0)),
        ("CONFIG.step", lambda names: setattr(names["CONFIG"], "step", 5.0)),
        ("Caller()", lambda names: setattr(names["Caller"], "step", 5.0)),
        ("helper()", lambda names: exec("def helper(): return 5.0", names)),
    ],
)
def test_a_value_from_outside_takes_effect_when_it_changes(term, change):
    outside = {
        "STEP": 3.0,
        "LIST": [3.0],
        "ARRAY": np.full(2, 3.0),
        "helper": lambda: 3.0,
        "Caller": Caller(),
    }
    rule, names = rule_that(f"b.s += {term}", **outside, CONFIG=types.SimpleNamespace(step=3.0))
    model = lived(bandit(2), rule, 2)
    learner = Learner(mesa.Agent(mesa.Model()), rule, ["A", "B"])
    learner.learn(0, action=learner.choose())
    assert learner._watched
    change(names)
    model.run(1)
    learner.choose()
    learner.learn(0)
    assert set(model.organisms_table()["s"]) == {3 + 3 + 5}
    assert learner.values["s"] == 3 + 5


@pytest.mark.parametrize("in_one_call", [False, True])
def test_a_learner_follows_a_global_that_brings_in_the_trial_and_a_draw_after_its_choice(
    in_one_call,
):
    rule, names = rule_that("b.s += b.trial + b.uniform() if NOISY else 1", NOISY=False)

    def life(rule):
        agent = mesa.Agent(mesa.Model(rng=1))
        agent.learner = Learner(agent, rule, ["A", "B"])
        learner = Learners([agent]) if in_one_call else agent.learner
        for trial in range(5):
            learner.choose()
            names["NOISY"] = trial in (2, 3)
            learner.learn([1] if in_one_call else 1)
        return agent.learner.values["s"]

    assert life(rule) == pytest.approx(life(in_numpy(rule)), rel=1e-12)


def test_a_learner_is_told_of_probabilities_that_go_wrong_after_its_first_trial():
    class Drifting(Base):
        compiled = True

        def probabilities(self, batch):
            return np.ones((2, batch.size)) / 2 + batch.s

        def learn(self, batch, action, outcome, reward):
            batch.s += reward

    learner = Learner(mesa.Agent(mesa.Model()), Drifting(), ["A", "B"])
    learner.learn(1, action=learner.choose())
    with pytest.raises(InputError, match="sum to 1"):
        learner.choose()


def test_two_rules_of_one_class_keep_their_own_parameters():
    task = Bandit(means=[1.0, 1.0])
    for high in (1, 2, 4):
        first = lived(task, LinearOperator(rate=0.4, reward_range=[0, high]), 1).agents[0]
        assert first.probabilities.max() == pytest.approx(0.5 + 0.4 / high * 0.5)


def test_a_method_that_is_too_long_is_left_to_numpy():
    rule, _ = rule_that("b.m += b.m.swapaxes(0, 1) * reward / 99", "b.q += b.m[0] / 99")
    model, plain = (lived(bandit(30), each) for each in (rule, in_numpy(rule)))
    assert not is_in_loop(model)
    assert model.trials_table()["action"].tolist() == plain.trials_table()["action"].tolist()


class Thompson(Base):
    compiled = True

    def choose(self, batch):
        return (batch.q + np.stack([batch.normal() for _ in batch.q])).argmax(axis=0)

    def learn(self, batch, action, outcome, reward):
        batch.q += batch.rate * batch.one_hot(action) * (reward - batch.q)


def test_a_rule_that_chooses_in_its_own_way():
    assert_as_in_numpy(Thompson(), bandit(3))
    check_rule(Thompson())


class Door(Task):
    compiled = True
    chances: list[float] = parameter([0.2, 0.9], "That each action pays, in the room.")

    def repertoire(self):
        return Repertoire(("push", "pull"), rewards=(0, 1), stimuli=("door", "room"))

    def begin(self, world):
        world.stimulus = 0

    def respond(self, world, action):
        is_paid = (world.stimulus == 1) & (world.uniform() < np.array(self.chances)[action])
        enters = (world.stimulus == 0) & (action == 0)
        world.stimulus = enters.astype(int)
        world.ended = ~enters
        return 0, is_paid


def test_a_task_is_compiled_in_the_same_way():
    rule = RULES["a-learning"]()
    assert_same_lives(lived(Door(), rule), lived(in_numpy(Door()), rule))
    check_task(Door())


def test_two_names_for_one_array_are_refused():
    class Twins(Door):
        compiled = True

        def begin(self, world):
            super().begin(world)
            world.a = world.b = np.zeros(world.size)

    with pytest.raises(InputError, match="'b' and 'a' one array"):
        lived(Twins(), Delta())


class MyDelta(Rule):
    compiled = True
    lapse = 0.0
    rate: Trait = parameter(0.1, "The rate.", low=0, high=1, scale="log")
    beta: Trait = parameter(5.0, "The inverse temperature.", low=0, usual=(0, 20), scale="log")

    def begin(self, batch):
        batch.value = np.full((batch.n_actions, batch.size), 0.5)

    def probabilities(self, batch):
        return softmax(batch.value, batch.beta)

    def learn(self, batch, action, outcome, reward):
        batch.value += batch.one_hot(action) * batch.rate * (reward - batch.value)


@pytest.mark.parametrize("beta", [3, 5_000])
def test_a_users_copy_of_delta_has_its_likelihood_even_where_probabilities_underflow(beta):
    choices = read_choices(lived(bandit(3), Delta()).trials_table(), "organism", "action", "reward")
    fits = fit(choices, [Delta, MyDelta], fix={"rate": 0.4, "beta": beta}).fits
    built_in, own = fits["nll"].to_numpy().reshape(2, -1)
    np.testing.assert_allclose(own, built_in, rtol=1e-12)


def test_a_users_rule_is_compiled_in_a_learner_and_in_a_whole_set():
    def lives(rule):
        agents = mesa.Agent.create_agents(mesa.Model(rng=1), 4)
        for agent in agents:
            agent.learner = Learner(agent, rule, [0, 1])
        learners = Learners(agents)
        for _ in range(9):
            learners.learn(learners.choose())
        return agents[0].learner._pool, learners.probabilities

    (pool, own), (_, built_in) = lives(MyDelta()), lives(Delta())
    assert pool is not None
    np.testing.assert_allclose(own, built_in, rtol=1e-12)
