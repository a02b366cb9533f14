"""The state of many organisms, as arrays whose last axis is the organism."""

import copy
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import streams
from .arrays import Array, Floats, Ints, Keys
from .errors import InputError


@dataclass(frozen=True)
class Repertoire:
    """All that a rule is told about its task.

    Attributes:
        actions: The names of what an organism can do.
        outcomes: The names of what can come back.
        rewards: The lowest and the highest reward, noise aside. None if they are not known.
        full_feedback: The task can say what every action would have paid.
        observations: Outcomes are observations of a hidden state, as in a POMDP.
        has_valences: An action and its outcome settle the reward, at least on average.
    """

    actions: tuple[str, ...]
    outcomes: tuple[str, ...] = ("none",)
    rewards: tuple[float, float] | None = None
    full_feedback: bool = False
    observations: bool = False
    has_valences: bool = True


class Objects(list[Any]):
    """One Python object for each organism. In an array, cycles would never be freed."""


class Batch:
    """Some organisms that are all on the same trial.

    A rule or a task keeps its state here, as attributes of its own choosing. Each NumPy array
    must have the organism as its last axis. Anything else is shared by the whole batch.

    Attributes:
        size: The number of organisms.
        trial: The trial under way, from 1. It is 0 while the state is first made.
        repertoire: The task's actions and outcomes.
        events: Counts of things worth reporting, such as clipped steps.
    """

    def __init__(self, key: Keys, repertoire: Repertoire) -> None:
        self.key = key
        self.size = key.size
        self.trial = 0
        self.repertoire = repertoire
        self.n_actions = len(repertoire.actions)
        self.events: Counter[str] = Counter()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def uniform(self, purpose: int = 0) -> Floats:
        """A number in [0, 1) for each organism. Draws on one trial need different purposes."""
        return streams.uniform(self.key, self.trial, purpose)

    def normal(self, purpose: int = 0) -> Floats:
        """A standard normal number for each organism."""
        which = np.zeros(self.size, np.int32)
        return streams.normal(self.key, self.trial, purpose, np.zeros(1), np.ones(1), which)

    def sample(self, p: Floats, purpose: int = 0) -> Ints:
        """An index for each organism, drawn from its column of probabilities."""
        if p.shape[1:] != (self.size,):
            raise InputError(f"probabilities need shape (actions, organisms), not {p.shape}.")
        return streams.categorical(self.key, self.trial, purpose, p)

    def one_hot(self, action: Ints) -> Floats:
        """The unit vector e_i of each organism's action, with shape (actions, organisms)."""
        return np.equal.outer(np.arange(self.n_actions), action).astype(np.float64)

    def arrays(self) -> dict[str, Array]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, columns: Array) -> "Batch":
        """A copy of some of the organisms."""
        part = copy.copy(self)
        part.size = len(columns)
        vars(part).update({name: a.take(columns, axis=-1) for name, a in self.arrays().items()})
        for name, objects in self._objects().items():
            setattr(part, name, Objects(objects[column] for column in columns))
        return part

    def put(self, columns: Array, part: "Batch") -> None:
        """Write back what `take` gave."""
        for name, array in part.arrays().items():
            if name not in vars(self):
                setattr(self, name, np.zeros((*array.shape[:-1], self.size), array.dtype))
            getattr(self, name)[..., columns] = array
        for name, objects in part._objects().items():
            for column, item in zip(columns, objects, strict=True):
                getattr(self, name)[column] = item

    def _objects(self) -> dict[str, Objects]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Objects)}
