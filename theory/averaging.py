"""Zhang's averaging for any rule: the mean of its own `learn` over actions and rewards.

The mean step of a state x is Σ_a p(a) Σ_r P(r | a) (learn(x, a, r) − x). For the linear operator
that is Zhang's Eq. 5. Organisms that always take it follow the rule's small-rate limit.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..core import Batch, RewardLaw, Rule, streams
from ..core.arrays import Array, Floats, Ints

# The most quadrature points for a normal reward, and the fewest, which many organisms get.
_MOST_POINTS = 256
_FEWEST_POINTS = 32
# The numbers of state in one call of `learn`, over all cases: what is quick, and what fits.
_QUICK_CELLS = 2**17
_MOST_CELLS = 2**22

_COLUMNS_OF_PROBE = 4096  # enough to meet a draw that seldom matters
_LARGEST_RATE = 0.501  # a half, and rounding
_NOTICEABLE = 1e-3  # a change in a probability


class NoAverage(Exception):
    """Averaging does not apply to a rule. The message says why."""


class Cases(NamedTuple):
    """All that can happen to some organisms on one trial, with a column for each case.

    Attributes:
        organism: Whose case each column is. Columns go by action, then reward, then organism.
        chance: The chance of the reward given the action, with shape (actions, rewards, 1).
        payoffs: What every action would have paid, for a rule with full feedback.
    """

    organism: Array
    action: Ints
    outcome: Ints
    reward: Floats
    chance: Floats
    payoffs: Floats | None


def cases_of(rule: Rule, batch: Batch, law: RewardLaw) -> Cases:
    """Every action and reward for each organism. With full feedback, every set of payoffs."""
    n_actions = batch.n_actions
    cells = n_actions * max(cells_of(batch), batch.size)
    n_points = min(max(_QUICK_CELLS // cells, _FEWEST_POINTS), _MOST_POINTS)
    rewards, chance = _rewards_and_chances(law, _FEWEST_POINTS if rule.full_feedback else n_points)
    if cells * rewards.shape[1] ** (n_actions if rule.full_feedback else 1) > _MOST_CELLS:
        raise NoAverage("there are too many actions, rewards and different organisms to average")
    payoffs = None
    if rule.full_feedback:
        points = np.indices([rewards.shape[1]] * n_actions).reshape(n_actions, -1)
        rewards = np.take_along_axis(rewards, points, axis=1)
        chance = np.take_along_axis(chance, points, axis=1).prod(axis=0, keepdims=True)
        payoffs = np.tile(rewards.repeat(batch.size, axis=1), n_actions)
    reward = rewards.repeat(batch.size)
    return Cases(
        organism=np.tile(np.arange(batch.size), rewards.size),
        action=np.arange(n_actions, dtype=np.int32).repeat(len(reward) // n_actions),
        outcome=(reward * law.binary).astype(np.int32),
        reward=reward,
        chance=chance[..., None],
        payoffs=payoffs,
    )


def take_mean_step(rule: Rule, batch: Batch, cases: Cases) -> None:
    """Move each organism's state by its mean step, from one call of `learn` on all the cases."""
    weights = _weights(rule, batch, cases)
    before = vars(batch)
    for name, after in vars(_learn(rule, batch.take(cases.organism), cases)).items():
        if isinstance(after, np.ndarray) and after.dtype.kind == "f":
            old = before.get(name, np.zeros(batch.size))[..., None, :]  # `learn` may make state
            new = after.reshape(*after.shape[:-1], *weights.shape)
            moved = new != old  # an infinite logarithm that stays as it is takes no step
            if name not in before or moved.any():
                steps = np.subtract(new, old, out=np.zeros(new.shape), where=moved)
                before[name] = old[..., 0, :] + np.einsum("...cn,cn->...n", steps, weights)
        elif not _is_unchanged(before.get(name), after, cases):
            raise NoAverage(f"its state '{name}' is not an array of floats, so it has no mean step")


