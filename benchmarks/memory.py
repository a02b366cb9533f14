"""Under a cap on memory: how soon too large an input is refused, and how a tenfold one grows.

Each case runs in a process of its own, after a tiny one that compiles and imports. Linux only.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from thorndike import studies
from thorndike.core import InputError
from thorndike.model import Scenario

CAP = 2 * 10**9  # bytes of address space, beyond what the libraries take
TINY = 10
ROWS_PER_SUBJECT = 1_000

Work = Callable[[], object]


def run(size: int) -> Work:
    scenario = Scenario.load("zhang-fig3", {"groups.0.size": size})
    return lambda: studies.simulate(scenario, threads=1)


def gymnasium(size: int) -> Work:
    from gymnasium import registry

    taxi = next(name for name in registry if name.startswith("Taxi"))
    task = {"kind": "gymnasium", "id": taxi}
    scenario = Scenario(trials=100, task=task, groups=[{"rule": "fixed", "size": size}])
    return lambda: studies.simulate(scenario)


def table(rows: int) -> Work:
    path = Path(f"{rows}.csv")
    rng = np.random.default_rng(1)
    size = min(rows, ROWS_PER_SUBJECT)
    trials = pd.DataFrame(
        {"choice": ["A", "B"] * (size // 2), "reward": rng.integers(2, size=size)}
    )
    lines = trials.to_csv(header=False, index=False).splitlines(keepends=True)
    with path.open("w") as file:
        file.write("subject,choice,reward\n")
        for subject in range(rows // size):
            file.write(f"{subject},".join(["", *lines]))
    return lambda: studies.read_choices(path, "subject", "choice", "reward")


def recover(size: int) -> Work:
    task = {"kind": "bandit", "probabilities": [0.7, 0.3]}
    scenario = Scenario(seed=1, trials=40, task=task, groups=[{"rule": "delta", "size": size}])
    return lambda: studies.recover(scenario, ["delta"])


def predict(trials: int) -> Work:
    task = {"kind": "bandit", "probabilities": np.linspace(0.1, 0.9, 20).tolist()}
    scenario = Scenario(seed=1, trials=trials, task=task, groups=[{"rule": "bayesian"}])
    return lambda: studies.predict(scenario)


def sweep(size: int) -> Work:
    scenario = Scenario.load("zhang-fig3", {"groups.0.size": size})
    return lambda: studies.sweep(scenario, {"groups.0.rate": [0.5, 1.0]}, workers=1)


class Case(NamedTuple):
    """What prepares some work of a given size, what the size counts, and the sizes to try."""

    prepare: Callable[[int], Work]
    unit: str
    usual: int
    too_large: int


CASES = {
    "run": Case(run, "organisms", 100_000, 100_000_000),
    "gymnasium": Case(gymnasium, "organisms", 100, 10_000),
    "table": Case(table, "rows", 500_000, 30_000_000),
    "recover": Case(recover, "subjects", 2_000, 250_000),
    "predict": Case(predict, "trials", 10_000, 10_000_000),
    "sweep": Case(sweep, "organisms", 100_000, 100_000_000),
}


def status(name: str) -> int:
    """One of the kernel's counts of this process's memory, in bytes."""
    text = Path("/proc/self/status").read_text()
    return 1024 * int(re.findall(rf"{name}:\s*(\d+)", text)[0])


def measure(name: str, size: int) -> dict[str, float]:
    """The processor's seconds and the added peak memory of one case, in this process."""
    CASES[name].prepare(TINY)()
    work = CASES[name].prepare(size)
    cap = status("VmSize") + CAP
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before = status("VmRSS")
    start = time.process_time()
    try:
        work()
        refused = False
    except InputError as error:
        if "GB is free" not in str(error):
            raise
        refused = True
    seconds = time.process_time() - start
    return {"seconds": seconds, "mb": (status("VmHWM") - before) / 1e6, "refused": refused}


def measure_apart(name: str, size: int) -> dict[str, float]:
    """`measure`, in a new process and an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, Path(__file__).resolve(), name, str(size)]
        return json.loads(subprocess.check_output(command, cwd=folder))


def report(name: str) -> None:
    case = CASES[name]
    for size in (case.usual, 10 * case.usual, case.too_large):
        found = measure_apart(name, size)
        ending = "refused" if found["refused"] else "done"
        figures = f"{found['seconds']:>8.2f} s{found['mb']:>8.0f} MB"
        print(f"{name:<10}{size:>12,} {case.unit:<10}{figures}  {ending}", flush=True)


if __name__ == "__main__":
    if sys.argv[-1].isdigit():
        print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
    else:
        for name in sys.argv[1:] or CASES:
            report(name)
