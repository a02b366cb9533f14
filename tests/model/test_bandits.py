import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from thorndike import theory
from thorndike.agents import Aspiration, Fixed, LinearOperator, RothErev
from thorndike.core import InputError
from thorndike.model import Bandit, Continuum, Group, Population


def run(task, rule, trials, size=100):
    model = Population(task, [Group(rule, size)], 1)
    model.run(trials)
    return model


def test_a_phase_holds_from_the_trial_after():
    task = Bandit(means=[1, 2], phases=[{"after": 2, "means": [3, 4]}, {"after": 3, "sd": 0}])
    rewards = run(task, Fixed(start=[1, 0]), 4).population_table()["reward"]
    assert rewards.tolist()[1:] == [1, 1, 3, 3]


def jumping(to):
    return lambda trial: [0.5, 0.2] if trial <= 30 else [to, 0.2]


@pytest.mark.parametrize(
    ("rule", "to", "problem"),
    [
        (LinearOperator(rate=0.1), 50, "must not pass 1"),
        (LinearOperator(), -1, "needs rewards of 0 or more"),
        (LinearOperator(reward_range=[0, 1]), 2, "needs rewards from 0 to 1"),
        (RothErev(), -1, "needs rewards of 0 or more"),
    ],
)
def test_a_function_that_comes_to_pay_what_a_rule_cannot_take_is_refused(rule, to, problem):
    model = Population(Bandit(means=jumping(to)), [Group(rule, 3)], 1)
    model.run(30)
    with pytest.raises(InputError, match=problem):
        model.run(30)
    assert model.trial == 30


def test_a_rule_that_needs_a_functions_range_must_be_told_it():
    with pytest.raises(InputError, match="range of rewards"):
        run(Bandit(means=jumping(10)), Aspiration(), 1)
    told = Bandit(means=jumping(10), rewards=[0.2, 10])
    in_phases = Bandit(means=[0.5, 0.2], phases=[{"after": 30, "means": [10, 0.2]}])
    tables = [run(task, Aspiration(), 40).population_table() for task in (told, in_phases)]
    assert tables[0].equals(tables[1])
    with pytest.raises(InputError, match="on trial 31"):
        run(told.replace(rewards=[0, 1]), Aspiration(), 40)


def test_rewards_may_be_a_function_of_the_trial():
    table = run(Bandit(means=lambda t: [t / 100, 0]), LinearOperator(), 4).population_table()
    assert table["bayes_A"].iloc[-1] == pytest.approx(theory.posterior([0.5, 0.5], [0.01, 0])[0])


@pytest.mark.parametrize(
    ("task", "sds"),
    [
        (Bandit(probabilities=[0.1, 0.5, 0.9, 0, 1]), [0.3, 0.5, 0.3, 0, 0]),
        (Bandit(means=[0.1, 0.5, 0.9, 0, 1], sd=[0, 0.1, 0.2, 0.3, 0.5]), [0, 0.1, 0.2, 0.3, 0.5]),
    ],
)
def test_rewards_have_their_mean_and_spread(task, sds):
    rewards = run(task, Fixed(), 1000).trials_table().groupby("action")["reward"]
    error = 4 * 0.5 / np.sqrt(20_000)
    assert_allclose(rewards.mean(), [0.1, 0.5, 0.9, 0, 1], atol=error)
    assert_allclose(rewards.std(), sds, atol=error)


def test_many_actions_get_names():
    assert Bandit(means=[0.0] * 28).repertoire().actions[-3:] == ("Z", "AA", "AB")


def test_peaks_are_normal_curves_above_the_baseline():
    peaks = [{"at": -1, "height": 2, "width": 0.5}, {"at": 2, "height": -0.5, "width": 1.5}]
    task = Continuum(low=-2, high=3, points=11, baseline=0.25, peaks=peaks)
    rewards = run(task, Fixed(), 10).trials_table().groupby("action")["reward"].mean()
    expected = np.full(11, 0.25)
    for peak in peaks:
        bell = norm(peak["at"], peak["width"]).pdf
        expected += peak["height"] * bell(rewards.index.astype(float)) / bell(peak["at"])
    assert_allclose(rewards, expected)


def test_a_slow_population_follows_the_continuum_solution():
    task = Continuum(points=21, reward=lambda x, trial: x * (1 - x))
    last = run(task, LinearOperator(rate=0.02), 1000, 2000).population_table().iloc[-1]
    density = theory.continuum_posterior(task.x, np.ones(21), 20 * task.x * (1 - task.x))
    assert_allclose(last.filter(regex="^p_").astype(float), density / density.sum(), atol=0.004)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "either means"),
        ({"means": []}, "from 1 to 2,000 actions"),
        ({"probabilities": [0.5, 1.5]}, "from 0 to 1"),
        ({"probabilities": [0.5, 0.5], "sd": 1}, "goes with means"),
        ({"means": [1, 2], "sd": [1, 2, 3]}, "has 3 values for 2 actions"),
        ({"means": [1, 2], "actions": ["x", "x"]}, "named twice"),
        ({"means": [1, 2], "phases": [{"after": 1, "means": [1]}]}, "phases.0.means: has 1"),
        ({"means": [1, 2], "phases": [{"after": 1, "mean": [1]}]}, "Did you mean 'means'"),
        ({"means": [1, 2], "phases": [{"after": 5}, {"after": 5}]}, "phases.1.after"),
        ({"means": lambda trial: [np.nan, 1]}, "finite number"),
    ],
)
def test_a_bad_bandit_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        Bandit(**keywords)
