"""What has happened to organisms: a running tally of all, and every trial of the tracked ones."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, Floats, Ints
from ...core.saving import Saved
from .cycle import Interactions

NO_ACTION = -1


@dataclass(eq=False)
class Tally(Saved):
    """Each organism's life so far.

    Attributes:
        number: Its number in the population, from 1.
        trials: How many trials it has had.
        total_reward: What it has earned.
        last_action: Its latest action, or `NO_ACTION`.
        last_reward: Its latest reward, or NaN.
    """

    number: Array
    trials: Array
    total_reward: Floats
    last_action: Ints
    last_reward: Floats

    _saved = ("number", "trials", "total_reward", "last_action", "last_reward")

    @classmethod
    def at_birth(cls, numbers: Array) -> "Tally":
        """The tally of organisms that have had no trial."""
        size = len(numbers)
        return cls(
            number=numbers,
            trials=np.zeros(size, np.int64),
            total_reward=np.zeros(size),
            last_action=np.full(size, NO_ACTION, np.int32),
            last_reward=np.full(size, np.nan),
        )

    def take(self, columns: Array) -> "Tally":
        """A copy for some of the organisms."""
        return Tally(*(getattr(self, name)[columns] for name in self._saved))

    def put(self, columns: Array, part: "Tally") -> None:
        """Write back what `take` gave."""
        for name in self._saved:
            getattr(self, name)[columns] = getattr(part, name)


@dataclass(eq=False)
class TrialBlock(Saved):
    """Consecutive trials of some organisms. The last three have shape (trials, organisms)."""

    organisms: Array
    first_trial: int
    action: Ints
    outcome: Ints
    reward: Floats

    _saved = ("organisms", "first_trial", "action", "outcome", "reward")

    @classmethod
    def empty(cls, organisms: Array, first_trial: int, trials: int) -> "TrialBlock":
        """Room for `trials` trials of the organisms with these numbers."""
        shape = (trials, len(organisms))
        action = np.empty(shape, np.int32)
        outcome = np.empty(shape, np.int32)
        return cls(organisms, first_trial, action, outcome, np.empty(shape))


class Scribe:
    """Writes some trials into a tally, and those of its first `tracked` organisms into a block."""

    def __init__(self, tally: Tally, tracked: int, trials: int) -> None:
        self.tally = tally
        self.tracked = tracked
        self.trials_before = int(tally.trials[0])
        self.written = 0
        self.block = TrialBlock.empty(tally.number[:tracked], self.trials_before + 1, trials)

    def write(self, happened: Interactions) -> None:
        """Add one trial."""
        self.tally.total_reward += happened.reward
        self.tally.last_action = happened.action
        self.tally.last_reward = happened.reward
        if self.tracked:
            self.block.action[self.written] = happened.action[: self.tracked]
            self.block.outcome[self.written] = happened.outcome[: self.tracked]
            self.block.reward[self.written] = happened.reward[: self.tracked]
        self.written += 1

    def finish(self) -> list[TrialBlock]:
        """Count the trials. Returns the block, if anyone is tracked."""
        self.tally.trials += self.written
        return [self.block] if self.tracked else []
