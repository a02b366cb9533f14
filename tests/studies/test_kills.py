"""A writer is stopped before each of its operations on the file system, in turn."""

import json
import os
import shutil
import signal
import sys
from itertools import count

import pandas as pd
import pytest

from thorndike.model import Scenario
from thorndike.studies import Result, load_result, sweep
from thorndike.studies.results.folders import make_readable
from thorndike.studies.results.replacement import repair

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

OPERATIONS = {"os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.mkdir", "os.utime"}
MINE = ["notes.txt", ".draft.part", "series.parquet/_notes.txt"]


def save_tables(folder, seed):
    """Each seed has one table that the other lacks."""
    table = pd.DataFrame({"seed": [seed]})
    tables = {"summary": table, f"only_{seed}": table}
    Result(tables, {"command": "test", "seed": seed}).save(folder, force=True)


def save_sweep(folder, seed, force=True):
    """Seed 1 has two runs, and seed 2 has one."""
    scenario = Scenario.load("zhang-fig2", {"trials": 1, "seed": seed, "groups.0.size": 1})
    sweep(scenario, {}, replicates=3 - seed, out=folder, workers=1, force=force)


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def interrupt():
    raise KeyboardInterrupt


def was_stopped(write, operation, stop):
    """Write in another process, which is stopped at its operation of this number."""
    operations = count()

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in OPERATIONS) and next(operations) == operation:
            stop()

    child = os.fork()
    if not child:
        status = 1
        try:
            sys.addaudithook(watch)
            write()
            status = 0
        except KeyboardInterrupt:
            status = 130
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 130, -signal.SIGKILL)
    return status != 0


def readable(folder):
    """What a reader who knows nothing of Thorndike finds."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    return {
        name: path.read_bytes()
        for name, path in files.items()
        if path.is_file() and ".thorndike" not in name
    }


def leftovers(folder):
    return [path for path in folder.rglob("*") if ".thorndike" in path.name or path.is_symlink()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("save_new", "stop"), [(save_tables, kill), (save_tables, interrupt), (save_sweep, kill)]
)
def test_force_leaves_the_old_result_or_the_new(tmp_path, save_new, stop):
    save_sweep(tmp_path / "old", 1)
    for name in MINE:
        (tmp_path / "old" / name).write_text("mine")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    save_new(tmp_path / "new", 2)
    expected = {1: readable(tmp_path / "old"), 2: readable(tmp_path / "new")}
    assert all(expected[2][name] == b"mine" for name in MINE)

    seeds = []
    folder = tmp_path / "out"
    for operation in count():
        shutil.copytree(tmp_path / "old", folder)
        if not was_stopped(lambda: save_new(folder, 2), operation, stop):
            break
        if stop is kill and not (folder / "run.json").exists():
            load_result(folder)
        seed = json.loads((folder / "run.json").read_text())["seed"]
        seeds.append(seed)
        assert readable(folder) == expected[seed]
        if "series" in load_result(folder).tables:
            assert pd.read_parquet(folder / "series.parquet")["run"].nunique() == 3 - seed
            assert load_result(folder).series["run"].nunique() == 3 - seed
        save_tables(folder, 3)
        assert set(readable(folder)) == {"run.json", "summary.csv", "only_3.csv", *MINE}
        assert not leftovers(tmp_path)
        shutil.rmtree(folder)
    assert seeds == sorted(seeds) and set(seeds) == {1, 2}


@pytest.mark.parametrize(("shown", "seed"), [("old", 1), ("new", 2)])
def test_a_folder_of_links_that_an_earlier_version_left_is_repaired(tmp_path, shown, seed):
    folder = tmp_path / "out"
    work = folder / ".thorndike-work"
    for operation in count():
        save_tables(work / "old", 1)
        save_tables(work / "new", 2)
        expected = readable(work / shown) | {"notes.txt": b"mine"}
        (work / "shown").symlink_to(shown)
        for name in ("run.json", "summary.csv", "only_1.csv", "only_2.csv"):
            (folder / name).symlink_to(f".thorndike-work/shown/{name}")
        (folder / "notes.txt").write_text("mine")
        assert load_result(folder).summary["seed"].item() == seed

        was_killed = was_stopped(lambda: repair(folder), operation, kill)
        assert readable(folder) == expected
        repair(folder)
        assert readable(folder) == expected
        assert not any(path.is_symlink() for path in folder.iterdir())
        save_tables(folder, 3)
        assert not leftovers(tmp_path)
        shutil.rmtree(folder)
        if not was_killed:
            break
    assert operation > 3


def test_a_first_result_appears_whole_or_not_at_all(tmp_path):
    folder = tmp_path / "out"
    for operation in count():
        if not was_stopped(lambda: save_tables(folder, 1), operation, kill):
            break
        make_readable(folder)
        assert not readable(folder) or len(load_result(folder).tables) == 2
        save_tables(folder, 2)
        assert not leftovers(tmp_path)
        shutil.rmtree(folder)
    assert operation > 3


@pytest.mark.slow
def test_a_sweep_resumes_to_the_same_result_after_a_kill_at_any_operation(tmp_path):
    save_sweep(tmp_path / "unbroken", 2)
    folder = tmp_path / "out"
    for operation in count():
        if not was_stopped(lambda: save_sweep(folder, 2), operation, kill):
            break
        kept = {path: path.stat().st_ino for path in folder.glob("series.parquet/run-*")}
        save_sweep(folder, 2, force=False)
        assert readable(folder) == readable(tmp_path / "unbroken")
        assert kept == {path: path.stat().st_ino for path in kept}
        assert not leftovers(tmp_path)
        shutil.rmtree(folder)
    assert operation > 3
