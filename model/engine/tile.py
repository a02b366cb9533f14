"""The trial cycle, on a tile of organisms small enough to stay in the processor's cache."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core import Batch, Rule, Task
from ...core.arrays import Array, Floats, Ints
from .guards import guarded_choose, guarded_respond

# Freeing one large block teaches glibc to keep a trial's arrays for the next trial. Otherwise it
# returns them to the system each time, which makes threads wait for each other.
np.empty(16_000_000, np.uint8)


@dataclass
class TrialBlock:
    """Consecutive trials of some organisms. The arrays have shape (trials, organisms)."""

    organisms: Array
    first_trial: int
    action: Ints
    outcome: Ints
    reward: Floats

    @classmethod
    def empty(cls, organisms: Array, first_trial: int, trials: int) -> "TrialBlock":
        shape = (trials, len(organisms))
        indices = np.empty(shape, np.int32), np.empty(shape, np.int32)
        return cls(organisms, first_trial, *indices, np.empty(shape))

    def write(self, row: int, action: Ints, outcome: Ints, reward: Floats) -> None:
        count = len(self.organisms)
        self.action[row] = action[:count]
        self.outcome[row] = outcome[:count]
        self.reward[row] = reward[:count]


@dataclass
class Tile:
    """Some organisms of one group.

    Attributes:
        organisms: Their rule's state.
        world: Their task's state.
        ledger: Their `number`, `trials` so far, `total` reward, and last `action` and `reward`.
        tracked: How many of the first columns have every trial recorded.
        in_step: Whether all are known to have had the same number of trials.
    """

    organisms: Batch
    world: Batch
    ledger: Batch
    tracked: int
    in_step: bool = True

    def advance(self, rule: Rule, task: Task, trials: int) -> list[TrialBlock]:
        """Give every organism `trials` more trials. Returns those of the tracked ones."""
        if not self.in_step:
            counts = np.unique(self.ledger.trials)
            if len(counts) > 1:
                parts = [np.flatnonzero(self.ledger.trials == count) for count in counts]
                return [b for part in parts for b in self.advance_some(part, rule, task, trials)]
            self.in_step = True
        block = self.new_block(trials)
        self._cycle(rule, task, block)
        return [block] if self.tracked else []

    def advance_some(self, columns: Array, rule: Rule, task: Task, trials: int) -> list[TrialBlock]:
        """As `advance`, for some columns in rising order."""
        wholes = self.organisms, self.world, self.ledger
        organisms, world, ledger = parts = [whole.take(columns) for whole in wholes]
        tracked = int(np.searchsorted(columns, self.tracked))
        blocks = Tile(organisms, world, ledger, tracked).advance(rule, task, trials)
        for whole, part in zip(wholes, parts, strict=True):
            whole.put(columns, part)
        self.in_step = False
        return blocks

    def world_now(self) -> Batch:
        """The world, for its task to measure. Out of step, its `trial` is an array."""
        if self.in_step:
            return self.world
        world, trials = copy.copy(self.world), self.ledger.trials
        world.trial = int(trials[0]) if trials.min() == trials.max() else trials
        return world

    def new_block(self, trials: int) -> TrialBlock:
        done = int(self.ledger.trials[0])
        return TrialBlock.empty(self.ledger.number[: self.tracked], done + 1, trials)

    def act(self, choose: Callable[[Batch], Ints], trial: int) -> Ints:
        self.organisms.trial = self.world.trial = trial
        return choose(self.organisms)

    def note(
        self, block: TrialBlock, row: int, action: Ints, outcome: Ints, reward: Floats
    ) -> None:
        ledger = self.ledger
        ledger.action, ledger.reward = action, reward
        ledger.total += reward
        if self.tracked:
            block.write(row, action, outcome, reward)

    def _cycle(self, rule: Rule, task: Task, block: TrialBlock) -> None:
        organisms, world, ledger = self.organisms, self.world, self.ledger
        choose, respond = guarded_choose(rule), guarded_respond(task)
        learn, perceive, full_feedback = rule.learn, task.perceive, rule.full_feedback
        finished = 0
        try:
            for row in range(len(block.reward)):
                action = self.act(choose, block.first_trial + row)
                outcome, reward = respond(world, action)
                self.note(block, row, action, outcome, reward)
                if full_feedback:
                    organisms.payoffs = task.every_reward(world)
                    organisms.payoffs[action, np.arange(action.size)] = reward
                outcome, reward = perceive(world, action, outcome, reward)
                learn(organisms, action, outcome, reward)
                finished += 1
        finally:
            ledger.trials += finished
