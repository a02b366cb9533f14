"""Fits and checks know the best action of a task with stimuli or with ratio schedules."""

import numpy as np
import pandas as pd
import pytest

from thorndike.agents import Delta, Fixed
from thorndike.core import InputError, Repertoire, Task
from thorndike.model import Bandit, Chain, Group, Population, Record, Schedules, SetSizes, Stimuli
from thorndike.studies import check, fit, read_choices

HELD = {"rate": 0.3, "beta": 5}
QUICK = {"replicates": 100, "seed": 1}
TO_CRITERION = "trials to criterion"
CRITERION = {"right": 8, "of": 10}


def pays(left, right):
    return {"left": {"reward": 1, "chance": left}, "right": {"reward": 1, "chance": right}}


def colours(**start_of_reversal):
    """Only red reverses."""
    return Stimuli(
        actions=["left", "right"],
        first={"red": 0.25, "green": 0.5, "blue": 0.25},
        states={"red": pays(0.8, 0.2), "green": pays(0.1, 0.7), "blue": pays(0.8, 0.1)},
        phases=[start_of_reversal | {"states": {"red": pays(0.2, 0.8)}}],
    )


TIMED = colours(after=60)
EARNED = Schedules(
    schedules=["RR 1.25", "RR 5"], criterion=CRITERION, phases=[{"schedules": ["RR 5", "RR 1.25"]}]
)


def run(task, trials=120, size=30, rule=None):
    group = Group(rule or Delta(**HELD), size)
    model = Population(task, [group], 1, record=Record(organisms=size))
    model.run(trials)
    return model


def fitted(table, **more):
    stimulus = "stimulus" if "stimulus" in table else None
    choices = read_choices(table, "organism", "action", "reward", stimulus=stimulus, **more)
    return fit(choices, "delta", fix=HELD)


def best_colour(table, is_reversed):
    is_right_best = (table["stimulus"] == "green") | ((table["stimulus"] == "red") & is_reversed)
    return np.where(is_right_best, "right", "left")


def to_criterion(rights, right=17, of=20):
    rights = list(rights)
    met = (n for n in range(of, len(rights) + 1) if sum(rights[n - of : n]) >= right)
    return next(met, len(rights))


def by_hand(table):
    """Trials to criterion on TIMED, before its reversal and after it."""
    is_reversed = table["trial"] > 60
    is_right = table["action"] == best_colour(table, is_reversed)
    trials = is_right.groupby([is_reversed, table["organism"]]).agg(to_criterion)
    return trials.groupby(level=0).mean().tolist()


def notes_of(result):
    return " ".join(result.info["notes"])


@pytest.mark.medium
def test_a_criterion_counts_each_subjects_own_best_actions():
    table = run(TIMED).trials_table()
    own = {"first": lambda table: by_hand(table)[0], "later": lambda table: by_hand(table)[1]}
    result = check(fitted(table), task=TIMED, statistics=own, **QUICK)
    checks = result.checks.set_index("statistic")
    ours = checks.loc[[TO_CRITERION, f"{TO_CRITERION} after a reversal"]]
    assert ours["observed"].tolist() == pytest.approx(by_hand(table))
    assert ours["mean"].tolist() == pytest.approx(checks.loc[list(own), "mean"].tolist())
    assert result.info["curves"] == "best action" and not checks["flagged"].any()
    soon_after = table.query("60 < trial <= 62")
    share = np.mean(soon_after["action"] == best_colour(soon_after, True))
    assert checks.loc["learning curve after a reversal, trials 1 to 2", "observed"] == share


def test_earned_reversals_are_followed_at_the_tasks_own_criterion():
    model = run(EARNED)
    result = check(fitted(model.trials_table()), task=EARNED, **QUICK)
    row = result.checks.set_index("statistic").loc[TO_CRITERION]
    assert row["observed"] == pytest.approx(model.organisms_table()["trials_to_criterion_1"].mean())
    many = run(EARNED, size=4_000).organisms_table()["trials_to_criterion_1"]
    assert row["mean"] == pytest.approx(many.fillna(120).mean(), rel=0.03)
    assert result.info["criterion"] == CRITERION and not result.checks["flagged"].any()
    assert "earns its own reversals" in notes_of(result)


