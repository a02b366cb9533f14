"""Fitting rules to choices."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError, Rule, limits
from ...core.arrays import Array
from ...core.values import require_distinct
from ..choices.choices import Choices
from ..results.result import Result
from . import tables
from .likelihood import losses
from .search import Optimum, minimise, pooled
from .space import Space, as_rule, spaces_of, with_range

RuleLike = str | Rule | type[Rule]
_HELD_OUT = 5  # every fifth trial


def fit(
    choices: Choices,
    rules: RuleLike | Sequence[RuleLike],
    *,
    fix: Mapping[str, Any] | None = None,
    bound: Mapping[str, tuple[float, float]] | None = None,
    pool: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Result:
    """Fit each rule to each subject.

    The result has the tables `fits`, `comparison` and `regressors`, and its `scenario` simulates
    the fitted subjects. With several rules, each is also fitted without every fifth trial, and
    scored on those.

    Args:
        choices: From `read_choices`, which takes a DataFrame or a file.
        rules: Names or rules. A rule's own values stand for the parameters that are not fitted.
        fix: Values for parameters, `lapse` among them, as {"rate": 0.1} or {"delta.rate": 0.1}.
        bound: (low, high) for parameters. One that is usually fixed is then fitted.
        pool: Use priors pooled over the subjects, in place of maximum likelihood.
        progress: Called with 1 after each rule.
    """
    listed = list(map(as_rule, [rules] if isinstance(rules, str | Rule | type) else rules))
    require_distinct([rule.label for rule in listed], "rule")
    if not listed or (pool and len(choices.subjects) < 3):
        raise InputError("fitting needs a rule, and pooling needs three subjects or more.")
    spaces = spaces_of(
        [with_range(rule, choices) for rule in listed], choices, fix or {}, bound or {}
    )
    size = len(choices.action) * (100 + 40 * len(choices.actions)) * len(spaces)
    limits.require_memory(size + 4e4 * len(choices.owner), "Fit fewer subjects or rules at a time.")
    everyone, held = (
        np.arange(len(choices.subjects)),
        choices.trials["trial"].to_numpy() % _HELD_OUT == 0,
    )
    fits, fitted = [], []
    for space in spaces:
        best = estimate(space, choices, pool)
        fits.append(
            tables.fits_table(space, choices, best, losses(space, choices, everyone, best.unit))
        )
        fitted.append((space, best.unit))
        if len(spaces) > 1:
            trained = estimate(space, choices, pool, ~held).unit
            fits[-1].insert(6, "held_out_nll", losses(space, choices, everyone, trained, held))
        if progress:
            progress(1)
    table = pd.concat(fits, ignore_index=True)
    table["warning"] = table.pop("warning")
    regressors = (tables.regressors_table(space, choices, unit) for space, unit in fitted)
    made = {"fits": table, "comparison": tables.comparison_table(table)}
    settings = {
        s.rule.label: {
            "bounds": s.bounds,
            "fixed": s.fixed,
            "reward_range": getattr(s.rule, "reward_range", None),
        }
        for s in spaces
    }
    info = {"command": "fit", "data": str(choices), "pool": pool, "rules": settings}
    made["regressors"] = pd.concat(regressors, ignore_index=True)
    return Result(made, info, tables.fitted_scenario(choices, fitted))


def estimate(
    space: Space, choices: Choices, pool: bool = False, counted: Array | None = None
) -> Optimum:
    loss = partial(losses, space, choices, counted=counted)
    best = minimise(loss, len(choices.subjects), len(space.bounds))
    return pooled(loss, best) if pool and space.bounds else best
