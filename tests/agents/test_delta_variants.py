import mesa
import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from scipy import special

from thorndike.agents import Delta, Learner
from thorndike.core import InputError
from thorndike.model import (
    Bandit,
    Evolution,
    Group,
    Population,
    Scenario,
    ScenarioModel,
    Stimuli,
    check_rule,
)

BANDIT = Bandit(means=[0.7, 0.4, 0.2], sd=0.5)
KEYS = Stimuli(
    actions=list("ABC"),
    first={"red": 0.5, "green": 0.5},
    states={"red": {"A": {"reward": 1}}, "green": {"B": {"reward": 1}}},
)
VARIANTS = [
    {"loss_rate": 0.6},
    {"forget": 0.3},
    {"kernel": -1.5},
    {"kernel": 2, "kernel_rate": 0.25},
    {"loss_rate": 0.02, "forget": 0.1, "kernel": 1, "kernel_rate": 0.5},
]


def run(rule, task=BANDIT, size=5, trials=40, **options):
    model = Population(task, [Group(rule, size, "a")], 1, **options)
    model.run(trials)
    return model


def plain_loop(rows, rate=0.2, loss_rate=0.2, forget=0, kernel=0, kernel_rate=1):
    value, c = np.full(3, 0.3), np.zeros(3)
    for row in rows.itertuples():
        chosen = "ABC".index(row.action)
        for k in range(3):
            if k == chosen:
                error = row.reward - value[k]
                value[k] += (loss_rate if error < 0 else rate) * error
            else:
                value[k] += forget * (0.3 - value[k])
            c[k] += kernel_rate * ((k == chosen) - c[k])
    return special.softmax(3 * value + kernel * c)


@pytest.mark.parametrize("traits", VARIANTS, ids="+".join)
def test_each_variant_is_its_equations(traits):
    model = run(Delta(rate=0.2, beta=3, initial=0.3, **traits))
    for organism in model.agents:
        rows = model.trials_table().query(f"organism == {organism.unique_id}")
        assert organism.probabilities == pytest.approx(plain_loop(rows, **traits))


@pytest.mark.slow
def test_each_stimulus_forgets_and_repeats_on_its_own_trials():
    model = run(Delta(rate=0.2, beta=3, initial=0.3, **VARIANTS[-1]), KEYS)
    for organism in model.agents:
        for stimulus in ("red", "green"):
            rows = model.trials_table().query(f"organism == {organism.unique_id}")
            wanted = plain_loop(rows[rows["stimulus"] == stimulus], **VARIANTS[-1])
            assert organism.probabilities_for(stimulus) == pytest.approx(wanted)


def test_the_variants_keep_the_contract_and_do_nothing_at_their_defaults():
    check_rule(Delta(**VARIANTS[-1]))
    spread = {"distribution": "uniform", "low": 1, "high": 9}
    plain = run(Delta(beta=spread))
    held = run(Delta(beta=spread, loss_rate=0.1, forget=0, kernel=0, kernel_rate=1))
    columns = plain.organisms_table().columns
    assert_frame_equal(held.organisms_table()[columns], plain.organisms_table(), check_exact=True)
    assert Delta(loss_rate=None).to_data() == {"rate": 0.1, "beta": 5, "initial": 0.5}


def scenario(rule, changes):
    listed = [{"after": after, "set": {f"groups.0.{key}": value}} for after, key, value in changes]
    return Scenario(seed=1, trials=30, task=KEYS, groups=[Group(rule, 5)], changes=listed or None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["loss_rate", "forget", "kernel"])
def test_a_variant_can_begin_during_a_run(name):
    later = ScenarioModel(scenario(Delta(), [(5, "rate", 0.4), (10, name, 0.9)]))
    # Until it is set, loss_rate follows rate.
    changes = [(5, "rate", 0.4), (5, "loss_rate", 0.4), (10, name, 0.9)]
    always = ScenarioModel(scenario(Delta(loss_rate=0.1, forget=0, kernel=0), changes))
    for model in (later, always):
        model.run(30)
    without_trace = always.stimuli_table().drop(columns=[f"choice_trace_{a}" for a in "ABC"])
    assert_frame_equal(later.stimuli_table()[without_trace.columns], without_trace)
    assert set(later.organisms_table()[name]) == {0.9}


def test_what_cannot_begin_unplanned_says_so():
    model = ScenarioModel(scenario(Delta(), []))
    model.change({"groups.0.forget": 0.2})
    with pytest.raises(InputError, match="given from the start"):
        model.change({"groups.0.kernel": 1})
    with pytest.raises(InputError, match="was not given the trait `kernel`"):
        model.agents.set("kernel", 1)


@pytest.mark.slow
def test_a_variant_evolves_from_having_no_effect():
    evolution = Evolution(mutation={"loss_rate": 0.05})
    table = run(Delta(rate=0.3), KEYS, 50, 9, evolution=evolution, lifetime=3).generations_table()
    assert table["loss_rate_mean"][0] == pytest.approx(0.3)
    assert table["loss_rate_sd"][2] > 0.01


def test_a_learner_gains_the_variants_and_keeps_what_it_learned():
    agent = mesa.Agent(mesa.Model(rng=1))
    learner = Learner(agent, Delta(rate=0.5, beta=3, initial=0.3), actions=list("ABC"))
    learner.rate = 0.2
    assert learner.loss_rate == 0.2
    learner.learn(1, action="A")
    learner.loss_rate, learner.forget, learner.kernel = 0.6, 0.1, 2
    learner.learn(0, action="B")
    values = np.array([0.44 + 0.1 * (0.3 - 0.44), 0.3 - 0.6 * 0.3, 0.3])
    assert learner.probabilities == pytest.approx(special.softmax(3 * values + [0, 2, 0]))
