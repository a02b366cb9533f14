"""Whether a table's rewards are draws about some means, and whether its subjects shared them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...core.arrays import Array, Floats
from ...data.choices import Choices

_BEYOND_CHANCE = 5  # standard errors
_SURE = 1e-6  # the p of a test
_SHARE_EXPLAINED = 0.01
_NOTHING = 1e-12  # as a share of a variance
_ANOTHER_SPREAD = 1.25  # a ratio of standard deviations
# Independent draws repeat a reward this many standard deviations off about half the time, or less.
_SURPRISE = 0.9
_FEWEST_REPEATS = 30

PARTLY_SHARED = (
    "Take care: subjects who chose alike on the same trial were paid more alike than independent "
    "draws would be, as when a few schedules were drawn beforehand. Simulated subjects each have "
    "their own luck, so a right rule may be flagged. Give `pays=` with the payoffs as drawn."
)


class Luck(NamedTuple):
    """How the rewards of subjects who chose alike on the same trial go together.

    Attributes:
        occasion: For each row, a number for its block's place, its trial and its stimulus.
        distinct: The rows whose rewards are separate draws.
        is_shared: Whether one schedule of draws paid all subjects.
        is_partly_shared: Whether their rewards are more alike than chance, without being the same.
    """

    occasion: Array
    distinct: Array
    is_shared: bool
    is_partly_shared: bool

    @classmethod
    def of(cls, choices: Choices, means: Floats) -> "Luck":
        """From each action's mean reward on each row."""
        place = pd.Series(choices.owner).groupby(choices.owner).cumcount().to_numpy()
        stimulus = choices.shown.stimulus if choices.shown else 0
        trial = choices.trials["trial_in_block"].to_numpy()
        rows = pd.DataFrame({"block": place[choices.sequence], "trial": trial, "shown": stimulus})
        occasion = rows.groupby(list(rows)).ngroup().to_numpy()
        expected = means[np.arange(len(means)), choices.action]
        draws = pd.Series(choices.reward).groupby([occasion, choices.action, expected])
        surplus = choices.reward - expected
        is_repeat = draws.cumcount().to_numpy() > 0
        if (draws.nunique() > 1).any():
            is_partly_shared = groups_differ(surplus, draws.ngroup().to_numpy())
            return cls(occasion, np.arange(len(means)), False, is_partly_shared)
        is_surprise = np.abs(surplus) > _SURPRISE * np.sqrt(np.mean(surplus**2))
        is_shared = bool(np.count_nonzero(is_repeat & is_surprise) >= _FEWEST_REPEATS)
        return cls(occasion, np.flatnonzero(~(is_repeat & is_shared)), is_shared, False)

    def witnesses(self, choices: Choices, means: Floats) -> Array:
        """For each row and action, a row that shows what it paid on that occasion, or −1."""
        rows = self.distinct
        action = choices.action[rows]
        known = pd.MultiIndex.from_arrays([self.occasion[rows], action, means[rows, action]])
        occasion, each = np.broadcast_arrays(self.occasion[:, None], np.arange(means.shape[1]))
        wanted = pd.MultiIndex.from_arrays([occasion.ravel(), each.ravel(), means.ravel()])
        return np.reshape(np.append(rows, -1)[known.get_indexer(wanted)], means.shape)

    def unlike_rows(
        self, rewards: Floats, means: Floats, variances: Floats, group: Array
    ) -> list[Array]:
        """The rows of each group whose rewards are further from their means than chance allows."""
        rows = self.distinct
        surplus = np.bincount(group[rows], (rewards - means)[rows])
        spread = np.sqrt(np.bincount(group[rows], variances[rows]))
        # One stray reward is allowed for, since few trials make the normal approximation poor.
        is_unlike = np.abs(surplus) > _BEYOND_CHANCE * spread + np.ptp(rewards)
        return [np.flatnonzero(group == each) for each in np.flatnonzero(is_unlike)]

    def favours_worse_actions(self, surplus: Floats, variances: Floats, lead: Floats) -> bool:
        """Whether actions with a lead over the rest paid under their means, and the others over."""
        rows = self.distinct[variances[self.distinct] > 0]
        z = np.sign(lead[rows]) * surplus[rows] / np.sqrt(variances[rows])
        # The worst row is left out, since one rare reward makes the normal approximation poor.
        return bool(z.sum() - z.min(initial=0) < -_BEYOND_CHANCE * np.sqrt(len(rows)))

    def has_other_spread(self, surplus: Floats, variances: Floats) -> bool:
        """Whether normal rewards lie clearly further from their means than stated, or nearer."""
        rows = self.distinct[variances[self.distinct] > 0]
        if not len(rows):
            return False
        squares = np.sum(surplus[rows] ** 2 / variances[rows])
        tail = min(special.chdtr(len(rows), squares), special.chdtrc(len(rows), squares))
        ratio = np.sqrt(squares / len(rows))
        return bool(tail < _SURE and not 1 / _ANOTHER_SPREAD < ratio < _ANOTHER_SPREAD)


def share_unexplained(rewards: Floats, group: Array) -> float:
    """The share of the rewards' variance that lies within the groups. It is never quite 0."""
    residuals = rewards - pd.Series(rewards).groupby(group).transform("mean").to_numpy()
    return float(residuals.var() / rewards.var() + _NOTHING)


def groups_differ(rewards: Floats, group: Array) -> bool:
    """Whether groups differ in their mean reward, by an F-test, and by more than a trifle."""
    n_groups = len(np.unique(group))
    between, within = n_groups - 1, len(rewards) - n_groups  # degrees of freedom
    if not (np.ptp(rewards) and between and within):
        return False
    left = share_unexplained(rewards, group)
    f = (1 - left) / between / (left / within)
    explained = 1 - left * (len(rewards) - 1) / within
    return bool(explained > _SHARE_EXPLAINED and special.fdtrc(between, within, f) < _SURE)
