"""Comparisons are even-handed, and a fit says what it cannot vouch for. Choices are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from thorndike.agents import Delta
from thorndike.core import Rule, Trait, parameter
from thorndike.inference.point import pooling, search
from thorndike.model import Bandit, Group, Population
from thorndike.studies import fit, load_result, read_choices
from thorndike.viz import plot_fit

COLUMNS = ["--subject", "organism", "--choice", "action", "--reward", "reward"]


class Twin(Rule):
    """The delta rule, as a user would write it."""

    rate: Trait = parameter(0.1, "The rate.", low=0, high=1)
    beta: Trait = parameter(5.0, "The inverse temperature.", low=0, usual=(0, 20))
    prior: Trait = parameter(0.5, "The first value.", fitted=False, unit="reward")

    def begin(self, batch):
        batch.value = np.tile(batch.prior, (batch.n_actions, 1))

    def probabilities(self, batch):
        return special.softmax(batch.beta * batch.value, axis=0)

    def learn(self, batch, action, outcome, reward):
        batch.value += batch.rate * batch.one_hot(action) * (reward - batch.value)


class Biased(Rule):
    liking: Trait = parameter(0.5, "The chance of A.", low=0, high=1)

    def probabilities(self, batch):
        return np.array([batch.liking, 1 - batch.liking])

    def learn(self, batch, action, outcome, reward):
        pass


def read(table, **keywords):
    return read_choices(table, "organism", "action", "reward", **keywords)


@pytest.fixture(scope="module")
def trials():
    model = Population(Bandit(probabilities=[0.7, 0.3]), [Group(Delta(rate=0.3, beta=4), 6)], 1)
    model.run(80)
    return model.trials_table()


def test_a_rule_ties_with_its_copy(trials):
    result = fit(read(trials), ["delta", Twin])
    scores = ["nll", "aic", "bic", "held_out_nll"]
    first, second = result.comparison[scores].to_numpy()
    assert first == pytest.approx(second, abs=1e-3)
    assert (result.comparison.filter(like="best_by_") == 3).all(axis=None)
    assert result.info["comparison"]["tied_subjects"] == 6


def test_a_fit_has_one_lapse_and_one_set_of_scores(trials):
    result = fit(read(trials), ["delta", "roth-erev"])
    fits = result.fits
    at_that_lapse = fit(read(trials), "delta", fix={"lapse": 0.02}).fits
    assert set(fits["lapse"]) == {0.02}
    assert fits.loc[fits["rule"] == "delta", "bic"].tolist() == at_that_lapse["bic"].tolist()
    totals = result.comparison.set_index("rule")["bic"].to_dict()
    assert fits.groupby("rule")["bic"].sum().to_dict() == pytest.approx(totals)
    assert fits.filter(like="compared_").empty
    assert set(fit(read(trials), "delta").fits["lapse"]) == {0}


def test_a_rule_with_nothing_to_fit_is_scored_as_if_it_were_alone(trials):
    held = {"delta.rate": 0.3, "beta": 3}
    fits = fit(read(trials), ["roth-erev", "delta"], fix=held).fits
    alone = fit(read(trials), "delta", fix=held).fits
    assert fits.query("rule == 'delta'")["nll"].tolist() == alone["nll"].tolist()
    assert set(fits["lapse"]) == {0}


def test_a_lapse_set_for_one_rule_serves_the_others(trials):
    result = fit(read(trials), ["delta", "roth-erev"], fix={"delta.lapse": 0.1})
    assert set(result.fits["lapse"]) == {0.1}
    assert "warning" not in fit(read(trials), ["delta", "roth-erev"], fix={"lapse": 0}).comparison


@pytest.mark.parametrize("fix", [{"delta.lapse": 0.1, "roth-erev.lapse": 0.02}, {"delta.lapse": 0}])
def test_different_lapses_that_the_user_set_are_kept_and_called_uneven(trials, fix):
    result = fit(read(trials), ["delta", "roth-erev"], fix=fix)
    lapses = result.comparison.set_index("rule")["lapse"].to_dict()
    assert lapses == {"delta": fix["delta.lapse"], "roth-erev": 0.02}
    assert result.comparison["warning"].str.contains("uneven").all()
    assert result.info["comparison"]["uneven"]


def test_the_command_says_how_it_compared(command, trials, no_figures):
    trials.assign(block=(trials["trial"] - 1) // 4).to_csv("data.csv")
    rules = ["--rule", "delta", "fixed"]
    done = command("fit", "data.csv", *rules, *COLUMNS, "--block", "block", "--out", "out")
    assert done.out.count("lapse = 0.02") == 2
    assert "whole blocks for 6" in done.out
    assert load_result("out").info["comparison"]["held_out"] == {"whole blocks": 6}


def test_short_blocks_are_held_out_whole():
    blocks = {
        "five": ["AAAB"] * 4 + ["BBBB"],
        "two": ["AAABAAAB", "ABB"],
        "one": ["AAABAAAB"],
        "long": ["AAABB" * 4] * 2,
    }
    rows = [
        (subject, number, action, 0)
        for subject, own in blocks.items()
        for number, block in enumerate(own)
        for action in block
    ]
    table = pd.DataFrame(rows, columns=["organism", "block", "action", "reward"])
    choices = read(table, block="block", reward_value={0: 0})
    result = fit(choices, [Biased, "fixed"], fix={"lapse": 0})
    # What is left to train on is three quarters A, for everyone.
    of_a, of_b = -np.log([3 / 4, 1 / 4])
    expected = [4 * of_b, of_a + 2 * of_b, np.nan, 8 * of_b]
    fits = result.fits[result.fits["rule"] == "Biased"]
    assert fits["held_out_nll"].tolist() == pytest.approx(expected, abs=1e-3, nan_ok=True)
    assert fits["warning"].str.contains("nothing to hold out").tolist() == [0, 0, 1, 0]
    assert result.comparison["best_by_held_out_nll"].sum() == 3


def test_with_nothing_to_hold_out_the_comparison_has_no_number():
    table = pd.DataFrame({"organism": 1, "action": [*"AAB"], "reward": 0})
    comparison = fit(read(table), [Biased, "fixed"]).comparison
    assert comparison[["held_out_nll", "best_by_held_out_nll"]].isna().all(axis=None)


class RandomStart(Twin):
    def begin(self, batch):
        batch.value = np.array([batch.uniform() for _ in range(batch.n_actions)])


class RandomChoice(Twin):
    def probabilities(self, batch):
        return special.softmax(batch.beta * batch.value * batch.uniform(3), axis=0)


class RandomLearning(Twin):
    def learn(self, batch, action, outcome, reward):
        super().learn(batch, action, outcome, reward + np.random.default_rng().normal())


class IdleDraw(Twin):
    def begin(self, batch):
        super().begin(batch)
        batch.tag = batch.uniform()


@pytest.mark.parametrize("rule", [RandomStart, RandomChoice, RandomLearning, IdleDraw, Twin])
def test_a_likelihood_that_rests_on_random_draws_is_warned_of(trials, rule):
    warnings = fit(read(trials), rule, fix={"rate": 0.3, "beta": 2}).fits["warning"]
    assert set(warnings.str.contains("draws random")) == {rule not in (IdleDraw, Twin)}


@pytest.mark.parametrize(
    ("module", "limit"), [(search, "_MOST_NEWTON_STEPS"), (pooling, "_MOST_ROUNDS")]
)
def test_a_search_that_is_cut_short_is_warned_of(trials, monkeypatch, module, limit):
    assert not fit(read(trials), "delta").fits["warning"].str.contains("converging").any()
    monkeypatch.setattr(module, limit, 1)
    fits = fit(read(trials), "delta", pool=module is pooling).fits
    assert fits["warning"].str.contains("without converging").any()


def test_a_learning_curve_does_not_judge_choices_by_their_own_rewards():
    """Each subject keeps to one action, which pays some of them well. Nobody learns."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"organism": np.arange(40).repeat(20), "reward": rng.integers(2, size=800)}
    )
    table["action"] = np.array(["left", "right"])[table["organism"] % 2]
    ax = plot_fit(fit(read(table, actions_within="table"), "fixed"))
    assert ax.get_ylabel() == "Share choosing left"
    assert set(ax.lines[0].get_ydata()) == {0.5}


