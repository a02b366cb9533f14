"""A likeness of a task with many actions, which has only three and so fits on the grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Floats
from .steps import Stretch

# Added to each weight, so that actions which nobody starts with still have a mean reward.
_LEAST_WEIGHT = 1e-12


class Likeness(NamedTuple):
    """A task of three actions: the best one, one rival, and the rest as one.

    Attributes:
        order: The real actions' indices: the best, the rival, and then the rest.
        starts: The starts, with shape (3, starts).
        stretches: The stretches, with rewards for the three.
    """

    order: Array
    starts: Floats
    stretches: list[Stretch]


def three_action_likeness(
    starts: Floats, stretches: Sequence[Stretch], rival_rank: int = 1
) -> Likeness:
    """Merge all but the best action and one rival, weighting each by its mean start.

    Actions are ranked by their reward over all the stretches, and the best has rank 0.
    """
    rewards = [max(stretch.trials, 1) * stretch.law.means for stretch in stretches]
    order = np.argsort(-np.sum(rewards, axis=0), kind="stable")
    order[[1, rival_rank]] = order[[rival_rank, 1]]

    # membership[i, k] is 1 if real action k is part of the likeness's action i.
    merged_into = np.minimum(np.argsort(order), 2)
    membership = np.eye(3)[:, merged_into]
    weights = membership * (starts.mean(axis=1) + _LEAST_WEIGHT)
    weights /= weights.sum(axis=1, keepdims=True)

    merged = [_with_merged_rewards(stretch, weights) for stretch in stretches]
    return Likeness(order, membership @ starts, merged)


def _with_merged_rewards(stretch: Stretch, weights: Floats) -> Stretch:
    """The stretch with weighted means of its actions' rewards."""
    law = stretch.law
    merged_law = replace(law, means=weights @ law.means, sds=weights @ law.sds)
    return replace(stretch, law=merged_law)
