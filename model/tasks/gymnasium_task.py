"""Organisms in a Gymnasium environment."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, limits, parameter
from ...core.arrays import Floats, Ints
from ...core.batch import Objects
from ...core.errors import unknown
from ...core.values import Name
from .payoff_task import action_names


def import_gymnasium() -> Any:
    try:
        import gymnasium
    except ImportError:
        raise InputError(
            'Gymnasium is an optional extra. In the checkout, run: pip install ".[gymnasium]"'
        ) from None
    return gymnasium


class Gymnasium(Task):
    """Each organism has its own copy of an environment with discrete actions and observations.

    The outcome is the observation. When an episode ends the next begins at once, and the outcome
    is its first observation.
    """

    name = "gymnasium"
    id: str = parameter(..., "A registered environment, such as FrozenLake-v1. It imports nothing.")
    options: dict[str, Any] = parameter(
        {}, "The environment's keywords, such as {is_slippery = false}."
    )
    actions: list[Name] | None = parameter(None, "The actions' names. By default A, B, C…")

    def model_post_init(self, _: Any) -> None:
        self.repertoire()

    def _make(self) -> Any:
        gymnasium = import_gymnasium()
        # Given a string, `make` imports what stands before a colon. Given a spec, it does not.
        if (spec := gymnasium.registry.get(self.id)) is None:
            raise InputError(unknown("environment", self.id, gymnasium.registry), "id")
        if "render_mode" in self.options:
            raise InputError("cannot set render_mode.", "options")
        try:
            return gymnasium.make(spec, disable_env_checker=True, **self.options)
        except Exception as error:
            raise InputError(f"{self.id} cannot be made: {error}", "id") from None

    @cached_property
    def _spaces(self) -> list[tuple[list[int], list[int]]]:
        """The sizes and the starts of the parts of an action, and of an observation."""
        with self._make() as env:
            spaces = [_parts(space) for space in (env.action_space, env.observation_space)]
        if math.prod(spaces[1][0]) > limits.OUTCOMES:
            raise InputError(f"has more than {limits.OUTCOMES:,} observations.", "id")
        return spaces

    def repertoire(self) -> Repertoire:
        actions, observations = (math.prod(sizes) for sizes, _ in self._spaces)
        outcomes = tuple(map(str, range(observations)))
        return Repertoire(action_names(self.actions, actions), outcomes, observations=True)

    def begin(self, world: Batch) -> None:
        world.envs = Objects(self._make() for _ in range(world.size))
        for env, key in zip(world.envs, world.key.tolist(), strict=True):
            env.reset(seed=key)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        (sizes, starts), (seen_sizes, seen_starts) = self._spaces
        moves, seen, reward = (
            np.transpose(np.unravel_index(action, sizes)) + starts,
            [],
            np.empty(world.size),
        )
        for i, (env, move) in enumerate(zip(world.envs, moves, strict=True)):
            observation, reward[i], ended, cut, _ = env.step(
                int(move[0]) if len(sizes) == 1 else move
            )
            seen.append(env.reset()[0] if ended or cut else observation)
        parts = np.reshape(seen, (world.size, -1)).astype(int) - seen_starts
        return np.asarray(np.ravel_multi_index(tuple(parts.T), seen_sizes), np.int32), reward


def _parts(space: Any) -> tuple[list[int], list[int]]:
    spaces = import_gymnasium().spaces
    parts = list(space) if isinstance(space, spaces.Tuple | spaces.MultiDiscrete) else [space]
    if not all(isinstance(part, spaces.Discrete) for part in parts):
        raise InputError(
            f"needs discrete actions and observations, not {type(space).__name__}.", "id"
        )
    return [int(part.n) for part in parts], [int(part.start) for part in parts]


def as_gymnasium(task: Task, trials: int = 1_000) -> Any:
    """One organism's task as a Gymnasium environment, which is cut off after `trials`.

    The observation is the outcome's index. One more value stands for the start.
    """
    import_gymnasium()
    from .gymnasium_env import TaskEnv

    if task.together:
        raise InputError(f"{task.name} needs other organisms, so it cannot be an environment.")
    return TaskEnv(task, trials)
