import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

from thorndike import viz
from thorndike.core import InputError
from thorndike.model import Scenario
from thorndike.studies import load_result, sweep
from thorndike.viz.figures.sweeps import in_order

RATE, DELAY, SCHEDULE = "groups.0.rate", "task.changeover_delay", "task.schedules.0"
VARY = {RATE: [0.01, 0.1, 0.3], DELAY: [3, 0], SCHEDULE: ["RI 16", "RI 4", "RI 100"]}
SCHEDULES = ["RI 4", "RI 16", "RI 100"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    keys = {"trials": 40, "task.warm_up": 0, "groups.0.size": 5}
    sweep(Scenario.load("matching", keys), VARY, out=folder, workers=1)
    return load_result(folder)


def test_a_third_key_gets_maps_of_its_own_on_one_colour_scale(result):
    axes = [ax for ax in viz.figures_of(result)["sweep"].axes if ax.images]
    for column, measure in enumerate(["p_A", "total_reward"]):
        means = result.summary.groupby([DELAY, SCHEDULE, RATE])[measure].mean()
        for ax, delay in zip(axes[column::2], [0, 3], strict=True):
            assert ax.get_title().endswith(f"{DELAY} = {delay}")
            assert [label.get_text() for label in ax.get_yticklabels()] == SCHEDULES
            assert_allclose(ax.images[0].get_array(), means[delay].unstack().loc[SCHEDULES])
            assert ax.images[0].get_clim() == pytest.approx((means.min(), means.max()))


@pytest.mark.parametrize("groups", [["one"], ["one", "too many for lines"]])
def test_an_interval_is_over_the_replicates_of_one_point(result, groups):
    summary = pd.concat([result.summary.assign(group=group) for group in groups])
    ax = viz.plot_sweep(summary, RATE, "total_reward", Figure().add_subplot())
    drawn = [bar[:, 1] for each in ax.containers for bar in each[2][0].get_segments()]
    expected = [
        stats.t.interval(0.95, 2, runs.mean(), runs.sem())
        for _, runs in summary.groupby(["group", *VARY])["total_reward"]
    ]
    assert len(ax.containers) == (6 if len(groups) == 1 else 2)
    assert_allclose(np.sort(drawn, axis=0), np.sort(expected, axis=0))


def test_a_map_refuses_to_average_over_a_third_key(result):
    with pytest.raises(InputError, match=f"also varies {DELAY}"):
        viz.plot_sweep_map(result.summary, (RATE, SCHEDULE), "p_A", ax=Figure().add_subplot())


@pytest.mark.parametrize(
    ("given", "order"),
    [
        (['["RI 10", "RI 5"]', '["RI 4", "RI 28"]', '["RI 4", "RI 5"]'], [2, 1, 0]),
        (["RI 10", "FR 2", "ri4", "EXT", "RI 4.5"], [2, 4, 0, 1, 3]),
        (["[0.25, 1]", "[-1, 1]", "[1e-05, 1]", "[-2, 1]"], [3, 1, 2, 0]),
        (["pairs", "grid"], [0, 1]),
        ([0.1, -3.0, 1e-7, 1e20], [1, 2, 0, 3]),
    ],
)
def test_values_go_by_the_numbers_in_them(given, order):
    assert in_order(pd.Series(given)) == [given[n] for n in order]
