"""Organisms in a Gymnasium environment."""

import math
import tracemalloc
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from ...core import Batch, InputError, Repertoire, Task, limits, parameter
from ...core.arrays import Array, Floats, Ints
from ...core.batch import Objects, context_of
from ...core.context import Endings
from ...core.errors import unknown
from ...core.values import Name
from .action_names import action_names

_Parts = tuple[list[int], list[int]]
"""A space that is made of discrete parts: the size of each part, and the first value of each."""


def import_gymnasium() -> Any:
    """The module `gymnasium`, or an error that says how to install it."""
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
    is its first observation. The Q-learners are told, and look no further if it was `terminated`.
    `episodes` counts those that were.
    """

    name = "gymnasium"
    independent = trusted = True
    fixed_at_birth = ("id", "options")
    id: str = parameter(..., "A registered environment, such as FrozenLake-v1. It imports nothing.")
    options: dict[str, Any] = parameter(
        {}, "The environment's keywords, such as {is_slippery = false}."
    )
    actions: list[Name] | None = parameter(None, "The actions' names. By default A, B, C…")
    stimuli: bool | None = parameter(
        None,
        "If true, every rule takes the observations for stimuli. Otherwise only those do that "
        "look ahead.",
    )

    def model_post_init(self, _: Any) -> None:
        """Refuse an environment that cannot be used now, and not on the first trial."""
        self.repertoire()

    def _make(self) -> Any:
        """A new copy of the environment."""
        gymnasium = import_gymnasium()
        # Given a string, `make` imports what stands before a colon. Given a spec, it does not.
        spec = gymnasium.registry.get(self.id)
        if spec is None:
            raise InputError(unknown("environment", self.id, gymnasium.registry), "id")
        if "render_mode" in self.options:
            raise InputError("cannot set render_mode.", "options")
        try:
            return gymnasium.make(spec, disable_env_checker=True, **deepcopy(self.options))
        except Exception as error:
            raise InputError(f"{self.id} cannot be made: {error}", "id") from None

    @cached_property
    def _spaces(self) -> list[_Parts]:
        """The parts of an action, and those of an observation."""
        with self._make() as env:
            action_parts = _parts(env.action_space)
            observation_parts = _parts(env.observation_space)
        if _count(observation_parts) > limits.OUTCOMES:
            raise InputError(f"has more than {limits.OUTCOMES:,} observations.", "id")
        return [action_parts, observation_parts]

    def repertoire(self) -> Repertoire:
        """One action for each of the environment's, and its observations, named by number."""
        action_parts, observation_parts = self._spaces
        actions = action_names(self.actions, _count(action_parts))
        outcomes = tuple(str(index) for index in range(_count(observation_parts)))
        return Repertoire(
            actions,
            outcomes,
            observations=True,
            stimuli=outcomes,
            stimuli_optional=self.stimuli is not True,
            outcomes_are_stimuli=True,
        )

    def bytes_per_organism(self) -> float:
        """The memory of one copy of the environment, which can be a megabyte or more."""
        return self._environment_bytes

    @cached_property
    def _environment_bytes(self) -> float:
        was_tracing = tracemalloc.is_tracing()
        tracemalloc.start()
        try:
            with self._make():  # the first reuses Python's spare objects, which are not traced
                before, _ = tracemalloc.get_traced_memory()
                with self._make():
                    return max(tracemalloc.get_traced_memory()[0] - before, 0)
        finally:
            if not was_tracing:
                tracemalloc.stop()

    def begin(self, world: Batch) -> None:
        """Give each organism an environment, seeded by the organism's key."""
        world.envs = Objects(self._make() for _ in range(world.size))
        keys = world.key.tolist()
        observations = [env.reset(seed=key)[0] for env, key in zip(world.envs, keys, strict=True)]
        world.first_observation = self._outcomes(observations)
        world.episodes = np.zeros(world.size, np.int64)

    def reseed(self, world: Batch) -> None:
        for env, key in zip(world.envs, world.key.tolist(), strict=True):
            env.np_random = np.random.default_rng(key)

    def respond(self, world: Batch, action: Ints) -> tuple[Ints, Floats]:
        """Step each environment, and reset those whose episode has ended."""
        action_parts, _ = self._spaces
        moves = _values_of(action, action_parts)
        observations = []
        reward = np.empty(world.size)
        terminated = np.empty(world.size, bool)
        truncated = np.empty(world.size, bool)
        for i, (env, move) in enumerate(zip(world.envs, moves, strict=True)):
            env_action = int(move[0]) if len(move) == 1 else move
            observation, reward[i], terminated[i], truncated[i], _ = env.step(env_action)
            observations.append(observation)
        if not (np.abs(reward) <= limits.NUMBER).all():
            raise InputError(f"{self.id} gave a reward on trial {world.trial} that is not finite.")
        outcome = self._outcomes(observations)
        ended = terminated | truncated
        if ended.any():
            context_of(world).endings = Endings(ended, terminated, outcome.copy())
            outcome[ended] = self._outcomes(
                [world.envs[i].reset()[0] for i in np.flatnonzero(ended)]
            )
            if "episodes" in vars(world):
                world.episodes += terminated
        return outcome, reward

    def results(self, world: Batch) -> dict[str, Array]:
        """The episodes that each organism has finished. Pickles of format 1 have no count."""
        return {"episodes": world.episodes} if "episodes" in vars(world) else {}

    def averages(self, world: Batch) -> dict[str, Array]:
        """The episodes that each organism has finished."""
        return Gymnasium.results(self, world)

    def _outcomes(self, observations: list[Any]) -> Ints:
        _, observation_parts = self._spaces
        try:
            return _indices_of(observations, observation_parts)
        except ValueError:
            raise InputError(f"{self.id} gave an observation outside its own space.") from None


