"""Ctrl-C ends a command with one line and status 130, whatever library it finds at work."""

import _thread
import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .output import INTERRUPTED

# SIGTERM too, so that a command that is told to stop removes its half-written files.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_BEFORE_REPEAT = 0.1


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """Turn an interruption of the block into one line and `SystemExit(130)`.

    An import, the compiler or a pool of workers that is cut short may report that as an error of
    its own. So after the signal, libraries' reports are dropped and any error counts as Ctrl-C.
    """
    was_signalled = False

    def interrupt(*_: object) -> None:
        nonlocal was_signalled
        was_signalled = True
        for owner, name, stand_in in (
            (sys, "unraisablehook", _repeat_if_swallowed),
            (threading, "excepthook", _ignore),
            (warnings, "showwarning", _ignore),
            (logging.lastResort, "emit", _ignore),
        ):
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, stand_in)
        raise KeyboardInterrupt

    with ExitStack() as undo:
        for number in _SIGNALS:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                undo.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield
        except BaseException as ending:
            # Typer turns a KeyboardInterrupt into this status.
            has_status = isinstance(ending, SystemExit) and ending.code == INTERRUPTED
            if not (was_signalled or has_status or isinstance(ending, KeyboardInterrupt)):
                raise
            print("Interrupted.", file=sys.stderr)
            raise SystemExit(INTERRUPTED) from None


def _ignore(*_: object) -> None:
    """Drop a report."""


def _repeat_if_swallowed(unraisable: Any) -> None:
    """Python cannot raise from a finaliser or a callback, so Ctrl-C is given again."""
    if unraisable.exc_type is KeyboardInterrupt:
        timer = threading.Timer(_SECONDS_BEFORE_REPEAT, _thread.interrupt_main)
        timer.daemon = True
        timer.start()
