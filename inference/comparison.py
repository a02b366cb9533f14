"""Comparing rules by their scores, with ties split."""

from collections.abc import Sequence

import pandas as pd

from .fit_warnings import FitWarning, with_warnings
from .parameter_space import ParameterSpace

_SCORES = ("nll", "aic", "bic", "held_out_nll")

# Scores closer than this are a tie. Two searches for one optimum can end this far apart.
_TIE = 1e-4
# The held-out loss is not at its own minimum, so it moves more with where the search ended.
_HELD_OUT_TIE = 1e-2


def is_uneven(spaces: Sequence[ParameterSpace]) -> bool:
    """Whether fixed lapses differ. A fitted one is paid for in AIC and BIC, like any parameter."""
    return len({space.fixed["lapse"] for space in spaces if "lapse" in space.fixed}) > 1


def wins(scores: pd.Series, contests: list[pd.Series]) -> pd.Series:
    """1 for the least score of each contest, split evenly in a tie. NaN where there is no score."""
    tie = _HELD_OUT_TIE if scores.name == "held_out_nll" else _TIE
    is_best = scores <= scores.groupby(contests).transform("min") + tie
    return is_best / is_best.groupby(contests).transform("sum")


def comparison_table(fits: pd.DataFrame, spaces: Sequence[ParameterSpace]) -> pd.DataFrame:
    """Each rule's totals, best first, and for how many subjects it is the best.

    Args:
        fits: Each subject's scores under each rule.
        spaces: Those in which the scores were reached.
    """
    scores = [name for name in _SCORES if name in fits]
    table = fits.groupby("rule", sort=False)[scores].sum(min_count=1)
    for score in scores[1:]:
        won = wins(fits[score], [fits["subject"]]).groupby(fits["rule"]).sum(min_count=1)
        are_whole = (won % 1 == 0).all()
        table[f"best_by_{score}"] = won.astype(int) if are_whole else won
    lapses = {space.label: space.fixed.get("lapse") for space in spaces}
    table["lapse"] = pd.Series(lapses, dtype=float)
    if is_uneven(spaces):
        table = with_warnings(table, {FitWarning.of("uneven"): True})
    return table.sort_values("bic", kind="stable").reset_index()


def tied_subjects(fits: pd.DataFrame) -> int:
    """The number of subjects for whom several rules share the best BIC."""
    shares = wins(fits["bic"], [fits["subject"]])
    return int(fits.loc[shares.between(0, 1, inclusive="neither"), "subject"].nunique())
