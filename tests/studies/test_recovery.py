"""`recover` fits what the simulated subjects chose and were told."""

import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from thorndike.agents import Delta
from thorndike.core import InputError, Repertoire, Task, limits
from thorndike.inference.likelihood import losses
from thorndike.inference.parameter_space import spaces_of
from thorndike.model import (
    AABB,
    Bandit,
    DriftingBandit,
    Group,
    Iowa,
    Population,
    Record,
    Scenario,
    Stimuli,
)
from thorndike.model.cohorts import cohort
from thorndike.studies import Result, fit, load_result, power, read_choices, recover, simulate
from thorndike.studies.recovery.study_design import design_in
from thorndike.studies.recovery.subjects import simulate_subjects
from thorndike.viz import plot_recovery


class Upended(Task):
    """Tells the opposite of what it paid."""

    def repertoire(self):
        return Repertoire(("A", "B"), ("unpaid", "paid"), (0, 1))

    def respond(self, world, action):
        paid = world.uniform() < np.where(action == 0, 0.7, 0.3)
        return paid, paid

    def perceive(self, world, action, outcome, reward):
        return 1 - outcome, 1 - reward


class Scoring(Delta):
    """Adds up the loss of its own choices as it goes."""

    def begin(self, batch):
        super().begin(batch)
        batch.loss = np.zeros(batch.size)

    def learn(self, batch, action, outcome, reward):
        batch.loss -= np.log(self.probabilities(batch)[action, np.arange(batch.size)])
        super().learn(batch, action, outcome, reward)


@pytest.mark.parametrize("names", [["null", "NA", "."], ["1", "1.0", "01"], ["a", "A", "a."]])
def test_the_actions_names_change_nothing(names):
    def fits(actions):
        task = Bandit(probabilities=[0.7, 0.5, 0.2], actions=actions)
        design = Scenario(seed=1, trials=60, task=task, groups=[Group(Delta(), 5)])
        return recover(design, ["delta"]).fits

    assert fits(names).equals(fits(["x", "y", "z"]))


@pytest.mark.parametrize("task", [AABB(noise=0.3), Upended()], ids=["noise", "perceive"])
def test_the_fitted_rule_learns_what_the_organism_was_told(task, monkeypatch):
    monkeypatch.setattr(cohort, "TILE_BYTES", 100)
    group = Group(Scoring(rate=0.3, beta=2), 7)
    model = Population(task, [group], 5, record=Record(organisms=0))
    model.run(50)
    own_losses = model.cohorts[0].gather(lambda tile: tile.organisms.loss)

    choices = simulate_subjects(task, group, 50, 5).choices
    (space,) = spaces_of([Delta()], choices, {"rate": 0.3, "beta": 2, "initial": 0.5}, {})
    assert losses(space, choices, np.arange(7), np.zeros((7, 0))) == pytest.approx(own_losses)


def test_parameters_are_recovered_under_noise():
    group = Group(Delta(rate=0.3, beta=2), 100)
    design = Scenario(seed=1, trials=500, task=AABB(noise=0.3), groups=[group])
    medians = recover(design, ["delta"]).recovery.groupby("parameter")["fitted"].median()
    assert medians.to_dict() == pytest.approx({"rate": 0.3, "beta": 2}, rel=0.1)


def test_a_task_that_misreports_the_action_is_refused():
    class Confusing(Upended):
        def perceive(self, world, action, outcome, reward):
            action[:] = 0
            return outcome, reward

    with pytest.raises(InputError, match="`perceive` changes it"):
        simulate_subjects(Confusing(), Group(Delta(), 5), 20, 1)


def test_the_estimate_of_memory_covers_the_peak_with_no_help_from_the_collector(monkeypatch):
    def design(size):
        task = Bandit(probabilities=[0.7, 0.3])
        return Scenario(seed=1, trials=40, task=task, groups=[Group(Delta(), size)])

    recover(design(10), ["delta"])  # compiles
    estimates = []
    monkeypatch.setattr(limits, "require_memory", lambda needed, advice: estimates.append(needed))
    monkeypatch.setattr("thorndike.inference.likelihood.cores", lambda: 2)
    gc.disable()
    tracemalloc.start()
    try:
        recover(design(2_000), ["delta"])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert 1 < max(estimates) / peak < 1.6


COIN = Bandit(probabilities=[0.7, 0.3])


