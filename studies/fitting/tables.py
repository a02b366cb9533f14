"""A fit's tables."""

from typing import Any

import numpy as np
import pandas as pd

from ...core import Batch
from ...core.arrays import Array, Floats
from ...model import Bandit, Group, Scenario
from ..choices.choices import Choices
from .likelihood import losses
from .search import Optimum
from .space import Space


def fits_table(space: Space, choices: Choices, best: Optimum, nll: Floats) -> pd.DataFrame:
    free, trials = len(space.bounds), np.bincount(choices.subject)
    table = {"subject": choices.subjects, "rule": space.rule.label, "n_trials": trials, "nll": nll}
    table |= {"aic": 2 * nll + 2 * free, "bic": 2 * nll + free * np.log(trials)}
    values, lows, highs = (space.values(unit) for unit in (best.unit, *best.intervals()))
    doubts = {
        "the fit is no better than chance": nll + free
        >= choices.by_subject(np.log(choices.options())) - 1e-9
    }
    for n, (name, (low, high)) in enumerate(space.bounds.items()):
        table |= {name: values[name], f"{name}_low": lows[name], f"{name}_high": highs[name]}
        doubts[f"{name} is on its bound"] = np.minimum(best.unit, 1 - best.unit)[:, n] < 1e-6
        doubts[f"the likelihood is flat in {name}"] = highs[name] - lows[name] > 0.95 * (high - low)
    warnings = ["; ".join(d for d, raised in doubts.items() if raised[s]) for s in range(len(nll))]
    return pd.DataFrame(table | space.fixed | {"warning": warnings})


def comparison_table(fits: pd.DataFrame) -> pd.DataFrame:
    """Each rule's totals, best first, and for how many subjects it is the best."""
    scores = [name for name in ("nll", "aic", "bic", "held_out_nll") if name in fits]
    table = fits.groupby("rule", sort=False)[scores].sum()
    for score in scores[1:]:
        winners = fits.loc[fits.groupby("subject")[score].idxmin(), "rule"].value_counts()
        table[f"best_by_{score}"] = winners.reindex(table.index, fill_value=0)
    return table.sort_values("bic").reset_index()


def regressors_table(space: Space, choices: Choices, unit: Floats) -> pd.DataFrame:
    """Each trial's probabilities, and the rule's own state, just before the choice."""
    states: dict[str, Floats] = {}

    def observe(batch: Batch, p: Floats, rows: Array) -> None:
        for name, array in (batch.arrays() | {"p": p}).items():
            if array.dtype == np.float64 and array.shape[:-1] in ((), (batch.n_actions,)):
                if name not in states:
                    states[name] = np.full((*array.shape[:-1], len(choices.action)), np.nan)
                states[name][..., rows] = array[..., : len(rows)]

    losses(space, choices, np.arange(len(unit)), unit, observe=observe)
    offered = choices.offered.T if len(choices.offered) else np.ones_like(states["p"])
    lapse, weights = space.values(unit)["lapse"][choices.subject], offered * (states["p"] + 1e-305)
    states["p"] = (1 - lapse) * weights / weights.sum(axis=0) + lapse * offered / choices.options()
    columns: dict[str, Any] = {"rule": space.rule.label}
    for name, array in states.items():
        if array.ndim == 2:
            columns |= {
                f"{name}_{action}": row for action, row in zip(choices.actions, array, strict=True)
            }
            columns[f"chosen_{name}"] = array[choices.action, np.arange(array.shape[1])]
        elif name not in space.rule.traits():
            columns[name] = array
    if "chosen_value" in columns:
        columns["prediction_error"] = choices.reward - columns["chosen_value"]
    return choices.trials.assign(**columns)


def fitted_scenario(choices: Choices, fitted: list[tuple[Space, Floats]]) -> Scenario:
    """A group of the fitted subjects for each rule, on a bandit with the data's mean rewards."""
    groups = []
    for space, unit in fitted:
        traits = {name: values for name, values in space.values(unit).items() if name != "lapse"}
        groups.append(Group(space.rule.replace(**traits), len(unit)))
    rewards = pd.Series(choices.reward).groupby(choices.action)
    means, sds = (
        each.reindex(range(len(choices.actions)), fill_value=other).to_numpy()
        for each, other in ((rewards.mean(), choices.reward.mean()), (rewards.std(ddof=0), 0))
    )
    binary = np.isin(choices.reward, (0, 1)).all()
    law: dict[str, Any] = {"probabilities": means} if binary else {"means": means, "sd": sds}
    names = ["".join(filter(str.isprintable, action))[:100] for action in choices.actions]
    return Scenario(
        title="The fitted subjects, without their lapses",
        trials=int(np.diff(choices.bounds).max()),
        task=Bandit(actions=names, **law),
        groups=groups,
    )
