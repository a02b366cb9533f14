"""The setting of Zhang's Figs. 2 and 3, in which most of the paper's claims are checked."""

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..model import Bandit

# The learners start by favouring the worst action.
START = np.array([0.1, 0.3, 0.6])
THETA = np.array([0.05, 0.03, 0.02])
REWARD_SD = 0.006
TASK = Bandit(means=THETA, sd=REWARD_SD)

# The paper's own rate, and then ever smaller ones.
RATES = (1, 1 / 2, 1 / 4, 1 / 8)
# Rates are compared at this time t = trials × rate, about half-way through learning.
MIDWAY = 100


def by_action(table: pd.DataFrame, measure: str) -> Floats:
    """The columns `<measure>_<action>` of a table, with shape (actions, rows)."""
    return np.asarray(table.filter(regex=f"^{measure}_").to_numpy().T)


def trials_until(time: float, rate: float) -> int:
    """The trials that it takes to reach a time t at this rate."""
    return round(time / rate)
