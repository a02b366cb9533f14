"""The scenario that simulates a fit's subjects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...core import Rule, limits
from ...model import Bandit, Group, Scenario
from ..choices.choices import Choices


def fitted_scenario(choices: Choices, rules: Sequence[Rule]) -> Scenario:
    """A group for each rule, whose traits list the subjects' values, on a bandit like the data."""
    return Scenario(
        title="The fitted subjects, without their lapses",
        trials=int(np.diff(choices.bounds).max()),
        task=_bandit_like(choices),
        groups=[Group(rule, len(choices.subjects)) for rule in rules],
    )


def _bandit_like(choices: Choices) -> Bandit:
    """Each action pays as it did on average. One that was never chosen pays the overall mean."""
    by_action = pd.Series(choices.reward).groupby(choices.action)
    actions = range(len(choices.actions))
    means = by_action.mean().reindex(actions, fill_value=choices.reward.mean()).to_numpy()
    names = ["".join(filter(str.isprintable, name)) for name in choices.actions]
    names = [name[: limits.NAME_LENGTH] for name in names]
    if np.isin(choices.reward, (0, 1)).all():
        return Bandit(actions=names, probabilities=means)
    sds = by_action.std(ddof=0).reindex(actions, fill_value=0).to_numpy()
    return Bandit(actions=names, means=means, sd=sds)
