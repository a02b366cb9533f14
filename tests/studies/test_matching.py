import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thorndike.core import InputError
from thorndike.model import Scenario
from thorndike.studies import load_result, matching_law, simulate, sweep
from thorndike.studies.matching import RATIO_COLUMNS
from thorndike.viz import figures_of, plot_matching


def test_the_intervals_are_those_of_scipys_regression():
    """So few rows, that a wrong quantile or a wrong number of degrees of freedom shows."""
    table = pd.DataFrame(
        {
            "group": "birds",
            "responses_L": [20, 35, 61, 70, 93, 100],
            "responses_R": [80, 65, 39, 30, 7, 0],
            "rewards_L": [4, 10, 15, 22, 27, 30],
            "rewards_R": [26, 20, 15, 8, 3, 0],
        }
    )
    usable = table[:5]
    line = stats.linregress(
        np.log10(usable["rewards_L"] / usable["rewards_R"]),
        np.log10(usable["responses_L"] / usable["responses_R"]),
    )
    slope = stats.t.interval(0.95, df=3, loc=line.slope, scale=line.stderr)
    log_bias = stats.t.interval(0.95, df=3, loc=line.intercept, scale=line.intercept_stderr)

    law = matching_law(table).iloc[0]
    assert (law["n"], law["dropped"]) == (5, 1)
    assert (law["slope"], law["bias"]) == pytest.approx((line.slope, 10**line.intercept))
    assert (law["slope_low"], law["slope_high"]) == pytest.approx(slope)
    assert np.log10([law["bias_low"], law["bias_high"]]) == pytest.approx(log_bias)


PAIRS = [["RI 4", "RI 16"], ["RI 7", "RI 7"], ["RI 16", "RI 4"]]
SMALL = {"trials": 300, "task.warm_up": 100, "groups.0.size": 10}


def organisms_of(runs, keys):
    """The organisms of a sweep's runs, each of which is done again alone."""
    tables = []
    for seed, schedules in zip(runs["seed"], runs["task.schedules"], strict=True):
        own = {"seed": seed, "task.schedules": json.loads(schedules)}
        tables.append(simulate(Scenario.load("matching", keys | own)).organisms)
    return pd.concat(tables)


def line_through(organisms):
    paid = organisms.query("rewards_A > 0 and rewards_B > 0")
    return stats.linregress(
        np.log10(paid["rewards_A"] / paid["rewards_B"]),
        np.log10(paid["responses_A"] / paid["responses_B"]),
    )


def test_organisms_are_fitted_one_by_one_and_those_with_no_ratio_are_counted():
    keys = {"task.changeover_delay": 3, "groups.0.size": 30}
    summary = sweep(Scenario.load("matching", keys), {"task.schedules": PAIRS}, workers=1)
    organisms = organisms_of(summary, keys)
    dropped = len(organisms.query("rewards_A == 0 or rewards_B == 0"))
    line = line_through(organisms)
    assert dropped > len(organisms) / 2
    for table in (summary, organisms):
        law = matching_law(table).iloc[0]
        assert (law["n"], law["dropped"]) == (270 - dropped, dropped)
        assert (law["slope"], law["bias"]) == pytest.approx((line.slope, 10**line.intercept))
    legend = plot_matching(summary).get_legend().get_texts()[2].get_text()
    assert f"{dropped} of 270 organisms have no ratio" in legend


def test_replicates_of_one_pair_of_schedules_give_no_slope():
    summary = sweep(Scenario.load("matching", SMALL), {"groups.0.rate": [0.01]}, workers=1)
    assert matching_law(summary)["slope"].isna().all()


def test_a_stored_sweep_with_only_means_opens_and_is_not_fitted_until_it_is_resumed(tmp_path):
    scenario = Scenario.load("matching", SMALL)
    summary = sweep(scenario, {"task.schedules": PAIRS}, out=tmp_path, workers=1)
    means = summary.drop(columns=list(RATIO_COLUMNS))
    means.to_csv(tmp_path / "summary.csv", index=False)
    for path in (tmp_path / "series.parquet").iterdir():
        pd.read_parquet(path).drop(columns=list(RATIO_COLUMNS)).to_parquet(path)
    assert list(figures_of(load_result(tmp_path))) == ["sweep"]
    with pytest.raises(InputError, match="only groups' mean counts"):
        matching_law(means)
    again = sweep(scenario, {"task.schedules": PAIRS}, out=tmp_path, workers=1)
    pd.testing.assert_frame_equal(again, summary)


def test_runs_that_differ_in_another_key_are_not_pooled(tmp_path):
    vary = {"task.schedules": PAIRS, "groups.0.rate": [0.00001, 0.05]}
    summary = sweep(Scenario.load("matching", SMALL), vary, out=tmp_path, workers=1)
    laws = load_result(tmp_path).matching
    assert laws["groups.0.rate"].tolist() == [0.00001, 0.05]
    for rate, slope in zip(laws["groups.0.rate"], laws["slope"], strict=True):
        runs = summary[summary["groups.0.rate"] == rate]
        organisms = organisms_of(runs, SMALL | {"groups.0.rate": rate})
        assert slope == pytest.approx(line_through(organisms).slope)
    legend = [text.get_text() for text in plot_matching(summary).get_legend().get_texts()]
    assert "rate = 1e-05" in legend[2] and f"slope {laws['slope'][1]:.2f}" in legend[3]


@pytest.mark.parametrize(
    "vary",
    [
        {"task.schedules": PAIRS},
        {"task.schedules.1": ["RI 4", "RI 8", "RI 16"]},
        {"task.phases": [[{"after": 50, "schedules": pair}] for pair in PAIRS]},
    ],
)
def test_a_sweep_of_schedules_alone_has_one_fit(vary):
    law = matching_law(sweep(Scenario.load("matching", SMALL), vary, workers=1))
    assert list(law)[:3] == ["group", "n", "dropped"]
    assert law["n"].tolist() == [90]
