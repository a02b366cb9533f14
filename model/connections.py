"""Refusing changes to a space after a game or a society has read its connections."""

from collections.abc import Callable
from typing import Any

from ..core import InputError, Task
from .society.society import Society
from .society.spaces import links_of, space_as_keys
from .tasks.game import Game, keys_of_space


class Connections:
    """The connections of the graph or the Mesa space that a game or a society was made of."""

    def __init__(self, owner: Game | Society, keys_of: Callable[[Any], dict[str, Any]]) -> None:
        self._owner = owner
        self._keys_of = keys_of
        self._checked: list[dict[Any, Any]] | None = None

    def require_unchanged(self) -> None:
        """Refuse a space whose connections are not those that were read."""
        space = self._owner._space
        links = links_of(space)
        if links == self._checked:  # reading the keys again would take as long as many trials
            return
        if any(getattr(self._owner, name) != now for name, now in self._keys_of(space).items()):
            kind, key = ("Game", "task") if isinstance(self._owner, Game) else ("society",) * 2
            raise InputError(
                f"its space has changed since the {kind} was made, and players would go through "
                f"any new wall. Build the walls first, and then the {kind}. For walls that change, "
                "put a `Learner` in a Mesa model of your own.",
                key,
            )
        self._checked = [dict(each) for each in links]


def connections_of(task: Task, society: Society | None) -> list[Connections]:
    """The connections of each space that a user still holds, and so may change."""
    found = []
    if isinstance(task, Game) and task._space is not None:
        found.append(Connections(task, keys_of_space))
    if society and society._space is not None:
        found.append(Connections(society, space_as_keys))
    return found