@pytest.mark.parametrize("start", [{"after": 60}, {"criterion": CRITERION}])
def test_a_fit_follows_the_best_action_in_the_phase_that_each_subject_was_in(start):
    task = colours(**start)
    table = run(task).trials_table()
    best = fitted(table, task=task).regressors.sort_values("row")["best_action"]
    assert table["phase"].nunique() == 2
    assert best.tolist() == best_colour(table, table["phase"] == 2).tolist()


def test_blocks_that_ended_at_a_criterion_end_at_a_simulated_subjects_own():
    task = TIMED.replace(phases=[])
    table = run(task).trials_table()
    is_right = table["action"] == best_colour(table, False)
    table = table[table["trial"] <= is_right.groupby(table["organism"]).transform(to_criterion)]
    result = check(fitted(table), task=task, **QUICK)
    again = result.replicated
    is_right = again["action"] == best_colour(again, False)
    subjects = is_right.groupby([again["replicate"], again["organism"]])
    assert subjects.agg(to_criterion).tolist() == subjects.size().tolist()
    assert subjects.size().nunique() > 5 and not result.checks["flagged"].any()


def test_a_criterion_of_rewards_takes_as_long_as_it_did_in_the_task():
    task = colours(criterion=CRITERION)
    model = run(task)
    checks = check(fitted(model.trials_table()), task=task, **QUICK).checks.set_index("statistic")
    took = model.organisms_table()["episodes_to_criterion_1"].fillna(120).mean()
    assert checks.loc[f"{TO_CRITERION} of paid choices", "observed"] == pytest.approx(took)


def test_a_block_that_ended_at_its_reversals_criterion_ends_so_for_a_simulated_subject():
    def trials_to_both(actions):
        first = to_criterion(actions == "A", **CRITERION)
        return first + to_criterion(actions[first:] == "B", **CRITERION)

    table = run(EARNED).trials_table()
    table = table[
        table["trial"]
        <= table["action"].groupby(table["organism"]).transform(trials_to_both).astype(int)
    ]
    result = check(fitted(table), task=EARNED, **QUICK)
    subjects = result.replicated.groupby(["replicate", "organism"])["action"]
    assert subjects.agg(trials_to_both).tolist() == subjects.size().tolist()
    assert not result.checks["flagged"].any()


def test_earned_phases_are_not_guessed_across_a_missed_trial():
    table = run(EARNED).trials_table()
    table.loc[40, "action"] = None
    with pytest.warns(UserWarning, match="how that counted the table's 1 missed"):
        assert "best_action" not in fitted(table, task=EARNED).regressors


def test_forced_choices_are_not_played_at_other_stimuli():
    table = run(TIMED, size=3).trials_table().eval("forced = trial % 3 * 1")
    with pytest.raises(InputError, match="unscored choices do not belong"):
        check(fitted(table, unscored={"forced": "0"}), task=TIMED)


def test_extinction_has_no_trials_to_criterion():
    task = Schedules(schedules=["FR 1", "EXT"], phases=[{"after": 60, "schedules": ["EXT", "EXT"]}])
    kinds = check(fitted(run(task).trials_table()), task=task, **QUICK).checks["kind"]
    assert kinds[kinds.str.startswith(TO_CRITERION)].tolist() == [TO_CRITERION]


