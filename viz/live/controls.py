"""Controls made from the declared parameters."""

import json
import math
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import solara

from ...core.declared import Declared
from ...core.parameters import Parameter
from ...model.scenario.files import parse_value
from ...model.scenario.settings import Setting

Edit = Callable[[str, Any, bool], None]
_MOST_SLIDERS = 10


@solara.component
def Parameters(settings: dict[str, Setting], actions: tuple[str, ...], edit: Edit) -> None:
    """A section for the task and for each group, with what can change during a run first."""
    for section, entries in groupby(settings.items(), lambda entry: _section(entry[0])):
        name = settings.get(f"{section}.name")
        solara.Text(f"Group: {name.value}" if name else section.capitalize(), classes=["section"])
        for key, setting in sorted(entries, key=lambda entry: not entry[1].declared.live):
            if (
                setting.value not in (None, [])
                and setting is not name
                and not callable(setting.value)
            ):
                change = partial(_set, edit, key, setting.declared.live)
                Control(key.removeprefix(f"{section}."), setting, actions, change).key(key)


def _set(edit: Edit, key: str, live: bool, value: Any) -> None:
    edit(key, value, live)


def _section(key: str) -> str:
    return ".".join(key.split(".")[: 2 if key.startswith("groups") else 1])


@solara.component
def Control(
    name: str, setting: Setting, actions: tuple[str, ...], change: Callable[[Any], None]
) -> None:
    value, declared = setting
    with solara.Column(gap="0", classes=["control"]):
        solara.Text(name + ("" if declared.live else " (needs Reset)"), classes=["name"])
        solara.Text(declared.meaning, classes=["meaning"])
        each_action = isinstance(value, list) and len(value) == len(actions) <= _MOST_SLIDERS
        if isinstance(value, int | float) and not isinstance(value, bool):
            Number(name, "", value, _slider_range(declared, [value]), change)
        elif declared.live and each_action and all(isinstance(v, float) for v in value):
            for index, action in enumerate(actions):
                replace = partial(_replace, change, value, index)
                Number(
                    f"{name} {action}",
                    action,
                    value[index],
                    _slider_range(declared, value),
                    replace,
                )
        else:
            Typed(name, _as_toml(value), change)


def _replace(change: Callable[[Any], None], values: list[float], index: int, value: Any) -> None:
    change([*values[:index], value, *values[index + 1 :]])


def _slider_range(declared: Parameter, values: list[float]) -> tuple[float, float] | None:
    """The usual range, or a round one about the values. None where a slider would be useless."""
    if declared.usual:
        low, high = declared.usual
        return (min(low, *values), max(high, *values)) if high - low <= 10_000 else None
    if isinstance(values[0], int):
        return None
    reach = 10.0 ** math.ceil(math.log10(max(map(abs, values)) or 0.1))
    return max(declared.low, -reach if min(values) < 0 else 0), min(declared.high, reach)


@solara.component
def Number(
    name: str,
    prefix: str,
    value: float,
    span: tuple[float, float] | None,
    change: Callable[[Any], None],
) -> None:
    with solara.Row(gap="4px", style={"align-items": "center"}):
        if prefix:
            solara.Text(prefix)
        if span:
            step = 1 if isinstance(value, int) else (span[1] - span[0]) / 100
            # `change` fires on release, where `v_model` would fire for every pixel of a drag.
            slider = solara.v.Slider(
                value=value, min=span[0], max=span[1], step=step, dense=True, hide_details=True
            )
        else:
            slider = solara.v.Spacer()
        solara.v.use_event(slider, "change", lambda _widget, _event, new: change(round(new, 10)))
        with solara.Div(style={"width": "76px", "flex": "none"}):
            Typed(name, f"{value:.10g}", change)


@solara.component
def Typed(name: str, text: str, change: Callable[[Any], None]) -> None:
    """A field that takes a TOML value, on Enter or on leaving it."""
    field = solara.v.TextField(
        value=text, dense=True, hide_details=True, attributes={"aria-label": name}
    )
    solara.v.use_event(field, "change", lambda _widget, _event, new: change(parse_value(str(new))))


def _as_toml(value: Any) -> str:
    if isinstance(value, Declared | dict):
        entries = value.to_data() if isinstance(value, Declared) else value
        return "{" + ", ".join(f"{json.dumps(k)} = {_as_toml(v)}" for k, v in entries.items()) + "}"
    return (
        value
        if isinstance(value, str) and value.isidentifier()
        else json.dumps(value, ensure_ascii=False)
    )
