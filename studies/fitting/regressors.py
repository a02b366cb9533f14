"""Each trial's probabilities, and the rule's own state, just before the choice."""

from typing import Any

import numpy as np
import pandas as pd

from ...core import Batch
from ...core.arrays import Array, Floats
from ..choices.choices import Choices
from .likelihood import losses
from .space import Space

_TRACE = 1e-305  # shares the choice evenly where the rule gives nothing on offer any chance


def regressors_table(space: Space, choices: Choices, unit: Floats) -> pd.DataFrame:
    """One rule's rows of regressors.parquet, with each subject at its own point."""
    states = _states(space, choices, unit)
    lapse = space.values(unit)["lapse"][choices.subject]
    states["p"] = _as_chosen_from(states["p"], choices, lapse)
    rows = np.arange(len(choices.action))
    columns: dict[str, Any] = {"rule": space.rule.label}
    for name, values in states.items():
        if values.ndim == 2:
            for action, of_action in zip(choices.actions, values, strict=True):
                columns[f"{name}_{action}"] = of_action
            columns[f"chosen_{name}"] = values[choices.action, rows]
        elif name not in space.rule.traits():
            columns[name] = values
    if "chosen_value" in columns:
        columns["prediction_error"] = choices.reward - columns["chosen_value"]
    return choices.trials.assign(**columns)


def _states(space: Space, choices: Choices, unit: Floats) -> dict[str, Floats]:
    """Each state that is one number, or one for each action, with the table's rows as last axis."""
    states: dict[str, Floats] = {}
    shapes = ((), (len(choices.actions),))

    def observe(batch: Batch, p: Floats, rows: Array) -> None:
        for name, array in (Batch.arrays(batch) | {"p": p}).items():
            if array.dtype == np.float64 and array.shape[:-1] in shapes:
                if name not in states:
                    states[name] = np.full((*array.shape[:-1], len(choices.action)), np.nan)
                states[name][..., rows] = array[..., : len(rows)]

    losses(space, choices, np.arange(len(unit)), unit, observe=observe)
    return states


def _as_chosen_from(p: Floats, choices: Choices, lapse: Floats) -> Floats:
    """The rule's probabilities among the actions on offer, with the lapse."""
    offered = choices.offered.T if len(choices.offered) else np.ones_like(p)
    weights = offered * (p + _TRACE)
    by_rule = weights / weights.sum(axis=0)
    by_chance = offered / choices.options()
    return np.asarray((1 - lapse) * by_rule + lapse * by_chance)
