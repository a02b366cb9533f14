"""A check of a rule that does not learn, whose total reward is binomial."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thorndike.agents import Fixed
from thorndike.studies import check, fit, read_choices

TRIALS = 100
REPLICATES = 4_000


def reward_row(times_right, p_right, lapse):
    """The check of the mean reward, where the right action always pays and the other never."""
    is_right = np.random.default_rng(0).permutation(TRIALS) < times_right
    columns = {"id": 1, "key": np.where(is_right, "A", "B"), "food": 1 * is_right, "best": "A"}
    choices = read_choices(pd.DataFrame(columns), "id", "key", "food")
    fitted = fit(choices, Fixed(start=[p_right, 1 - p_right]), fix={"lapse": lapse})
    checks = check(fitted, correct="best", replicates=REPLICATES, seed=1).checks
    return checks.set_index("statistic").loc["reward"]


@pytest.mark.parametrize("times_right", [44, 56])
def test_p_counts_both_tails(times_right):
    tail = stats.binom(TRIALS, 0.5).cdf(44)
    error = 2 * np.sqrt(tail * (1 - tail) / REPLICATES)
    assert reward_row(times_right, 0.5, 0)["p"] == pytest.approx(2 * tail, abs=4 * error)


def test_simulated_subjects_lapse_as_the_fitted_ones_do():
    chance = 0.7 * 0.9 + 0.3 / 2
    error = np.sqrt(chance * (1 - chance) / (TRIALS * REPLICATES))
    assert reward_row(80, 0.9, 0.3)["mean"] == pytest.approx(chance, abs=4 * error)
