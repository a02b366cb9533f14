import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thorndike.studies import matching_law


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
