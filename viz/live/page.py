"""The page that `thorndike serve` shows."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import solara

from ...core import InputError
from ...model import Scenario, built_in_scenarios
from ...model.scenario.files import parse_toml
from ..style import BLUE
from .controls import Number, Parameters, Typed
from .session import FASTEST, Session
from .widgets import Canvas, Upload, use_messages

# Wraps an action, so that it shows its mistake, if it is one, and brings the page up to date.
Act = Callable[[Callable[..., object]], Callable[..., None]]

_SPEED_SLIDER_END = 50  # trials a frame. A faster speed can be typed.
_BUILT_IN = list(built_in_scenarios())
_CSS = Path(__file__).with_name("page.css").read_text(encoding="utf-8")


def _whole(value: Any, name: str, most: int) -> int:
    """A typed value, which must be a whole number from 1 to `most`."""
    if not (isinstance(value, int) and 1 <= value <= most):
        raise InputError(f"must be a whole number from 1 to {most:,}.", name)
    return value


@solara.component
def Page() -> None:
    """The controls beside the panels. Each browser gets a session of its own."""
    first = os.environ.get("THORNDIKE_SCENARIO", "zhang-fig3")
    session = solara.use_memo(lambda: Session(Scenario.load(first)), [])
    name, set_name = solara.use_state(Path(first).name)
    message, set_message = solara.use_state("")
    _, set_version = solara.use_state(0)  # counted up to render the page again

    def act(action: Callable[..., object]) -> Callable[..., None]:
        def attempt(*arguments: Any) -> None:
            try:
                action(*arguments)
                set_message("")
            except InputError as error:
                set_message(str(error))
            set_version(lambda version: version + 1)

        return attempt

    def choose(source: str) -> None:
        if source in _BUILT_IN:
            session.load(Scenario.load(source))
            set_name(source)

    def upload(content: dict[str, Any], buffers: list[Any]) -> None:
        filename = str(content["name"])
        session.load(Scenario(**parse_toml(bytes(buffers[0]), filename)))
        set_name(filename)

    solara.Title("Thorndike")
    solara.Style(_CSS)
    with solara.Div(classes=["page"]):
        with solara.Div(classes=["sidebar"]):
            names = _BUILT_IN if name in _BUILT_IN else [name, *_BUILT_IN]
            solara.Select("Scenario", values=names, value=name, on_value=act(choose), dense=True)
            solara.Text(session.base.title, classes=["meaning"])
            with solara.Div():
                use_messages(Upload.element(), act(upload), session)
            RunControls(session, act, session.speed, session.base.seed, session.watch.number)
            Parameters(session.settings(), session.model.actions, act(session.edit))
        with solara.Div(classes=["main"]):
            Toolbar(session, act, session.playing)
            solara.Text(message, classes=["message"], style={} if message else {"display": "none"})
            LiveCanvas(session, act(session.pick), set_message)


@solara.component
def Toolbar(session: Session, act: Act, playing: bool) -> None:
    """The buttons. `playing` is an argument so that Solara renders them again when it changes."""
    with solara.Div(classes=["toolbar"]):
        solara.Button(
            "Play",
            on_click=act(session.play),
            color=BLUE,
            dark=not playing,
            disabled=playing,
        )
        solara.Button("Pause", on_click=act(session.pause))
        solara.Button("Step", on_click=act(session.step))
        solara.Button("Reset", on_click=act(session.reset))
        solara.v.Spacer()
        _download_button("Download data", session.data, "population.csv")
        _download_button("Download figure", session.figure, "figure.svg")
        _download_button("Download scenario", session.scenario, "scenario.toml")


def _download_button(label: str, content: Callable[[], str | bytes], filename: str) -> None:
    """A button whose file is made when it is pressed."""
    with solara.FileDownload(content, filename=filename):
        solara.Button(label, text=True, small=True)


@solara.component
def RunControls(session: Session, act: Act, speed: int, seed: int | None, watched: int) -> None:
    """The speed, the seed, and the number of the organism to watch."""

    def set_speed(value: Any) -> None:
        session.speed = _whole(value, "speed", FASTEST)

    def set_seed(value: Any) -> None:
        session.edit("seed", value, live=False)

    def pick(value: Any) -> None:
        session.pick(_whole(value, "organism", session.watch.size))

    solara.Text("Speed, in trials a frame", classes=["section"])
    Number("Speed", "", speed, (1, max(_SPEED_SLIDER_END, speed)), act(set_speed))
    with solara.Row():
        with solara.Column(gap="0"):
            solara.Text("Seed (needs Reset)", classes=["name"])
            Typed("Seed", str(seed), act(set_seed))
        with solara.Column(gap="0"):
            solara.Text("Organism to watch", classes=["name"])
            Typed("Organism", str(watched), act(pick))


@solara.component
def LiveCanvas(session: Session, pick: Callable[[int], None], report: Callable[[str], None]) -> Any:
    """Frames go straight to the widget, so that playing renders nothing else on the page."""
    canvas = Canvas.element()

    def connect() -> Callable[[], None]:
        widget = solara.get_widget(canvas)
        session.show = lambda frame: setattr(widget, "frame", frame)
        session.report = report
        session.draw()
        return session.close

    def receive(content: dict[str, Any], _: list[Any]) -> None:
        session.drawn.set()
        if "picked" in content:
            pick(int(content["picked"]))

    solara.use_effect(connect, [session])
    use_messages(canvas, receive, session)
    return canvas


@solara.component
def Layout(children: list[Any]) -> Any:
    """No app bar, so that the figures have the whole window."""
    return solara.Div(children=children)