def test_every_group_of_a_rule_is_simulated():
    groups = [Group(Delta(rate=0.1), 3, "slow"), Group(Delta(rate=0.6, initial=0), 4, "fast")]
    result = recover(Scenario(seed=1, trials=30, task=COIN, groups=groups), ["delta", "fixed"])
    rates = result.recovery.query("parameter == 'rate'")
    assert rates["true"].tolist() == [0.1] * 3 + [0.6] * 4
    assert rates["group"].tolist() == ["slow"] * 3 + ["fast"] * 4
    assert rates["subject"].is_unique
    own = result.fits.query("rule == 'delta' and simulated == 'delta'")
    assert own["initial"].tolist() == [0.5] * 3 + [0] * 4
    assert result.confusion.groupby("simulated")["share"].sum().tolist() == pytest.approx([1, 1])


def fit_of(task=None, **settings):
    model = Population(COIN, [Group(Delta(rate=0.3), 4)], 1)
    model.run(40)
    choices = read_choices(model.trials_table(), "organism", "action", "reward", task=task)
    return fit(choices, "delta", **settings)


def test_a_fit_gives_its_bounds_and_what_it_fixed():
    fitted = fit_of(COIN, fix={"rate": 0.25}, bound={"beta": (30, 40)})
    fits = recover(fitted, ["delta"], seed=1).fits
    assert fits["beta"].between(30, 40).all()
    assert "rate_low" not in fits
    fits = recover(fitted, ["delta"], bound={"beta": (0, 2), "rate": (0, 1)}, seed=1).fits
    assert fits["beta"].between(0, 2).all()
    assert "rate_low" in fits


def test_the_figure_shows_every_fit_however_wild():
    true = np.linspace(1, 2, 40)
    fitted = np.r_[true[:-3], 2.4, 50, -50]
    columns = {"true": true, "fitted": fitted, "low": fitted - 1, "high": fitted + 1}
    table = pd.DataFrame(columns).assign(rule="delta", parameter="beta")
    ax = plot_recovery(Result({"recovery": table}, {}), "delta", "beta")
    heights = {line.get_marker(): np.asarray(line.get_ydata()) for line in ax.lines}
    assert [len(heights[marker]) for marker in "o^v"] == [38, 1, 1]
    low, high = ax.get_ylim()
    assert all(low < height < high for marker in "o^v" for height in heights[marker])
    assert high - low < 5


def test_a_stand_in_task_is_not_used_unasked(command, no_figures):
    fit_of(bound={"beta": (30, 40)}).save("fit", figures=False)
    with pytest.raises(InputError, match=r"stand-in.*own_design=.*task="):
        recover("fit", ["delta"])
    assert recover("fit", ["delta"], task=COIN).scenario.task == COIN
    assert "stand-in" in command("recover", "fit", "--rule", "delta").err
    command("recover", "fit", "--rule", "delta", "--set", "task.probabilities=[1, 0]", "--out", "a")
    assert load_result("a").fits["beta"].between(30, 40).all()


@pytest.mark.parametrize(
    "task", [Bandit(means=[10, 1]), Bandit(means=[60, 40], sd=10)], ids=["two", "many"]
)
def test_a_task_in_other_units_than_the_fit_is_refused(task):
    with pytest.raises(InputError, match="table's rewards, from 0 to 1"):
        recover(fit_of(), ["delta"], task=task)
    with pytest.raises(InputError, match="table's rewards, from 0 to 1"):
        power(fit_of(), "delta", effect={"rate": 0.1}, subjects=[4], set={"task": task})


@pytest.mark.filterwarnings("ignore:The learning curve follows", "ignore:The task pays in other")
@pytest.mark.parametrize(
    "task",
    [
        COIN,
        Bandit(means=[0.7, 0.3], sd=2),
        Stimuli(actions=["A", "B"], states={"tone": {"A": {"reward": 1, "chance": 0.7}}}),
        DriftingBandit(arms=2),
    ],
    ids=["coin", "noisy", "stimuli", "drifting"],
)
@pytest.mark.parametrize("factor", [0.1, 1, 10])
def test_the_fitted_subjects_are_paid_in_the_tables_units(task, factor):
    table = simulate(Scenario(seed=1, trials=60, task=task, groups=[Group(Delta(), 4)])).trials
    table["reward"] *= factor
    columns = {"stimulus": "stimulus"} if "stimulus" in table else {}
    fitted = fit(read_choices(table, "organism", "action", "reward", task=task, **columns), "delta")
    assert (fitted.scenario.task == task) == (factor == 1)
    again = simulate(fitted.scenario, seed=2).trials
    assert again["reward"].std() == pytest.approx(table["reward"].std(), rel=0.3)


