import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thorndike.model import Scenario
from thorndike.studies import load_result, matching_law, sweep
from thorndike.viz import plot_matching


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


def test_runs_that_differ_in_another_key_are_not_pooled(tmp_path):
    vary = {"task.schedules": PAIRS, "groups.0.rate": [0.00001, 0.05]}
    summary = sweep(Scenario.load("matching", SMALL), vary, out=tmp_path, workers=1)
    laws = load_result(tmp_path).matching
    assert laws["groups.0.rate"].tolist() == [0.00001, 0.05]
    for rate, slope in zip(laws["groups.0.rate"], laws["slope"], strict=True):
        runs = summary[summary["groups.0.rate"] == rate]
        rewards = np.log(runs["rewards_A"] / runs["rewards_B"])
        responses = np.log(runs["responses_A"] / runs["responses_B"])
        assert slope == pytest.approx(stats.linregress(rewards, responses).slope)
    legend = [text.get_text() for text in plot_matching(summary).get_legend().get_texts()]
    assert "rate = 1e-05" in legend[1] and f"slope {laws['slope'][1]:.2f}" in legend[2]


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
    assert law["n"].tolist() == [9]
