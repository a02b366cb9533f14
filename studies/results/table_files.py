"""Our own tables on disk. Names stay text in a spreadsheet, and come back as they were."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

_NAME_COLUMNS = ("group", "action", "outcome", "subject", "block", "choice")
_FORMULA = re.compile(r"'*[=+\-@\t\r](?![\d.]+(e[+-]?\d+)?$)|'*=")


def write_table(table: pd.DataFrame, path: Path) -> None:
    if path.suffix == ".parquet":
        table.to_parquet(path, index=False)
    else:
        _map_text(table, _as_text).to_csv(path, index=False, lineterminator="\n")


def csv_text(table: pd.DataFrame) -> str:
    return str(_map_text(table, _as_text).to_csv(index=False, lineterminator="\n"))


def read_table(path: Path) -> pd.DataFrame:
    if path.suffix != ".csv":
        return pd.read_parquet(path)
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(_NAME_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
    )
    return _map_text(table, _as_written)


def _as_text(cell: Any) -> Any:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _as_written(cell: Any) -> Any:
    return cell.removeprefix("'") if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _map_text(table: pd.DataFrame, change: Any) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(change)
    return table.rename(columns=change)
