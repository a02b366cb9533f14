"""A task of states and episodes, on plain arrays, and what can happen in one episode."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import InputError
from ..core.arrays import Array

_OFF_ONE = 1e-6  # how far from 1 the sum of some chances may be


class Episodes:
    """States that each show a stimulus, and what each action pays and leads to in them.

    Args:
        first: Each state's chance of opening an episode.
        rewards: The mean reward, with shape (states, actions).
        leads: The chance of each next state, with shape (states, actions, states). What is left of
            1 is the chance that the episode ends. A large task may give a SciPy sparse array, with
            shape (states × actions, states).
        shows: Each state's stimulus, as a number from 0. By default, each has its own.

    Raises:
        InputError: The shapes do not agree, or the chances are not chances.
    """

    def __init__(
        self, first: ArrayLike, rewards: ArrayLike, leads: Any, shows: ArrayLike | None = None
    ) -> None:
        from scipy import sparse  # slow to import

        self.first = np.array(first, np.float64)
        self.rewards = np.array(rewards, np.float64, order="C", ndmin=2)
        n_states = len(self.rewards)
        self.shows = np.array(range(n_states) if shows is None else shows, np.int64)
        if not sparse.issparse(leads):
            leads = np.reshape(leads, (-1, np.shape(leads)[-1]))
        self.leads = sparse.csr_array(leads, dtype=np.float64, copy=True)
        self.leads.eliminate_zeros()
        self._check()

    def _check(self) -> None:
        n_states = len(self.rewards)
        if self.first.shape != (n_states,) or self.shows.shape != (n_states,):
            raise InputError(f"`first` and `shows` need one value for each of {n_states} states.")
        if self.leads.shape != (self.rewards.size, n_states):
            raise InputError("needs the shape (states, actions, states).", "leads")
        if self.shows.min() < 0:
            raise InputError("must be numbers from 0.", "shows")
        if self.first.min() < 0 or not abs(self.first.sum() - 1) <= _OFF_ONE:
            raise InputError("must be chances that sum to 1.", "first")
        if self.leads.min() < 0 or not self.leads.sum(axis=1).max() <= 1 + _OFF_ONE:
            raise InputError("must be chances that sum to 1 or less for each action.", "leads")


class RepeatedStimulus(InputError):
    """A stimulus can be met twice in an episode. `stimulus` is its number."""

    stimulus: int


def next_states(episodes: Episodes, state: int) -> Array:
    """The states to which any action can lead from this one."""
    n_actions = episodes.rewards.shape[1]
    begin = episodes.leads.indptr[state * n_actions]
    end = episodes.leads.indptr[(state + 1) * n_actions]
    return np.unique(episodes.leads.indices[begin:end])


def reverse_topological_order(episodes: Episodes, under_way: Iterable[int] = ()) -> list[int]:
    """The states that can be reached, each after all those to which it can lead.

    Args:
        episodes: The task.
        under_way: States in which an organism may already be, besides the first ones.

    Raises:
        RepeatedStimulus: A stimulus can be met twice in an episode.
    """
    following: dict[int, list[int]] = {}
    waiting = [*np.flatnonzero(episodes.first).tolist(), *under_way]
    while waiting:
        state = waiting.pop()
        if state not in following:
            following[state] = next_states(episodes, state).tolist()
            waiting += following[state]
    shows = episodes.shows.tolist()
    try:
        order = list(TopologicalSorter(following).static_order())
    except CycleError as error:
        _, cycle = error.args
        raise _repeated(shows[cycle[0]]) from None

    to_come: dict[int, int] = {}  # a bit for each stimulus that can be met from a state on
    for state in order:
        later = 0
        for then in following[state]:
            later |= to_come[then]
        own = 1 << shows[state]
        if own & later:
            raise _repeated(shows[state])
        to_come[state] = own | later
    return order


def _repeated(stimulus: int) -> RepeatedStimulus:
    error = RepeatedStimulus(f"stimulus {stimulus} can be met twice in an episode.")
    error.stimulus = stimulus
    return error
