from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import special

from thorndike.core import Rule, parameter
from thorndike.model import Bandit, Group, Scenario
from thorndike.studies import predict, simulate
from thorndike.studies.prediction.group_theory import GroupTheory

SIZE = 200_000
NOISE = 4 * 0.5 / np.sqrt(SIZE)


def scenario(task, trials, **group):
    group = {"rule": "linear-operator", "size": SIZE} | group
    record = {"every": trials // 5, "organisms": 0}
    return Scenario(
        seed=1, trials=trials, task={"kind": "bandit"} | task, groups=[group], record=record
    )


def drawn_case(number):
    rng, count = np.random.default_rng(number), 2 + number % 2
    values = [rng.uniform(0.1, 0.9, count).tolist() for _ in range(2)]
    key, extra = [("probabilities", {}), ("means", {}), ("means", {"sd": 0.3})][number % 3]
    phases = [{"after": 30, key: values[1]}] * (number % 4 > 1)
    start = "uniform" if number % 5 == 0 else rng.dirichlet([2] * count).tolist()
    task = {key: values[0], "phases": phases} | extra
    return scenario(task, 100, rate=float(rng.uniform(0.05, 0.4)), start=start)


def assert_predicted(case):
    predicted, simulated = predict(case), simulate(case).population
    columns = list(simulated.filter(regex="^(p|sd)_"))
    true = (predicted.prediction[columns] - simulated[columns]).abs().max(axis=1, skipna=False)
    assert (true < 0.005).all()
    assert (true < predicted.prediction["error"] + NOISE).all()
    return predicted.absorption


@pytest.mark.slow
@pytest.mark.parametrize("number", range(12))
def test_predictions_are_within_0_005_of_a_large_simulation(number):
    absorption = assert_predicted(case := drawn_case(number))
    # The mean of p tends to Γ, and gets there sooner than the last organism is absorbed.
    late = simulate(Scenario.load(case, {"trials": 1_500, "record.every": 1_500})).population
    true = abs(absorption["probability"] - late.filter(regex="^p_").iloc[-1].to_numpy())
    assert (true < 0.005).all()
    assert (true < absorption["error"] + NOISE).all()


@pytest.mark.slow
@pytest.mark.parametrize("start", ["equal", "uniform"])
def test_five_actions_at_rate_0_01(start):
    task = (
        {"probabilities": [0.8, 0.6, 0.5, 0.3, 0.1]}
        if start == "equal"
        else {"means": [0.05, 0.04, 0.03, 0.02, 0.01]}
    )
    absorption = assert_predicted(scenario(task, 1_000, rate=0.01, start=start))
    assert absorption["probability"][0] == pytest.approx(1, abs=0.005)


@pytest.mark.slow
def test_five_actions_with_a_close_second():
    case = scenario({"probabilities": [0.5, 0.85, 0.2, 0.9, 0.4]}, 1_500, rate=0.01)
    absorption = assert_predicted(case).iloc[3]
    # Long enough for those who first favoured B to come back, as many have not by trial 15,000.
    long = {"trials": 30_000, "groups.0.size": 20_000, "record.every": 30_000}
    late = simulate(Scenario.load(case, long)).population["p_D"].iloc[-1]
    assert abs(absorption["probability"] - late) < min(absorption["error"], 0.005)


def test_a_reward_range_and_a_bayesian_are_predicted():
    assert_predicted(scenario({"means": [3, -1], "sd": 1}, 50, rate=0.2, reward_range=[-2, 4]))
    assert_predicted(scenario({"means": [0.2, 0.1]}, 50, rule="bayesian", start="uniform"))


def test_a_bayesian_with_noisy_rewards_is_simulated():
    result = predict(scenario({"means": [0.5, 0.2], "sd": 1}, 10, rule="bayesian", rate=0.5))
    # After 10 trials the log odds are normal, with mean 1.5 and variance 5.
    scores, weights = np.polynomial.hermite_e.hermegauss(60)
    p = special.expit(1.5 + np.sqrt(5) * scores)
    mean = np.average(p, weights=weights)
    sd = np.sqrt(np.average((p - mean) ** 2, weights=weights))
    last = result.prediction.iloc[-1]
    assert last["method"] == "simulation"
    assert last[["p_A", "sd_A"]].tolist() == pytest.approx([mean, sd], abs=4 * sd / 512)
    assert last["standard_error"] == pytest.approx(sd / 512, rel=0.01)


@pytest.mark.slow
def test_the_command_names_its_method_and_overlays_a_run(command):
    command(
        "run",
        "selectionist-vs-bayesian",
        "--set",
        "groups.0.rate=1",
        "--set",
        "trials=20",
        "--out",
        "run",
    )
    done = command("predict", "run", "--out", "out")
    assert "Method: grid" in done.out
    assert "not of reward-comparison" in done.out
    assert "bayesian: Method: simulation" in done.out
    assert {"trial", "group", "bayes_A", "p_A", "sd_A", "method"} <= set(
        pd.read_csv("out/prediction.csv")
    )
    absorption = pd.read_csv("out/absorption.csv")
    assert " ".join(absorption) == "group action probability error method standard_error"
    assert "Simulated mean" in Path("out/prediction.svg").read_text()


def test_where_no_theory_applies_it_says_why(command):
    done = command("predict", "ab")
    assert done.status == 2
    assert "depend on what came before" in done.err


def test_eq_10_follows_a_change_that_falls_between_two_records():
    before = np.array([0.05, 0.01])
    after = np.array([0.02, 0.06])
    case = scenario({"means": before.tolist()}, 50, rate=1, start=[0.3, 0.7])
    change = {"after": 17, "set": {"task.means": after.tolist(), "groups.0.rate": 0.5}}
    prediction = predict(Scenario.load(case, {"changes": [change]})).prediction
    assert prediction["trial"].tolist() == [0, 10, 20, 30, 40, 50]
    for row in prediction.itertuples():
        phi = min(row.trial, 17) * before + 0.5 * max(row.trial - 17, 0) * after
        weights = [0.3, 0.7] * np.exp(phi)
        assert row.bayes_A == pytest.approx(weights[0] / weights.sum())


@pytest.mark.parametrize("start", [0.25, "uniform", None])
def test_a_users_own_parameter_called_start_means_nothing_to_a_prediction(start):
    class Starter(Rule):
        start: float | str | None = parameter(0.0, "Not action probabilities.")

        def probabilities(self, batch):
            return np.full((batch.n_actions, batch.size), 1 / batch.n_actions)

        def learn(self, batch, action, outcome, reward):
            pass

    groups = [Group(Starter(start=start), 10, "own")]
    case = Scenario(seed=1, trials=5, task=Bandit(means=[0.1, 0.2]), groups=groups)
    result = predict(case)
    assert result.prediction[["bayes_A", "p_A", "sd_A", "error"]].isna().all(axis=None)
    assert "is of the linear operator" in result.info["notes"]["own"][0]
    assert_array_equal(GroupTheory(case, 0).starts(), [[0.5], [0.5]])
