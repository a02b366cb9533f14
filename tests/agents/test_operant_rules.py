import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from thorndike import theory
from thorndike.agents import Bayesian, LinearOperator, RewardComparison
from thorndike.core import InputError, Repertoire, streams
from thorndike.model import Bandit, Group, Population, Record, ScenarioModel

START = [0.1, 0.3, 0.6]


def after(rule, *events):
    """One organism's state after some (action, reward) pairs."""
    batch = rule.newborn(streams.keys(1, 0, 1), Repertoire(tuple("ABC")), rule.draw_traits(1, 1))
    for action, reward in events:
        rule.learn(batch, np.int32([action]), np.int32([0]), np.float64([reward]))
    return batch


def fig2(size, **changes):
    model = ScenarioModel("zhang-fig2", **{"groups.0.size": size, "record.every": 10}, **changes)
    model.run_model()
    return model.population_table().set_index("trial")


def test_the_linear_operator_by_hand():
    assert_allclose(
        after(LinearOperator(rate=0.5, start=START), (0, 0.4)).p.T, [[0.28, 0.24, 0.48]]
    )


def test_a_reward_range_maps_rewards_to_the_unit_interval():
    mapped = after(LinearOperator(rate=0.5, start=START, reward_range=[-2, 3]), (0, 0.0))
    assert_allclose(mapped.p.T, [[0.28, 0.24, 0.48]])


def test_steps_are_clipped_and_counted():
    batch = after(LinearOperator(rate=1, start=START), (1, -0.1), (0, 2.0))
    assert batch.p.T.tolist() == [[1, 0, 0]]
    assert batch.events.total() == 2


def test_the_rate_may_be_a_function_of_p():
    rule = LinearOperator(rate=lambda p: 5 * p[0], start=START)
    assert_allclose(after(rule, (0, 0.4)).p.T, [[0.28, 0.24, 0.48]])
    model = Population(Bandit(means=[0.05, 0.03, 0.02]), [Group(rule)], rng=1)
    assert "bayes_A" not in model.population_table()


def test_reward_comparison_by_hand_and_at_the_edge():
    rule = RewardComparison(rate=0.5, baseline_rate=0.5, start=START)
    assert_allclose(after(rule, (0, 0.4), (2, 0.0)).p.T, [[0.308, 0.264, 0.428]])
    assert_allclose(after(rule, (0, -10.0)).p.T, [[0, 1 / 3, 2 / 3]], atol=1e-15)


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-50, 50)), max_size=60))
def test_probabilities_stay_on_the_simplex(events):
    for rule in (LinearOperator(rate=0.7, start=START), RewardComparison(rate=0.7, start=START)):
        p = after(rule, *events).p
        assert p.min() >= 0
        assert p.sum() == pytest.approx(1, abs=1e-12)


def test_a_bayesian_with_sure_rewards_is_eq_11_and_can_change_its_mind():
    task = Bandit(means=[9, 0, 1], phases=[{"after": 100, "means": [0, 9, 1]}])
    model = Population(task, [Group(Bayesian(rate=1, start=START), 1)], rng=1)
    model.step()
    organism = next(iter(model.agents))
    assert_allclose(organism.probabilities, theory.stationary_posterior(START, [9, 0, 1], 1))
    model.run(199)
    assert_allclose(organism.probabilities, [0.25, 0.75, 0], atol=1e-9)


def test_the_population_has_the_reference_mean_and_spread():
    rows = fig2(200_000).loc[[30, 100, 150, 200]]
    error = 4 * np.sqrt(2) * 0.0006  # both sides are samples
    assert_allclose(rows["p_A"], [0.1912, 0.5044, 0.6990, 0.8216], atol=error)
    assert_allclose(rows["sd_A"], [0.109, 0.255, 0.274, 0.256], atol=error)
    assert_allclose(rows["bayes_A"], [0.1966, 0.5866, 0.8224, 0.9347], atol=5e-5)
    assert rows["expected_reward"].iloc[-1] == pytest.approx(0.0461, abs=1e-4)


def test_a_slightly_wrong_rate_misses_the_reference():
    assert abs(fig2(200_000, **{"groups.0.rate": 1.03}).loc[150, "p_A"] - 0.6990) > 0.0034


def test_the_gap_to_eq_10_halves_with_the_rate():
    ends = [
        fig2(100_000, trials=100 * n, **{"groups.0.rate": 1 / n}).iloc[-1] for n in (1, 2, 4, 8)
    ]
    gaps = np.array([row["p_A"] - row["bayes_A"] for row in ends])
    assert_allclose(gaps, [-0.082, -0.045, -0.023, -0.012], atol=0.004)
    assert_allclose(gaps[1:] / gaps[:-1], 0.5, atol=0.1)


@pytest.mark.parametrize(("start", "in_b", "in_c"), [(START, 0.040, 0), ("uniform", 0.065, 0.0014)])
def test_wrong_absorption(start, in_b, in_c):
    end = fig2(100_000, trials=1500, **{"groups.0.start": start, "record.organisms": 0}).iloc[-1]
    assert end["absorbed_B"] == pytest.approx(in_b, abs=0.004)
    assert end["absorbed_C"] == pytest.approx(in_c, abs=0.0006)


def test_varied_starts_are_predicted_one_by_one():
    assert fig2(200_000, trials=150, **{"groups.0.start": "uniform"}).loc[
        150, "bayes_A"
    ] == pytest.approx(0.866, abs=0.002)


def test_reward_comparison_follows_eq_10_at_a_small_rate():
    group = Group(RewardComparison(rate=0.1, start=START), 5_000)
    model = Population(Bandit(means=[0.05, 0.03, 0.02]), [group], 1, record=Record(every=1000))
    model.run(1000)
    assert model.population_table()["p_A"].iloc[-1] == pytest.approx(0.5866, abs=0.005)


@pytest.mark.parametrize(
    ("task", "keywords", "message"),
    [
        (Bandit(means=[0.1, -0.1]), {}, "Set reward_range"),
        (
            Bandit(means=[0.1, 0.2], phases=[{"after": 5, "means": [3, 1]}]),
            {"rate": 1},
            "not pass 1",
        ),
        (Bandit(means=[1, 5]), {"reward_range": [0, 4]}, "from 0 to 4"),
        (Bandit(means=[0.1, 0.2]), {"start": START}, "groups.0.start: has 3 probabilities"),
        (Bandit(means=[0.1, 0.2]), {"rate": [0.1, 0.2]}, "has 2 values for 100 organisms"),
    ],
)
def test_a_rule_that_cannot_face_its_task_is_refused(task, keywords, message):
    with pytest.raises(InputError, match=message):
        Population(task, [Group(LinearOperator(**keywords))])
