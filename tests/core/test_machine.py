"""Free memory, under made-up trees of the kernel's files."""

import pytest

from thorndike.core import machine

GB = 10**9
V1_UNLIMITED = 2**63 - 4096
V1 = "40 36 0:36 {} /sys/fs/cgroup/memory rw,relatime - cgroup cgroup rw,memory"
V2 = "35 24 0:30 {} /sys/fs/cgroup rw shared:9 - cgroup2 cgroup2 rw"


@pytest.fixture
def free(tmp_path, monkeypatch):
    """Free memory on a machine that has 500 GB to spare and these files."""
    spare = machine.psutil.virtual_memory()._replace(available=500 * GB)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: spare)

    def with_files(own, mounts, files):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        for name, text in {"proc/self/cgroup": own, "proc/self/mountinfo": mounts, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return machine.free_memory(tmp_path)

    return with_files


@pytest.mark.parametrize("capped", ["", "slurm/", "slurm/job_7/", "slurm/job_7/step_0/"])
def test_version_2_at_any_level(free, capped):
    files = {
        "slurm/job_7/step_0/memory.max": "max",
        "slurm/job_8/memory.max": 1,
        f"{capped}memory.max": 80 * GB,
        f"{capped}memory.current": 70 * GB,
        f"{capped}memory.stat": f"anon 5\nactive_file {4 * GB}\ninactive_file {6 * GB}",
    }
    assert free("0::/slurm/job_7/step_0", V2.format("/"), files) == 20 * GB


def test_version_1_takes_the_tightest_level(free):
    files = {
        "memory/memory.limit_in_bytes": V1_UNLIMITED,
        "memory/slurm/memory.limit_in_bytes": 200 * GB,
        "memory/slurm/memory.usage_in_bytes": 190 * GB,
        "memory/slurm/memory.stat": f"inactive_file 0\ntotal_inactive_file {5 * GB}",
        "memory/slurm/job/memory.limit_in_bytes": 80 * GB,
        "memory/slurm/job/memory.usage_in_bytes": 50 * GB,
    }
    assert free("5:cpu:/other\n4:memory:/slurm/job\n0::/", V1.format("/"), files) == 15 * GB


def test_a_container_that_sees_only_its_own_branch(free):
    files = {
        "memory/job/memory.limit_in_bytes": 80 * GB,
        "memory/job/memory.usage_in_bytes": 50 * GB,
    }
    assert free("4:memory:/docker/abc/job", V1.format("/docker/abc"), files) == 30 * GB


def test_a_system_without_cgroups(free):
    assert free("", "", {}) == 500 * GB
