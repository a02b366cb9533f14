"""What a learning rule is."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from . import streams
from .arrays import Floats, Ints
from .batch import Batch, Repertoire
from .errors import InputError, within
from .parameters import Declared
from .registry import Registry
from .traits import TRAIT, trait_values

if TYPE_CHECKING:
    import pandas as pd

RULES: Registry["Rule"] = Registry("rule")

# Keys of a scenario's group, columns of organisms.parquet, and attributes of a batch.
_RESERVED = {"rule", "size", "group", "organism", "trial", "key", "events", "uniform", "normal"}


class Rule(Declared):
    """How organisms choose and learn, written once for a batch of them.

    A subclass sets `name`, declares its parameters, and writes `begin`, `learn`, and either
    `probabilities` or `choose`. A parameter typed `Trait` reaches the methods as an array on
    the batch, with one value for each organism. A rule keeps no state of its own.

    Attributes:
        name: The rule's name in scenarios.
        full_feedback: `learn` reads `batch.payoffs`, which is what every action would have paid.
        per_organism: It loops over organisms in Python, so threads would not help it.
        lapse: In fitting, the default share of choices that are put down to chance. It keeps a
            rule that can be sure of an action from giving an infinite loss.
    """

    name: ClassVar[str] = ""
    full_feedback: ClassVar[bool] = False
    per_organism: ClassVar[bool] = False
    lapse: ClassVar[float] = 0.02

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if taken := _RESERVED & set(cls.model_fields):
            raise InputError(f"a rule cannot have a parameter named '{min(taken)}'.")
        if "name" in vars(cls):
            RULES.add(cls.name, cls)

    def begin(self, batch: Batch) -> None:
        """Put the state of newborn organisms on the batch."""

    def probabilities(self, batch: Batch) -> Floats:
        """The chance of each action on the next trial, with shape (actions, organisms)."""
        raise NotImplementedError(f"{type(self).__name__} needs `probabilities` or `choose`")

    def choose(self, batch: Batch) -> Ints:
        """The index of each organism's action."""
        return batch.sample(self.probabilities(batch))

    @abstractmethod
    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Update the state with what each organism did and got."""

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Raise `InputError`, with the reason, if these organisms cannot face the task."""

    def bayes_rate(self, batch: Batch) -> Floats | None:
        """The ε of each organism in Zhang's Eq. 10, or None if Eq. 10 is not this rule's limit."""
        return None

    def memory(self, batch: Batch) -> "pd.DataFrame | None":
        """What the one organism of `batch` remembers, if it keeps more than probabilities."""
        return None

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """Roughly the size of one organism's state, so that a run too big is refused."""
        return 16.0 * len(repertoire.actions)

    @property
    def label(self) -> str:
        return self.name or type(self).__name__

    @classmethod
    def has_probabilities(cls) -> bool:
        return cls.probabilities is not Rule.probabilities

    @classmethod
    def has_memory(cls) -> bool:
        return cls.memory is not Rule.memory

    @classmethod
    @cache
    def traits(cls) -> list[str]:
        """The names of the parameters that can vary between organisms."""
        return [name for name, field in cls.model_fields.items() if TRAIT in field.metadata]

    def draw_traits(self, size: int, seed: int) -> dict[str, Floats]:
        """Each trait's value for each of `size` organisms."""
        return {name: self.draw_trait(name, size, seed) for name in self.traits()}

    def draw_trait(self, name: str, size: int, seed: int) -> Floats:
        value = getattr(self, name)
        with within(name):
            if isinstance(value, list) and len(value) != size:
                raise InputError(
                    f"has {len(value)} values for {size} organisms. Give one number, or one for "
                    "each organism."
                )
            if callable(value) and not hasattr(value, "ppf"):
                return self.trait_from_function(name, size)
            quantiles = streams.uniform(streams.keys(seed, 0, size), 0, self.traits().index(name))
            return trait_values(value, self.parameters()[name], quantiles)

    def trait_from_function(self, name: str, size: int) -> Floats:
        """The placeholder values of a trait given as a function, where the rule allows one."""
        raise InputError("must be a number, a list or a distribution, not a function.")

    def newborn(self, key: Any, repertoire: Repertoire, state: Mapping[str, Any]) -> Batch:
        """A batch before its first trial. `state` holds its traits."""
        batch = Batch(key, repertoire)
        for name, value in state.items():
            setattr(batch, name, np.array(value) if isinstance(value, np.ndarray) else value)
        self.begin(batch)
        return batch
