"""What a task is."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from .arrays import Array, Floats, Ints
from .batch import Batch, Repertoire
from .parameters import Declared
from .registry import Registry
from .rewards import RewardLaw

TASKS: Registry["Task"] = Registry("task")


class Task(Declared):
    """How the world answers actions, written once for a batch of organisms.

    A subclass sets `name`, declares its parameters, and writes `repertoire` and `respond`.
    Its state lives on a batch of its own, `world`, which rules never see.

    Attributes:
        name: The task's name in scenarios.
        together: Organisms affect each other, so `world` holds them all and only the model steps.
    """

    name: ClassVar[str] = ""
    together: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" in vars(cls):
            TASKS.add(cls.name, cls)

    @abstractmethod
    def repertoire(self) -> Repertoire:
        """The actions, outcomes and range of rewards."""

    def repertoire_of(self, group: int) -> Repertoire:
        """What one group is told, if it has only the first few actions."""
        return self.repertoire()

    def check_players(self, sizes: Sequence[int], evolving: bool) -> None:
        """Raise `InputError`, with the reason, if groups of these sizes cannot face the task."""

    def begin(self, world: Batch) -> None:
        """Put the task's starting state, for each organism, on `world`."""

    @abstractmethod
    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """The index of each organism's outcome, and its reward."""

    def perceive(
        self, world: Batch, action: Ints, outcome: Ints, reward: Floats
    ) -> tuple[Ints, Floats]:
        """What the organisms are told. Records keep the truth."""
        return outcome, reward

    def every_reward(self, world: Batch) -> Floats:
        """A draw of what every action would pay, where the repertoire has `full_feedback`."""
        raise NotImplementedError(
            f"{type(self).__name__} offers full feedback without `every_reward`"
        )

    def law(self, trial: int) -> RewardLaw | None:
        """The rewards on a trial, if they depend on nothing but the action. Theory reads this."""
        return None

    def results(self, world: Batch) -> dict[str, Array]:
        """More columns for organisms.parquet."""
        return {}

    def averages(self, world: Batch) -> dict[str, Array]:
        """Values for each organism, whose group means become columns of population.csv."""
        return {}

    def spans(self, done: int, last: int) -> Iterator[tuple[int, RewardLaw]]:
        """The laws of the trials after `done` up to `last`, each with how long it holds."""
        held, count = None, 0
        for trial in range(done + 1, last + 1):
            law = self.law(trial)
            if held is not None and law is not held:
                yield count, held
                count = 0
            held, count = law, count + 1
        if held is not None:
            yield count, held
