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

    `memory` is a dictionary, empty at first, that the program keeps for each organism.

    Args:
        name: The task's name in scenarios.
        interactions: For each action, its possible outcomes and their valences.
    """

    def make_task(program: Program) -> type[EmbodiedTask]:
        def begin(task: EmbodiedTask, world: Batch) -> None:
            world.memories = Objects({} for _ in range(world.size))

        def enact(task: EmbodiedTask, world: Batch, action: Ints) -> Ints:
            outcomes = []
            for index, memory in zip(action.tolist(), world.memories, strict=True):
                done = world.repertoire.actions[index]
                if (outcome := program(done, memory)) not in interactions[done]:
                    problem = unknown("outcome", outcome, interactions[done])
                    raise InputError(f"{name} answered {done} with an {problem}")
                outcomes.append(task.outcomes.index(outcome))
            return np.array(outcomes, dtype=np.int32)

        # The class takes the function's place in its module, so that pickle finds it there.
        identity = {key: getattr(program, key) for key in ("__module__", "__qualname__", "__doc__")}
        methods = {"begin": begin, "enact": enact, "interactions": lambda _: interactions}
        return type(program.__name__, (EmbodiedTask,), {"name": name, **identity, **methods})

    return make_task
