"""Where the program starts. It imports little, so that Ctrl-C is handled from the first moment."""

import atexit
import gc
import io
import os
import sys

from .interrupts import ending_on_interrupt

# The libraries make a million lasting objects. Searching them for garbage, while they load and
# again at exit, would be a fifth of a short command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# OpenBLAS's idle threads spin for 2 to this power of cycles. At its own 28, each of them spends a
# tenth of a second on that as NumPy loads, and again for SciPy.
_BLAS_SPIN = "20"


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status.

    Args:
        arguments: The words after `thorndike`. By default, those of the command line.

    Raises:
        SystemExit: With 0 for success, 2 for a user's mistake, 1 for a failure and 130 for Ctrl-C.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", _BLAS_SPIN)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as Python has it for stderr
    with ending_on_interrupt():
        from .app import run_command

        run_command(arguments)
