"""The state of many organisms, as arrays whose last axis is the organism."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np

from . import streams
from .arrays import Array, Floats, Ints, Keys
from .context import Context
from .errors import InputError
from .repertoire import Repertoire
from .saving import State, up_to_date, upgrade, with_version

Value = TypeVar("Value")


class Objects(list[Any]):
    """One Python object for each organism. In an array, cycles would never be freed."""


class _FromContext(Generic[Value]):
    """A field of the context, read as an attribute of the batch.

    It has no `__set__`, so a trait or a state of the same name hides it. That is how a user's
    name wins over a field that the engine gains later.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, batch: "Batch | None", owner: type | None = None) -> Value:
        value = self if batch is None else getattr(batch._context, self.name)
        if value is None:
            raise AttributeError(f"this batch has no '{self.name}'")
        return cast(Value, value)


class Batch:
    """Some organisms that are all on the same trial.

    A rule or a task keeps its state here, as attributes of its own choosing, and `vars(batch)`
    holds nothing else. Each NumPy array must have the organism as its last axis. Anything else is
    shared by the whole batch.

    A random draw that is given no `purpose` is independent of every other. Draws that name the
    same purpose on the same trial get the same number.

    Args:
        key: Each organism's key for random numbers.
        repertoire: The task's actions and outcomes.

    Attributes:
        size: The number of organisms.
        n_actions: The number of actions.
        events: Counts of things worth reporting, such as clipped steps.
        group: Each organism's group, from 0. Only the world of a task with `together` has it.
    """

    # The engine calls methods through the class, since a trait may be called `sample` or `take`.
    __slots__ = ("__dict__", "__weakref__", "_context")

    key = _FromContext[Keys]()
    size = _FromContext[int]()
    n_actions = _FromContext[int]()
    events = _FromContext[Counter[str]]()
    group = _FromContext[Ints]()
    model = _FromContext[Any]()

    def __init__(self, key: Keys, repertoire: Repertoire) -> None:
        self._context: Context = Context(key, repertoire)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    @property
    def trial(self) -> int:
        """The trial under way, from 1. It is 0 while the state is first made."""
        return self._context.trial

    @trial.setter
    def trial(self, trial: int) -> None:
        self._context.start_trial(trial)

    @property
    def repertoire(self) -> Repertoire:
        """The task's actions and outcomes."""
        return self._context.repertoire

    @repertoire.setter
    def repertoire(self, repertoire: Repertoire) -> None:
        self._context.repertoire = repertoire

    def uniform(self, purpose: int | None = None) -> Floats:
        """A random number in [0, 1) for each organism."""
        context = self._context
        return streams.uniform(context.key, context.trial, context.purpose_of_draw(purpose))

    def normal(self, purpose: int | None = None) -> Floats:
        """A standard normal number for each organism."""
        context = self._context
        return streams.standard_normal(context.key, context.trial, context.purpose_of_draw(purpose))

    def sample(self, p: Floats, purpose: int | None = None) -> Ints:
        """An index for each organism, drawn from its column of probabilities."""
        context = self._context
        if p.shape[1:] != context.key.shape:
            raise InputError(f"probabilities need shape (actions, organisms), not {p.shape}.")
        return streams.categorical(context.key, context.trial, context.purpose_of_draw(purpose), p)

    def one_hot(self, action: Ints) -> Floats:
        """The unit vector e_i of each organism's action, with shape (actions, organisms)."""
        return np.equal.outer(np.arange(self._context.n_actions), action).astype(np.float64)

    def arrays(self) -> dict[str, Array]:
        """The traits and the state that are arrays, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, columns: Array) -> "Batch":
        """A copy of some of the organisms."""
        part = Batch.__new__(Batch)
        part._context = self._context.take(columns)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray):
                value = value.take(columns, axis=-1)
            elif isinstance(value, Objects):
                value = Objects(value[column] for column in columns)
            vars(part)[name] = value
        return part

    def put(self, columns: Array, part: "Batch") -> None:
        """Write back what `take` gave."""
        state = vars(self)
        for name, value in vars(part).items():
            if isinstance(value, np.ndarray):
                if name not in state:
                    state[name] = np.zeros((*value.shape[:-1], self._context.size), value.dtype)
                state[name][..., columns] = value
            elif isinstance(value, Objects):
                for column, item in zip(columns, value, strict=True):
                    state[name][column] = item

    def __copy__(self) -> "Batch":
        twin = Batch.__new__(Batch)
        twin._context = replace(self._context)
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> State:
        return with_version({"context": self._context, "state": vars(self)})

    def __setstate__(self, stored: State) -> None:
        fields = up_to_date(Batch, stored)
        self._context = fields["context"]
        vars(self).update(fields["state"])


def context_of(batch: Batch) -> Context:
    """The engine's part of a batch, which no name of a user's can hide."""
    return batch._context


@upgrade(Batch, from_version=1)
def _part_context_from_state(state: State) -> State:
    context = Context(
        key=state.pop("key"),
        repertoire=state.pop("repertoire"),
        trial=state.pop("trial"),
        events=state.pop("events"),
    )
    del state["size"], state["n_actions"]
    return {"context": context, "state": state}
