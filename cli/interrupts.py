"""Ctrl-C ends a command with one line and status 130, wherever it finds it.

Python raises `KeyboardInterrupt` in whatever code is running. Within an import or the compiler,
that code may print it, swallow it, or turn it into another error. So the signal is also noted,
and repeated until the command has ended.
"""

import _thread
import atexit
import logging
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

INTERRUPTED = 130

# SIGTERM too, so that a command that is told to stop clears its half-written files away.
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_BETWEEN_REPEATS = 0.2
# Tidying up is left in peace for this long.
_SECONDS_TO_TIDY = 10


class _Listener:
    """The signal handler of one command."""

    def __init__(self) -> None:
        self.heard_at: float | None = None
        self.has_ended = False
        self._thread = threading.get_ident()

    def hear(self, number: int, _frame: object) -> None:
        """Stop the command, unless it is stopping already."""
        if self.has_ended:
            return
        if self.heard_at is None:
            self.heard_at = time.monotonic()
            # Not a `threading.Thread`, which needs locks that the interrupted code may hold.
            _thread.start_new_thread(self._repeat, (number,))
        elif _is_unwinding() and time.monotonic() - self.heard_at < _SECONDS_TO_TIDY:
            return
        raise KeyboardInterrupt

    def _repeat(self, number: int) -> None:
        """Give the signal again and again, in case its exception was swallowed."""
        time.sleep(_SECONDS_BETWEEN_REPEATS)
        while not self.has_ended:
            if sys.platform == "win32":
                _thread.interrupt_main(signal.Signals(number))
            else:
                signal.pthread_kill(self._thread, number)  # which also ends any wait
            time.sleep(_SECONDS_BETWEEN_REPEATS)


_LISTENERS: list[_Listener] = []


def was_heard() -> bool:
    """Whether the present command has been told to stop."""
    return any(listener.heard_at is not None for listener in _LISTENERS)


@contextmanager
def ending_on_interrupt() -> Iterator[None]:
    """Turn an interruption of the block into one line and `SystemExit(130)`."""
    listener = _Listener()
    with ExitStack() as stack:
        try:
            try:
                _listen(listener, stack)
                _hush_once_heard(stack)
                yield
            finally:
                listener.has_ended = True
        except BaseException as ending:
            # Typer turns a KeyboardInterrupt into this status.
            has_status = isinstance(ending, SystemExit) and ending.code == INTERRUPTED
            if not (was_heard() or has_status or isinstance(ending, KeyboardInterrupt)):
                raise
            print("Interrupted.", file=sys.stderr)
            raise SystemExit(INTERRUPTED) from None
        finally:
            # Registered last, so it runs first.
            atexit.register(_ignore_signals)


def _listen(listener: _Listener, stack: ExitStack) -> None:
    """Hand the signals to the listener until the stack closes. One that is ignored stays so."""
    _LISTENERS.append(listener)
    stack.callback(_LISTENERS.remove, listener)
    if threading.current_thread() is not threading.main_thread():
        return
    for number in _SIGNALS:
        if signal.getsignal(number) not in (signal.SIG_IGN, None):
            stack.callback(signal.signal, number, signal.signal(number, listener.hear))


def _ignore_signals() -> None:
    """Let Python shut down in peace: there is nothing left to stop."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _is_unwinding() -> bool:
    """Whether the running code is tidying up after a `KeyboardInterrupt`."""
    error = sys.exception()
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _hush_once_heard(stack: ExitStack) -> None:
    """Until the stack closes, drop what libraries report of their being interrupted."""
    reporters = [
        (sys, "excepthook"),
        (sys, "unraisablehook"),
        (threading, "excepthook"),
        (warnings, "showwarning"),
        (logging.lastResort, "emit"),
    ]
    for owner, name in reporters:
        report = getattr(owner, name)
        stack.callback(setattr, owner, name, report)
        setattr(owner, name, partial(_unless_heard, report))


def _unless_heard(report: Callable[..., object], *args: object, **kwargs: object) -> None:
    """Make a report, unless the command has been told to stop."""
    if not was_heard():
        report(*args, **kwargs)
