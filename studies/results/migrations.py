"""Bringing the result folders of earlier releases up to date."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ...inference.fit_warnings import FitWarning
from .writing_warnings import store_warnings

_TABLES_WITH_WARNINGS = ("fits", "effects", "contrasts", "conditions", "comparison")
# What version 0.2 and earlier wrote, for the warnings that a report treats apart.
_CODES_BY_PHRASE = {
    "have not converged": "not_converged",
    "mostly its prior": "mostly_prior",
    "the comparison is uneven": "uneven",
}


def upgrade_fit(info: dict[str, Any], tables: Mapping[str, pd.DataFrame], source: object) -> None:
    """Give a fit of version 0.2 or earlier the records of what it said only in prose."""
    if info.get("command") != "fit" or "warnings" in info:
        return
    names = [name for name in _TABLES_WITH_WARNINGS if name in tables and "warning" in tables[name]]
    info["warnings"] = store_warnings(
        {name: tables[name]["warning"].map(_warnings_in).to_frame() for name in names}
    )
    title = getattr(source, "title", info.get("scenario", {}).get("title", ""))
    info["stand_in_task"] = "stand-in" in title or "origin" not in info


def _warnings_in(cell: object) -> tuple[FitWarning, ...]:
    """The warnings in a cell of sentences. An empty cell comes back from a file as NaN."""
    warnings = []
    for sentence in cell.split("; ") if isinstance(cell, str) and cell else ():
        codes = (code for phrase, code in _CODES_BY_PHRASE.items() if phrase in sentence)
        warnings.append(FitWarning(next(codes, "other"), sentence, {}))
    return tuple(warnings)


def upgrade_linked_replacement(folder: Path, work: Path, commit_mark: Path) -> None:
    """Prepare for `repair` a folder whose replacement by version 0.2 or earlier was killed.

    Those versions turned each file into a link through `shown`, which led to `old` or to `new`.
    The links that lead to a file are left for `repair` to replace.
    """
    shown = work / "shown"
    if not shown.is_symlink():
        return
    if shown.readlink().name == "new":
        commit_mark.touch()
    for path in folder.rglob("*"):
        is_our_link = path.is_symlink() and work.name in path.readlink().parts
        if is_our_link and not path.exists():
            path.unlink()
