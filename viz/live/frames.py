"""A model's panels, and a whole frame for the browser."""

import textwrap
from typing import Any, get_args

import numpy as np

from ...core.errors import unknown
from ..registry import cause_of
from ..style import VERMILION
from .packing import pack
from .scene import Kind, Layer, Panel
from .views.registration import VIEWS, View
from .watch import Watch

_MOST_BUILT_IN = 4  # panels, which fill a laptop's screen
_MESSAGE_WIDTH = 56  # characters that fit across a panel
_MESSAGE_LINES = 6


def panels_of(watch: Watch) -> list[Panel]:
    """At most four built-in panels, the main one first, and then all of the user's own."""
    built_in: list[Panel] = []
    users: list[Panel] = []
    for entry in VIEWS.entries_for(watch.task):
        if entry.drawer is None:
            continue
        if entry.built_in:
            built_in += _as_list(entry.drawer(watch))
        else:
            users += _users_panels(entry.name, entry.drawer, watch)
    return built_in[:_MOST_BUILT_IN] + users


def frame_of(watch: Watch, details: bool = True) -> dict[str, Any]:
    """What canvas.js draws. Without `details`, it keeps the organism's table that it has."""
    total = watch.history()["total_reward"]
    frame = pack(panels_of(watch))
    frame["status"] = f"Trial {watch.trial}"
    frame["about"] = f"Organism {watch.number:,} of {watch.cohort.name}: total reward {total:.4g}"
    if details:
        table = watch.details()
        cells = table.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
        frame["table"] = [list(table), *cells.to_numpy().tolist()]
    return frame


def _as_list(returned: Panel | list[Panel] | None) -> list[Panel]:
    """Whatever a view returned, as a list."""
    if returned is None:
        return []
    return returned if isinstance(returned, list) else [returned]


def _users_panels(name: str, view: View, watch: Watch) -> list[Panel]:
    """A user's view. If it fails, its panel says why, and the run plays on."""
    try:
        panels = _as_list(view(watch))
        for panel in panels:
            _check_panel(panel)
    except Exception as error:
        return [_message_panel(f"The view '{name}' failed", cause_of(error))]
    return panels


def _check_panel(panel: object) -> None:
    """Refuse what the browser would draw wrongly, or not at all."""
    if not isinstance(panel, Panel):
        raise TypeError(f"a view must return a Panel, not {type(panel).__name__}")
    for layer in panel.layers:
        _check_layer(layer)
    pack([panel])  # fails on values that are not numbers


def _check_layer(layer: object) -> None:
    """Refuse a layer of an unknown kind, or whose arrays do not fit its kind."""
    if not isinstance(layer, Layer):
        raise TypeError(f"a panel's layers must each be a Layer, not {type(layer).__name__}")
    if layer.kind not in get_args(Kind):
        raise ValueError(unknown("kind of layer", layer.kind, get_args(Kind)))
    x_shape = np.shape(layer.x)
    y_shape = np.shape(layer.y)
    if layer.kind == "image":
        if len(x_shape) != 3 or x_shape[2] != 3:
            raise ValueError(f"an image must have shape (rows, columns, 3), not {x_shape}")
    elif x_shape != y_shape or len(x_shape) > 1:
        raise ValueError(f"x and y must be flat and equally long, not {x_shape} and {y_shape}")


def _message_panel(title: str, message: str) -> Panel:
    """A panel that holds only some lines of text."""
    lines = textwrap.wrap(message, _MESSAGE_WIDTH, max_lines=_MESSAGE_LINES)
    layers = [Layer("text", [0], [-n], VERMILION, label=line) for n, line in enumerate(lines)]
    return Panel(title, layers, x=(-1, 1), y=(0.5 - _MESSAGE_LINES, 0.5), plain=True)
