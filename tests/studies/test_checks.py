"""`check` and `recover --own-design` play a table again, and measure it as a plain loop does."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from thorndike.core import InputError, Repertoire, Task
from thorndike.model import Bandit, Scenario
from thorndike.studies import check, fit, load_result, read_choices, recover
from thorndike.studies.checking import check as checking

COLUMNS = ["--subject", "subject", "--choice", "choice", "--reward", "reward"]
PAYS = {"A": "pay_A", "B": "pay_B"}
CHANCES = {"A": "chance_A", "B": "chance_B"}
TRIALS = 80
HELD = {"rate": 0.3, "beta": 4}


def life(rng, rate=0.3, beta=4, kernel=0, chance=0.8, trials=TRIALS):
    """One subject by a plain loop. The best action changes after 40 trials."""
    value, last = [0.5, 0.5], None
    for trial in range(trials):
        best = int(trial >= 40)
        chances = [chance if k == best else 1 - chance for k in (0, 1)]
        pays = [int(rng.random() < each) for each in chances]
        pull = [beta * value[k] + kernel * (k == last) for k in (0, 1)]
        last = int(rng.random() < 1 / (1 + np.exp(pull[0] - pull[1])))
        value[last] += rate * (pays[last] - value[last])
        yield "AB"[last], pays[last], "AB"[best], int(last == best), *pays, *chances


def study(subjects=20, seed=0, lengths=None, **traits):
    rng = np.random.default_rng(seed)
    rows = [
        (subject, *row)
        for subject in range(subjects)
        for row in life(rng, trials=lengths[subject] if lengths else TRIALS, **traits)
    ]
    names = ["subject", "choice", "reward", "best", "right", *PAYS.values(), *CHANCES.values()]
    return pd.DataFrame(rows, columns=names)


def read(table, **options):
    return read_choices(table, "subject", "choice", "reward", **options)


def task(first=0.8):
    phases = [{"after": 40, "probabilities": [1 - first, first]}]
    keys = {"kind": "bandit", "actions": ["A", "B"], "probabilities": [first, 1 - first]}
    data = {"task": keys | {"phases": phases}, "groups": [{"rule": "delta"}]}
    return Scenario(trials=TRIALS, **data)


def to_criterion(right):
    met = (end for end in range(20, len(right) + 1) if sum(right[end - 20 : end]) >= 17)
    return next(met, len(right))


def by_hand(table):
    by_subject = table.groupby("subject")
    trial = by_subject.cumcount() + 1
    later = table[trial > 1]
    stays = (table["choice"] == by_subject["choice"].shift())[trial > 1]
    won = by_subject["reward"].shift()[later.index] == 1
    rights = [own.tolist() for _, own in by_subject["right"]]
    return {
        "reward": table["reward"].mean(),
        "win-stay": stays[won].mean(),
        "lose-shift": 1 - stays[~won].mean(),
        "switching": 1 - stays.mean(),
        "trials to criterion": np.mean([to_criterion(each[:40]) for each in rights]),
        "trials to criterion after a reversal": np.mean([to_criterion(e[40:]) for e in rights]),
        "learning curve, trials 3 to 5": table["right"][trial.between(3, 5)].mean(),
        "learning curve after a reversal, trials 6 to 10": table["right"][
            trial.between(46, 50)
        ].mean(),
    }


@pytest.fixture(scope="module")
def held():
    return fit(read(study()), "delta", fix=HELD)


@pytest.fixture(scope="module")
def plain_studies():
    return pd.DataFrame([by_hand(study(seed=seed)) for seed in range(1, 101)])


@pytest.mark.medium
@pytest.mark.parametrize("options", [{"pays": CHANCES}, {"task": task()}, {"correct": "best"}])
def test_real_and_simulated_statistics_are_those_of_a_plain_loop(held, plain_studies, options):
    checks = check(held, seed=1, replicates=400, **options).checks.set_index("statistic")
    for name, value in by_hand(study()).items():
        row, plain = checks.loc[name], plain_studies[name]
        assert row["observed"] == pytest.approx(value), name
        # --correct pays as the table's choices did, which is itself one study's luck.
        errors = 10 if "correct" in options else 0
        assert abs(row["mean"] - plain.mean()) < (4.5 + errors) * plain.sem(), name
        assert row["high"] - row["low"] == pytest.approx(3.92 * plain.std(), rel=0.3), name


def test_every_way_to_say_the_same_rewards_gives_the_same_checks():
    result = fit(read(study(chance=1)), "delta", fix=HELD)
    ways = [{"correct": "best"}, {"correct": "right"}, {"pays": PAYS}, {"task": task(1.0)}]
    first, *others = (check(result, seed=1, replicates=100, **way).checks for way in ways)
    for other in others:
        pd.testing.assert_frame_equal(first, other)


@pytest.mark.medium
@pytest.mark.parametrize("seed", range(3))
def test_the_rule_that_made_the_data_passes_and_delta_is_flagged_for_a_kernel(seed):
    result = fit(read(study(30, seed, kernel=2)), ["delta", "delta+kernel"])
    checks = check(result, pays=CHANCES, seed=seed).checks
    flagged = checks[checks["flagged"]]
    assert set(flagged["rule"]) == {"delta"}
    switching = flagged.set_index("statistic").loc["switching"]
    assert switching["observed"] < switching["low"]


def serial_reversals(seed, subjects=60):
    """Each of four phases ends at 8 right of 10. Also, the mean length of the later ones."""
    rng = np.random.default_rng(seed)
    rows, lengths = [], []
    for subject in range(subjects):
        value = [0.5, 0.5]
        for phase in range(4):
            best, right = phase % 2, []
            while len(right) < 10 or sum(right[-10:]) < 8:
                action = int(rng.random() < 1 / (1 + np.exp(4 * (value[0] - value[1]))))
                right.append(action == best)
                chances = [0.8 if k == best else 0.2 for k in (0, 1)]
                reward = int(rng.random() < chances[action])
                value[action] += 0.3 * (reward - value[action])
                rows.append((subject, "AB"[action], reward, *chances))
            lengths += [len(right)] * (phase > 0)
    columns = ["subject", "choice", "reward", *CHANCES.values()]
    return pd.DataFrame(rows, columns=columns), np.mean(lengths)


@pytest.mark.medium
def test_a_phase_that_ended_at_a_criterion_ends_so_for_a_simulated_subject(monkeypatch):
    def measured(table, length):
        stays = table["choice"] == table.groupby("subject")["choice"].shift()
        won = table.groupby("subject")["reward"].shift() == 1
        return table["reward"].mean(), stays[won].mean(), length

    plain = pd.DataFrame([measured(*serial_reversals(seed)) for seed in range(1, 61)])
    result = fit(read(serial_reversals(0)[0]), "delta", fix=HELD)
    how = {"pays": CHANCES, "criterion": (8, 10), "seed": 1, "replicates": 300}
    checks = check(result, **how).checks
    names = ["reward", "win-stay", "trials to criterion after a reversal"]
    means = checks.set_index("statistic").loc[names, "mean"].to_numpy()
    assert (abs(means - plain.mean()) < 4 * plain.sem()).all()
    assert not checks["flagged"].any()
    monkeypatch.setattr(checking, "_ROWS_AT_ONCE", 500_000)
    pd.testing.assert_frame_equal(check(result, **how).checks, checks)


def test_missed_trials_would_put_a_timed_task_out_of_step():
    table = study()
    missed = table.assign(choice=table["choice"].mask(table.index % 17 == 0))
    result = fit(read(missed), "delta", fix=HELD)
    with pytest.raises(InputError, match=r"95 missed trials.*`correct=` or `pays=`"):
        check(result, task=task())
    assert not check(result, pays=CHANCES, seed=1).checks["flagged"].any()


def test_a_users_task_may_mean_something_else_by_phases():
    class Lunar(Task):
        phases: int = 4  # of the moon

        def repertoire(self):
            return Repertoire(("A", "B"), ("done",), (0, 1))

        def respond(self, world, action):
            return 0, 1.0 * (action == 0)

    table = study(subjects=2)
    missed = table.assign(choice=table["choice"].mask(table.index % 17 == 0))
    result = check(fit(read(missed), "delta", fix=HELD), task=Lunar(), seed=1, replicates=100)
    assert result.checks["flagged"].any()


def test_a_task_that_cannot_be_compared_with_the_table_is_said_to_be(held):
    notes = check(held, task="matching", seed=1, replicates=100).info["notes"]
    assert any("cannot be compared with the table" in sentence for sentence in notes)
    doubled = fit(read(study().eval("reward = 2 * reward")), "delta", fix=HELD)
    with pytest.raises(InputError, match="pays from 0 to 1"):
        check(doubled, task="reversal-criterion")


def test_a_criterion_may_be_written_as_a_scenario_has_it(held):
    criterion = {"of": 10, "right": 8}
    result = check(held, task="matching", criterion=criterion, seed=1, replicates=100)
    assert result.info["criterion"] == criterion


def test_a_table_is_read_with_a_task_or_a_scenario_that_has_it():
    scenario = Scenario.load("zhang-fig2")
    table = pd.DataFrame({"who": 1, "chose": ["B", "A"], "got": [0.03, 0.05]})
    for task in ("zhang-fig2", scenario, scenario.task):
        choices = read_choices(table, "who", "chose", "got", task=task)
        assert (choices.actions, choices.task) == (("A", "B", "C"), scenario.task)


def test_the_replicates_do_not_depend_on_how_many_are_played_at_once(held, monkeypatch):
    whole = check(held, pays=CHANCES, seed=1, replicates=100).checks
    monkeypatch.setattr(checking, "_ROWS_AT_ONCE", 7 * 20 * TRIALS)
    pd.testing.assert_frame_equal(whole, check(held, pays=CHANCES, seed=1, replicates=100).checks)
    assert not whole.equals(check(held, pays=CHANCES, seed=2, replicates=100).checks)


def test_simulated_subjects_begin_each_block_afresh_and_keep_to_the_offers():
    # The one left of A and B is always paid, so a greedy subject errs at most once in a block.
    rows = [
        (subject, block, paid, "C", paid if trial else "C", int(trial > 0), paid)
        for subject in range(4)
        for block, paid in enumerate("AB")
        for trial in range(10)
    ]
    table = pd.DataFrame(
        rows, columns=["subject", "block", "left", "right", "choice", "reward", "best"]
    )
    choices = read(table, block="block", offered=["left", "right"])
    result = fit(choices, "delta", fix={"rate": 1, "beta": 1_000})
    checks = check(result, correct="best", seed=1).checks.set_index("statistic")
    assert checks.at["reward", "mean"] == pytest.approx(1 - 0.5 / 10, abs=0.003)
    assert checks.at["lose-shift", "mean"] == checks.at["win-stay", "mean"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "does not say what an action.*correct=.*pays=.*task="),
        ({"correct": "best", "pays": PAYS}, "only one of"),
        ({"correct": "bset"}, "bset"),
        ({"correct": "subject"}, "does not fit"),
        ({"pays": {"A": "pay_A"}}, "nothing says what B would have paid"),
        ({"pays": {"A": "pay_B", "B": "pay_A"}}, "but its column has"),
        ({"pays": {"A": "chance_B", "B": "chance_A"}}, "look like chances"),
        ({"task": task(0.2)}, "does not agree with the table"),
        ({"pays": PAYS, "replicates": 10**9}, "replicates"),
        ({"pays": PAYS, "criterion": (21, 20)}, "criterion"),
        ({"pays": PAYS, "data": study(seed=1)}, "not the table that was fitted"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_cause(held, options, message):
    with pytest.raises(InputError, match=message):
        check(held, **options)


@pytest.mark.medium
def test_a_posterior_is_checked_and_recovered_by_its_own_method(tmp_path):
    table = study(6).assign(late=lambda t: t.groupby("subject").cumcount() >= 40)
    table.to_csv(tmp_path / "table.csv", index=False)
    how = {"posterior": True, "effects": "C(late)", "seed": 1, "max_draws": 40}
    result = fit(read(tmp_path / "table.csv"), "delta", **how)
    result.save(tmp_path / "fit", figures=False)
    checked = check(tmp_path / "fit", pays=CHANCES, seed=1, replicates=200)
    assert not checked.checks["flagged"].any()
    assert any("has not converged" in sentence for sentence in checked.info["notes"])
    again = recover(tmp_path / "fit", own_design=True, pays=CHANCES, seed=1)
    assert again.info["method"] == "posterior"
    assert again.recovered_effects["term"].tolist() == result.effects["term"].tolist()


def test_recovery_keeps_each_subjects_length_and_inverts_the_confusion():
    lengths = list(range(45, 125, 8))
    result = fit(read(study(10, lengths=lengths)), ["delta", "win-stay-lose-shift"])
    again = recover(result, own_design=True, pays=CHANCES, replicates=2, seed=1)
    assert again.fits["replicate"].min() == again.recovery["replicate"].min() == 0
    for _, fits in again.fits.groupby(["simulated", "replicate", "rule"]):
        assert fits["n_trials"].tolist() == lengths
    rates = again.recovery.query("rule == 'delta' and parameter == 'rate' and replicate == 1")
    assert rates["true"].tolist() == result.fits.query("rule == 'delta'")["rate"].tolist()
    forward = again.confusion["share"].to_numpy().reshape(2, 2)
    assert forward.sum(axis=1) == pytest.approx(1)
    assert again.inversion["share"].to_numpy() == pytest.approx((forward / forward.sum(0)).ravel())


def test_recovery_keeps_what_the_fit_held_and_names_what_it_does_not_fit():
    task = Bandit(probabilities=[0.7, 0.3])
    result = fit(read(study(4), task=task), "delta", fix={"initial": 0.0})
    told = recover(result, ["delta"], fix={"initial": 0.0}, seed=1)
    pd.testing.assert_frame_equal(recover(result, ["delta"], seed=1).fits, told.fits)
    assert "notes" not in told.info
    sticky = fit(read(study(4, kernel=1), task=task), "delta+kernel")
    (note,) = recover(sticky, ["delta"], seed=1).info["notes"]
    assert "write delta+kernel" in note


@pytest.mark.medium
def test_the_command_finds_the_table_and_leaves_the_fit_alone(command):
    study(6).to_csv("table.csv", index=False)
    command("fit", "table.csv", "--rule", "delta", *COLUMNS, "--out", "fit")
    before = {path: path.read_bytes() for path in Path("fit").iterdir()}
    pays = ["--pays", "A=pay_A", "B=pay_B"]
    assert "own folder" in command("check", "fit", *pays, "--out", "fit", "--force").err
    Path("table.csv").rename("moved.csv")
    assert "--data" in command("check", "fit", *pays).err
    done = command("check", "fit", *pays, "--data", "moved.csv", "--seed", "3", "--out", "out")
    assert done.status == 0, done.err
    columns = ["rule", "statistic", "observed", "mean", "low", "high", "p"]
    assert list(load_result("out").checks)[:7] == columns
    assert json.loads(Path("out/run.json").read_text())["seed"] == 3
    assert "lose-shift" in Path("out/report.html").read_text()
    assert "<td>#1</td>" in Path("out/report.html").read_text()
    command("check", "fit", *pays, "--data", "moved.csv", "--names", "--out", "named")
    assert "<td>#1</td>" not in Path("named/report.html").read_text()
    assert Path("out/checks.png").exists()
    assert before == {path: path.read_bytes() for path in Path("fit").iterdir()}


def test_a_phase_that_was_cut_short_is_not_said_to_end_at_the_criterion():
    wrong_then_right = [(3, 10), (9, 10), (20, 10), (30, 10), (14, 0)]
    rows = [
        (subject, "B" if trial < wrong else "A", int(trial >= wrong))
        for subject, (wrong, right) in enumerate(wrong_then_right)
        for trial in range(wrong + right)
    ]
    table = pd.DataFrame(rows, columns=["subject", "choice", "reward"])
    fitted = fit(read_choices(table, "subject", "choice", "reward"), "delta")
    notes = " ".join(check(fitted, criterion=(10, 10), replicates=100, seed=1).info["notes"])
    assert "Of 5 phases, 4 seem to end at the criterion" in notes
    assert "never meets it counts as its length" in notes
