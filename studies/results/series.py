"""A sweep's series.parquet: a folder with a file for each run, which is read as one table."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from ...core import limits
from ...core.values import spelling
from ...model import Scenario

SERIES = "series.parquet"

_RUN_FILE = re.compile(r"run-([0-9]{7})\.parquet")


def run_file(run: int) -> str:
    """The name of a run's file."""
    return f"run-{run:07d}.parquet"


def run_files(series: Path, manifest: Mapping[str, Any]) -> list[str]:
    """The names of the runs' files, in order. Anything else in that folder is the user's."""
    runs = manifest.get("runs", limits.SWEEP_RUNS)
    matches = map(_RUN_FILE.fullmatch, os.listdir(series))  # noqa: PTH208 (a Path each is slow)
    return sorted(match[0] for match in matches if match and int(match[1]) < runs)


def read_series(series: Path, manifest: Mapping[str, Any]) -> pd.DataFrame:
    """All the runs' rows."""
    files = [f"{series}/{name}" for name in run_files(series, manifest)]
    if not files:
        return pd.DataFrame()
    return pq.read_table(files, partitioning=None).to_pandas()


def varied_keys(table: pd.DataFrame) -> list[str]:
    """The columns that name a scenario's keys: with a dot, or between `seed` and `trial`."""
    columns = [str(column) for column in table]
    between: list[str] = []
    if {"seed", "trial"} <= set(columns):
        between = columns[columns.index("seed") + 1 : columns.index("trial")]
    keys = []
    for column in columns:
        top_level_key, dot, _ = column.partition(".")
        if spelling(top_level_key) in Scenario.parameters() and (dot or column in between):
            keys.append(column)
    return keys
