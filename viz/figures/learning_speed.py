"""How much of the replicator dynamics' time passes in one trial, for each kind of rule."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...agents import Aspiration, Delta, Fixed, LinearOperator, RewardComparison, RewardPenalty
from ...core import Repertoire, Rule, streams
from ...model import Group
from ...studies import Result
from .selection import rows_of


def learning_speed(result: Result, group: Group) -> float:
    """A group's replicator time per trial: a linear operator's rate, and roughly so for others."""
    rule = group.rule
    repertoire = result.scenario.task.repertoire()
    organisms = rows_of(result, "organisms", group.name)
    if isinstance(rule, Fixed):
        return 0.0
    if isinstance(rule, LinearOperator):
        return _rate_for_a_unit(organisms, rule.reward_range)
    if isinstance(rule, RewardPenalty):
        return _rate_for_a_unit(organisms, rule.reward_range or repertoire.rewards)
    if isinstance(rule, Aspiration | Delta | RewardComparison):
        return _rate_for_a_unit(organisms, repertoire.rewards)
    declared = _declared_speed(rule, organisms, repertoire)
    if declared is not None:
        return declared
    return 1 / math.sqrt(result.scenario.trials)  # a guess, to show where the dynamics lead


def _rate_for_a_unit(organisms: pd.DataFrame, rewards: Sequence[float] | None) -> float:
    """The organisms' mean learning rate, for one unit of a range of rewards."""
    low, high = rewards or (0, 1)
    return float(organisms["rate"].mean() / ((high - low) or 1))


def _declared_speed(rule: Rule, organisms: pd.DataFrame, repertoire: Repertoire) -> float | None:
    """The organisms' mean `bayes_rate`, if their rule has one."""
    if type(rule).bayes_rate is Rule.bayes_rate:
        return None
    traits = {name: organisms[name].to_numpy() for name in rule.traits()}
    keys = streams.keys(0, 0, len(organisms))
    rates = rule.bayes_rate(rule.newborn(keys, repertoire, traits))
    return None if rates is None else float(np.mean(rates))
