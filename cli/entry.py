"""Where the program starts. It imports little, so that Ctrl-C is handled from the first moment."""

import atexit
import gc
import io
import sys

from .interrupts import ending_on_interrupt

# The libraries make a million lasting objects. Searching them for garbage, while they load and
# again at exit, would be a fifth of a short command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status.

    Args:
        arguments: The words after `thorndike`. By default, those of the command line.

    Raises:
        SystemExit: With 0 for success, 2 for a user's mistake, 1 for a failure and 130 for Ctrl-C.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as Python has it for stderr
    with ending_on_interrupt():
        from .app import run_command

        run_command(arguments)