@pytest.mark.parametrize(
    "task",
    [
        TIMED.replace(
            phases=[],
            states={"red": pays(0.6, 0.4), "green": pays(0.4, 0.6), "blue": pays(0.6, 0.4)},
        ),
        TIMED.replace(phases=[], states=TIMED.states | {"blue": {"left": {"reward": 10}}}),
        Bandit(actions=["left", "right"], probabilities=[0.6, 0.4]),
    ],
    ids=["close", "one large reward", "bandit"],
)
def test_counterbalanced_actions_name_no_best_one(task):
    table = run(task, size=12, rule=Fixed()).trials_table().astype({"action": str})
    assert "best_action" in fitted(table, task=task).regressors
    is_swapped = (table["organism"] % 2 == 1) & (table["reward"] < 10)
    swapped = table["action"].replace({"left": "right", "right": "left"})
    with pytest.warns(UserWarning, match="does not agree with the table"):
        fitted(table.assign(action=swapped.where(is_swapped, table["action"])), task=task)


HIDDEN = Stimuli(
    actions=["left", "right"],
    first={"rich": 0.6, "lean": 0.2, "other": 0.2},
    states={
        "rich": {"shows": "light", "left": {"reward": 2, "chance": 0.5}},
        "lean": {"shows": "light", "right": {"reward": -1}},
        "other": {"shows": "tone", "right": {"reward": 3}},
    },
)


@pytest.mark.parametrize(
    "task", [HIDDEN, SetSizes(sizes=[2, 4], rounds=5), Schedules(schedules=["FR 2", "RR 4", "EXT"])]
)
def test_the_means_are_what_random_choosers_earn(task):
    table = run(task, trials=200, size=400, rule=Fixed()).trials_table()
    names = task.repertoire()
    paid = table.groupby([table.get("stimulus", np.zeros(len(table))), "action"], observed=True)
    means = paid["reward"].mean().unstack().loc[list(names.stimuli) or [0], list(names.actions)]
    assert task.means_by_phase()[0] == pytest.approx(means.to_numpy(), abs=0.02)


@pytest.mark.parametrize(
    "task",
    [
        Chain(),
        Schedules(schedules=["RI 2", "RR 4"]),
        Schedules(schedules=["RR 2", "RR 4"], changeover_delay=1),
    ],
)
def test_rewards_that_depend_on_earlier_choices_have_no_means(task):
    assert task.means_by_phase() is None


def with_odd_subjects_seeing(names):
    table = run(TIMED).trials_table().astype({"stimulus": str})
    is_odd = table["organism"] % 2 == 1
    table.loc[is_odd, "stimulus"] = table.loc[is_odd, "stimulus"].replace(names)
    return fitted(table)


def test_a_task_that_contradicts_the_table_is_refused():
    with pytest.raises(InputError, match="on average at 'red', and in the task it pays 0\\.8"):
        check(with_odd_subjects_seeing({"red": "green", "green": "red"}), task=TIMED)


def test_a_table_with_other_stimuli_has_no_best_action():
    result = check(with_odd_subjects_seeing({"red": "pink"}), task=TIMED, **QUICK)
    assert "no stimulus 'pink'" in notes_of(result) and result.info["curves"] == "reward"
    kinds = set(result.checks["kind"])
    assert f"{TO_CRITERION} of paid choices" in kinds and TO_CRITERION not in kinds


class Levers(Task):
    def repertoire(self):
        return Repertoire(("near", "far"), ("unpaid", "paid"), (0, 1))

    def respond(self, world, action):
        is_paid = world.uniform() < np.where(action, 0.7, 0.3)
        return is_paid.astype(np.int32), 1.0 * is_paid

    def means_by_phase(self):
        return [[[0.3, 0.7]]]


class Misshapen(Levers):
    def means_by_phase(self):
        return [0.3, 0.7]


def test_a_users_task_can_name_its_best_action():
    table = run(Levers()).trials_table()
    checks = check(fitted(table), task=Levers(), **QUICK).checks.set_index("statistic")
    trials = pd.Series(table["action"] == "far").groupby(table["organism"]).agg(to_criterion)
    assert checks.loc[TO_CRITERION, "observed"] == pytest.approx(trials.mean())
    with pytest.raises(InputError, match=r"\(1, 1, 2\), not \(2,\)"):
        check(fitted(table), task=Misshapen())
