"""Local workers end when their sweep does, however it ends, and leave Ctrl-C to it."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import psutil

from ...core.interrupts import interrupts_held

_SECONDS_BETWEEN_POLLS = 0.1


def worker_initializer() -> Callable[[], None]:
    """A function that makes a new worker ignore Ctrl-C, and exit when this process ends."""
    return _initializer_for(os.getpid())


@cache  # joblib keeps its workers for the next sweep only if it is given the same function
def _initializer_for(parent_id: int) -> Callable[[], None]:
    """Inner functions are pickled whole, so this acts before a worker imports Thorndike."""

    def end_with_parent() -> None:
        try:
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_SECONDS_BETWEEN_POLLS)
        finally:
            os._exit(1)

    def initialize() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=end_with_parent, daemon=True).start()

    return initialize


@contextmanager
def sigint_blocked_in_children() -> Iterator[None]:
    """Workers that start in the block do not get Ctrl-C, which a terminal sends to them all.

    This process gets it when the block ends, and not with a worker half started.
    """
    if sys.platform == "win32":
        yield  # it has no signal masks, so a worker ignores Ctrl-C only once it is initialized
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as lokys_tracker

    with interrupts_held():
        # Each of these clears the mask as it starts.
        resource_tracker.ensure_running()
        lokys_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # children inherit it
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
