"""An embodied task from one short function."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...core import Batch, InputError
from ...core.arrays import Ints
from ...core.batch import Objects
from ...core.errors import unknown
from .embodied import EmbodiedTask

Program = Callable[[str, dict[str, Any]], str]


def embodied(
    name: str, interactions: Mapping[str, Mapping[str, float]]
) -> Callable[[Program], type[EmbodiedTask]]:
    """Turn `program(action, memory) -> outcome` into a task class.

    `memory` is a dictionary, empty at first, that the program keeps for each organism. A run
    stops with an `InputError` if the program returns an outcome that its action cannot have.

    Args:
        name: The task's name in scenarios.
        interactions: For each action, its possible outcomes and their valences.

    Returns:
        A decorator, which takes the program and returns a subclass of `EmbodiedTask`.
    """

    def make_task(program: Program) -> type[EmbodiedTask]:
        def begin(task: EmbodiedTask, world: Batch) -> None:
            world.memories = Objects({} for _ in range(world.size))

        def enact(task: EmbodiedTask, world: Batch, action: Ints) -> Ints:
            outcomes = []
            for index, memory in zip(action.tolist(), world.memories, strict=True):
                action_name = world.repertoire.actions[index]
                outcome = program(action_name, memory)
                if outcome not in interactions[action_name]:
                    problem = unknown("outcome", outcome, interactions[action_name])
                    raise InputError(f"{name} answered {action_name} with an {problem}")
                outcomes.append(task.outcomes.index(outcome))
            return np.array(outcomes, dtype=np.int32)

        class_body = {
            "name": name,
            # The class takes the function's place in its module, so that pickle finds it there.
            "__module__": program.__module__,
            "__qualname__": program.__qualname__,
            "__doc__": program.__doc__,
            "begin": begin,
            "enact": enact,
            "interactions": lambda task: interactions,
        }
        return type(program.__name__, (EmbodiedTask,), class_body)

    return make_task
