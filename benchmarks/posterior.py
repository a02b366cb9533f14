"""The hierarchical fit of `delta` beside CmdStan's, and its time on ten times the data.

    micromamba create -n stan -c conda-forge cmdstan
    GRACKLES=Grackle_data_clean.csv micromamba run -n stan .venv/bin/python benchmarks/posterior.py

Without CMDSTAN, Stan is left out. Without GRACKLES, the data are simulated to be like them.
"""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from calibration import RULES, study
from timing import processor

from thorndike.studies import fit, read_choices

SEEDS = (1, 2, 3, 4, 5)
STAN_CHAINS = 4
STAN_SETTINGS = ("num_warmup=500", "num_samples=1000")
TIMED_DRAWS = 300  # too few to converge, so every size has the same number
COLUMNS = ["subject", "choice", "reward"]
TERMS = ["b.1", "sigma.1", "b.2", "sigma.2"]  # in the order of effects.csv


def grackles() -> pd.DataFrame:
    if "GRACKLES" in os.environ:
        table = pd.read_csv(os.environ["GRACKLES"])[["id", "Choice", "Correct"]]
        return table.set_axis(COLUMNS, axis=1)
    rng = np.random.default_rng(0)
    return study(RULES["delta"], rng.normal([-1, -0.5], 0.4, (49, 1, 2)), 114, rng)[COLUMNS]


def show(name: str, means: np.ndarray, sds: np.ndarray, ess: float, seconds: float) -> float:
    """Print one run, and return its least effective size for each processor second."""
    cells = "".join(f"{mean:>8.3f} ({sd:.3f})" for mean, sd in zip(means, sds, strict=True))
    print(f"{name:<10}{cells}{ess:>8.0f}{seconds:>9.1f}{ess / seconds:>8.1f}", flush=True)
    return ess / seconds


def by_thorndike(table: pd.DataFrame, seed: int) -> float:
    """The whole of `fit`, with its warm-up, diagnostics and tables."""
    start = time.process_time()
    result = fit(read_choices(table, *COLUMNS), "delta", posterior=True, seed=seed)
    seconds = time.process_time() - start
    ess = result.info["rules"]["delta"]["sampling"]["ess_bulk"]
    return show(f"Seed {seed}", result.effects["mean"], result.effects["sd"], ess, seconds)


def by_stan(table: pd.DataFrame, folder: Path) -> float:
    """Its chains alone, without its compiling or any diagnostics."""
    choices = read_choices(table, *COLUMNS)
    data = {
        "subjects": len(choices.subjects),
        "trials": len(choices.action),
        "subject": (choices.subject + 1).tolist(),
        "action": choices.action.tolist(),
        "reward": choices.reward.tolist(),
    }
    (folder / "data.json").write_text(json.dumps(data))
    shutil.copy(Path(__file__).with_name("delta.stan"), folder)
    program = folder / "delta"
    subprocess.run(
        ["make", "-s", "STANCFLAGS=--O1", program], cwd=os.environ["CMDSTAN"], check=True
    )
    start = seconds_of_children()
    for chain in range(1, STAN_CHAINS + 1):
        files = ["data", "file=data.json", "output", f"file={chain}.csv"]
        command = [program, "sample", *STAN_SETTINGS, f"id={chain}", "random", "seed=1", *files]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    seconds = seconds_of_children() - start
    chains = [pd.read_csv(path, comment="#") for path in folder.glob("*.csv")]
    reported = np.array([chain.filter(regex=r"^(b|sigma|rate|beta)\.") for chain in chains])
    ess = array_stats.ess(reported, chain_axis=0, draw_axis=1).min()
    group = pd.concat(chains)[TERMS]
    return show("Stan", group.mean(), group.std(), ess, seconds)


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def scaling(table: pd.DataFrame) -> None:
    """Ten times the subjects, and ten times each one's trials, for the same number of draws."""
    copies = [table.assign(subject=table["subject"] + 1_000 * n) for n in range(10)]
    sizes = {
        "As it is": table,
        "Subjects × 10": pd.concat(copies),
        "Trials × 10": pd.concat([table] * 10),
        "× 10 and × 4": pd.concat(copies * 4),
    }
    print(f"\nA fit with {TIMED_DRAWS} draws: processor seconds, and seconds on all cores")
    for name, each in sizes.items():
        choices = read_choices(each, *COLUMNS, trial="row")
        seconds = []
        for threads, clock in ((1, time.process_time), (None, time.perf_counter)):
            start = clock()
            fit(choices, "delta", posterior=True, seed=1, max_draws=TIMED_DRAWS, threads=threads)
            seconds.append(clock() - start)
        print(f"{name:<16}{seconds[0]:>8.1f}{seconds[1]:>8.1f}", flush=True)


if __name__ == "__main__":
    print(processor())
    birds = grackles()
    fit(read_choices(birds, *COLUMNS), "delta", posterior=True, max_draws=10)  # to compile
    titles = "".join(f"{title:>16}" for title in ("rate", "its spread", "beta", "its spread"))
    print(f"{'':<10}{titles}{'ESS':>8}{'seconds':>9}{'ESS/s':>8}")
    ours = np.array([by_thorndike(birds, seed) for seed in SEEDS])
    if "CMDSTAN" in os.environ:
        with tempfile.TemporaryDirectory() as scratch:
            ratios = ours / by_stan(birds, Path(scratch))
        print(f"Times Stan's ESS/s: median {np.median(ratios):.1f}, least {ratios.min():.1f}")
    scaling(birds)
