"""The commands, and how a mistake or an interruption ends them.

Each command imports the library when it runs, so that `--help` loads neither Mesa nor Numba.
"""

import atexit
import gc
import signal
import sys
import threading
from typing import NoReturn

import typer

from .fit import fit, recover
from .listing import list_catalogue
from .output import FAILURE, USERS_MISTAKE
from .predict import predict
from .reproduce import reproduce
from .run import run
from .serve import serve
from .sweep import sweep

# The libraries make a million lasting objects. Searching them for garbage, while they load and
# again at exit, would be a fifth of a short command's time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Simulate, predict, watch, sweep and fit populations of learning organisms.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(list_catalogue)
app.command()(run)
app.command()(predict)
app.command()(reproduce)
app.command()(sweep)
app.command()(fit)
app.command()(recover)
app.command()(serve)


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit with its status.

    Args:
        arguments: The words after `thorndike`. By default, those of the command line.

    Raises:
        SystemExit: With 0 for success, 2 for a user's mistake and 1 for a failure.
    """
    _prepare_process()
    try:
        app(arguments, prog_name="thorndike")
    except MemoryError:
        _fail("the machine ran out of memory. Lower the groups' size, or record less.", FAILURE)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{place}. Older results are unharmed.", FAILURE)
    except Exception as error:
        mistake = _users_mistake(error)
        if not mistake:
            raise  # a fault of ours, which needs its traceback
        _fail(mistake, USERS_MISTAKE)


def _prepare_process() -> None:
    """Collect garbage seldom, and leave tidily when told to stop."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if threading.current_thread() is threading.main_thread():
        # Leave as on Ctrl-C, so that half-written files are cleared away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)


def _users_mistake(error: Exception) -> str | None:
    """The message for an error that comes of the user's input or plug-in, if this one does."""
    from ..core import InputError
    from ..core.registry import plugin_fault

    if isinstance(error, InputError):
        return str(error)
    return plugin_fault(error)


def _fail(message: str, status: int) -> NoReturn:
    """End the command with a message and no traceback."""
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
