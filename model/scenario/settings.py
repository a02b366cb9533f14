"""A scenario's parameters as one flat list of dotted keys, and changes to them during a run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import pydantic

from ...core import InputError, Task, limits, parameter
from ...core.declared import Declared
from ...core.parameters import Parameter
from ..group import Group

# A table with one of these keys is one value: a distribution, or a range to sample.
_MARKS_OF_A_VALUE = {"distribution", "low"}


class Setting(NamedTuple):
    """A parameter's value, and what is declared about it."""

    value: Any
    declared: Parameter


def settings_of(task: Task, groups: Sequence[Group]) -> dict[str, Setting]:
    """Every parameter of the task and the groups, by its key."""
    settings = dict(declared_settings(task, "task"))
    for index, group in enumerate(groups):
        for name in ("name", "size"):
            setting = Setting(getattr(group, name), Group.parameters()[name])
            settings[f"groups.{index}.{name}"] = setting
        settings.update(declared_settings(group.rule, f"groups.{index}"))
    return settings


def declared_settings(owner: Declared, prefix: str) -> Iterator[tuple[str, Setting]]:
    """Each parameter under its dotted key. A list of tables, such as phases, is opened up."""
    for name, declared in owner.parameters().items():
        value = getattr(owner, name)
        if isinstance(value, list) and value and isinstance(value[0], Declared):
            for index, part in enumerate(value):
                yield from declared_settings(part, f"{prefix}.{name}.{index}")
        else:
            yield f"{prefix}.{name}", Setting(value, declared)


def dotted(table: Any) -> Any:
    """TOML reads an unquoted dotted key as nested tables. This joins them again."""
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping) and value and _MARKS_OF_A_VALUE.isdisjoint(value):
            flat |= {f"{key}.{inner}": item for inner, item in dotted(value).items()}
        else:
            flat[key] = value
    return flat


class Change(Declared):
    """Keys that take new values from trial `after` + 1 on."""

    after: int = parameter(..., "The last trial before it.", low=0, high=limits.TRIALS)
    set: Annotated[dict[str, Any], pydantic.BeforeValidator(dotted)] = parameter(
        ..., 'Keys and their values, such as {"groups.0.rate" = 0.5}.'
    )


def require_live(before: Mapping[str, Setting], after: Mapping[str, Setting]) -> None:
    """Refuse any difference that a run under way cannot take."""
    for key in sorted(before.keys() | after.keys()):
        old = before.get(key)
        new = after.get(key)
        if old is None or new is None or not _may_become(old, new):
            live = ", ".join(name for name, setting in before.items() if setting.declared.live)
            raise InputError(f"{key} cannot change during a run. These can: {live or 'none'}.")


def _may_become(old: Setting, new: Setting) -> bool:
    # A table that appears or goes, such as a game's second matrix, makes it another task.
    reshaped = {type(old.value), type(new.value)} == {list, type(None)}
    return bool(old.value == new.value or (new.declared.live and not reshaped))
