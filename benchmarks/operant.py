"""The linear operator's speed beside ordinary Mesa, NumPy and C."""

import ctypes
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from ordinary_mesa import Ordinary
from timing import best_seconds, report

from thorndike.agents import LinearOperator
from thorndike.model import Bandit, Group, Population, Record

SIZE, TRIALS, RATE = 200_000, 300, 0.01
CHANCES, MEANS, SD = np.array([0.8, 0.5, 0.2]), np.array([0.05, 0.03, 0.02]), 0.006
OURS = "Thorndike, one thread"

Side = tuple[Callable[[], object], int]  # something to time, and its organism-trials


def thorndike(task: Bandit, threads: int) -> Side:
    record = Record(every=TRIALS)
    model = Population(task, [Group(LinearOperator(rate=RATE), SIZE)], 1, record=record)
    return partial(model.run, TRIALS, threads), SIZE * TRIALS


def vectorised(normal: bool, trials: int = 30) -> Side:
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


def c_loop(folder: str) -> Side:
    source, library = Path(__file__).with_name("linear_operator.c"), Path(folder) / "loop.so"
    flags = ["-O3", "-march=native", "-mprefer-vector-width=512", "-fno-trapping-math"]
    subprocess.run(["cc", *flags, "-shared", "-fPIC", source, "-o", library], check=True)
    keys = np.random.default_rng(1).integers(2**63, size=SIZE, dtype=np.uint64)
    arrays = [*np.full((3, SIZE), 1 / 3), np.zeros(SIZE), keys]
    scalars = ctypes.c_long(SIZE), ctypes.c_long(TRIALS), ctypes.c_double(RATE)
    run = ctypes.CDLL(str(library)).run
    return lambda: run(*(array.ctypes for array in arrays), *scalars), SIZE * TRIALS


def compare(title: str, sides: dict[str, Side]) -> None:
    seconds = best_seconds({name: run for name, (run, _) in sides.items()})
    report(title, {name: 1e9 * seconds[name] / sides[name][1] for name in sides}, "ns", OURS)


def main() -> None:
    bernoulli = Bandit(probabilities=CHANCES)
    with tempfile.TemporaryDirectory() as folder:
        sides = {
            "Mesa with Python lists": (Ordinary(SIZE, RATE).step, SIZE),
            "Vectorised NumPy": vectorised(normal=False),
            OURS: thorndike(bernoulli, 1),
            "Thorndike, two threads": thorndike(bernoulli, 2),
        }
        if shutil.which("cc"):
            sides["C, one fused loop"] = c_loop(folder)
        compare(f"Bernoulli rewards, {SIZE:,} organisms: one organism's trial", sides)

    normal = thorndike(Bandit(means=MEANS, sd=SD), 1)
    compare("Normal rewards", {"Vectorised NumPy": vectorised(normal=True), OURS: normal})

    ordinary = Ordinary(100, RATE, collect=True)
    small = Population(bernoulli, [Group(LinearOperator(rate=RATE, start="uniform"), 100)], 1)
    compare(
        "100 organisms, recording every trial",
        {
            "Mesa with its DataCollector": (lambda: [ordinary.step() for _ in range(500)], 50_000),
            OURS: (partial(small.run, 500, 1), 50_000),
        },
    )


if __name__ == "__main__":
    main()
