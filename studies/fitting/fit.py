"""Fitting rules to choices."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...agents.operant.reward_range import RangedRule
from ...core import InputError, Rule, limits
from ...core.arrays import Array, Floats
from ...core.values import require_distinct
from ..choices.choices import Choices
from ..results.result import Result
from .fitted_scenario import fitted_scenario
from .likelihood import losses
from .optimum import Optimum
from .regressors import regressors_table
from .search import minimise, pooled
from .space import RuleLike, Space, as_rule, spaces_of, with_range
from .tables import comparison_table, fits_table

_HELD_OUT_EVERY = 5  # trials
_FEWEST_TO_POOL = 3  # subjects

# Measured bytes, for each rule's regressors and for the search.
_BYTES_PER_TRIAL = 100
_BYTES_PER_TRIAL_AND_ACTION = 40
_BYTES_PER_SEQUENCE = 40_000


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

    With several rules, each is also fitted without every fifth trial, and scored on those.

    Args:
        choices: From `read_choices`, which takes a DataFrame or a file.
        rules: Names or rules. A rule's own values stand for the parameters that are not fitted.
        fix: Values for parameters, `lapse` among them, as {"rate": 0.1} or {"delta.rate": 0.1}.
        bound: (low, high) for parameters. One that is usually fixed is then fitted.
        pool: Use priors pooled over the subjects, in place of maximum likelihood.
        progress: Called with 1 after each rule.

    Returns:
        The tables `fits`, `comparison` and `regressors`. Its `scenario` simulates the fitted
        subjects.

    Raises:
        InputError: A rule has no likelihood, or a parameter, a value or a bound is not valid.
    """
    given = [rules] if isinstance(rules, str | Rule | type) else rules
    listed = [with_range(as_rule(rule), choices) for rule in given]
    require_distinct([rule.label for rule in listed], "rule")
    if not listed or (pool and len(choices.subjects) < _FEWEST_TO_POOL):
        raise InputError("fitting needs a rule, and pooling needs three subjects or more.")
    spaces = spaces_of(listed, choices, fix or {}, bound or {})
    _require_room(choices, len(spaces))

    fits = []
    regressors = []
    fitted_rules = []
    for space in spaces:
        best = estimate(space, choices, pool)
        held_out = _held_out_losses(space, choices, pool) if len(spaces) > 1 else None
        fits.append(fits_table(space, choices, best, held_out))
        regressors.append(regressors_table(space, choices, best.unit))
        fitted_rules.append(space.rule_at(best.unit))
        if progress:
            progress(1)

    table = pd.concat(fits, ignore_index=True)
    table["warning"] = table.pop("warning")  # last, after every rule's parameters
    tables = {
        "fits": table,
        "comparison": comparison_table(table),
        "regressors": pd.concat(regressors, ignore_index=True),
    }
    settings = {space.rule.label: _settings(space) for space in spaces}
    info = {"command": "fit", "data": str(choices), "pool": pool, "rules": settings}
    return Result(tables, info, fitted_scenario(choices, fitted_rules))


def estimate(
    space: Space, choices: Choices, pool: bool = False, counted: Array | None = None
) -> Optimum:
    """Each subject's best point, by the trials that are `counted` or by all."""
    loss = partial(losses, space, choices, counted=counted)
    best = minimise(loss, len(choices.subjects), len(space.bounds))
    return pooled(loss, best) if pool and space.bounds else best


def _held_out_losses(space: Space, choices: Choices, pool: bool) -> Floats:
    """Each subject's loss on some trials, at the point that fits the others best."""
    held_out = choices.trials["trial"].to_numpy() % _HELD_OUT_EVERY == 0
    trained = estimate(space, choices, pool, counted=~held_out)
    everyone = np.arange(len(choices.subjects))
    return losses(space, choices, everyone, trained.unit, counted=held_out)


def _require_room(choices: Choices, n_rules: int) -> None:
    per_trial = _BYTES_PER_TRIAL + _BYTES_PER_TRIAL_AND_ACTION * len(choices.actions)
    needed = n_rules * len(choices.action) * per_trial + _BYTES_PER_SEQUENCE * len(choices.owner)
    limits.require_memory(needed, "Fit fewer subjects or rules at a time.")


def _settings(space: Space) -> dict[str, Any]:
    """What run.json says of one rule."""
    reward_range = space.rule.reward_range if isinstance(space.rule, RangedRule) else None
    return {"bounds": space.bounds, "fixed": space.fixed, "reward_range": reward_range}
