"""Comparisons are even-handed, and a fit says what it cannot vouch for. Choices are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from thorndike.agents import Delta
from thorndike.core import Rule, Trait, parameter
from thorndike.model import Bandit, Group, Population
from thorndike.studies import fit, load_result, read_choices
from thorndike.studies.fitting import search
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


def test_fits_keep_each_rules_own_lapse_with_the_compared_scores_beside(trials):
    fits = fit(read(trials), ["delta", "roth-erev"]).fits
    of_delta = fits[fits["rule"] == "delta"]
    alone = fit(read(trials), "delta").fits
    at_common = fit(read(trials), "delta", fix={"lapse": 0.02}).fits
    assert of_delta["bic"].tolist() == alone["bic"].tolist()
    assert of_delta["compared_bic"].tolist() == at_common["bic"].tolist()
    assert fits["warning"].str.contains("not comparable").all()
    assert not alone["warning"].str.contains("not comparable").any()


def test_lapses_that_the_user_set_are_kept_and_called_uneven(trials):
    result = fit(read(trials), ["delta", "roth-erev"], fix={"delta.lapse": 0.1})
    assert result.comparison.set_index("rule")["lapse"].to_dict() == {
        "delta": 0.1,
        "roth-erev": 0.02,
    }
    assert result.comparison["warning"].str.contains("uneven").all()
    assert result.info["comparison"]["uneven"]
    assert "warning" not in fit(read(trials), ["delta", "roth-erev"], fix={"lapse": 0}).comparison


def test_the_command_says_how_it_compared(command, trials, no_figures):
    trials.assign(block=(trials["trial"] - 1) // 4).to_csv("data.csv")
    rules = ["--rule", "delta", "fixed"]
    done = command("fit", "data.csv", *rules, *COLUMNS, "--block", "block", "--out", "out")
    assert "common lapse of 0.02" in done.out
    assert "not comparable" in done.out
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
    result = fit(read(table, block="block"), [Biased, "fixed"], fix={"lapse": 0})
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


@pytest.mark.parametrize(("rule", "name"), [("delta", "initial"), (Twin, "prior")])
def test_a_first_value_far_from_the_rewards_is_warned_of(trials, rule, name):
    def warned(table, **keywords):
        warnings = fit(read(table), rule, **keywords).fits["warning"]
        return set(warnings.str.contains(f"{name} = .* far outside"))

    points = trials.assign(reward=26 + 38 * trials["reward"])
    assert warned(points) == {True}
    assert warned(points, fix={name: 20}) == {False}
    assert warned(trials) == {False}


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


@pytest.mark.parametrize("limit", ["_MOST_NEWTON_STEPS", "_MOST_POOLING_ROUNDS"])
def test_a_search_that_is_cut_short_is_warned_of(trials, monkeypatch, limit):
    assert not fit(read(trials), "delta").fits["warning"].str.contains("converging").any()
    monkeypatch.setattr(search, limit, 1)
    fits = fit(read(trials), "delta", pool="POOLING" in limit).fits
    assert fits["warning"].str.contains("without converging").any()


def test_learning_curves_follow_the_best_action_on_offer():
    # C pays best and A worst, and the subject always takes the better of the pair.
    forced = [("A", "A", "A", 0.0)]
    free = [("A", "B", "B", 0.5), ("B", "C", "C", 1.0)]
    columns = ["left", "right", "action", "reward"]
    table = pd.DataFrame((forced + free * 4) * 4, columns=columns).assign(organism=1)
    result = fit(read(table, offered=["left", "right"]), "fixed")
    observed, fitted = plot_fit(result).lines
    assert len(observed.get_ydata()) == 32  # without the four forced trials
    assert set(observed.get_ydata()) == {1}
    assert fitted.get_ydata() == pytest.approx(0.5)
