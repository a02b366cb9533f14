"""The coupled replicator equations of operant chains. They are our own derivation, not Zhang's.

    dp(a|s)/dt = ε · d(s) · p(a|s) · (Q(s, a) − V(s))

t counts trials, and d(s) is the share of them on which s is shown. Q and V are the reward that is
expected to reinforce a choice. The solution is Bayes' formula for each stimulus, whose evidence φ
grows by ε · d(s) · Q(s, a). We integrate φ, so that a p too small for a float can come back.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ..core import InputError
from ..core.arrays import Array, Floats, compiled
from ..core.errors import unknown
from .episodes import Episodes, reverse_topological_order

_CREDITS = ("trial", "episode")
_TOLERANCE = 1e-10  # of the evidence, on each step of the solver
_MOST_CELLS_AT_ONCE = 2**20  # probabilities that are read from one step, which bounds the memory


@dataclass(frozen=True)
class ChainStretch:
    """Some trials in which neither the task nor the rate changes.

    Attributes:
        episodes: The task.
        rate: ε, for all organisms or for each.
        trials: How many.
    """

    episodes: Episodes
    rate: ArrayLike
    trials: int


def chain_flow(p: ArrayLike, episodes: Episodes, credit: str = "episode") -> Floats:
    """The coupled replicator equations at a rate of 1. They are our own derivation.

    Args:
        p: Action probabilities, with shape (actions, stimuli).
        episodes: The task.
        credit: What reinforces a choice: all that the "episode" earns from then on, or the reward
            of its own "trial".

    Returns:
        How fast each probability changes for each trial, with the shape of `p`.

    Raises:
        InputError: A stimulus can be met twice in an episode, or `p` has the wrong shape.
    """
    p = np.array(p, np.float64, order="C")
    if p.shape != _shape_of(episodes):
        raise InputError(f"needs the shape (actions, stimuli) = {_shape_of(episodes)}.", "p")
    evidence = _evidence_of(episodes, credit)(p[..., None])[..., 0]
    return np.asarray(p * (evidence - (p * evidence).sum(axis=0)))


def chain_paths(
    starts: ArrayLike, stretches: Sequence[ChainStretch], trials: ArrayLike, credit: str = "episode"
) -> Floats:
    """The solution of the coupled replicator equations, which are our own derivation.

    Linear operators follow it as their rate goes to 0, so long as no step is clipped. Where starts
    or rates differ, this is the mean of each organism's own solution.

    Args:
        starts: The first probabilities, which are the same for every stimulus. Their shape is
            (actions,) or (actions, organisms).
        stretches: What the organisms go through, in order. All have the same stimuli and actions.
        trials: After how many trials, rising from 0 or more.
        credit: What reinforces a choice: the rest of the "episode", or its own "trial".

    Returns:
        The probabilities, with shape (actions, stimuli, trials).

    Raises:
        InputError: A stimulus can be met twice in an episode, the shapes do not agree, or the
            trials do not rise within the stretches.
    """
    trials = np.atleast_1d(trials)
    rises = (np.diff(trials, prepend=0) >= 0).all()
    if not stretches or not rises or trials[-1] > sum(each.trials for each in stretches):
        raise InputError("must rise from 0 or more, and end within the stretches.", "trials")
    log_p = _log_starts(starts, stretches)
    means = [_mean_p(log_p[..., None])] * np.count_nonzero(trials == 0)
    done = 0
    for stretch in stretches:
        length = min(stretch.trials, trials[-1] - done)
        wanted = trials[(trials > done) & (trials <= done + length)] - done
        solver = _solver(log_p, stretch, length, credit)
        means += [_mean_p(log_p[..., None] + phi) for phi in _solved(solver, wanted, log_p.shape)]
        log_p = log_p + solver.y.reshape(log_p.shape)
        done += length
    return np.concatenate(means, axis=-1)


def _shape_of(episodes: Episodes) -> tuple[int, int]:
    """The numbers of actions and of stimuli."""
    return episodes.rewards.shape[1], int(episodes.shows.max()) + 1


def _log_starts(starts: ArrayLike, stretches: Sequence[ChainStretch]) -> Floats:
    """The logarithm of the first p, with shape (actions, stimuli, organisms)."""
    starts = np.asarray(starts, np.float64)
    starts = starts.reshape(len(starts), 1, -1)
    _, n_stimuli = _shape_of(stretches[0].episodes)
    if any(_shape_of(each.episodes) != (len(starts), n_stimuli) for each in stretches):
        raise InputError("every stretch needs the actions of `starts`, and the same stimuli.")
    counts = {starts.shape[-1], *(np.size(each.rate) for each in stretches)}
    if len(counts - {1}) > 1:
        raise InputError("starts and rates must be given for all organisms at once, or for each.")
    with np.errstate(divide="ignore"):
        return np.broadcast_to(np.log(starts), (len(starts), n_stimuli, max(counts)))


def _mean_p(log_p: Floats) -> Floats:
    """The mean p over organisms, from log p with shape (actions, stimuli, organisms, trials)."""
    return np.asarray(softmax(log_p, axis=0).mean(axis=2))


def _solver(log_p: Floats, stretch: ChainStretch, length: float, credit: str) -> Any:
    """A solver of the evidence φ that is gained in a stretch."""
    from scipy.integrate import DOP853  # slow to import

    evidence = _evidence_of(stretch.episodes, credit)
    rate = np.asarray(stretch.rate, np.float64)

    def flow(_trial: float, phi: Floats) -> Floats:
        return np.ravel(rate * evidence(softmax(log_p + phi.reshape(log_p.shape), axis=0)))

    return DOP853(flow, 0, np.zeros(log_p.size), length, rtol=_TOLERANCE, atol=_TOLERANCE)


def _solved(solver: Any, trials: Array, shape: tuple[int, ...]) -> Iterator[Floats]:
    """Run a solver to its end. Yields φ after these trials, a few at a time along the last axis."""
    at_once = max(_MOST_CELLS_AT_ONCE // solver.n, 1)
    while solver.status == "running":
        failure = solver.step()
        if failure:
            raise InputError(f"the equations could not be solved. {failure}")
        passed, trials = np.split(trials, [np.searchsorted(trials, solver.t, side="right")])
        if len(passed):
            within_step = solver.dense_output()
            for first in range(0, len(passed), at_once):
                yield within_step(passed[first : first + at_once]).reshape(*shape, -1)


def _evidence_of(episodes: Episodes, credit: str) -> Callable[[Floats], Floats]:
    """The function from p to d(s) · Q(s, a). Both have shape (actions, stimuli, organisms)."""
    if credit not in _CREDITS:
        raise InputError(unknown("credit", credit, _CREDITS))
    order = np.array(reverse_topological_order(episodes))
    shows = episodes.shows
    leads = episodes.leads.indptr, episodes.leads.indices, episodes.leads.data
    looks_ahead = credit == "episode"

    def evidence(p: Floats) -> Floats:
        p = np.ascontiguousarray(p)
        visits = _visits(p, order, shows, episodes.first, *leads)
        shares = visits / visits.sum(axis=0)
        return _weighted_values(p, order, shows, shares, episodes.rewards, looks_ahead, *leads)

    return evidence


@compiled
def _visits(
    p: Floats, order: Array, shows: Array, first: Floats, rows: Array, to: Array, chances: Floats
) -> Floats:
    """Each state's chance of being met in an episode, with shape (states, organisms)."""
    n_actions, _, size = p.shape
    visits = np.zeros((len(first), size))
    for state in order[::-1]:
        for i in range(size):
            visits[state, i] += first[state]
        for a in range(n_actions):
            row = state * n_actions + a
            for lead in range(rows[row], rows[row + 1]):
                for i in range(size):
                    visits[to[lead], i] += visits[state, i] * p[a, shows[state], i] * chances[lead]
    return visits


@compiled
def _weighted_values(
    p: Floats,
    order: Array,
    shows: Array,
    shares: Floats,
    rewards: Floats,
    looks_ahead: bool,
    rows: Array,
    to: Array,
    chances: Floats,
) -> Floats:
    """Each action's Q times the state's share of trials, summed over states that look alike."""
    n_actions, _, size = p.shape
    weighted = np.zeros(p.shape)
    v = np.zeros(shares.shape)
    q = np.empty(size)
    for state in order:
        for a in range(n_actions):
            q[:] = rewards[state, a]
            row = state * n_actions + a
            if looks_ahead:
                for lead in range(rows[row], rows[row + 1]):
                    for i in range(size):
                        q[i] += chances[lead] * v[to[lead], i]
            for i in range(size):
                v[state, i] += p[a, shows[state], i] * q[i]
                weighted[a, shows[state], i] += shares[state, i] * q[i]
    return weighted
