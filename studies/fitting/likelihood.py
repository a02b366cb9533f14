"""The likelihood of choices: the rule's choose and learn, with recorded actions for draws."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...core import Batch
from ...core.arrays import Array, Floats, Ints, compiled
from ...model.engine.guards import guarded_probabilities
from ...model.population import cores
from ..choices.choices import Choices
from .space import Space

_TILE = 16_000
_LEAST = 1e-100  # the floor of one choice's probability

Observer = Callable[[Batch, Floats, Array], None]


def losses(
    space: Space,
    choices: Choices,
    subjects: Array,
    unit: Floats,
    counted: Array | None = None,
    observe: Observer | None = None,
) -> Floats:
    """The negative log-likelihood of each candidate. All advance together, a trial at a time.

    Args:
        space: The rule.
        choices: The data.
        subjects: Each candidate's subject.
        unit: Each candidate's point, with shape (candidates, free parameters).
        counted: The trials that count. The rule learns from all.
        observe: Shown the state, the probabilities and the columns' trials before each lesson.
    """
    firsts = np.searchsorted(choices.owner, np.arange(len(choices.subjects) + 1))
    blocks = np.diff(firsts)[subjects]
    candidate = np.repeat(np.arange(len(subjects)), blocks)
    sequence = np.arange(len(candidate)) + np.repeat(
        firsts[subjects] - blocks.cumsum() + blocks, blocks
    )
    order = np.argsort(-np.diff(choices.bounds)[sequence], kind="stable")
    counted = np.ones(len(choices.action), bool) if counted is None else counted

    def follow(columns: Array) -> Floats:
        values = space.values(unit[candidate[columns]])
        return _follow(space, choices, sequence[columns], values, counted, observe)

    tiles = np.array_split(order, -(-len(order) // _TILE))
    with ThreadPoolExecutor(cores()) as pool:
        parts = list((pool.map if len(tiles) > 1 and not observe else map)(follow, tiles))
    return np.asarray(
        np.bincount(candidate[order], np.concatenate(parts), len(subjects)), np.float64
    )


def _follow(
    space: Space,
    choices: Choices,
    sequence: Array,
    values: dict[str, Floats],
    counted: Array,
    observe: Observer | None,
) -> Floats:
    """Each column's loss. The longest sequences come first, so those that end drop off the back."""
    rule, lapse = space.rule, values.pop("lapse")
    batch = rule.newborn(np.zeros(len(sequence), np.uint64), space.repertoire, values)
    row, end = choices.bounds[sequence], choices.bounds[sequence + 1]
    loss, chance, lengths = np.zeros(len(row)), np.ones(len(row)), end - row
    going = np.searchsorted(-lengths, -np.arange(lengths[0])).tolist()
    data = choices.action, choices.reward, choices.offered, counted
    for trial, count in enumerate(going, start=1):
        if count < 0.8 * batch.size:
            batch = batch.take(np.arange(count))
        batch.trial = trial
        p = guarded_probabilities(rule, batch)
        if observe:
            observe(batch, p, row[:count] + trial - 1)
        action, outcome, reward = _score(p, lapse, row, trial - 1, count, *data, chance, loss)
        rule.learn(batch, action, outcome, reward)
    return np.asarray(np.nan_to_num(loss - np.log(chance), nan=1e300))


@compiled
def _score(
    p: Floats,
    lapse: Floats,
    first: Array,
    done: int,
    count: int,
    actions: Ints,
    rewards: Floats,
    offered: Array,
    counted: Array,
    chance: Floats,
    loss: Floats,
) -> tuple[Ints, Ints, Floats]:
    """Multiply in the probability of each recorded choice, and return what happened."""
    action, outcome, reward = (
        np.zeros(p.shape[1], np.int32),
        np.zeros(p.shape[1], np.int32),
        np.zeros(p.shape[1]),
    )
    even = 1 / len(p)
    for i in range(count):
        row = np.uint64(first[i] + done)
        action[i], outcome[i], reward[i] = actions[row], rewards[row] > 0, rewards[row]
        if not counted[row]:
            continue
        own = p[np.uint32(action[i]), i]
        if len(offered):
            total, options = 0.0, 0
            for k in range(len(p)):
                total += p[k, i] * offered[row, k]
                options += offered[row, k]
            even = 1 / options
            own = own / total if total > 0 else even
        chance[i] *= max(own + lapse[i] * (even - own), _LEAST)
        if chance[i] < 1e-200:  # a logarithm for every choice would cost more than the rule
            loss[i] -= math.log(chance[i])
            chance[i] = 1.0
    return action, outcome, reward
