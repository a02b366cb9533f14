"""Finding out whether a user's rule or task lets organisms affect each other.

The engine cuts a population into tiles, and runs them in any order. That is right only if each
organism's life is its own. So before it cuts, it rehearses a user's code on some stand-ins.
"""

import copy
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...core import Rule, Task, streams
from ...core.arrays import Floats, Keys
from .tile import Tile

_TRIALS = 25
_FEW = 3  # the organisms whose lives are compared
_LARGEST_CROWD = 4_096
_ROUNDING = 1e-9  # NumPy may round a sum over one column differently from a sum over many


class Sharing(Enum):
    """What an organism's life depends on, beside its own random numbers.

    Attributes:
        NOTHING: It can go in any tile, at any time.
        ORDER: The size of its batch or the order of calls, as with a generator of the code's own.
        OTHERS: What the other organisms do.
        UNKNOWN: The rehearsal failed. It may need its real size, or have a fault.
    """

    NOTHING = auto()
    ORDER = auto()
    OTHERS = auto()
    UNKNOWN = auto()


class Life(NamedTuple):
    """What the first few organisms did and got, and the numbers that their batches share."""

    numbers: list[Any]

    def same_as(self, other: "Life") -> bool:
        """Whether they differ by no more than rounding."""
        return len(self.numbers) == len(other.numbers) and all(
            np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=_ROUNDING, equal_nan=True)
            for a, b in zip(self.numbers, other.numbers, strict=True)
        )


class Rehearsal:
    """Short lives of stand-ins for a group, which leave the real one untouched.

    Args:
        rule: Their rule.
        task: Their task.
        group: The group's number.
        traits: Those of the real organisms.
        size: How many there are of those.
    """

    def __init__(
        self, rule: Rule, task: Task, group: int, traits: Mapping[str, Floats], size: int
    ) -> None:
        self.rule = rule
        self.task = task
        self.group = group
        self.traits = traits
        self.crowd = min(max(size, 2 * _FEW), _LARGEST_CROWD)

    def sharing(self) -> Sharing:
        """Compare the same few organisms in two different crowds, and on their own."""
        keys = streams.keys(0, 0, self.crowd)
        other_keys = np.concatenate([keys[:_FEW], streams.keys(1, _FEW, self.crowd - _FEW)])
        try:
            in_crowd = self._life(keys)
            if not in_crowd.same_as(self._life(keys)):
                return Sharing.ORDER
            if not in_crowd.same_as(self._life(other_keys)):
                return Sharing.OTHERS
            return Sharing.NOTHING if in_crowd.same_as(self._life(keys[:_FEW])) else Sharing.ORDER
        except Exception:  # a true fault will show in the real run
            return Sharing.UNKNOWN

    def can_step_alone(self) -> bool:
        """Whether organisms that take turns live as they would together."""
        sharing = self.sharing()
        if sharing is not Sharing.NOTHING:
            return sharing is not Sharing.OTHERS
        keys = streams.keys(0, 0, _FEW)
        together = self._life(keys).numbers[:3]
        return Life(together).same_as(Life(self._life(keys, in_turns=True).numbers[:3]))

    def _life(self, keys: Keys, in_turns: bool = False) -> Life:
        rule, task = copy.deepcopy((self.rule, self.task))
        stand_ins = np.arange(len(keys))
        traits = {name: v[..., stand_ins % v.shape[-1]] for name, v in self.traits.items()}
        actions, rewards = [], []
        with global_generators_kept():
            tile = Tile.at_birth(rule, task, self.group, traits, keys, ~keys, stand_ins + 1, 0)
            for _ in range(_TRIALS):
                if in_turns:
                    for column in stand_ins[:, None]:
                        tile.advance_some(column, rule, task, 1)
                else:
                    tile.advance(rule, task, 1)
                actions.append(tile.tally.last_action[:_FEW].copy())
                rewards.append(tile.tally.last_reward[:_FEW].copy())
        p = rule.probabilities(tile.organisms)[:, :_FEW] if rule.has_probabilities() else 0
        return Life([actions, rewards, p, *_state_of_few(tile, len(keys))])


def _state_of_few(tile: Tile, size: int) -> Iterator[Any]:
    """The world's numbers for the first few. A stock that all draw on may show here first."""
    for value in vars(tile.world).values():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            yield value[..., :_FEW] if value.shape[-1:] == (size,) else value
        elif isinstance(value, Real):
            yield value


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """A user's code may draw from Python's and NumPy's global generators, seeded by the user."""
    of_python = random.getstate()
    of_numpy = np.random.get_state()  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)  # noqa: NPY002
