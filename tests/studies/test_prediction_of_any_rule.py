"""The small-rate limit that `predict` gives, against plain loops, closed forms and runs."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from thorndike.agents import Delta, Hybrid, LinearOperator, QLearning, RothErev, WinStayLoseShift
from thorndike.core import Rule, Trait, parameter
from thorndike.model import Bandit, Group, Scenario
from thorndike.studies import load_result, predict, simulate
from thorndike.studies.prediction import small_rate_limit
from thorndike.viz import figures_of, plot_prediction

CHANCES = [0.7, 0.3]
SPREAD = {"distribution": "uniform", "low": 0, "high": 0.1}


def scenario(rule, trials=40, size=10, task=None, **more):
    task = task or Bandit(probabilities=CHANCES)
    return Scenario(seed=1, trials=trials, task=task, groups=[Group(rule, size, "all")], **more)


def notes_of(result):
    return " ".join(result.info["notes"]["all"])


def delta_by_hand(settings, trials=40, initial=0.5):
    """The mean p of A after each trial. `settings` gives a trial's means, rates, beta, forget."""
    value = np.full((2, 1), initial)
    path = [0.5]
    for trial in range(1, trials + 1):
        means, rate, beta, forget = settings(trial)
        p = special.softmax(beta * value, axis=0)
        value = value + rate * p * (np.c_[means] - value) + forget * (1 - p) * (initial - value)
        path.append(special.softmax(beta * value, axis=0)[0].mean())
    return path


class Tracker(Rule):
    """Its p of A moves toward 1 after the outcome `paid`, and toward 0 otherwise."""

    start: Trait = parameter(0.2, "A trait, and not action probabilities.")

    def begin(self, batch):
        batch.x = batch.start.copy()

    def probabilities(self, batch):
        return np.array([batch.x, 1 - batch.x])

    def learn(self, batch, action, outcome, reward):
        batch.prediction_error = outcome - batch.x
        batch.x += 0.1 * batch.prediction_error
        action[:], reward[:] = 0, np.nan  # a rule may change its arguments


def tracked(start):
    """The mean step is 0.1 (0.3 + 0.4 x − x)."""
    return 0.5 + (start - 0.5) * 0.94 ** np.arange(41)


def test_delta_follows_phases_changes_and_each_organisms_own_traits():
    rates = [0.02, 0.1, 0.3]
    task = Bandit(probabilities=CHANCES, phases=[{"after": 13, "probabilities": [0.1, 0.6]}])
    changes = [{"after": 20, "set": {"groups.0.beta": 2, "groups.0.forget": [0.2, 0, 0.1]}}]
    table = predict(scenario(Delta(rate=rates), size=3, task=task, changes=changes)).prediction

    def settings(trial):
        beta, forget = (5, 0) if trial <= 20 else (2, np.array([0.2, 0, 0.1]))
        return CHANCES if trial <= 13 else [0.1, 0.6], np.array(rates), beta, forget

    assert_allclose(table["limit_A"], delta_by_hand(settings), atol=1e-12)
    assert_allclose(table["limit_A"] + table["limit_B"], 1)
    assert table[["bayes_A", "p_A"]].isna().all(axis=None)


def test_drawn_traits_and_means_that_are_a_function():
    def means(trial):
        return [0.5 + np.sin(trial / 9), 0.4]

    case = scenario(Delta(rate=SPREAD), task=Bandit(means=means, sd=0.3), record={"every": 8})
    rates = (np.arange(2_000) + 0.5) / 20_000
    expected = delta_by_hand(lambda trial: (means(trial), rates, 5, 0))
    assert_allclose(predict(case).prediction["limit_A"], expected[::8], atol=1e-4)


def test_a_trait_that_a_change_adds_may_be_drawn():
    changes = [{"after": 5, "set": {"groups.0.forget": SPREAD}}]
    forget = (np.arange(2_000) + 0.5) / 20_000
    expected = delta_by_hand(lambda trial: (CHANCES, 0.1, 5, forget * (trial > 5)))
    table = predict(scenario(Delta(), changes=changes)).prediction
    assert_allclose(table["limit_A"], expected, atol=1e-4)


def test_a_users_rule_that_reads_outcomes_and_makes_state_as_it_learns():
    assert_allclose(predict(scenario(Tracker())).prediction["limit_A"], tracked(0.2))


def test_a_first_state_that_is_drawn_is_averaged_over():
    class Scattered(Tracker):
        def begin(self, batch):
            batch.x = 0.4 * batch.uniform()

    error = 4 * stats.uniform(0, 0.4).std() / np.sqrt(512)
    assert_allclose(predict(scenario(Scattered())).prediction["limit_A"], tracked(0.2), atol=error)


def test_uniform_starts_each_have_their_own_path():
    case = scenario(RothErev(strength=20, start="uniform"), task=Bandit(means=[1, 0]))
    p, total = (np.arange(2_000) + 0.5) / 2_000, 20
    for _ in range(40):
        p, total = p + p * (1 - p) / (total + 1), total + p
    assert predict(case).prediction["limit_A"].iloc[-1] == pytest.approx(p.mean(), abs=1e-3)


def test_only_a_built_in_rules_eq_10_stands_for_its_limit():
    class Contrary(LinearOperator):
        def learn(self, batch, action, outcome, reward):
            batch.p += batch.rate * (1 - reward) * (batch.one_hot(action) - batch.p)

    last = predict(scenario(Contrary())).prediction.iloc[-1]
    assert last["limit_A"] < 0.2 < 0.8 < last["bayes_A"]
    assert (
        "gap" not in predict(Scenario.load(scenario(Delta()), {"groups.0.copying": 1})).prediction
    )


