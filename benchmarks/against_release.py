"""This checkout beside release c97abf5, each in a process of its own, taking turns.

python benchmarks/against_release.py [WORD...]    # only the workloads with such a word
"""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np

RELEASE = "c97abf5"
REPOSITORY = Path(__file__).resolve().parents[1]
REPEATS = 7
SIZE = 100_000
CHANCES = [0.8, 0.5, 0.2]

Work = Callable[[], object]


def population(
    rule: str, task: dict, size: int = SIZE, trials: int = 200, threads: int = 1, **keys: object
) -> Work:
    from thorndike.model import Scenario, ScenarioModel

    keys = {"record": {"every": trials}, "trials": trials} | keys
    groups = [{"rule": rule, "size": size} | ({"rate": 0.01} if rule == "linear-operator" else {})]
    model = ScenarioModel(Scenario(seed=1, task=task, groups=groups, **keys))
    return partial(model.run, trials, threads)


def stepping_organisms() -> Work:
    from thorndike.model import ScenarioModel

    agents = ScenarioModel("zhang-fig2", 1).agents
    return lambda: [agents.do("step") for _ in range(10)]


def fitting() -> Work:
    from thorndike.model import Scenario
    from thorndike.studies import fit, read_choices, simulate

    groups = [{"rule": "delta", "size": 50, "rate": np.linspace(0.05, 0.6, 50)}]
    trials = simulate(Scenario(seed=1, trials=300, task=BANDIT, groups=groups)).trials
    return lambda: fit(read_choices(trials, "organism", "action", "reward"), "delta")


def predicting() -> Work:
    from thorndike.studies import predict

    return partial(predict, "zhang-fig2")


BANDIT = {"kind": "bandit", "probabilities": CHANCES}
NORMAL = {"kind": "bandit", "means": [0.05, 0.03, 0.02], "sd": 0.006}
SCHEDULES = {"kind": "schedules", "schedules": ["RI 4", "RI 12"]}
GAME = {"kind": "game", "payoffs": [[0.3, 0.0], [0.4, 0.1]]}
EVERY_TRIAL = {"every": 1}
EVOLUTION = {"mutation": {"rate": 0.01}}
WORKLOADS: dict[str, Callable[[], Work]] = {
    "linear-operator": partial(population, "linear-operator", BANDIT),
    "linear-operator, two threads": partial(population, "linear-operator", BANDIT, threads=2),
    "linear-operator, normal rewards": partial(population, "linear-operator", NORMAL),
    "linear-operator, schedules": partial(population, "linear-operator", SCHEDULES, trials=50),
    "delta": partial(population, "delta", BANDIT, trials=100),
    "recording every trial, 100,000": partial(
        population, "linear-operator", BANDIT, trials=50, record=EVERY_TRIAL
    ),
    "recording every trial, 100": partial(
        population, "linear-operator", BANDIT, 100, 1_000, record=EVERY_TRIAL
    ),
    "a game": partial(population, "linear-operator", GAME, trials=50),
    "evolution": partial(population, "delta", BANDIT, 300, 4_000, evolution=EVOLUTION),
    "organisms stepped alone": stepping_organisms,
    "history-q": partial(population, "history-q", {"kind": "aabb"}, 10_000),
    "schema": partial(population, "schema", {"kind": "aabb"}, 10, 500),
    "schema-planner": partial(population, "schema-planner", {"kind": "small-loop"}, 10, 500),
    "fit": fitting,
    "predict": predicting,
}


def serve() -> None:
    """Time each workload that is named on standard input."""
    made: dict[str, Work] = {}
    for line in sys.stdin:
        name = line.strip()
        if name not in made:
            made = {name: WORKLOADS[name]()}
            made[name]()
        start = time.perf_counter()
        made[name]()
        print(time.perf_counter() - start, flush=True)


def both_versions(folder: Path) -> dict[str, dict[str, str]]:
    """The environments in which `thorndike` is the release, and this checkout."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=REPOSITORY)
    with tarfile.open(fileobj=BytesIO(archive)) as tar:
        tar.extractall(folder / "release" / "thorndike", filter="data")
    (folder / "now").mkdir()
    (folder / "now" / "thorndike").symlink_to(REPOSITORY)
    return {side: os.environ | {"PYTHONPATH": str(folder / side)} for side in ("release", "now")}


def main(words: list[str]) -> None:
    names = [name for name in WORKLOADS if not words or any(word in name for word in words)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        command = [sys.executable, __file__, "--serve"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        workers = [
            stack.enter_context(subprocess.Popen(command, env=environment, **pipes))
            for environment in both_versions(folder).values()
        ]

        def seconds(worker: subprocess.Popen, name: str) -> float:
            print(name, file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        print(f"{'Best of ' + str(REPEATS):<36}{RELEASE + ', ms':>14}{'now, ms':>12}{'speed':>10}")
        for name in names:
            rounds = [[seconds(worker, name) for worker in workers] for _ in range(REPEATS)]
            before, now = 1e3 * np.min(rounds, axis=0)
            print(f"{name:<36}{before:>14,.1f}{now:>12,.1f}{before / now:>8.2f} ×", flush=True)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main(sys.argv[1:])
