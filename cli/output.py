"""What commands print. Users' names are never read as markup."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress
from rich.table import Table

if TYPE_CHECKING:
    from ..studies import Result


def say(text: str = "") -> None:
    Console(markup=False, highlight=False, emoji=False, soft_wrap=True).print(text)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], prose: bool = False
) -> None:
    """Prose is wrapped to fit the terminal. Numbers and names are never split."""
    table = Table(*header, box=box.SIMPLE_HEAD, collapse_padding=True)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, highlight=False, emoji=False, width=None if prose else 2_000).print(table)


def show_frame(table: Any) -> None:
    show_table(list(table), table.itertuples(index=False))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4f}"
    return str(value)


class Bar:
    """A progress bar with the time left. It appears once the work has taken a second."""

    def __init__(self, label: str, total: int | None) -> None:
        self.progress, self.begun = Progress(console=Console(stderr=True)), time.monotonic()
        self.task = self.progress.add_task(escape(label), total=total)

    def advance(self, amount: int) -> None:
        self.progress.advance(self.task, amount)
        if time.monotonic() - self.begun > 1:
            self.progress.start()

    def reach(self, done: int, total: int) -> None:
        if self.progress.tasks[0].total is None:  # what was done before says nothing of the speed
            self.progress.reset(self.task, total=total, completed=done - 1)
        self.advance(done - int(self.progress.tasks[0].completed))


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Bar]:
    bar = Bar(label, total)
    try:
        yield bar
    finally:
        if bar.progress.live.is_started:
            bar.progress.stop()


def save(result: "Result", folder: Path, force: bool, csv: bool = False) -> None:
    """Write a result with its figures, and say where they are."""
    from ..studies.results.folders import read_manifest
    from ..viz import save_figures

    result.save(folder, force=force, csv=csv, figures=save_figures)
    say(f"Tables and figures are in {folder}")
    if figures := [name for name in read_manifest(folder)["files"] if name.endswith(".png")]:
        say(f"Figures, each also as SVG: {', '.join(figures)}")
