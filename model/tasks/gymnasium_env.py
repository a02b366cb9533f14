"""Our tasks as Gymnasium environments. Importing this needs the optional extra."""

from typing import Any

import gymnasium
import numpy as np

from ...core import Batch, InputError, Task, limits, streams
from ...engine.episodes import begin_world, transition_of
from ...engine.guards import respond_of


class TaskEnv(gymnasium.Env):  # type: ignore[misc]
    """See `as_gymnasium`."""

    def __init__(self, task: Task, trials: int) -> None:
        self.task, self.trials, self.names = task, trials, task.repertoire()
        self.action_space = gymnasium.spaces.Discrete(len(self.names.actions))
        self._shows = bool(self.names.stimuli) and not self.names.outcomes_are_stimuli
        n_observations = len(self.names.stimuli) if self._shows else len(self.names.outcomes) + 1
        self.observation_space = gymnasium.spaces.Discrete(n_observations)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.world = Batch(streams.keys(self.np_random.integers(limits.SEED), 0, 1), self.names)
        begin_world(self.task, self.world)
        return int(self.world.stimulus[0]) if self._shows else len(self.names.outcomes), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if action not in self.action_space:
            raise InputError(f"{action!r} is not one of the task's {self.action_space.n} actions.")
        self.world.trial += 1
        done = np.array([action], np.int32)
        truth = respond_of(self.task)(self.world, done)
        outcome, reward = self.task.perceive(self.world, done, *truth)
        observation, info = outcome, {}
        if self._shows:
            observation, _, ends = transition_of(self.task, self.world, outcome)
            info["ended"] = bool(ends[0])
        return int(observation[0]), float(reward[0]), False, self.world.trial >= self.trials, info
