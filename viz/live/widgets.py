"""The canvas and the file chooser, as Solara components."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import solara
import traitlets

from ...core import limits
from ...model import Population
from .views import frame_of
from .watch import Watch


def _beside(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class Canvas(anywidget.AnyWidget):
    _esm, _css = _beside("canvas.js"), _beside("canvas.css")
    frame = traitlets.Dict().tag(sync=True)


class Upload(anywidget.AnyWidget):
    _esm = _beside("upload.js")
    limit = traitlets.Int(limits.SCENARIO_BYTES).tag(sync=True)


def use_messages(
    element: Any, receive: Callable[[dict[str, Any], list[Any]], None], key: object
) -> None:
    """Pass what a widget's browser side sends to `receive`, anew whenever `key` changes."""

    def attach() -> Callable[[], None]:
        def listener(_: Any, content: dict[str, Any], buffers: list[Any]) -> None:
            receive(content, buffers)

        widget = solara.get_widget(element)
        widget.on_msg(listener)
        return lambda: widget.on_msg(listener, remove=True)

    solara.use_effect(attach, [key])


@solara.component
def PopulationView(model: Population) -> Any:
    """The live view of a population, for `SolaraViz(model, components=[PopulationView])`."""
    from mesa.visualization.utils import update_counter  # slow to import, and the page needs none

    update_counter.get()
    watch = solara.use_memo(lambda: Watch(model), [model])
    _, show_picked = solara.use_state(1)

    def receive(content: dict[str, Any], _: list[Any]) -> None:
        if "picked" in content:
            watch.pick(int(content["picked"]))
            show_picked(watch.number)

    canvas = Canvas.element(frame=frame_of(watch))
    use_messages(canvas, receive, watch)
    return canvas
