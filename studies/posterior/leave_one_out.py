"""Comparing rules by how well each predicts a choice that is left out, with ArviZ's PSIS-LOO.

What is left out is the score of one choice. The rule still learns from that trial, and the
subject's other trials still inform its parameters.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.arrays import Array, Floats
from ..choices.choices import Choices
from ..fitting.comparison import wins
from ..fitting.doubts import add_warning
from ..fitting.likelihood import Likelihood
from .chains import Chains
from .hierarchy import Draws, Hierarchy

LEFT_OUT = "one choice at a time, from which the rule still learns"

_VALUES_AT_ONCE = 5_000_000  # of draws × trials
_TRUSTED_K = 0.7  # Pareto's k, above which a trial's estimate is unreliable
_CONSTANT = 1e-9  # a range of log-likelihoods that is only rounding


class Scores(NamedTuple):
    """Each trial's expected log predictive density, Pareto's k, and share of the parameters."""

    elpd: Floats
    pareto_k: Floats
    p_loo: Floats


def log_likelihoods(
    hierarchy: Hierarchy, draws: Draws, subjects: Array, threads: int | None
) -> Floats:
    """That of each trial of some subjects, of shape (draws, trials)."""
    space, choices, conditions = hierarchy.space, hierarchy.choices, hierarchy.design.conditions
    values = hierarchy.free_values(draws, np.isin(conditions.subject, subjects))
    candidates = np.tile(subjects, len(draws.b))
    likelihood = Likelihood(space, choices, candidates, conditions=conditions, threads=threads)
    return -likelihood.losses_by_row(hierarchy.traits(values)).reshape(len(draws.b), -1)


def scores_of(
    hierarchy: Hierarchy, chains: Chains, threads: int | None, pause: Callable[[], None]
) -> Scores:
    """Those of every trial. `pause` is called between lots of subjects."""
    from arviz_stats.base import array_stats  # slow to import

    draws = chains.draws.pooled().spaced()
    trials = np.bincount(hierarchy.choices.subject)
    lot = trials.cumsum() * len(draws.b) // _VALUES_AT_ONCE
    parts = []
    for number in np.unique(lot):
        pause()
        values = log_likelihoods(hierarchy, draws, np.flatnonzero(lot == number), threads)
        # A choice that no parameter bears on, such as the first, has no tail to smooth.
        varies = np.ptp(values, axis=0) > _CONSTANT
        part = np.vstack([values[0], np.zeros((2, len(varies)))])
        if varies.any():
            with np.errstate(all="ignore"):
                part[:, varies] = array_stats.loo(values.T[varies, None])
        parts.append(part)
    return Scores(*np.hstack(parts))


def comparison_table(scores: Mapping[str, Scores], choices: Choices) -> pd.DataFrame:
    """Each rule's totals, best first. Errors are over subjects, who are independent."""
    by_subject = pd.DataFrame({rule: choices.by_subject(s.elpd) for rule, s in scores.items()})
    behind = by_subject.rsub(by_subject[by_subject.sum().idxmax()], axis=0)
    losses = -by_subject.stack()
    won = wins(losses, [losses.index.get_level_values(0)]).groupby(level=1).sum()
    root_n = np.sqrt(len(by_subject))
    table = pd.DataFrame(
        {
            "elpd_loo": by_subject.sum(),
            "standard_error": root_n * by_subject.std(),
            "p_loo": {rule: each.p_loo.sum() for rule, each in scores.items()},
            "elpd_diff": behind.sum(),
            "diff_standard_error": root_n * behind.std(),
            "best_by_elpd_loo": won,
            "high_pareto_k": {rule: (s.pareto_k > _TRUSTED_K).sum() for rule, s in scores.items()},
            "warning": "",
        },
        list(scores),
    )
    doubt = f"leave-one-out is unreliable for the trials whose Pareto k is above {_TRUSTED_K}"
    add_warning(table, doubt, table["high_pareto_k"].to_numpy() > 0)
    return table.rename_axis("rule").sort_values("elpd_diff", kind="stable").reset_index()
