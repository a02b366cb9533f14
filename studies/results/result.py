"""A result: some tables, and the record of how they were made."""

from collections import UserDict
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ...core import InputError
from ...model import Scenario
from .folders import read_manifest, staged
from .table_files import read_table, write_table

SCENARIO_FILE = "scenario.toml"
_LARGE = ("trials", "organisms", "paths", "memories", "series", "regressors")


@dataclass
class Result:
    """Tables by name, each also an attribute: `result.population` is population.csv.

    Attributes:
        tables: The tables, as DataFrames.
        info: The contents of run.json.
        source: The scenario, or the file that holds it, where there is one.
    """

    tables: MutableMapping[str, pd.DataFrame]
    info: dict[str, Any]
    source: Scenario | Path | None = None

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name in vars(self).get("tables", ()):
            return self.tables[name]
        raise AttributeError(f"this result has no table '{name}'")

    def __repr__(self) -> str:
        return f"<Result with tables {', '.join(self.tables)}>"

    @cached_property
    def scenario(self) -> Scenario:
        """Read on first use, so that the tables open without the scenario's plug-ins."""
        if self.source is None:
            raise InputError("this result was not made from a scenario.")
        return Scenario.load(self.source)

    def save(
        self,
        folder: str | Path,
        *,
        force: bool = False,
        csv: bool = False,
        figures: Callable[["Result", Path], object] | None = None,
    ) -> None:
        """Write a result folder, whole or not at all.

        Args:
            folder: Where.
            force: Replace the result that is there.
            csv: Write the large tables as CSV too.
            figures: Draws into the folder, as `thorndike.viz.save_figures` does.
        """
        info = dict(self.info)
        if self.source is not None:
            info["scenario"] = self.scenario.to_data()
        with staged(Path(folder), info, force) as stage:
            if self.source is not None:
                (stage / SCENARIO_FILE).write_text(self.scenario.to_toml(), encoding="utf-8")
            for name, table in self.tables.items():
                if name in _LARGE:
                    write_table(table, stage / f"{name}.parquet")
                if csv or name not in _LARGE:
                    write_table(table, stage / f"{name}.csv")
            if figures:
                figures(self, stage)


class _TablesOnDisk(UserDict[str, Any]):
    """Reads each table on first use, since a sweep's time series may not fit in memory."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        if isinstance(self.data[name], Path):
            self.data[name] = read_table(self.data[name])
        return self.data[name]


def load_result(folder: str | Path) -> Result:
    """Read any result folder back into pandas."""
    folder = Path(folder)
    info = read_manifest(folder)
    if info.get("finished") is False:
        raise InputError(
            f"the sweep in {folder} is unfinished. Give it that folder again to resume."
        )
    paths = [folder / name for name in info["files"]]
    for path in paths:
        if path.suffix in (".csv", ".parquet") and not path.exists():
            raise InputError(f"{path} is missing from the result.")
    best = {p.stem: p for suffix in (".csv", ".parquet") for p in paths if p.suffix == suffix}
    scenario = folder / SCENARIO_FILE if SCENARIO_FILE in info["files"] else None
    return Result(_TablesOnDisk(best), info, scenario)
