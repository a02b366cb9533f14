"""The Mesa agent."""

from typing import Any, Protocol

import mesa
import numpy as np
import pandas as pd

from ..core import Batch, InputError, Rule
from ..core.arrays import Floats


class Home(Protocol):
    """Where an organism's state is kept: its group's arrays. It is known there by its index."""

    name: str
    first: int
    rule: Rule

    def state_of(self, index: int) -> Batch: ...
    def history_of(self, index: int) -> dict[str, Any]: ...
    def set_trait(self, index: int, name: str, value: float) -> None: ...
    def step_one(self, index: int) -> None: ...


class Organism(mesa.Agent):  # type: ignore[misc]
    """One learner: a Mesa agent that is a view of its column in its group's arrays.

    Beside the properties below it has `trial`, `total_reward`, its last `action` and `reward`,
    what its task measures (such as `mastered_at`), and its rule's traits (such as `rate`), which
    can be set. Its `unique_id` is its number in the `organism` column of the tables.
    """

    _home: Home
    _index: int

    def __init__(self, model: Any, home: Home, index: int) -> None:
        self.__dict__.update(_home=home, _index=index)
        super().__init__(model)

    def step(self) -> None:
        """One trial for this organism alone."""
        self._home.step_one(self._index)

    @property
    def group(self) -> str:
        """The name of its group."""
        return self._home.name

    @property
    def rule(self) -> Rule:
        """The rule that its group follows."""
        return self._home.rule

    @property
    def probabilities(self) -> Floats | None:
        """A copy of its action probabilities, or None if its rule has none."""
        if not self.rule.has_probabilities():
            return None
        state = self._home.state_of(self._index)
        return np.array(self.rule.probabilities(state)[:, 0])

    @property
    def memory(self) -> pd.DataFrame | None:
        """What a sequence learner remembers, or None for other rules."""
        return self.rule.memory(self._home.state_of(self._index))

    def remove(self) -> None:
        """Raises `InputError`, since a group keeps its size for a lifetime."""
        raise InputError("an organism cannot be removed: its group keeps its size for a lifetime.")

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "_home" in vars(self):
            if name in self.rule.traits():
                return float(getattr(self._home.state_of(self._index), name)[0])
            history = self._home.history_of(self._index)
            if name in history:
                return history[name]
        raise AttributeError(f"an organism has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("model", "unique_id", "pos") and name in self.rule.traits():
            self._home.set_trait(self._index, name, value)
        else:
            super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Organism {self.unique_id} of {self.group}>"