def test_for_delta_the_gap_to_a_run_shrinks_with_the_rate():
    gaps = []
    for rate in (0.4, 0.1, 0.025):
        trials = round(4 / rate)
        case = scenario(Delta(rate=rate), trials, 100_000, record={"organisms": 0})
        result = predict(case)
        gaps.append((result.prediction["limit_A"] - simulate(case).population["p_A"]).abs().max())
        stated = result.prediction["gap"].max()
        assert stated == pytest.approx(gaps[-1], abs=4 * 0.3 / np.sqrt(4_096))
        assert f"simulated organisms is {stated:.3f}" in notes_of(result)
        assert ("Warning" in notes_of(result)) == (rate == 0.4)
    assert gaps[0] > 3 * gaps[1] > 9 * gaps[2]


def test_the_simulation_gives_full_feedback():
    class Fictive(Delta):
        full_feedback = True

        def learn(self, batch, action, outcome, reward):
            batch.value += batch.rate * (batch.payoffs - batch.value)

    table = predict(scenario(Fictive(rate=0.02), 100)).prediction
    assert_allclose(table["limit_A"], special.expit(5 * 0.4 * (1 - 0.98 ** np.arange(101))))
    assert table["gap"].max() < 0.01


@pytest.mark.parametrize(("second", "end"), [(0.6, 0.5), (0.58, 1)])
def test_a_population_that_splits_gets_a_warning(second, end):
    task = Bandit(probabilities=[0.6, second])
    result = predict(scenario(Delta(rate=0.05, beta=20, initial=0), 200, task=task))
    assert result.prediction["limit_A"].iloc[-1] == pytest.approx(end, abs=0.01)
    assert "Warning: the population splits" in notes_of(result)


@pytest.mark.parametrize("rule", [Delta(), RothErev(strength=500, start="uniform")])
def test_noise_or_a_spread_of_starts_is_no_split(rule):
    result = predict(scenario(rule, 200, task=Bandit(probabilities=[0.5, 0.5])))
    assert "limit_A" in result.prediction
    assert "Warning" not in notes_of(result)


def tracker_with(learn):
    class Changed(Tracker):
        def learn(self, batch, action, outcome, reward):
            learn(batch, reward)

    return Changed()


class Greedy(Tracker):
    def choose(self, batch):
        return (batch.x < 0.5).astype(int)


class Trembling(Tracker):
    def probabilities(self, batch):
        return np.where(batch.uniform(7) < 0.01, 0.5, super().probabilities(batch))


class Diarist(Tracker):
    def begin(self, batch):
        super().begin(batch)
        batch.diary = []


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        (WinStayLoseShift(), "no small rate"),
        (Delta(kernel=0.5), "overwrites 'choice_trace'"),
        (Hybrid(), "not an array of floats"),
        (Diarist(), "'diary' is not an array of floats"),
        (QLearning(), "does not simply draw"),
        (Greedy(), "does not simply draw"),
        (Trembling(), "random numbers"),
        (tracker_with(lambda b, r: setattr(b, "x", b.x * (1 - b.uniform() / 99))), "random"),
        (tracker_with(lambda b, r: setattr(b, "x", 0.9 * b.x + r.mean() / 10)), "other organisms"),
        (tracker_with(lambda b, r: setattr(b, "x", b.x + 1)), "sum to 1"),
        (tracker_with(lambda b, r: 1 / 0), "ZeroDivisionError"),
    ],
)
def test_where_averaging_does_not_apply_it_says_why(rule, reason):
    result = predict(scenario(rule))
    assert not result.prediction.filter(regex="^(limit_|gap)").size
    assert "No small-rate limit: " in notes_of(result)
    assert reason in notes_of(result)


@pytest.mark.parametrize("rule", [Delta(kernel=0.5, kernel_rate=0.05), Delta(kernel=0)])
def test_a_slow_or_an_idle_kernel_has_a_limit(rule):
    assert predict(scenario(rule)).prediction["gap"].max(skipna=False) < 0.05


def test_a_task_that_misinforms_has_no_limit():
    class Foggy(Bandit):
        def perceive(self, world, action, outcome, reward):
            return outcome, 1 - reward

    assert "the task tells it" in notes_of(predict(scenario(Delta(), task=Foggy(means=CHANCES))))


def test_the_limit_ends_where_a_change_makes_the_rate_large():
    result = predict(scenario(Delta(), changes=[{"after": 10, "set": {"groups.0.kernel": 1}}]))
    assert result.prediction["limit_A"].notna().tolist() == [True] * 11 + [False] * 30
    assert "No small-rate limit after trial 10: it has no small rate" in notes_of(result)


def test_a_long_run_is_followed_only_so_far(monkeypatch):
    result = predict(scenario(Delta(), 10_000_000, record={"every": 1_000_000}))
    assert "No small-rate limit: following it" in notes_of(result)
    monkeypatch.setattr(small_rate_limit, "_MOST_WORK", 1e6)
    result = predict(scenario(Delta()))
    assert 1 < result.prediction["limit_A"].count() < 41
    assert "would take too long" in notes_of(result)
    assert figures_of(result)


def test_the_command_prints_and_draws_the_limit(command):
    Path("delta.toml").write_text(scenario(Delta(rate=0.4)).to_toml())
    printed = command("predict", "delta.toml", "--out", "out").out
    expected = delta_by_hand(lambda trial: (CHANCES, 0.4, 5, 0))
    assert "\nall: Warning: at this rate" in printed
    assert "Small-rate limit" in printed
    assert f"{expected[-1]:.4f}" in printed
    assert "Small-rate limit" in Path("out/prediction.svg").read_text()
    assert_allclose(plot_prediction(load_result("out")).lines[0].get_ydata(), expected, atol=1e-6)
