import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

SCENARIO = """trials = 20
[task]
kind = "bandit"
means = [0.05, 0.03]
[[groups]]
rule = "linear-operator"
rate = {distribution = "beta", a = 2, b = 2}
"""


def test_run_py_alone_runs_fig_3(repository, tmp_path):
    done = subprocess.run(
        [sys.executable, repository / "run.py"], cwd=tmp_path, capture_output=True, text=True
    )
    (folder,) = (tmp_path / "results").iterdir()
    assert done.returncode == 0
    assert "Bayes" in done.stdout and folder.name in done.stdout
    assert {"snapshots.png", "snapshots.svg", "mean.png"} <= {p.name for p in folder.iterdir()}
    columns = {"trial", "group", "size", "reward", "chose_A", "p_B", "sd_C", "bayes_A"}
    assert columns <= set(pd.read_csv(folder / "population.csv"))
    trials = pd.read_parquet(folder / "trials.parquet")
    assert list(trials) == ["group", "organism", "trial", "action", "outcome", "reward"]
    assert len(trials) == 100 * 150
    assert json.loads((folder / "run.json").read_text())["format"] == 1


def test_help_imports_neither_mesa_nor_numba(repository):
    call = [sys.executable, "-X", "importtime", repository / "run.py", "--help"]
    done = subprocess.run(call, capture_output=True, text=True)
    assert "Usage" in done.stdout
    assert "mesa" not in done.stderr and "numba" not in done.stderr


def test_the_saved_scenario_gives_the_same_tables(command, no_figures):
    Path("a.toml").write_text(SCENARIO)
    assert command("run", "a.toml", "--out", "first", "--threads", 1).status == 0
    assert command("run", "first/scenario.toml", "--out", "second", "--threads", 2).status == 0
    for name in ("population.csv", "trials.parquet", "organisms.parquet", "scenario.toml"):
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()


def test_notepad_and_letter_case_change_nothing(command, no_figures):
    Path("a.toml").write_text(SCENARIO)
    typed = SCENARIO.replace("\n", "\r\n").replace("trials", "Trials").replace("line", "Line")
    Path("b.toml").write_bytes(typed.encode("utf-8-sig"))
    for name in "ab":
        command("run", f"{name}.toml", "--seed", 3, "--set", "trials=9", "--out", name)
    assert Path("a/population.csv").read_text() == Path("b/population.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["zhang-fig4"], "Did you mean 'zhang-fig"),
        (["broken.toml"], "line 2"),
        (["zhang-fig3", "--set", "trails=5"], "Did you mean 'trials'"),
        (["zhang-fig3", "--set", "groups.0.sise=5"], "Did you mean 'size'"),
        (["zhang-fig3", "--set", "groups.0.rule=linear-operater"], "'linear-operator'"),
        (["zhang-fig3", "--set", "groups.3.rate=1"], "unknown entry '3'"),
        (["zhang-fig3", "--set", "task.kind=bandid"], "task.kind: unknown task"),
        (["zhang-fig3", "--set", "task.means=[nan, 1, 2]"], "task.means: must be a finite"),
        (["zhang-fig3", "--set", "task.means=[5, 1, 2]"], "groups.0.rate"),
        (["zhang-fig3", "--set", "groups.0.size=1000000000"], "GB of memory"),
        (["zhang-fig3", "--set", "trials=1000000000"], "GB of memory"),
        (["zhang-fig3", "--set", "format=2"], "newer version"),
        (["zhang-fig3", "--set", "trials"], "KEY=VALUE"),
        (["zhang-fig3", "--seed", "-1"], "seed: must be from 0"),
        (["zhang-fig3", "--threads", "0"], "threads"),
        (["zhang-fig3", "--out", "broken.toml/x"], "is a file"),
        (["zhang-fig3", "--plugin", "absent.py"], "cannot read the plug-in"),
    ],
)
def test_a_mistake_ends_with_status_2_and_writes_nothing(command, arguments, message):
    Path("broken.toml").write_text("trials = 5\n[task\n")
    done = command("run", *arguments)
    assert done.status == 2
    assert message in done.err
    assert [path.name for path in Path().iterdir()] == ["broken.toml"]


def test_plugins_add_rules_and_tasks(command, repository):
    Path("a.toml").write_text('trials = 9\ntask.kind = "regrowth"\n[[groups]]\nrule = "pursuit"')
    plugins = [f"--plugin={repository}/examples/own_{kind}.py" for kind in ("rule", "task")]
    assert command("run", "a.toml", *plugins, "--out", "out").status == 0
    assert "p_near" in pd.read_csv("out/population.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [("batch.onehot(action)", "line 5: AttributeError"), ("batch.p /= 2", "sum to 1")],
)
def test_a_plugins_mistake_gets_a_message(command, line, message):
    head = 'from thorndike.agents import Fixed\nclass Mine(Fixed):\n    name = "mine"\n'
    Path("mine.py").write_text(f"{head}    def learn(self, batch, action, *_):\n        {line}")
    done = command("run", "zhang-fig3", "--plugin", "mine.py", "--set", 'groups.1={rule="mine"}')
    assert done.status == 2
    assert message in done.err


def test_list_shows_rules_tasks_scenarios_and_parameters(command):
    listed = command("list").out
    for word in ("linear-operator", "reward_range", "[low, high]", "continuum", "zhang-fig3"):
        assert word in listed


def test_the_printed_summary_has_the_numbers_of_the_tables(command, no_figures):
    done = command("run", "zhang-fig2", "--seed", 1, "--out", "out")
    last = pd.read_csv("out/population.csv").iloc[-1]
    rewards = pd.read_parquet("out/trials.parquet")["reward"]
    rows = [line.split() for line in done.out.splitlines()]
    printed = {row[1]: row[2:] for row in rows if row[:1] == ["learners"]}
    for action in "ABC":
        mean = last[f"p_{action}"]
        bayes = last[f"bayes_{action}"]
        expected = [mean, last[f"sd_{action}"], bayes, mean - bayes]
        assert printed[action] == [f"{number:.4f}" for number in expected]
    assert printed["100"] == [f"{rewards.mean():.4f}"]
