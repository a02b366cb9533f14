"""Timing that is fair to every side: all are run in turn, several times, in one process."""

import time
from collections.abc import Callable, Mapping


def best_seconds(sides: Mapping[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    """The least time of each side, after one run of each to compile and warm up."""
    best = dict.fromkeys(sides, float("inf"))
    for repeat in range(repeats + 1):
        for name, side in sides.items():
            start = time.perf_counter()
            side()
            if repeat:
                best[name] = min(best[name], time.perf_counter() - start)
    return best


def report(title: str, figures: Mapping[str, float], unit: str, ours: str) -> None:
    """Print each figure, and its ratio to ours."""
    print(f"\n{title}")
    for name, figure in figures.items():
        print(f"  {name:<38}{figure:>12,.2f} {unit}{figure / figures[ours]:>12,.2f} ×")
