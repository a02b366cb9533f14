"""What version 0.2 added still repeats, opens and resumes."""

import shutil

import pytest
from pandas.testing import assert_frame_equal
from pins import (
    OVER_STIMULI,
    PICKLES_0_2,
    TOLERANCE,
    VERSION_0_2,
    assert_as_pinned,
    forage,
    read_pins,
    resume,
    unpickled,
)
from test_stored_folders import assert_same_tables
from test_streams_repeat import assert_repeats

from thorndike.model.scenario.scenario import nearest_scenario
from thorndike.studies import check, load_result, power, simulate
from thorndike.viz import figures_of

STREAMS = read_pins(VERSION_0_2 / "streams.json.xz")
RESUMED = read_pins(VERSION_0_2 / "resumed.json.xz")
RUN = {"population", "trials", "paths", "organisms"}
TABLES = {
    "stimuli": RUN | {"stimuli"},
    "society": RUN,
    "world-model": RUN - {"paths"} | {"memories"},  # it has no probabilities to trace
    "posterior": {"fits", "effects", "contrasts", "regressors", "comparison"},
    "check": {"checks"},
    "own-design": {"recovery", "recovered_effects"},
    "power": {"power", "studies"},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STREAMS)
def test_a_seeded_run_repeats(name):
    assert_repeats(name, STREAMS[name])


@pytest.mark.skipif(not PICKLES_0_2.exists(), reason="no pickles from this version of Mesa")
@pytest.mark.parametrize("name", RESUMED)
def test_a_model_resumes(name):
    model = unpickled(PICKLES_0_2, name)
    assert_as_pinned((forage if name == "learners" else resume)(model), RESUMED[name])


@pytest.mark.skipif(not PICKLES_0_2.exists(), reason="no pickles from this version of Mesa")
def test_a_model_remembers_what_was_done_to_it_by_hand():
    model = unpickled(PICKLES_0_2, "variants")
    vars(model)["_departures"].obstacle = "its seed was changed by hand"
    vars(model)["_can_step_alone"] = {0}
    assert nearest_scenario(model).obstacle == "its seed was changed by hand"
    assert model._groups_stepped_alone == {0}


@pytest.mark.parametrize("name", TABLES)
def test_a_folder_opens_whole(name):
    stored = load_result(VERSION_0_2 / name)
    assert all(len(stored.tables[table]) for table in TABLES[name])
    assert figures_of(stored)


@pytest.mark.parametrize("name", ["stimuli", "society", "world-model"])
def test_a_run_repeats(name):
    stored = load_result(VERSION_0_2 / name)
    if name == "stimuli":
        over_stimuli = stored.population.filter(regex=OVER_STIMULI).columns
        stored.tables["population"] = stored.population.drop(columns=over_stimuli)
    assert_same_tables(simulate(stored.scenario), stored, TOLERANCE)


def test_stored_draws_give_the_same_check():
    played = {"task": VERSION_0_2 / "scenario.toml", "data": VERSION_0_2 / "choices.csv"}
    again = check(VERSION_0_2 / "posterior", **played, replicates=100, seed=1)
    stored = load_result(VERSION_0_2 / "check").checks
    renamed = {"trials to criterion": "trials to criterion of paid choices"}  # see CHANGELOG.md
    stored = stored.replace(renamed)
    now = again.checks[list(stored)].astype(stored.dtypes)
    assert_frame_equal(now, stored, rtol=1e-9, atol=1e-9)


def test_a_power_analysis_resumes_with_its_studies(tmp_path):
    folder = shutil.copytree(VERSION_0_2 / "power", tmp_path / "power")
    design = {"effect": {"rate": 0.2}, "subjects": [4], "replicates": 1, "max_draws": 50, "seed": 1}
    design["spreads"] = "shared"  # its model, and the changelog's upgrade step
    (folder / "power.csv").unlink()
    power(VERSION_0_2 / "scenario.toml", "delta", **design, workers=1, out=folder)
    assert_same_tables(load_result(folder), load_result(VERSION_0_2 / "power"), TOLERANCE)
