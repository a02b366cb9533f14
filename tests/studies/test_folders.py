import errno
import json
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from thorndike.core import InputError
from thorndike.model import Scenario
from thorndike.studies import load_result, simulate


def result(**changes):
    return simulate(Scenario.load("zhang-fig3", {"trials": 5} | changes))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["=1+1", "007", "NA", "'=x", "-5", "@a,b"])
def test_a_result_comes_back_as_it_was_and_names_stay_text(tmp_path, name):
    saved = result(**{"groups.0.name": name})
    saved.save(tmp_path, csv=True)
    loaded = load_result(tmp_path)
    assert loaded.scenario == saved.scenario
    for table in saved.tables:
        assert_frame_equal(loaded.tables[table], saved.tables[table], check_exact=True)
    for file in ("population.csv", "trials.csv"):
        cells = (tmp_path / file).read_text().replace("\n", ",").replace('"', "").split(",")
        assert not any(cell.startswith(("=", "@")) for cell in cells)


def test_force_replaces_only_our_own_files(tmp_path):
    result().save(tmp_path, csv=True)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        result().save(tmp_path)
    result(seed=2).save(tmp_path, force=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "trials.csv").exists()
    assert load_result(tmp_path).info["seed"] == 2


@pytest.mark.parametrize("name", ["population.csv", "run.json"])
def test_a_users_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="did not write"):
        result().save(tmp_path, force=True)
    assert contents(tmp_path) == {tmp_path / name: b"{}"}


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failure_while_writing_leaves_nothing_and_harms_nothing(tmp_path, failure):
    def fail(*_):
        raise failure

    result().save(tmp_path / "old")
    before = contents(tmp_path)
    for folder in ("old", "new"):
        with pytest.raises(type(failure)):
            result(seed=2).save(tmp_path / folder, force=True, figures=fail)
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("moves", range(12))
def test_an_interrupt_while_replacing_puts_the_old_result_back(tmp_path, monkeypatch, moves):
    result().save(tmp_path)
    before, rename, calls = contents(tmp_path), Path.rename, iter(range(100))

    def interrupted(source, target):
        rename(source, target)
        if next(calls) == moves:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result(seed=2).save(tmp_path, force=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 2}, "newer version"), ({"files": ["../x"]}, "damaged")]
)
def test_a_newer_or_damaged_manifest_is_refused(tmp_path, change, message):
    result().save(tmp_path)
    manifest = tmp_path / "run.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_result(tmp_path)
