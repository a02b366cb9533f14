"""One plain Mesa agent's attributes, kept apart for each stimulus."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import mesa

from ..core.saving import Saved

# What makes it the agent that it is, and so is the same whatever it is shown.
_IDENTITY = ("model", "unique_id", "pos", "group", "step", "remove", "_mesa_cell")


class AttributeSets(Saved):
    """Numbered sets of an agent's own attributes. The agent holds the one in use, at first 0.

    What is set from outside, as by `agents.set`, is set in all of them.
    """

    _saved = ("agent", "model", "sets", "in_use", "as_left")

    def __init__(self, agent: mesa.Agent, model: mesa.Model) -> None:
        self.agent = agent
        self.model = model
        self.sets: list[dict[str, Any]] = [{}]
        self.in_use = 0
        self.as_left = self._held()  # by the agent's own last choosing or learning

    def _held(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.agent).items() if name not in _IDENTITY}

    def _copy(self, attributes: dict[str, Any]) -> dict[str, Any]:
        """A copy of the attributes, which still shares whatever belongs to the model."""
        shared = [self.model, self.agent, *vars(self.model).values()]
        shared += [value for value in attributes.values() if isinstance(value, mesa.Agent)]
        return deepcopy(attributes, {id(each): each for each in shared})

    def copy_of(self, number: int) -> int:
        """Add a copy of a set, and return its number."""
        self.sets.append(self._copy(self._held() if number == self.in_use else self.sets[number]))
        return len(self.sets) - 1

    @contextmanager
    def using(self, number: int) -> Iterator[None]:
        """Give the agent the attributes of this set, for a call of its own methods."""
        held = self._held()
        set_from_outside = {
            name: value
            for name, value in held.items()
            if not _is_as_left(self.as_left, name, value)
        }
        for other in self.sets if set_from_outside else ():
            other.update(self._copy(set_from_outside))
        if number != self.in_use:
            self.sets[self.in_use] = held
            for name in held:
                del vars(self.agent)[name]
            vars(self.agent).update(self.sets[number])
            self.in_use = number
        yield
        self.as_left = self._held()


def _is_as_left(left: dict[str, Any], name: str, value: Any) -> bool:
    """Pickling keeps no number's identity, so numbers are compared by value."""
    if name not in left:
        return False
    old = left[name]
    is_number = type(value) in (int, float) and type(old) is type(value)
    return old is value or (is_number and repr(old) == repr(value))
