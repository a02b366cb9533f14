"""Learning the right key for each of a few stimuli, or of many."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, limits, parameter
from ...core.arrays import Floats, Ints
from ...core.values import Name
from .action_names import action_names


class SetSizes(Task):
    """Blocks of new stimuli, each with one right action, which pays 1. Collins and Frank (2012).

    A block goes round its stimuli some times, in a new random order on each round. The number of
    its stimuli is the input `set_size`. The last block goes on for ever.
    """

    name = "set-sizes"
    independent = trusted = True
    fixed_at_birth = ("sizes", "rounds")
    sizes: list[int] = parameter(
        [2, 3, 4, 5, 6] * 3, "Each block's set size.", low=1, high=limits.ELEMENTS
    )
    rounds: int = parameter(12, "How often each stimulus is shown.", low=1, usual=(1, 20))
    actions: list[Name] = parameter(["A", "B", "C"], "The actions' names.")

    def model_post_init(self, _: Any) -> None:
        """Refuse a task with no blocks."""
        if not self.sizes:
            raise InputError("needs at least one block.", "sizes")

    def repertoire(self) -> Repertoire:
        """The actions, and each block's stimuli, named as "block 1 item 2"."""
        return self._repertoire

    @cached_property
    def _repertoire(self) -> Repertoire:
        blocks = enumerate(self.sizes, start=1)
        stimuli = tuple(f"block {n} item {item + 1}" for n, size in blocks for item in range(size))
        actions = action_names(self.actions, len(self.actions))
        return Repertoire(
            actions, ("unpaid", "paid"), (0.0, 1.0), stimuli=stimuli, inputs=("set_size",)
        )

    @cached_property
    def _firsts(self) -> list[int]:
        """The index of each block's first stimulus."""
        return [0, *accumulate(self.sizes[:-1])]

    def begin(self, world: Batch) -> None:
        """Show the first stimulus."""
        world.order = np.zeros((max(self.sizes), world.size), np.int32)
        self._show_next(world)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Pay for the right action."""
        is_right = action == self._right_action(world.stimulus)
        self._show_next(world)
        return is_right.astype(np.int32), is_right.astype(float)

    def means_by_phase(self) -> Floats:
        """1 for each stimulus's right action, and else 0."""
        right = self._right_action(np.arange(sum(self.sizes), dtype=np.int32))
        return np.eye(len(self.actions))[None, right]

    def _right_action(self, stimulus: Ints) -> Ints:
        """The stimuli take the actions in turn."""
        return stimulus % len(self.actions)

    def _show_next(self, world: Batch) -> None:
        block = bisect_right(self._firsts, world.trial // self.rounds) - 1
        first, size = self._firsts[block], self.sizes[block]
        place = (world.trial - first * self.rounds) % size
        if place == 0:
            world.order[:size] = np.argsort([world.uniform() for _ in range(size)], axis=0)
        world.stimulus = first + world.order[place]
        world.set_size = np.full(world.size, float(size))

    def bytes_per_organism(self) -> float:
        return 4.0 * max(self.sizes)
