"""What commands print. Users' names are never read as markup."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

if TYPE_CHECKING:
    from ..studies import Result


def say(text: str = "") -> None:
    Console(markup=False, highlight=False, emoji=False, soft_wrap=True).print(text)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    Console(markup=False, highlight=False, emoji=False).print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.4f}"
    return str(value)


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """A bar with the time left. It appears once the work has taken a second."""
    bar = Progress(console=Console(stderr=True))
    task, begun = bar.add_task(label, total=total, completed=done), time.monotonic()

    def advance(amount: int) -> None:
        bar.advance(task, amount)
        if time.monotonic() - begun > 1:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def save(result: "Result", folder: Path, force: bool, csv: bool = False) -> None:
    """Write a result with its figures, and say where they are."""
    from ..studies.folders import read_manifest
    from ..viz import save_figures

    result.save(folder, force=force, csv=csv, figures=save_figures)
    say(f"Tables and figures are in {folder}")
    if figures := [name for name in read_manifest(folder)["files"] if name.endswith(".png")]:
        say(f"Figures, each also as SVG: {', '.join(figures)}")
