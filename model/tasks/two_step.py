"""The task that tells habit from planning."""

from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, parameter, step
from ...core.arrays import Array, Floats, Ints, Keys, compiled
from ...core.streams import fill_normal, fill_uniform
from ...core.values import Name
from .action_names import action_names

STIMULI = ("start", "left", "right")
START, LEFT, RIGHT = range(3)
_ACTIONS = 2
_SECOND_ACTIONS = 4

# The purposes of the draws.
_LUCK = 0
_DRIFT = 1  # plus the number of the second action


class TwoStep(Task):
    """A first choice leads to one of two states, where a second may pay. Daw and others (2011).

    In `start`, A leads to `left` with chance `common` and otherwise to `right`, and B the other
    way round. Each of the four second actions pays 1 with a chance of its own, for each organism.
    That starts uniform within `bounds`, and drifts after each episode.
    """

    name = "two-step"
    independent = trusted = True
    common: float = parameter(0.7, "The chance of the usual transition.", low=0, high=1, live=True)
    bounds: list[float] = parameter(
        [0.25, 0.75], "[low, high]: the chances of reward are reflected at these.", low=0, high=1
    )
    drift: float = parameter(
        0.025, "The sd of each chance's normal step.", low=0, high=1, usual=(0, 0.2), live=True
    )
    actions: list[Name] | None = parameter(
        None, "The two actions' names. By default A and B.", optional=True
    )

    def model_post_init(self, _: Any) -> None:
        """Refuse bounds that are no range."""
        if len(self.bounds) != 2 or self.bounds[0] > self.bounds[1]:
            raise InputError(f"must be [low, high], not {self.bounds}.", "bounds")
        self.repertoire()

    def repertoire(self) -> Repertoire:
        """Two actions, three stimuli, and rewards of 0 and 1."""
        return Repertoire(
            action_names(self.actions, _ACTIONS), ("unpaid", "paid"), (0.0, 1.0), stimuli=STIMULI
        )

    def begin(self, world: Batch) -> None:
        """Draw each organism's chances: A and B on the left, and then on the right."""
        low, high = self.bounds
        draws = [world.uniform(_DRIFT + k) for k in range(_SECOND_ACTIONS)]
        world.chances = low + (high - low) * np.array(draws)
        world.stimulus = np.full(world.size, START, np.int32)
        world.ended = np.zeros(world.size, bool)

    @step
    @staticmethod
    def respond(
        common: float,
        bounds: tuple[float, float],
        drift: float,
        chances: Floats,
        stimulus: Ints,
        ended: Array,
        key: Keys,
        trial: int,
        action: Ints,
        outcome: Ints,
        reward: Floats,
        scratch: Floats,
    ) -> None:
        """Odd trials are first choices, and even ones second choices."""
        luck = scratch[0]
        fill_uniform(key, trial, _LUCK, luck)
        if trial % 2:
            for i in range(len(action)):
                goes_left = (action[i] == 0) == (luck[i] < common)
                stimulus[i] = LEFT if goes_left else RIGHT
            reward[:] = 0.0
        else:
            for i in range(len(action)):
                second = _ACTIONS * (stimulus[i] - LEFT) + action[i]
                reward[i] = luck[i] < chances[second, i]
            stimulus[:] = START
            z = scratch[1]
            for k in range(len(chances)):
                fill_normal(key, trial, _DRIFT + k, outcome, z)
                for i in range(len(action)):
                    chances[k, i] = _reflected(chances[k, i] + drift * z[i], bounds[0], bounds[1])
        ended[:] = trial % 2 == 0
        for i in range(len(action)):
            outcome[i] = np.int32(reward[i])

    def averages(self, world: Batch) -> dict[str, Array]:
        """The episodes that have ended."""
        return {"episodes": world._episodes}

    def results(self, world: Batch) -> dict[str, Array]:
        """The episodes that have ended."""
        return TwoStep.averages(self, world)


@compiled
def _reflected(x: float, low: float, high: float) -> float:
    """x, turned back at the bounds as often as it takes."""
    if low <= x <= high:
        return x
    width = high - low
    return high - abs((x - low) % (2 * width) - width) if width else low
