"""What a task is."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from .arrays import Array, Floats, Ints
from .batch import Batch
from .capabilities import Capabilities
from .registry import Registry
from .repertoire import Repertoire
from .rewards import RewardLaw

TASKS: Registry["Task"] = Registry("task")
"""The classes of tasks, by name: `TASKS["bandit"]`."""


class Task(Capabilities):
    """How the world answers actions, written once for a batch of organisms.

    A subclass sets `name`, declares its parameters, and writes `repertoire` and `respond`.
    Its state lives on a batch of its own, `world`, which rules never see.

    If its repertoire has `stimuli`, then `begin` and `respond` set `world.stimulus`: the index of
    what each organism is shown next. `respond` may also set `world.ended`: whether each one's
    episode has just ended. Without that, every trial is an episode. Where outcomes are
    observations, `begin` may set `world.first_observation`, which rules then find on their batch.

    For each name in its repertoire's `inputs`, `begin` and `respond` keep that attribute of `world`
    at the number that comes with each organism's next trial.

    Attributes:
        name: The task's name in scenarios.
        together: Organisms affect each other, so `world` holds them all and only the model steps.
            `world.group` is then each organism's group, from 0.
        fixed_at_birth: The parameters that `begin` builds on, which a run cannot change.
        independent: See `Capabilities`, as for `compiled` and `trusted`.
    """

    name: ClassVar[str] = ""
    together: ClassVar[bool] = False
    independent = True
    fixed_at_birth: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        super().__pydantic_init_subclass__(**kwargs)
        if "name" in vars(cls):
            TASKS.add(cls.name, cls)

    @abstractmethod
    def repertoire(self) -> Repertoire:
        """The actions, outcomes and range of rewards."""

    def repertoire_of(self, group: int) -> Repertoire:
        """What the group with this number, from 0, is told. It may have only the first actions."""
        return self.repertoire()

    def design_names(self) -> tuple[str, ...]:
        """Designs under each of which every group is run. They take a world's columns in turn."""
        return ()

    def planned_trials(self) -> int | None:
        """The length of a run, if that follows from the task."""
        return None

    def check_players(self, sizes: Sequence[int], evolving: bool) -> None:
        """Raise `InputError`, with the reason, if groups of these sizes cannot face the task."""

    def begin(self, world: Batch) -> None:
        """Put the task's starting state, for each organism, on `world`."""

    @abstractmethod
    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Answer one trial's actions.

        Args:
            world: The task's state, which this may change.
            action: The index of each organism's action.

        Returns:
            The index of each organism's outcome, and its reward. One number stands for everyone's.
        """

    def perceive(
        self, world: Batch, action: Ints, outcome: Ints, reward: Floats
    ) -> tuple[Ints, Floats]:
        """The outcome and the reward that the organisms are told. Records keep the truth."""
        return outcome, reward

    def every_reward(self, world: Batch) -> Floats:
        """A draw of what every action would pay, with shape (actions, organisms).

        A task writes this if its repertoire has `full_feedback`. It is called after `respond`.
        """
        raise NotImplementedError(
            f"{type(self).__name__} offers full feedback without `every_reward`"
        )

    def law(self, trial: int) -> RewardLaw | None:
        """The rewards on a trial, if they depend on nothing but the action. Theory reads this."""
        return None

    def means_by_phase(self) -> Floats | None:
        """The mean rewards, with shape (phases, stimuli, actions), if they depend on nothing else.

        An axis that the task lacks has length 1. Fits and checks learn the best action from this,
        where there is no `law`.
        """
        return None

    def results(self, world: Batch) -> dict[str, Array]:
        """More columns for organisms.parquet, each with a value for each organism."""
        return {}

    def averages(self, world: Batch) -> dict[str, Array]:
        """Values for each organism, whose group means become columns of population.csv."""
        return {}

    def take_over(self, old: "Task", world: Batch, columns: Array) -> None:
        """Make some organisms' state right for this task, which replaces `old` during a run."""

    def reward_range_on(self, trials: range) -> tuple[float, float] | None:
        """The range of rewards on some trials, if the repertoire has none and it can be told."""
        return None

    def reseed(self, world: Batch) -> None:
        """Seed any generators that the world keeps afresh, since its keys have changed."""

    def stimuli_never_shown(self) -> set[int]:
        """The indices of stimuli that are known never to be shown."""
        return set()

    def has_phases(self) -> bool:
        """Whether `world.phase`, from 0, is logged beside the stimulus."""
        return False

    def bytes_per_organism(self) -> float:
        """Roughly what one organism's world and results take, where that can be much."""
        return 0

    def working_bytes_per_organism(self) -> float:
        """Roughly what a trial takes for each organism of a tile, where that can be much."""
        return 0

    def spans(self, done: int, last: int) -> Iterator[tuple[int, RewardLaw]]:
        """The laws of the trials after `done` up to `last`, each after how long it holds."""
        held = None
        count = 0
        for trial in range(done + 1, last + 1):
            law = self.law(trial)
            if held is not None and law is not held:
                yield count, held
                count = 0
            held = law
            count += 1
        if held is not None:
            yield count, held


def copies_of_groups(task: Task) -> int:
    """How many times each group is born: once for each of the task's designs."""
    return len(task.design_names()) or 1
