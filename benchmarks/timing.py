"""Timing that is fair to every side: all are run in turn, several times, in one process."""

import os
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


def processor() -> str:
    """The processor, and the widest vector instructions that are compiled for."""
    import llvmlite.binding as llvm

    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    features = os.environ.get("NUMBA_CPU_FEATURES") or llvm.get_host_cpu_features().flatten()
    widest = next((kind for kind in ("avx512f", "avx2", "neon") if f"+{kind}" in features), "")
    return f"Compiled for {name}, with {widest or 'no known vector instructions'}"


def compiler_target() -> list[str]:
    """The C compiler's flags for the processor that Numba compiles for."""
    name = os.environ.get("NUMBA_CPU_NAME", "native")
    wide = ["-mprefer-vector-width=512"] if "avx512f" in processor() else []
    return [f"-march={name}", *wide]
