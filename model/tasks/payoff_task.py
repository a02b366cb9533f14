"""The base of tasks whose rewards depend on the action and the trial alone."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pydantic

from ...core import Batch, InputError, Repertoire, RewardLaw, Task, limits
from ...core.arrays import Floats, Ints
from ...core.values import one_or_many, require_distinct

Spread = Annotated[Any, pydantic.PlainValidator(one_or_many)]
"""One number, or one for each action."""


class PayoffTask(Task):
    """A task that is all in its `law`."""

    @abstractmethod
    def law(self, trial: int) -> RewardLaw: ...

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        return self.law(world.trial).draw(world, action)

    def every_reward(self, world: Batch) -> Floats:
        law = self.law(world.trial)
        choices = (np.full(world.size, k, np.int32) for k in range(world.n_actions))
        return np.array([law.draw(world, action, 1 + k)[1] for k, action in enumerate(choices)])


def repertoire_of(actions: Sequence[str], laws: Sequence[RewardLaw]) -> Repertoire:
    if laws[0].binary:
        return Repertoire(tuple(actions), ("unpaid", "paid"), (0.0, 1.0), full_feedback=True)
    means = np.concatenate([law.means for law in laws])
    return Repertoire(tuple(actions), ("paid",), (means.min(), means.max()), full_feedback=True)


def action_names(given: list[str] | None, count: int) -> tuple[str, ...]:
    """The names that were given, or A, B, C, …, Z, AA, AB, …"""
    if not 1 <= count <= limits.ACTIONS:
        raise InputError(f"a task has from 1 to {limits.ACTIONS:,} actions, not {count:,}.")
    if given is None:
        return tuple(map(_letters, range(count)))
    if len(given) != count:
        raise InputError(f"has {len(given)} names for {count} actions.", "actions")
    require_distinct(given, "actions")
    return tuple(given)


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def returned_numbers(values: Any, count: int | None, key: str, trial: int) -> Floats:
    """What a user's function returned, if it is one finite number for each action."""
    array = np.array(values, dtype=np.float64)
    if array.ndim != 1 or count not in (None, array.size) or not np.isfinite(array).all():
        raise InputError(
            f"the function must return one finite number for each action, but on trial {trial} "
            f"it returned {values!r}.",
            key,
        )
    return array