def require_own_learning(rule: Rule, batch: Batch, cases: Cases) -> None:
    """Refuse a rule whose cases go otherwise with other random numbers, and in other company."""
    columns = np.random.default_rng(0).integers(len(cases.action), size=_COLUMNS_OF_PROBE)
    others = Batch(streams.keys(1, 0, len(columns)), batch.repertoire)
    others.trial = batch.trial
    vars(others).update(vars(batch.take(cases.organism[columns])))
    again = _learn(rule, others, cases, columns)
    first = _learn(rule, batch.take(cases.organism), cases)
    pairs = [(rule.probabilities(first), rule.probabilities(again))]
    pairs += [(values, getattr(again, name)) for name, values in first.arrays().items()]
    for one, other in pairs:
        if one.dtype.kind == "f" and not np.allclose(one[..., columns], other, equal_nan=True):
            raise NoAverage("it draws random numbers of its own, or reads other organisms")


def require_small_rate(rule: Rule, batch: Batch, cases: Cases) -> None:
    """Refuse a rule whose choices follow a state that one trial mostly overwrites.

    At a rate ε, the same case a second time gives 1 − ε of the first step.
    """
    weights = _weights(rule, batch, cases).ravel()
    start = batch.take(cases.organism)
    once = _learn(rule, batch.take(cases.organism), cases)
    twice = _learn(rule, _learn(rule, batch.take(cases.organism), cases), cases)
    for name, old in start.arrays().items():
        if old.dtype.kind != "f":
            continue
        steps = np.diff([old, getattr(once, name), getattr(twice, name)], axis=0)
        first, second = np.nansum(np.abs(steps) * weights, axis=tuple(range(1, steps.ndim)))
        if second < (1 - _LARGEST_RATE) * first:
            alone = batch.take(cases.organism)
            setattr(alone, name, getattr(once, name))
            if np.abs(rule.probabilities(alone) - rule.probabilities(start)).max() > _NOTICEABLE:
                raise NoAverage(f"it has no small rate, since one trial mostly overwrites '{name}'")


def cells_of(batch: Batch) -> int:
    """How many numbers the traits and the state of a batch hold."""
    return sum(values.size for values in batch.arrays().values())


def _rewards_and_chances(law: RewardLaw, n_points: int) -> tuple[Floats, Floats]:
    """Each action's possible rewards and their chances, both with shape (actions, rewards)."""
    means = law.means[:, None]
    if law.binary:
        return np.tile([0.0, 1.0], (len(means), 1)), np.hstack([1 - means, means])
    if law.sure:
        return means, np.ones_like(means)
    # The midpoint rule on the quantiles of a wider normal. Gauss–Hermite would miss a kink.
    scores = np.sqrt(3) * special.ndtri((np.arange(n_points) + 0.5) / n_points)
    chances = special.softmax(-(scores**2) / 3)
    return means + law.sds[:, None] * scores, np.tile(chances, (len(means), 1))


def _weights(rule: Rule, batch: Batch, cases: Cases) -> Floats:
    """p(a) P(r | a), with shape (actions × rewards, organisms)."""
    return np.asarray(rule.probabilities(batch)[:, None] * cases.chance).reshape(-1, batch.size)


def _learn(rule: Rule, batch: Batch, cases: Cases, columns: Array | slice = slice(None)) -> Batch:
    """The batch, after it has learned from a case in each column. `learn` may change its input."""
    if cases.payoffs is not None:
        batch.payoffs = cases.payoffs[:, columns].copy()
    told: tuple[Array, ...] = cases.action, cases.outcome, cases.reward
    rule.learn(batch, *(values[columns].copy() for values in told))
    vars(batch).pop("payoffs", None)
    return batch


def _is_unchanged(before: object, after: object, cases: Cases) -> bool:
    """Whether state that cannot be averaged is a constant. A list might be changed in place."""
    if isinstance(before, np.ndarray):
        return np.array_equal(before[..., cases.organism], np.asarray(after))
    return isinstance(after, float | int | str | tuple | np.generic | None) and after == before
