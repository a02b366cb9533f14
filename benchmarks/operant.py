"""The linear operator's and the delta rule's speed beside ordinary Mesa, NumPy and C."""

import ctypes
import operator
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from ordinary_mesa import Ordinary, OrdinaryDelta
from timing import best_seconds, compiler_target, processor, report

from thorndike.agents import Delta, LinearOperator
from thorndike.core import Rule
from thorndike.model import Bandit, Group, Population, Record

SIZE, TRIALS, RATE, BETA = 100_000, 300, 0.01, 5.0
CHANCES, MEANS, SD = np.array([0.8, 0.5, 0.2]), np.array([0.05, 0.03, 0.02]), 0.006
BERNOULLI = Bandit(probabilities=CHANCES)
OURS = "Thorndike, one thread"

Side = tuple[Callable[[], object], int]  # something to time, and its organism-trials


def thorndike(rule: Rule, task: Bandit, threads: int) -> Side:
    model = Population(task, [Group(rule, SIZE)], 1, record=Record(every=TRIALS))
    return partial(model.run, TRIALS, threads), SIZE * TRIALS


def numpy_linear_operator(normal: bool, trials: int = 30) -> Side:
    rng, p = np.random.default_rng(1), np.full((3, SIZE), 1 / 3)

    def run() -> None:
        for _ in range(trials):
            u = rng.random(SIZE)
            action = (u >= p[0]).astype(np.intp) + (u >= p[0] + p[1])
            if normal:
                step = np.clip(RATE * (MEANS[action] + SD * rng.standard_normal(SIZE)), 0, 1)
            else:
                step = RATE * (rng.random(SIZE) < CHANCES[action])
            for k in range(3):
                p[k] += step * ((action == k) - p[k])

    return run, SIZE * trials


def numpy_delta(trials: int = 30) -> Side:
    rng, value = np.random.default_rng(1), np.full((3, SIZE), 0.5)

    def run() -> None:
        for _ in range(trials):
            weight = np.exp(BETA * value)
            u = rng.random(SIZE) * weight.sum(axis=0)
            action = (u >= weight[0]).astype(np.intp) + (u >= weight[0] + weight[1])
            reward = rng.random(SIZE) < CHANCES[action]
            for k in range(3):
                value[k] += RATE * (action == k) * (reward - value[k])

    return run, SIZE * trials


def c_library(folder: str) -> ctypes.CDLL:
    source, library = Path(__file__).with_name("loops.c"), Path(folder) / "loops.so"
    flags = ["-O3", *compiler_target(), "-fno-trapping-math", "-ffinite-math-only"]
    subprocess.run(["cc", *flags, "-shared", "-fPIC", source, "-o", library], check=True)
    return ctypes.CDLL(str(library))


def c_loop(run: Callable[..., None]) -> Side:
    keys = np.random.default_rng(1).integers(2**63, size=SIZE, dtype=np.uint64)
    traits = np.full(SIZE, RATE), np.full(SIZE, BETA)
    arrays = [*np.full((3, SIZE), 1 / 3), np.zeros(SIZE), *traits, keys]
    sizes = ctypes.c_long(SIZE), ctypes.c_long(TRIALS)
    return lambda: run(*(array.ctypes for array in arrays), *sizes), SIZE * TRIALS


def on_two_threads(first: Side, second: Side) -> Side:
    """What this machine's second core adds at best."""

    def run() -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(operator.call, (first[0], second[0])))

    return run, first[1] + second[1]


def compare(title: str, sides: dict[str, Side]) -> None:
    seconds = best_seconds({name: run for name, (run, _) in sides.items()})
    report(title, {name: 1e9 * seconds[name] / sides[name][1] for name in sides}, "ns", OURS)


def main() -> None:
    print(processor())
    linear_operator = LinearOperator(rate=RATE)
    rules = [
        (linear_operator, Ordinary, numpy_linear_operator(normal=False)),
        (Delta(rate=RATE, beta=BETA), OrdinaryDelta, numpy_delta()),
    ]
    with tempfile.TemporaryDirectory() as folder:
        library = c_library(folder) if shutil.which("cc") else None
        for rule, ordinary, in_numpy in rules:
            sides = {
                "Mesa with Python lists": (ordinary(SIZE, RATE).step, SIZE),
                "Vectorised NumPy": in_numpy,
                OURS: thorndike(rule, BERNOULLI, 1),
                "Thorndike, two threads": thorndike(rule, BERNOULLI, 2),
            }
            if library:
                in_c = library[rule.name.replace("-", "_")]
                sides["C, one thread"] = c_loop(in_c)
                sides["C, two threads"] = on_two_threads(c_loop(in_c), c_loop(in_c))
            compare(f"{rule.name}, {SIZE:,} organisms: one organism's trial", sides)

    normal = thorndike(linear_operator, Bandit(means=MEANS, sd=SD), 1)
    compare("Normal rewards", {"Vectorised NumPy": numpy_linear_operator(True), OURS: normal})

    ordinary = Ordinary(100, RATE, collect=True)
    small = Population(BERNOULLI, [Group(LinearOperator(rate=RATE, start="uniform"), 100)], 1)
    compare(
        "100 organisms, recording every trial",
        {
            "Mesa with its DataCollector": (lambda: [ordinary.step() for _ in range(500)], 50_000),
            OURS: (partial(small.run, 500, 1), 50_000),
        },
    )


if __name__ == "__main__":
    main()
