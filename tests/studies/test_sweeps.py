import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from thorndike.core import InputError, load_plugin
from thorndike.model import Scenario
from thorndike.studies import load_result, simulate, sweep

RATES = {"groups.0.rate": [0.25, 1]}
PLUGIN = """
from thorndike.agents import LinearOperator

class Fragile(LinearOperator):
    name = "fragile"

    def learn(self, batch, action, outcome, reward):
        if batch.rate[0] == 0.5:
            raise RuntimeError("it broke")
        super().learn(batch, action, outcome, reward)
"""


def small(**changes):
    return Scenario.load("zhang-fig2", {"trials": 20} | changes)


def assert_same_tables(first, second):
    assert (first / "summary.csv").read_bytes() == (second / "summary.csv").read_bytes()
    assert_frame_equal(
        *(pd.read_parquet(f / "series.parquet") for f in (first, second)), check_exact=True
    )


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "fragile.py").write_text(PLUGIN)
    load_plugin(tmp_path / "fragile.py")
    (tmp_path / "fragile.py").unlink()  # workers must not need the file


def test_any_run_can_be_repeated_alone():
    summary = sweep(
        small(), RATES | {"task.means": [[0.1, 0, 0], [0, 0, 0.1]]}, replicates=2, workers=1
    )
    assert list(summary)[:7] == [
        "run",
        "replicate",
        "seed",
        "groups.0.rate",
        "task.means",
        "trial",
        "group",
    ]
    assert summary["seed"].nunique() == len(summary) == 8
    row = summary.iloc[3]
    alone = small(**{"groups.0.rate": 0.25, "task.means": [0, 0, 0.1], "seed": int(row["seed"])})
    assert simulate(alone).population["p_A"].iloc[-1] == row["p_A"]


@pytest.mark.parametrize("method", ["lhs", "sobol"])
def test_a_sample_covers_its_ranges_evenly(method):
    vary = {
        "groups.0.rate": {"low": 0, "high": 2},
        "groups.0.size": {"low": 1, "high": 1000, "log": True},
    }
    summary = sweep(small(), vary, method=method, samples=8, workers=1)
    assert sorted((summary["groups.0.rate"] * 4).astype(int)) == list(range(8))
    assert (summary["size"] == summary["groups.0.size"]).all()


def test_the_data_set_has_every_runs_columns(tmp_path):
    scenario = small(**{"groups.0.start": "equal"})
    sweep(scenario, {"task.means": [[0.1, 0], [0.1, 0, 0]]}, out=tmp_path, workers=1)
    assert load_result(tmp_path).series.groupby("run")["p_C"].count().tolist() == [0, 21]


def test_one_worker_two_workers_and_a_cluster_that_loses_a_worker_agree(tmp_path, plugin):
    distributed = pytest.importorskip("distributed")
    scenario = small(
        **{"groups.0.rule": "fragile", "trials": 200, "sweep": {"vary": RATES, "replicates": 12}}
    )
    for workers in (1, 2):
        sweep(scenario, out=tmp_path / str(workers), workers=workers)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )

    def kill_a_worker(ended, _):
        if ended == 5:
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

    with cluster:
        summary = sweep(
            scenario,
            out=tmp_path / "dask",
            scheduler=cluster.scheduler_address,
            progress=kill_a_worker,
        )
    assert summary["error"].isna().all()
    assert_same_tables(tmp_path / "1", tmp_path / "2")
    assert_same_tables(tmp_path / "1", tmp_path / "dask")


def test_a_killed_sweep_resumes_with_its_seed_and_repeats_nothing(tmp_path, repository):
    scenario = small(trials=500, sweep={"vary": RATES, "replicates": 20}).replace(seed=None)
    (tmp_path / "s.toml").write_text(scenario.to_toml())
    out, series = tmp_path / "killed", tmp_path / "killed/series.parquet"
    for runs in (2, 9):
        call = [sys.executable, repository / "run.py", "sweep", tmp_path / "s.toml", "--out", out]
        with subprocess.Popen(call, start_new_session=True) as process:
            while len(list(series.glob("run*"))) < runs:
                assert process.poll() is None
                time.sleep(0.01)
            os.killpg(process.pid, signal.SIGKILL)
    assert not (out / "summary.csv").exists()
    with pytest.raises(InputError, match="unfinished"):
        load_result(out)
    written = {path: path.stat().st_mtime_ns for path in series.glob("run*")}
    sweep(scenario, out=out, workers=1)
    assert written == {path: path.stat().st_mtime_ns for path in written}
    sweep(scenario.replace(seed=load_result(out).info["seed"]), out=tmp_path / "unbroken")
    assert_same_tables(out, tmp_path / "unbroken")


