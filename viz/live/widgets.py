"""The canvas and the controls, as Solara components."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import solara
import traitlets

from ...core import limits
from ...model import Population
from .frames import frame_of
from .watch import Watch


def _beside(name: str) -> str:
    """The text of a file in this folder."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


class Canvas(anywidget.AnyWidget):
    """Draws each `frame` that it is given, and sends back "drawn" and "picked" messages."""

    _esm = "".join(map(_beside, ["drawing.js", "pointing.js", "canvas.js"]))  # as one module
    _css = _beside("canvas.css")
    frame = traitlets.Dict().tag(sync=True)


class Controls(anywidget.AnyWidget):
    """Draws a `Dashboard`'s state, and sends numbered requests. `answered` is the last one done."""

    _esm = _beside("fields.js") + _beside("controls.js")  # a widget's module cannot import another
    limit = traitlets.Int(limits.SCENARIO_BYTES).tag(sync=True)
    header = traitlets.Dict().tag(sync=True)
    sections = traitlets.List().tag(sync=True)
    address = traitlets.Unicode().tag(sync=True)
    answered = traitlets.Int().tag(sync=True)

    def show(self, state: dict[str, Any]) -> None:
        """Send the parts of a state that have changed, in one message."""
        with self.hold_sync():
            for name, part in state.items():
                setattr(self, name, part)


@solara.component
def PopulationView(model: Population) -> Any:
    """The live view of a population, for `SolaraViz(model, components=[PopulationView])`.

    Args:
        model: The population. It gets the live page's panels, with those from `view_for`.

    Returns:
        A Solara element, which is drawn again whenever `SolaraViz` steps the model.
    """
    from mesa.visualization.utils import update_counter  # slow to import, and the page needs none

    update_counter.get()  # subscribes to the steps
    watch = solara.use_memo(lambda: Watch(model), [model])
    _, show_picked = solara.use_state(1)

    canvas = Canvas.element(frame=frame_of(watch))

    def receive(_: Any, content: dict[str, Any], __: list[Any]) -> None:
        if "picked" in content:
            watch.pick(int(content["picked"]))
            show_picked(watch.number)

    def listen() -> Callable[[], None]:
        widget = solara.get_widget(canvas)
        widget.on_msg(receive)
        return lambda: widget.on_msg(receive, remove=True)

    solara.use_effect(listen, [watch])
    return canvas
