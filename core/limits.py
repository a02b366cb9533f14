"""Every size limit. Input past one is refused before any work starts."""

from pathlib import Path

import psutil

from .errors import InputError

ACTIONS = 2_000
OUTCOMES = 100_000
CRITERION_WINDOW = 62  # trials, kept as the bits of one number
GENERATIONS = 1_000_000
GROUPS = 100
ORGANISMS = 1_000_000_000
TRIALS = 1_000_000_000
PREDICTED_TRIALS = 10_000_000
SEED = 2**63 - 1  # the largest whole number that TOML holds
LIVE_ORGANISMS = 5_000_000  # on the page, where one that learns in Python counts as 1,000
NAME_LENGTH = 100
NUMBER = 1e100  # so that sums and squares stay finite
DATA_BYTES = 500_000_000
RECOVERY_TRIALS = 10_000_000  # subjects × trials
SCENARIO_BYTES = 5_000_000
SWEEP_POINTS = 100_000
SWEEP_RUNS = 1_000_000
TABLE_CELLS = 2_000_000  # one organism's Q-table, or a POMDP's transitions
GRID_CELLS = 1_000_000
THREADS = 1_024

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_memory() -> int:
    """Bytes that this process can still take, within its container's and its own caps."""
    process = psutil.Process()
    used = process.memory_info()
    caps = [psutil.virtual_memory().available]
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (cap := path.read_text().strip()).isdigit():
            caps.append(int(cap) - used.rss)
    if hasattr(psutil, "RLIMIT_AS"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            caps.append(cap - used.vms)
    return int(min(caps))


def require_memory(needed: float, advice: str) -> None:
    """Refuse work that needs more bytes than are free."""
    if needed > 20e6 and needed > (free := free_memory()):
        raise InputError(
            f"this needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {advice}"
        )