@pytest.mark.parametrize("way", ["correct", "pays", "task"])
def test_a_learning_curve_follows_what_the_user_says_was_best(way):
    task = Bandit(probabilities=[0.8, 0.2], phases=[{"after": 20, "probabilities": [0.2, 0.8]}])
    model = Population(task, [Group(Delta(rate=0.3, beta=4), 30)], 1)
    model.run(40)
    table = model.trials_table()
    is_early = table["trial"] <= 20
    table = table.assign(best=np.where(is_early, "A", "B"), of_a=np.where(is_early, 0.8, 0.2))
    table["of_b"] = 1 - table["of_a"]
    given = {"correct": {"correct": "best"}, "pays": {"pays": {"A": "of_a", "B": "of_b"}}}
    choices = read(table, task=task if way == "task" else None)
    observed, *_ = plot_fit(fit(choices, ["delta", "fixed"], **given.get(way, {}))).lines
    right = (table["action"] == table["best"]).groupby(table["trial"]).mean()
    assert observed.get_ydata() == pytest.approx(right.to_numpy())


def test_learning_curves_follow_the_best_action_on_offer():
    # C pays best and A worst, and the subject always takes the better of the pair.
    forced = [("A", "A", "A", 0.0)]
    free = [("A", "B", "B", 0.5), ("B", "C", "C", 1.0)]
    columns = ["left", "right", "action", "reward"]
    table = pd.DataFrame((forced + free * 4) * 4, columns=columns).assign(organism=1)
    result = fit(read(table, offered=["left", "right"]), "fixed", correct="right")
    observed, fitted = plot_fit(result).lines
    assert len(observed.get_ydata()) == 32  # without the four forced trials
    assert set(observed.get_ydata()) == {1}
    assert fitted.get_ydata() == pytest.approx(0.5)


def test_a_task_names_the_best_action_in_spite_of_missed_trials():
    task = Bandit(probabilities=[0.8, 0.2], phases=[{"after": 20, "probabilities": [0.2, 0.8]}])
    model = Population(task, [Group(Delta(rate=0.3, beta=4), 30)], 1)
    model.run(40)
    table = model.trials_table()
    table["action"] = table["action"].mask(table["trial"] % 7 == 0)
    trials = fit(read(table, task=task), "fixed").regressors
    assert trials["best_action"].tolist() == np.where(trials["trial"] <= 20, "A", "B").tolist()
    with pytest.warns(UserWarning, match="first action: the task does not agree"):
        fit(read(table, task=task.replace(phases=[])), "fixed")