def _parts(space: Any) -> _Parts:
    """The parts of a Gymnasium space, if they are all discrete."""
    spaces = import_gymnasium().spaces
    parts = list(space) if isinstance(space, spaces.Tuple | spaces.MultiDiscrete) else [space]
    if not all(isinstance(part, spaces.Discrete) for part in parts):
        raise InputError(
            f"needs discrete actions and observations, not {type(space).__name__}.", "id"
        )
    sizes = [int(part.n) for part in parts]
    starts = [int(part.start) for part in parts]
    return sizes, starts


def _count(parts: _Parts) -> int:
    """The number of different values in a space."""
    sizes, _ = parts
    return math.prod(sizes)


def _values_of(indices: Ints, parts: _Parts) -> Array:
    """The space's values that have these indices, with shape (organisms, parts)."""
    sizes, starts = parts
    return np.asarray(np.transpose(np.unravel_index(indices, sizes)) + starts)


def _indices_of(values: list[Any], parts: _Parts) -> Ints:
    """The index of each of these values of the space."""
    sizes, starts = parts
    from_zero = np.reshape(values, (len(values), -1)).astype(int) - starts
    return np.asarray(np.ravel_multi_index(tuple(from_zero.T), sizes), np.int32)


def as_gymnasium(task: Task, trials: int = 1_000) -> Any:
    """One organism's task as a Gymnasium environment.

    Args:
        task: Any task in which organisms do not affect each other.
        trials: The number of steps after which an episode is cut off.

    Returns:
        A `gymnasium.Env`. Its observation is the outcome's index, and one more value stands for
        the start. In a task that shows stimuli it is the stimulus's index, and
        `info["ended"]` says whether one of the task's own episodes has just ended.

    Raises:
        InputError: If Gymnasium is not installed, or the task needs other organisms.
    """
    import_gymnasium()
    from .gymnasium_env import TaskEnv

    if task.together:
        raise InputError(f"{task.name} needs other organisms, so it cannot be an environment.")
    return TaskEnv(task, trials)
