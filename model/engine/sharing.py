"""Finding out whether a user's rule or task lets organisms affect each other.

Such organisms cannot be given separate worlds, or stepped alone. So a copy of the code is rehearsed
on stand-ins. That finds sharing which shows early in a life, and cannot prove that there is none.
"""

import copy
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, auto
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...agents import Fixed
from ...core import Rule, Task, streams
from ...core.arrays import Floats, Keys
from ...core.batch import Objects
from .tile import Tile

_TRIALS = 100
_FEW = 3  # the organisms whose lives are compared
_LARGEST_CROWD = 1_024
_ROUNDING = 1e-9  # NumPy may round a sum over one column differently from a sum over many


class Sharing(Enum):
    """What an organism's life depends on, beside its own random numbers.

    Attributes:
        NOTHING: It can go in any tile, at any time.
        ORDER: The size of its batch or the order of calls, as with a generator of the code's own.
        A_TOTAL: Nothing yet, but its world keeps a number that depends on the others.
        OTHERS: What the other organisms do.
        UNKNOWN: The rehearsal failed. It may need its real size, or have a fault.
    """

    NOTHING = auto()
    ORDER = auto()
    A_TOTAL = auto()
    OTHERS = auto()
    UNKNOWN = auto()


class Life(NamedTuple):
    """The first few organisms' actions, rewards and probabilities, and their world's numbers."""

    behaviour: list[Any]
    world: list[Any]


def _same(first: list[Any], second: list[Any]) -> bool:
    """Whether they differ by no more than rounding."""
    return len(first) == len(second) and all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=_ROUNDING, equal_nan=True)
        for a, b in zip(first, second, strict=True)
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
        """Compare the same few organisms in different crowds, and on their own."""
        keys = streams.keys(0, 0, self.crowd)
        try:
            usual = self._life(keys, self.traits)
            if not _same(usual.behaviour, self._life(keys, self.traits).behaviour):
                return Sharing.ORDER
            among_others = list(self._lives_among_others(keys))
            alone = self._life(keys[:_FEW], self.traits)
        except Exception:  # a true fault will show in the real run
            return Sharing.UNKNOWN
        if not all(_same(usual.behaviour, life.behaviour) for life in among_others):
            return Sharing.OTHERS
        if not all(_same(usual.world, life.world) for life in among_others):
            return Sharing.A_TOTAL
        return Sharing.NOTHING if _same(usual.behaviour, alone.behaviour) else Sharing.ORDER

    def _lives_among_others(self, keys: Keys) -> Iterator[Life]:
        """Among others who have other luck, and who all take the first or the last action."""
        other_keys = np.concatenate([keys[:_FEW], streams.keys(1, _FEW, self.crowd - _FEW)])
        yield self._life(other_keys, self.traits)
        n_actions = len(self.task.repertoire_of(self.group).actions)
        for action in (0, -1) if type(self.rule) is Fixed else ():
            start = np.ones((n_actions, self.crowd))
            start[:, _FEW:] = np.eye(n_actions)[:, [action]]
            yield self._life(keys, {"start": start})

    def can_step_alone(self) -> bool:
        """Whether organisms that take turns live as they would together."""
        sharing = self.sharing()
        if sharing is not Sharing.NOTHING:
            return sharing in (Sharing.ORDER, Sharing.UNKNOWN)
        keys = streams.keys(0, 0, _FEW)
        together = self._life(keys, self.traits)
        return _same(together.behaviour, self._life(keys, self.traits, in_turns=True).behaviour)

    def _life(self, keys: Keys, traits: Mapping[str, Floats], in_turns: bool = False) -> Life:
        rule, task = copy.deepcopy((self.rule, self.task))
        stand_ins = np.arange(len(keys))
        traits = {name: v[..., stand_ins % v.shape[-1]] for name, v in traits.items()}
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
        return Life([actions, rewards, p], list(_numbers_in(vars(tile.world), len(keys))))


def _numbers_in(state: Any, size: int) -> Iterator[Any]:
    """A world's numbers for the first few. A stock that all draw on may show here first."""
    if isinstance(state, Real):
        yield state
    elif isinstance(state, np.ndarray) and state.dtype.kind in "biuf":
        yield state[..., :_FEW] if state.shape[-1:] == (size,) else state
    elif isinstance(state, dict | list | tuple):
        parts = list(state.values()) if isinstance(state, dict) else state
        for part in parts[:_FEW] if isinstance(state, Objects) else parts:
            yield from _numbers_in(part, size)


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
