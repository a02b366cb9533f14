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
from .scene import Range

Change = Callable[[Any], None]  # takes a control's new value
Edit = Callable[[str, Any, bool], None]  # takes a key, its new value, and whether it is live

_MOST_SLIDERS = 10  # for one list. A longer one is typed.
_WIDEST_SLIDER = 10_000  # over a wider range, one pixel is too large a step
_SLIDER_STEPS = 100
_DIGITS = 10  # enough for any typed value, and too few for a slider's rounding error


@solara.component
def Parameters(settings: dict[str, Setting], actions: tuple[str, ...], edit: Edit) -> None:
    """A section for the task and for each group, with what can change during a run first."""
    for section, keys in groupby(settings, _section):
        name = settings.get(f"{section}.name")
        heading = f"Group: {name.value}" if name else section.capitalize()
        solara.Text(heading, classes=["section"])
        for key in sorted(keys, key=lambda each: not settings[each].declared.live):
            setting = settings[key]
            if setting is not name and _can_be_typed(setting.value):
                change = partial(_set, edit, key, setting.declared.live)
                Control(key.removeprefix(f"{section}."), setting, actions, change).key(key)


def _section(key: str) -> str:
    """The table that a key lies in, such as "task" or "groups.0"."""
    depth = 2 if key.startswith("groups") else 1
    return ".".join(key.split(".")[:depth])


def _can_be_typed(value: Any) -> bool:
    """Whether a value is set, and is data."""
    return value not in (None, []) and not callable(value)


def _set(edit: Edit, key: str, live: bool, value: Any) -> None:
    """`edit` with the value last, for `partial`."""
    edit(key, value, live)


@solara.component
def Control(name: str, setting: Setting, actions: tuple[str, ...], change: Change) -> None:
    """A parameter's name and meaning, over a slider, a slider for each action, or a field."""
    value, declared = setting
    with solara.Column(gap="0", classes=["control"]):
        solara.Text(name if declared.live else f"{name} (needs Reset)", classes=["name"])
        solara.Text(declared.meaning, classes=["meaning"])
        if isinstance(value, int | float) and not isinstance(value, bool):
            Number(name, "", value, _slider_range(declared, [value]), change)
        elif declared.live and _is_a_number_for_each(value, actions):
            span = _slider_range(declared, value)
            for index, action in enumerate(actions):
                change_one = partial(_change_one, change, value, index)
                Number(f"{name} {action}", action, value[index], span, change_one)
        else:
            Typed(name, _as_toml(value), change)


def _is_a_number_for_each(value: Any, actions: tuple[str, ...]) -> bool:
    """Whether a value is a short list with a number for each action."""
    if not isinstance(value, list) or len(value) != len(actions):
        return False
    return len(value) <= _MOST_SLIDERS and all(isinstance(each, float) for each in value)


def _change_one(change: Change, values: list[float], index: int, value: Any) -> None:
    """Change a list to one that differs in one place."""
    changed = list(values)
    changed[index] = value
    change(changed)


def _slider_range(declared: Parameter, values: list[float]) -> Range | None:
    """The usual range, or a round one about the values. None where a slider would be useless."""
    if declared.usual:
        low, high = declared.usual
        if high - low > _WIDEST_SLIDER:
            return None
        return min(low, *values), max(high, *values)
    if isinstance(values[0], int):
        return None
    largest = max(abs(value) for value in values) or 0.1
    power_of_ten = 10.0 ** math.ceil(math.log10(largest))
    lowest = -power_of_ten if min(values) < 0 else 0
    return max(declared.low, lowest), min(declared.high, power_of_ten)


@solara.component
def Number(name: str, prefix: str, value: float, span: Range | None, change: Change) -> None:
    """A field for a number, after a slider if it has a `span`."""

    def on_release(_widget: Any, _event: str, new: float) -> None:
        change(round(new, _DIGITS))

    with solara.Row(gap="4px", style={"align-items": "center"}):
        if prefix:
            solara.Text(prefix)
        if span:
            low, high = span
            step = 1 if isinstance(value, int) else (high - low) / _SLIDER_STEPS
            slider = solara.v.Slider(
                value=value, min=low, max=high, step=step, dense=True, hide_details=True
            )
        else:
            slider = solara.v.Spacer()
        # "change" fires on release, where `v_model` would fire for every pixel of a drag.
        solara.v.use_event(slider, "change", on_release)
        with solara.Div(style={"width": "76px", "flex": "none"}):
            Typed(name, f"{value:.{_DIGITS}g}", change)


@solara.component
def Typed(name: str, text: str, change: Change) -> None:
    """A field that takes a TOML value, on Enter or on leaving it."""

    def on_entry(_widget: Any, _event: str, new: object) -> None:
        change(parse_value(str(new)))

    field = solara.v.TextField(
        value=text, dense=True, hide_details=True, attributes={"aria-label": name}
    )
    solara.v.use_event(field, "change", on_entry)


def _as_toml(value: Any) -> str:
    """A value as it would be typed: on one line, and with no quotes round a plain word."""
    if isinstance(value, Declared):
        value = value.to_data()
    if isinstance(value, dict):
        entries = [f"{json.dumps(key)} = {_as_toml(each)}" for key, each in value.items()]
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, str) and value.isidentifier():
        return value
    return json.dumps(value, ensure_ascii=False)
