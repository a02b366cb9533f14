"""The base of tasks whose rewards depend on the action and the trial alone."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import Batch, InputError, Repertoire, RewardLaw, Task
from ...core.arrays import Floats, Ints
from ...core.values import one_or_many

_FULL_FEEDBACK = 1  # plus the action's index: the purpose of what it would have paid

Spread = Annotated[Any, pydantic.PlainValidator(one_or_many)]
"""One number, or one for each action."""


class PayoffTask(Task):
    """A task that is all in its `law`."""

    @abstractmethod
    def law(self, trial: int) -> RewardLaw:
        """The mean and the spread of each action's reward on a trial, counted from 1."""

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Draw each organism's reward from this trial's law."""
        return self.law(world.trial).draw(world, action)

    def every_reward(self, world: Batch) -> Floats:
        """An independent draw of each action's reward, with shape (actions, organisms)."""
        law = self.law(world.trial)
        rewards = np.empty((world.n_actions, world.size))
        for k in range(world.n_actions):
            action = np.full(world.size, k, np.int32)
            _, rewards[k] = law.draw(world, action, _FULL_FEEDBACK + k)
        return rewards


def repertoire_of(actions: Sequence[str], laws: Sequence[RewardLaw]) -> Repertoire:
    """What rules are told about a task that goes through these laws."""
    if laws[0].binary:
        return Repertoire(tuple(actions), ("unpaid", "paid"), (0.0, 1.0), full_feedback=True)
    means = np.concatenate([law.means for law in laws])
    return Repertoire(tuple(actions), ("paid",), (means.min(), means.max()), full_feedback=True)


def returned_numbers(values: Any, count: int | None, key: str, trial: int) -> Floats:
    """What a user's function returned, if it is one finite number for each action.

    `count` is the number of actions, or None if this call settles it.
    """
    array = np.array(values, dtype=np.float64)
    one_for_each = array.ndim == 1 and (count is None or array.size == count)
    if not one_for_each or not np.isfinite(array).all():
        raise InputError(
            f"the function must return one finite number for each action, but on trial {trial} "
            f"it returned {values!r}.",
            key,
        )
    return array
