"""Trying a user's payoff on a few test players, so that a slip in it gets a clear error at once."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core import InputError
from ...core.arrays import Floats, Ints
from ...core.registry import plugin_fault

Payoff = Callable[[Ints, Floats], Any]

_TEST_PLAYERS = 24
_ROUNDING = 1e-9  # NumPy may round a sum over one column differently from a sum over many

_OWN_COUNT = "The count of each one's own action is np.choose(action, counts)."
_HOW_TO_WRITE = (
    "It gets everyone at once: `action` is an array of numbers from 0, and counts[k] an array of "
    "floats. For an `if`, write np.where(action == 0, x, y). To look up a table, write "
    "table[counts[0].astype(int)]."
)


class _Numbers(np.ndarray):
    """Actions that refuse to be compared with a name, which NumPy would find unequal to all."""

    def __eq__(self, other: object) -> Any:
        if np.asarray(other).dtype.kind == "U":
            raise InputError(
                f"compares `action` with the name {other!r}, but actions come as numbers from 0. "
                "For the first, write action == 0."
            )
        return np.asarray(self) == other

    def __ne__(self, other: object) -> Any:
        return np.logical_not(self == other)


def check_payoff(payoff: Payoff, name: str, n_actions: int, neighbours: int) -> None:
    """Refuse a payoff unless it gives each player one reward, from its own action and counts.

    Args:
        payoff: The function.
        name: What to call it in a message.
        n_actions: The number of the task's actions.
        neighbours: How many a player has, so that the counts are ones that can occur.
    """
    action, counts = _test_players(n_actions, neighbours)
    try:
        together = _rewards(payoff, action, counts)
        if not _agree(together, _rewards(payoff, action, counts)):
            return  # it has chance or a memory, so a difference below would show nothing
        alone = [_rewards(payoff, action[[i]], counts[:, [i]]) for i in range(len(action))]
    except InputError as error:
        raise InputError(f"the payoff of {name} {error}") from error.__cause__
    if not _agree(together, np.concatenate(alone)):
        raise InputError(
            f"the payoff of {name} makes one player's reward depend on other players' columns. "
            "Work along the actions: each one's total is counts.sum(axis=0), not counts.sum()."
        )


def _test_players(n_actions: int, neighbours: int) -> tuple[Ints, Floats]:
    """Some players' actions, and their counts."""
    size = _TEST_PLAYERS + (n_actions == _TEST_PLAYERS)  # so that the two axes cannot be confused
    rng = np.random.default_rng(0)
    action = rng.integers(n_actions, size=size, dtype=np.int32)
    shares = rng.dirichlet(np.ones(n_actions), size)
    counts = rng.multinomial(neighbours, shares).T.astype(np.float64, order="C")
    counts[action, np.arange(size)] += 1
    return action, counts


def _rewards(payoff: Payoff, action: Ints, counts: Floats) -> Floats:
    """One reward for each player. The run itself refuses any that is not finite."""
    try:
        with np.errstate(all="ignore"):
            rewards = np.array(payoff(action.copy().view(_Numbers), counts.copy()), np.float64)
    except InputError:
        raise
    except Exception as error:
        fault = plugin_fault(error) or f"{type(error).__name__}: {error}"
        raise InputError(f"failed on a few test players ({fault}). {_HOW_TO_WRITE}") from error
    if rewards.shape not in ((), action.shape):
        raise InputError(
            f"must give one reward to each player, but for {len(action)} it gave the shape "
            f"{rewards.shape}. {_OWN_COUNT}"
        )
    return np.broadcast_to(rewards, action.shape)


def _agree(first: Floats, second: Floats) -> bool:
    largest = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=_ROUNDING * largest, equal_nan=True)