@pytest.mark.parametrize(
    ("task", "rewards"),
    [
        (Iowa(), [1, 0.5, 0, -1.5, -2] * 40 + [-11.5]),
        (Iowa(), [1, 0.5, 0, -1.5] * 10),
        (Bandit(means=[1, 2], phases=[{"after": 50, "means": [10, 20]}]), [1, 2] * 10),
    ],
)
def test_a_task_is_kept_though_its_greatest_rewards_were_seldom_or_never_met(task, rewards):
    table = pd.DataFrame({"key": np.resize(task.repertoire().actions, len(rewards)), "r": rewards})
    fitted = fit(read_choices(table.assign(who=1), "who", "key", "r", task=task), "delta")
    assert fitted.scenario.task == task
    assert len(recover(fitted, ["delta"], seed=1).recovery)


@pytest.mark.parametrize(("task", "loss"), [(COIN, -1), (COIN, 0.5), (Bandit(means=[1, -1]), 0)])
def test_a_fit_and_a_recovery_agree_that_a_task_is_in_other_units(task, loss):
    table = pd.DataFrame({"key": [*"AB"] * 10, "points": [1, loss, loss, 1] * 5})
    with pytest.warns(UserWarning) as told:
        fitted = fit(read_choices(table.assign(who=1), "who", "key", "points", task=task), "delta")
    assert any("other units" in str(each.message) for each in told)
    with pytest.raises(InputError, match=f"table's rewards, from {loss} to 1"):
        recover(fitted, ["delta"], task=task)


def test_a_rare_third_reward_does_not_put_a_task_in_other_units():
    pays = {"A": {"reward": 1, "chance": 0.7}, "B": {"reward": 5, "chance": 0.02}}
    task = Stimuli(actions=["A", "B"], states={"tone": pays})
    table = simulate(Scenario(seed=1, trials=100, task=task, groups=[Group(Delta(), 4)])).trials
    assert 0 < (table["reward"] == 5).sum() <= 4
    fitted = fit(
        read_choices(table, "organism", "action", "reward", stimulus="stimulus", task=task), "delta"
    )
    assert fitted.scenario.task == task
    design_in(fitted, {}).require_like_the_study()


def test_a_title_does_not_call_the_users_task_a_stand_in():
    fitted = fit_of()
    assert "stand-in" in design_in(fitted, {"trials": 9}).scenario.title
    assert "stand-in" not in design_in(fitted, {"task": COIN}).scenario.title


def test_subjects_do_not_get_the_longest_ones_trials_unasked(command, no_figures):
    model = Population(COIN, [Group(Delta(rate=0.3), 4)], 1)
    model.run(60)
    table = model.trials_table().query("organism == 1 or trial <= 20")
    fit(read_choices(table, "organism", "action", "reward", task=COIN), "delta").save(
        "fit", figures=False
    )
    with pytest.raises(InputError, match=r"had 30 trials on average.* each 60.*own_design="):
        recover("fit", ["delta"])
    command("recover", "fit", "--rule", "delta", "--set", "trials=50", "--out", "a")
    assert set(load_result("a").fits["n_trials"]) == {50}
    assert set(load_result("fit").recover("delta", set={"trials": 40}).fits["n_trials"]) == {40}
    twice = command("recover", "fit", "--rule", "delta", "--set", "seed=2", "--seed", "1")
    assert "'seed' is given as 2 and as 1" in twice.err


def test_a_fitted_scenario_offers_no_more_than_the_table_did():
    def scenario(pairs):
        table = pd.DataFrame(pairs * 5, columns=["block", "left", "right", "choice"])
        table = table.sort_values("block").assign(subject=1, reward=np.arange(len(table)) % 2)
        roles = "subject", "choice", "reward", "block", ["left", "right"]
        return fit(read_choices(table, *roles), "delta").scenario

    by_block = scenario([(1, *"ABA"), (2, *"CDC"), (2, *"DCD")])
    assert set(simulate(by_block).trials["action"]) <= {"C", "D"}
    by_trial = scenario([(1, *"ABA"), (1, *"BCC")])
    with pytest.raises(InputError, match="`offered=`"):
        simulate(by_trial)
    assert len(simulate(by_trial.replace(task=COIN)).population)
