"""`thorndike sweep` beside `batch_run` on an ordinary Mesa model, and the parent's memory."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mesa
import psutil
from ordinary_mesa import Ordinary
from timing import report

WORKERS, RUNS, SIZE, TRIALS = 2, 200, 10_000, 500
SCENARIO = """seed = 1
trials = {trials}
task = {{kind = "bandit", probabilities = [0.8, 0.5, 0.2]}}
groups = [{{rule = "linear-operator", size = {size}}}]
sweep = {{replicates = {replicates}, vary = {{"groups.0.rate" = [0.01, 0.02]}}}}
"""


def sweep(runs: int, size: int, trials: int) -> tuple[float, float]:
    """The whole command's seconds, and the parent's peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sweep.toml"
        path.write_text(SCENARIO.format(trials=trials, size=size, replicates=runs // 2))
        launcher = Path(__file__).parents[1] / "run.py"
        call = [sys.executable, launcher, "sweep", path, "--workers", str(WORKERS)]
        start, peak = time.perf_counter(), 0

        parent = psutil.Popen(
            call, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while parent.poll() is None:
            peak = max(peak, parent.memory_info().rss)
            time.sleep(0.05)
        assert parent.returncode == 0
        return time.perf_counter() - start, peak / 2**20


def batch_run(trials: int) -> float:
    start = time.perf_counter()
    parameters = {"size": SIZE, "collect": True, "rate": [0.01, 0.02]}
    mesa.batch_run(Ordinary, parameters, WORKERS, max_steps=trials, display_progress=False)
    return time.perf_counter() - start


if __name__ == "__main__":
    sweep(2, SIZE, 1)
    two_runs = batch_run(TRIALS) - batch_run(0)  # without its start-up, which would be scaled too
    seconds = {
        "batch_run, scaled from 2 runs": two_runs * RUNS / 2,
        "thorndike sweep, whole": sweep(RUNS, SIZE, TRIALS)[0],
    }
    title = f"{RUNS} runs of {SIZE:,} organisms and {TRIALS} trials, {WORKERS} workers"
    report(title, seconds, "s", "thorndike sweep, whole")
    peaks = {f"{runs:,} runs": sweep(runs, 100, 20)[1] for runs in (500, 5_000)}
    report("The parent's peak memory", peaks, "MB", "500 runs")
