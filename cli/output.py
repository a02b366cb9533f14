"""What commands print. Users' names are never read as markup.

Rich is imported where it is used, since it would be a third of the time of `--help`.
"""

import io
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TextIO, cast

if TYPE_CHECKING:
    from rich.console import Console

    from ..studies import Result

# The statuses with which a command ends, other than 0.
FAILURE = 1
USERS_MISTAKE = 2
INTERRUPTED = 130

# So wide that no table of numbers is wrapped to fit.
_UNLIMITED_WIDTH = 2_000
# Work that ends sooner than this shows no progress bar.
_SECONDS_BEFORE_BAR = 1
_SECONDS_BETWEEN_LINES = 10


class _UnfailingStream:
    """A stream that drops its output once its reader has gone, as `head` does. The work goes on."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


def _console(stream: TextIO | None, **settings: Any) -> "Console":
    """A console that prints text as it is."""
    from rich.console import Console

    file = cast(TextIO, _UnfailingStream(stream))
    return Console(file=file, markup=False, highlight=False, emoji=False, **settings)


def print_line(text: str = "") -> None:
    """Print a line, and leave any wrapping to the terminal."""
    _console(sys.stdout, soft_wrap=True).print(text)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], prose: bool = False
) -> None:
    """Print a table. Prose is wrapped to fit the terminal. Numbers and names are never split."""
    from rich import box
    from rich.table import Table

    table = Table(*header, box=box.SIMPLE_HEAD, collapse_padding=True)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(_cell, row))
    width = None if prose else _UNLIMITED_WIDTH
    _console(sys.stdout, width=width).print(table)


def show_frame(table: Any) -> None:
    """Print a DataFrame, without its index."""
    show_table(list(table), table.itertuples(index=False))


def _cell(value: object) -> str:
    """A value as a table shows it: a float to four places, and nothing for NaN."""
    if not isinstance(value, float):
        return str(value)
    return "" if math.isnan(value) else f"{value:.4f}"


class Bar:
    """A progress bar with the time left. It appears once the work has taken a second."""

    def __init__(self, label: str, total: int | None) -> None:
        from rich.markup import escape
        from rich.progress import Progress

        self._progress = Progress(console=_console(sys.stderr))
        self._task = self._progress.add_task(escape(label), total=total)
        self._begun = self._logged = time.monotonic()

    def advance(self, amount: int) -> None:
        """Note that this much more is done."""
        self._progress.advance(self._task, amount)
        if time.monotonic() - self._begun > _SECONDS_BEFORE_BAR:
            self._progress.start()

    def relabel(self, label: str) -> None:
        """Show what is under way. In a log, which has no bar, print it now and then."""
        from rich.markup import escape

        self._progress.update(self._task, description=escape(label))
        self.advance(0)
        console = self._progress.console
        if not console.is_terminal and time.monotonic() - self._logged > _SECONDS_BETWEEN_LINES:
            self._logged = time.monotonic()
            console.print(label)

    def reach(self, done: int, total: int) -> None:
        """Note how much is done in all, of work that may have been resumed."""
        (task,) = self._progress.tasks
        if task.total is None:
            # What was done before the first report says nothing of the speed.
            self._progress.reset(self._task, total=total, completed=done - 1)
        self.advance(done - int(task.completed))

    def close(self) -> None:
        """Stop drawing the bar, if it ever appeared."""
        live = self._progress.live
        if isinstance(sys.exception(), KeyboardInterrupt):
            live.transient = True  # so that the message is the only line
            live.stop()
        elif live.is_started:
            self._progress.stop()


def progress_bar(label: str, total: int | None = None) -> AbstractContextManager[Bar]:
    """A bar for the length of a `with` block. Without a `total`, report to it by `reach`."""
    return closing(Bar(label, total))


def save(
    result: "Result",
    summarise: Callable[["Result"], None],
    folder: Path,
    force: bool,
    csv: bool = False,
    report: Callable[["Result", Path], None] | None = None,
) -> None:
    """Write a result with its figures. Only then print its summary, and where it is.

    `report` writes report.html in the folder that it is given, where the figures already are.
    """
    from ..studies.results.manifest import read_manifest
    from ..viz import save_figures

    def draw(result: "Result", staging: Path) -> None:
        save_figures(result, staging)
        if report:
            report(result, staging)

    with saved(result, folder, force, csv, draw) as folder:
        summarise(result)
        files = read_manifest(folder)["files"]
        figures = [name for name in files if name.endswith(".png")]
        print_line(f"Tables and figures are in {folder}")
        if figures:
            print_line(f"Figures, each also as SVG: {', '.join(figures)}")
        if "report.html" in files:
            print_line(f"The report, one file to read or send, is {folder / 'report.html'}")


@contextmanager
def saved(
    result: "Result", folder: Path, force: bool, csv: bool, draw: Callable[["Result", Path], None]
) -> Iterator[Path]:
    """Save a result, elsewhere if need be, and give its folder to a block that prints of it.

    If it is not whole, or not where it was meant to go, the command then fails and says so.
    """
    from ..core.interrupts import interrupts_held
    from ..studies.results.fallback import save_somewhere
    from ..studies.results.manifest import was_interrupted

    is_cut_short = was_interrupted(result.info)
    # A posterior's first Ctrl-C keeps the draws, also if it comes as late as this.
    with interrupts_held() if result.draws and not is_cut_short else nullcontext():
        place, warning = save_somewhere(result, folder, force, csv, draw)
    yield place
    if warning and is_cut_short:
        print_line(f"Note: {warning}")
    elif warning:
        fail(warning, FAILURE)


def fail(message: str, status: int) -> NoReturn:
    """End the command with a message and no traceback."""
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