def test_a_different_sweep_is_refused_unless_forced(tmp_path):
    sweep(small(), RATES, out=tmp_path, workers=1, replicates=2)
    for other in (small(seed=2), small(trials=21)):
        with pytest.raises(InputError, match="different sweep"):
            sweep(other, RATES, out=tmp_path, workers=1, replicates=2)
    sweep(small(seed=2), RATES, out=tmp_path, workers=1, force=True)
    assert load_result(tmp_path).series["run"].nunique() == 2


def test_a_failed_run_is_recorded_and_the_others_go_on(command, plugin):
    changes = {
        "groups.0.rule": "fragile",
        "sweep.vary": {"groups.0.rate": [0.5, 1], "trials": [5, 6]},
    }
    Path("s.toml").write_text(small(**changes).to_toml())
    done = command("sweep", "s.toml", "--workers", 1, "--out", "out")
    summary = pd.read_csv("out/summary.csv")
    assert done.status == 1
    assert summary["error"].fillna("").tolist() == ["RuntimeError: it broke"] * 2 + [""] * 2
    assert Path("out/sweep.png").exists()


def test_the_rate_sweep_draws_the_theory(command):
    changes = ["--set", 'sweep.vary={"groups.0.rate"=[3,4]}', "--set", "trials=300"]
    assert command("sweep", "rate-sweep", *changes, "--workers", 1, "--out", "out").status == 0
    assert "Finite-rate theory" in Path("out/theory.svg").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vary": {"groups.0.rat": [1]}}, "Did you mean 'rate'"),
        ({"vary": {"groups.0.rate": []}}, "one or more values"),
        ({"vary": {"groups.0.rate": [1, 100]}}, "groups.0.rate = 100"),
        ({"vary": {"groups.0.rate": np.ones(999), "task.sd": np.ones(999)}}, "The limits are"),
        ({"vary": RATES, "replicate": 2}, "Did you mean 'replicates'"),
        ({"vary": RATES, "method": "lhs"}, "samples"),
        ({}, r"no \[sweep\] table"),
    ],
)
def test_a_bad_design_is_refused_before_anything_is_written(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        sweep(small(), out=tmp_path / "out", **settings)
    assert not list(tmp_path.iterdir())


def test_without_dask_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match="optional extra"):
        sweep(small(), RATES, scheduler="tcp://127.0.0.1:8786")


def test_the_order_and_spelling_of_keys_do_not_change_a_sweep(tmp_path):
    vary = {"groups.learners.size": {"low": 5, "high": 50}, "groups.0.rate": list(np.arange(1, 3))}
    first = sweep(small(), vary, out=tmp_path / "a", method="lhs", samples=3, workers=1)
    (tmp_path / "a/series.parquet/run-0000001.parquet").unlink()
    for folder in "ab":
        assert_frame_equal(
            sweep(tmp_path / "a/scenario.toml", out=tmp_path / folder, workers=1), first
        )


def test_the_rule_can_be_varied():
    scenario = Scenario(
        trials=3, task={"kind": "bandit", "means": [1, 0]}, groups=[{"rule": "linear-operator"}]
    )
    summary = sweep(
        scenario, {"groups.0.rule": ["linear-operator", "delta"], "trials": range(3, 4)}, workers=1
    )
    assert summary["group"].tolist() == ["linear-operator", "delta"]


def test_force_keeps_a_users_figure(tmp_path):
    sweep(small(), RATES, out=tmp_path, workers=1)
    (tmp_path / "theory.png").write_text("mine")
    sweep(small(), RATES, out=tmp_path, workers=1, force=True)
    assert (tmp_path / "theory.png").read_text() == "mine"
