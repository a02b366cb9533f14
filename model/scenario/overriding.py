"""Refusing a key that is set in vain, since a later phase's value stands for it."""

from collections.abc import Mapping
from typing import Any

from ...core import InputError, Task
from ...core.values import spelling
from ..tasks.phases import phases_of
from .keys import get_key
from .settings import dotted

_OWN = -1  # in place of a phase's index: the task's own value
_DEEPEST = 3  # a phase replaces a state's action whole: states.red.left


def require_effect(task: Task, keys: Mapping[str, Any], begun: int) -> None:
    """Refuse a key that a phase overrides, unless that phase's value or start is set too.

    Args:
        task: The task, with the keys set.
        keys: Dotted keys of a scenario.
        begun: How many of the task's `phases` some organisms have begun or passed.
    """
    paths = {key: spelling(key).split(".") for key in dotted(keys)}
    for key, (section, *path) in paths.items():
        if section != "task" or not path:
            continue
        own = _OWN
        if path[0] == "phases" and len(path) > 2 and path[1].isdecimal():
            own, path = int(path[1]), path[2:]
        phase = None if path[0] in ("after", "criterion") else _overriding(task, path, own, begun)
        if phase is None:
            continue
        table = ["task", "phases", str(phase)]
        excuses = ([*table, *path], [*table, "after"])
        if not any(_overlap(excuse, given) for excuse in excuses for given in paths.values()):
            raise InputError(
                f"would not reach organisms that have begun phases.{phase}, which overrides it. "
                f"Set {'.'.join(excuses[0])}, as well or instead.",
                key,
            )


def _overriding(task: Task, path: list[str], own: int, begun: int) -> int | None:
    """The latest phase that has begun, comes after `own`, and has a value at this path."""
    phases = phases_of(task)
    for index in reversed(range(own + 1, begun)):
        if get_key(phases[index].to_data(), ".".join(path[:_DEEPEST])) is not None:
            return index
    return None


def _overlap(first: list[str], second: list[str]) -> bool:
    """Whether one key is the other, or a part of it."""
    return all(ours == theirs for ours, theirs in zip(first, second, strict=False))
