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
from .predict import predict
from .reproduce import reproduce
from .run import run
from .serve import serve
from .sweep import sweep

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
    """Run a command, and exit with its status: 2 for a user's mistake, 1 for a failure."""
    # The libraries make a million lasting objects. Searching them for garbage, while they load
    # and again at exit, is a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if threading.current_thread() is threading.main_thread():
        # Leave as on Ctrl-C, so that half-written files are cleared away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(arguments, prog_name="thorndike")
    except MemoryError:
        _fail("the machine ran out of memory. Lower the groups' size, or record less.", 1)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{place}. Older results are unharmed.", 1)
    except Exception as error:
        from ..core import InputError
        from ..core.registry import plugin_fault

        if not (message := str(error) if isinstance(error, InputError) else plugin_fault(error)):
            raise
        _fail(message, 2)


def _fail(message: str, status: int) -> NoReturn:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
