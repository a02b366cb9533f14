"""What version 0.3 added still repeats, opens and resumes."""

import pytest
from pins import (
    PICKLES_0_3,
    TOLERANCE,
    VERSION_0_3,
    assert_as_pinned,
    forage,
    read_pins,
    resume,
    unpickled,
)
from test_stored_folders import SOLVER_TOLERANCE, assert_same_tables
from test_streams_repeat import assert_repeats

from thorndike.studies import check, fit, load_result, simulate
from thorndike.viz import figures_of

STREAMS = read_pins(VERSION_0_3 / "streams.json.xz")
RESUMED = read_pins(VERSION_0_3 / "resumed.json.xz")
RUN = {"population", "trials", "organisms"}
FIT = {"fits", "comparison", "regressors"}
TABLES = {
    "times": RUN | {"paths"},
    "conditioning": RUN | {"conditioning", "strengths"},
    "chamber": RUN | {"responding", "matching_laws"},
    "chamber-sweep": {"summary", "series"},
    "limit": {"prediction"},
    "timed-fit": FIT,
    "check-by": {"checks", "replicated"},
    "rated-fit": FIT,
    "rated-check": {"checks", "replicated"},
    "rated-recovery": {"fits", "recovery", "confusion", "inversion"},
    "posterior": {"fits", "effects", "contrasts", "correlations", "conditions", "covariates"},
    "phenomena": {"phenomena"},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", STREAMS)
def test_a_seeded_run_repeats(name):
    assert_repeats(name, STREAMS[name])


@pytest.mark.skipif(not PICKLES_0_3.exists(), reason="no pickles from this version of Mesa")
@pytest.mark.parametrize("name", RESUMED)
def test_a_model_resumes(name):
    model = unpickled(PICKLES_0_3, name)
    assert_as_pinned((forage if name == "learners" else resume)(model), RESUMED[name])


@pytest.mark.parametrize("name", TABLES)
def test_a_folder_opens_whole(name):
    stored = load_result(VERSION_0_3 / name)
    assert all(len(stored.tables[table]) for table in TABLES[name])
    assert figures_of(stored)


@pytest.mark.parametrize("name", ["times", "conditioning", "chamber"])
def test_a_run_repeats(name):
    stored = load_result(VERSION_0_3 / name)
    assert_same_tables(simulate(stored.scenario), stored, TOLERANCE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "table", "columns"),
    [
        ("timed-fit", "times.csv", {"choice": "action", "rt": "rt"}),
        ("rated-fit", "ratings.csv", {"stimulus": "stimulus", "response": "rating"}),
    ],
)
def test_a_fit_finds_its_likelihoods_again(name, table, columns):
    stored = load_result(VERSION_0_3 / name)
    rules = list(stored.info["rules"])
    again = fit(VERSION_0_3 / table, rules, subject="organism", reward="reward", **columns)
    assert again.fits["nll"].tolist() == pytest.approx(stored.fits["nll"], abs=SOLVER_TOLERANCE)


@pytest.mark.parametrize(
    ("name", "fitted", "table", "by"),
    [
        ("check-by", "timed-fit", "times.csv", "group"),
        ("rated-check", "rated-fit", "ratings.csv", ()),
    ],
)
def test_stored_estimates_give_the_same_check(name, fitted, table, by):
    again = check(VERSION_0_3 / fitted, data=VERSION_0_3 / table, by=by, replicates=100, seed=1)
    stored = load_result(VERSION_0_3 / name).checks
    for column in ("observed", "mean"):
        assert again.checks[column].tolist() == pytest.approx(stored[column].tolist(), nan_ok=True)


@pytest.mark.slow
def test_stored_draws_with_sessions_can_be_checked():
    data = VERSION_0_3 / "times.csv"
    checks = check(VERSION_0_3 / "posterior", data=data, replicates=100, seed=1).checks
    reward = checks.set_index("statistic").loc["reward"]
    assert reward["low"] < reward["observed"] < reward["high"]
