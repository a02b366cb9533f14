"""The base of tasks whose rewards depend on the action and the trial alone."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import Batch, InputError, Repertoire, RewardLaw, Task, step
from ...core.arrays import Floats, Keys
from ...core.rewards import fill_rewards
from ...core.values import one_or_many

_FULL_FEEDBACK = 1  # plus the action's index: the purpose of what it would have paid

Spread = Annotated[Any, pydantic.PlainValidator(one_or_many)]
"""One number, or one for each action."""


def _present_law(task: "PayoffTask", world: Batch) -> dict[str, Any]:
    return task.law(world.trial)._as_constants(world)


def _law_of_feedback(task: "PayoffTask", world: Batch) -> dict[str, Any]:
    return task.law(world.trial)._as_constants(world, _FULL_FEEDBACK)


def _steady(task: "PayoffTask", trial: int) -> int:
    return task._trials_of_law(trial)


class PayoffTask(Task):
    """A task that is all in its `law`."""

    independent = True

    @abstractmethod
    def law(self, trial: int) -> RewardLaw:
        """The mean and the spread of each action's reward on a trial, counted from 1."""

    def _trials_of_law(self, trial: int) -> int:
        """For how many trials, from this one on, its law is known to hold."""
        return 1

    respond = step(constants=_present_law, steady=_steady)(fill_rewards)

    @step(constants=_law_of_feedback, steady=_steady)
    @staticmethod
    def every_reward(
        kind: int,
        means: Floats,
        sds: Floats,
        purpose: int,
        key: Keys,
        trial: int,
        payoffs: Floats,
        scratch: Floats,
    ) -> None:
        """An independent draw of each action's reward."""
        action = np.empty(len(key), np.int32)
        outcome = np.empty(len(key), np.int32)
        for k in range(len(payoffs)):
            action[:] = k
            fill_rewards(
                kind,
                means,
                sds,
                purpose + k,
                key,
                trial,
                action,
                outcome,
                payoffs[k],
                scratch,
            )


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
