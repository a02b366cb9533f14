"""What this process may use of the machine."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil


class _MemoryFiles(NamedTuple):
    """What one version of cgroups calls its limit, its use, and its counts of cached files."""

    limit: str
    usage: str
    cached: tuple[str, ...]


# By the type of the file system.
_CGROUP_FILES = {
    "cgroup": _MemoryFiles(
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
    "cgroup2": _MemoryFiles("memory.max", "memory.current", ("active_file", "inactive_file")),
}


@cache
def cores() -> int:
    """The number of cores that this process may use."""
    import joblib  # slow to import

    return int(joblib.cpu_count())


def free_memory(root: Path = Path("/")) -> int:
    """Bytes that this process can still take, within its cgroups' caps and its own.

    Args:
        root: The folder that holds `proc` and `sys`.
    """
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for folder, files in _cgroups(root):
        limit = _text_of(folder / files.limit)
        if limit.isdigit():
            room.append(int(limit) - max(_held_in(folder, files), used.rss))
    if hasattr(psutil, "RLIMIT_AS"):
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            room.append(cap - used.vms)
    return max(int(min(room)), 0)


def _cgroups(root: Path) -> Iterator[tuple[Path, _MemoryFiles]]:
    """The folders of this process's cgroup and its ancestors. Slurm caps a job, not its steps."""
    own = _own_cgroups(root)
    for line in _text_of(root / "proc/self/mountinfo").splitlines():
        mount, _, file_system = line.partition(" - ")
        kind = file_system.split(" ")[0]
        if kind not in own or (kind == "cgroup" and "memory" not in file_system):
            continue
        mounted_cgroup, mount_point = mount.split(" ")[3:5]
        # A container may have only a branch of the tree mounted.
        is_below = own[kind].is_relative_to(mounted_cgroup)
        branch = own[kind].relative_to(mounted_cgroup) if is_below else PurePosixPath()
        for level in (branch, *branch.parents):
            yield root / mount_point.lstrip("/") / level, _CGROUP_FILES[kind]


def _own_cgroups(root: Path) -> dict[str, PurePosixPath]:
    """The cgroup that counts this process's memory, for each version that is in use."""
    own = {}
    for line in _text_of(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", maxsplit=2)
        if not controllers:
            own["cgroup2"] = PurePosixPath(path)
        elif "memory" in controllers.split(","):
            own["cgroup"] = PurePosixPath(path)
    return own


def _held_in(folder: Path, files: _MemoryFiles) -> int:
    """The bytes that a cgroup's processes hold, but for cached files, which give way."""
    counts = dict(line.split() for line in _text_of(folder / "memory.stat").splitlines())
    cached = sum(int(counts.get(name, 0)) for name in files.cached)
    return int(_text_of(folder / files.usage) or 0) - cached


def _text_of(path: Path) -> str:
    """What a file of the kernel's says. Nothing, on a system that lacks it or hides it."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
