"""`thorndike reproduce`."""

from typing import Annotated, Any

import typer

from . import options
from .output import print_line, progress_bar, saved, show_table


def reproduce(
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="By default, one is drawn and recorded.")
    ] = None,
    out: options.Out = None,
    force: options.Force = False,
) -> None:
    """Measure every checkable claim of both papers, and write a report."""
    from .. import studies
    from ..papers import CHECKS
    from ..viz.report import write_report

    folder = options.checked_folder(out, "reproduce", force)
    with progress_bar("Checking claims", len(CHECKS)) as bar:
        result = studies.reproduce(seed, bar.advance)
    print_line("Drawing the report…")
    with saved(result, folder, force, False, lambda _, into: write_report(result, into)) as folder:
        _show_verdicts(result.claims)
    print_line(f"The report is {folder / 'report.html'}, beside claims.csv")


def _show_verdicts(claims: Any) -> None:
    """Print each paper's claims with their verdicts, and then the count of each verdict."""
    for paper, rows in claims.groupby("paper", sort=False):
        show_table([paper, "Verdict"], rows[["claim", "verdict"]].to_numpy(), prose=True)
    counts = claims["verdict"].value_counts()
    print_line(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
