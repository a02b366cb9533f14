"""Deferring Ctrl-C, so that a trial is never cut in half and finished work can be kept."""

# `signal` itself tries each handler as an enum, which costs more than one organism's trial.
import _signal  # type: ignore[import-not-found]
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_SIGNALS = (_signal.SIGINT, _signal.SIGTERM)


class _DeferringHandler:
    """Stands in for Python's handlers of some signals. A second signal is let through at once."""

    def __init__(self, handlers: dict[int, Any]) -> None:
        self.handlers = handlers
        self.waiting: int | None = None

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if self.waiting is None:
            self.waiting = number
        else:
            self.deliver()

    def deliver(self) -> None:
        number, self.waiting = self.waiting, None
        if number is not None:
            self.handlers[number](number, None)


@contextmanager
def interrupts_held() -> Iterator[Callable[[], None]]:
    """Let Ctrl-C take effect only at the end of the block, or on a call of what it gives."""
    # A signal with no handler in Python ends the process, or is ignored.
    is_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {number: _signal.getsignal(number) for number in _SIGNALS if is_main_thread}
    deferring = _DeferringHandler(
        {number: handler for number, handler in handlers.items() if callable(handler)}
    )
    for number in deferring.handlers:
        _signal.signal(number, deferring)
    try:
        yield deferring.deliver
    finally:
        for number, handler in deferring.handlers.items():
            _signal.signal(number, handler)
        deferring.deliver()


class Interruption:
    """Whether Ctrl-C has been pressed, for work that chooses its own moment to stop."""

    is_noted = False

    def raise_if_noted(self) -> None:
        """Raise `KeyboardInterrupt` if Ctrl-C has been pressed."""
        if self.is_noted:
            raise KeyboardInterrupt


@contextmanager
def interrupts_noted() -> Iterator[Interruption]:
    """Only note the first Ctrl-C of the block, so that work can be kept. A second acts as usual."""
    interruption = Interruption()
    usual = _signal.getsignal(_signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield interruption
        return

    def note(number: int, frame: FrameType | None) -> None:
        interruption.is_noted = True
        _signal.signal(number, usual)

    _signal.signal(_signal.SIGINT, note)
    try:
        yield interruption
    finally:
        _signal.signal(_signal.SIGINT, usual)
