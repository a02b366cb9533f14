"""The base of tasks in which an organism is paid for what it and its neighbours do at once."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from ...core import Batch, InputError, Repertoire, Task
from ...core.arrays import Floats, Ints
from ..society.seating import seating_in
from ..society.society import Society
from .action_names import action_names
from .payoff_check import Payoff, check_payoff


class AmongNeighbours(Task):
    """A task that may pay for the choices of all neighbours, so that their number matters."""

    together = True

    def _plays_all_neighbours(self) -> bool:
        return True

    def _among(self, fewest: int, most: int) -> Self:
        """A copy of this task that knows how many neighbours its players have."""
        if self._known_neighbours() == (fewest, most):
            return self
        informed = self.model_copy()
        vars(informed)["_fewest_and_most"] = (fewest, most)
        return informed

    def _known_neighbours(self) -> tuple[int, int] | None:
        """The fewest and the most that a player has, once it is part of a population."""
        known: tuple[int, int] | None = vars(self).get("_fewest_and_most")
        return known


def neighbours_choices(world: Batch, action: Ints) -> Floats:
    """How many neighbours of each organism chose each action: (actions, organisms)."""
    return seating_in(world, Society()).neighbours_choices(action, world.n_actions)


class ManyPlayerTask(AmongNeighbours):
    """A task whose reward is a function of the action, and of what the neighbours chose with it.

    A subclass sets `name`, declares its parameters, and writes `repertoire` and `payoff`. Without
    a society, everyone is in one band.
    """

    @abstractmethod
    def payoff(self, action: Ints, counts: Floats) -> Floats:
        """Each organism's reward, from its own action and its own column of the counts.

        Args:
            action: The index of each organism's action.
            counts: With shape (actions, organisms): how many of the organism and its neighbours
                chose each action on this trial.
        """

    def check_players(self, sizes: Sequence[int], evolving: bool) -> None:
        """Refuse a user's payoff that goes wrong on a few test players."""
        if not self.trusted:
            _, most = self._known_neighbours() or (0, sum(sizes) - 1)
            check_payoff(self.payoff, type(self).__name__, len(self.repertoire().actions), most)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Count the choices around each organism, its own included, and pay it."""
        counts = neighbours_choices(world, action)
        for k, count in enumerate(counts):
            count += action == k
        return np.zeros(len(action), np.int32), self.payoff(action.copy(), counts)


def paying(actions: Sequence[str], rewards: tuple[float, float] | None) -> Repertoire:
    """The repertoire of a task for many players, in which the reward is all that comes back."""
    return Repertoire(tuple(actions), ("paid",), rewards, has_valences=False)


def many_players(
    name: str, actions: Sequence[str], rewards: tuple[float, float] | None = None
) -> Callable[[Payoff], type[ManyPlayerTask]]:
    """Turn `payoff(action, counts) -> reward` into a task class. See `ManyPlayerTask.payoff`.

    Args:
        name: The task's name in scenarios.
        actions: The names of its actions.
        rewards: The lowest and the highest, if they are known.

    Returns:
        A decorator, which takes the function and returns a subclass of `ManyPlayerTask`.

    Raises:
        InputError: The actions are not a list of distinct names, or the rewards are not a range.
    """
    if isinstance(actions, str) or not all(isinstance(action, str) for action in actions):
        raise InputError(
            f'must be a list of names, such as ["A", "B"], not {actions!r}.', "actions"
        )
    if rewards is not None and not _is_range(rewards):
        raise InputError(
            f"must be the lowest and then the highest, such as (0, 1), not {rewards!r}.", "rewards"
        )
    repertoire = paying(action_names(list(actions), len(actions)), rewards)

    def make_task(payoff: Payoff) -> type[ManyPlayerTask]:
        class_body = {
            "name": name,
            # The class takes the function's place in its module, so that pickle finds it there.
            "__module__": payoff.__module__,
            "__qualname__": payoff.__qualname__,
            "__doc__": payoff.__doc__,
            "payoff": lambda task, action, counts: payoff(action, counts),
            "repertoire": lambda task: repertoire,
        }
        return type(payoff.__name__, (ManyPlayerTask,), class_body)

    return make_task


def _is_range(pair: Any) -> bool:
    ends = list(pair) if np.iterable(pair) else []
    return len(ends) == 2 and all(isinstance(end, Real) for end in ends) and ends[0] <= ends[1]
