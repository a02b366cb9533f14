"""How the time and memory of reading choices grow with ten times the files, or the rows."""

import tempfile
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import best_seconds

from thorndike.studies import read_choices

TRIALS = 200  # of each subject


def trials(subjects: range) -> pd.DataFrame:
    """A table in which five of the eight columns are not wanted."""
    rng = np.random.default_rng(subjects.start)
    rows = TRIALS * len(subjects)
    return pd.DataFrame(
        {
            "subject": np.repeat([f"s{subject}" for subject in subjects], TRIALS),
            "date": "2024-05-01",
            "session": 1,
            "trial": np.tile(np.arange(1, TRIALS + 1), len(subjects)),
            "choice": rng.choice(["left", "right"], rows),
            "reward": rng.integers(2, size=rows),
            "rt": rng.lognormal(size=rows).round(4),
            "note": "",
        }
    )


def many_files(folder: Path, files: int) -> Path:
    """A folder with a file for each subject."""
    path = folder / f"{files}-files"
    path.mkdir()
    for subject in range(files):
        trials(range(subject, subject + 1)).to_csv(path / f"s{subject}.csv", index=False)
    return path


def one_file(folder: Path, rows: int) -> Path:
    """All the subjects in one file."""
    path = folder / f"{rows}-rows.csv"
    trials(range(rows // TRIALS)).to_csv(path, index=False)
    return path


def one_workbook(folder: Path, rows: int) -> Path:
    """All the subjects on one sheet."""
    path = folder / f"{rows}-rows.xlsx"
    trials(range(rows // TRIALS)).to_excel(path, index=False)
    return path


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that Python and NumPy held at once. Tracing is slow, so this run is not timed."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def compare(write: Callable[[Path, int], Path], size: int, unit: str) -> None:
    """Print the figures for this size and for ten times as much, and their ratios."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {f"{n:,} {unit}": write(Path(folder), n) for n in (size, 10 * size)}
        sides = {
            name: partial(read_choices, path, "subject", "choice", "reward")
            for name, path in paths.items()
        }
        seconds = best_seconds(sides, repeats=3)
        megabytes = {name: peak_megabytes(side) for name, side in sides.items()}
    for name in sides:
        print(f"{name:<18}{seconds[name]:>8.2f} s{megabytes[name]:>8.1f} MB")
    small, large = sides
    slower, larger = seconds[large] / seconds[small], megabytes[large] / megabytes[small]
    print(f"{'ratio':<18}{slower:>8.1f} ×{larger:>8.1f} ×\n")


if __name__ == "__main__":
    compare(many_files, 100, "files")
    compare(one_file, 100_000, "rows")
    compare(one_workbook, 5_000, "rows, xlsx")
