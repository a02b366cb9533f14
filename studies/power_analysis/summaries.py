"""studies.csv and power.csv, which are made once all the studies have ended."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..results.series import read_series
from ..results.table_files import write_table
from ..sweeps.job import RunResult

POWER = "power.csv"
STUDIES = "studies.csv"

_OF_A_FIT = ("fitted", "low", "high", "sign", "found", "converged", "r_hat", "ess_bulk", "draws")


def write_tables(
    staging: Path, series: Path, runs: int, failures: Mapping[int, RunResult], columns: list[str]
) -> None:
    """Write studies.csv and power.csv. A study that failed has a row with its error."""
    rows = read_series(series, {"runs": runs}).to_dict("records")
    rows += [each.run.columns() | {"error": each.error} for each in failures.values()]
    studies = pd.DataFrame(rows, columns=list(dict.fromkeys([*columns, *_OF_A_FIT, "error"])))
    studies = studies.sort_values("run").astype({"sign": "Int64", "draws": "Int64"})
    write_table(studies, staging / STUDIES)
    write_table(power_table(studies), staging / POWER)


def power_table(studies: pd.DataFrame) -> pd.DataFrame:
    """A row for each number of subjects. The shares are of the studies that did not fail."""
    rows = []
    for subjects, of_size in studies.groupby("subjects"):
        fitted = of_size[of_size["error"].isna()]
        with_effect = fitted[fitted["difference"] != 0]
        without = fitted[fitted["difference"] == 0]
        power, low, high = _share(with_effect["found"])
        false, false_low, false_high = _share(without["found"])
        row = {
            "subjects": subjects,
            "power": power,
            "low": low,
            "high": high,
            "false_positives": false,
            "false_positives_low": false_low,
            "false_positives_high": false_high,
            "with_effect": len(with_effect),
            "without_effect": len(without),
            "wrong_sign": (with_effect["sign"] * with_effect["difference"] < 0).sum(),
            "unconverged": len(fitted) - fitted["converged"].sum(),
            "failed": len(of_size) - len(fitted),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _share(found: pd.Series) -> tuple[float, float, float]:
    """The share that is true, and Wilson's 95% interval of it."""
    from scipy import stats  # slow to import

    if found.empty:
        return np.nan, np.nan, np.nan
    test = stats.binomtest(int(found.sum()), len(found))
    low, high = test.proportion_ci(method="wilson")
    return test.statistic, low, high
