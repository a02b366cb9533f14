"""A sweep's folder. Each file appears by one rename, so a kill loses no finished run."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...core import InputError
from ...core.registry import PLUGINS
from ...model import Scenario
from ..folders import MANIFEST, manifest_text, read_manifest, replaceable_files, staged
from ..matching import matching_law
from ..result import SCENARIO_FILE
from ..table_files import csv_text, read_table
from .workers import Outcome, place_of

SERIES, SUMMARY, _MATCHING = "series.parquet", "summary.csv", "matching.csv"
_FIGURES = [f"{name}.{kind}" for name in ("sweep", "theory", "matching") for kind in ("png", "svg")]
_FILES = [SCENARIO_FILE, SERIES, SUMMARY, *_FIGURES]


def _identity(scenario: Scenario) -> dict[str, Any]:
    """What makes two sweeps the same. The order of the varied keys numbers the runs."""
    identity = {
        "scenario": scenario.to_data(),
        "keys": list((scenario.sweep or {}).get("vary", ())),
    }
    used = {type(part).__module__ for part in (scenario.task, *(g.rule for g in scenario.groups))}
    as_json = json.dumps(identity | {"plugins": sorted(used & PLUGINS.keys())}, default=list)
    return dict(json.loads(as_json))


def seeded_for(scenario: Scenario, path: Path, force: bool) -> Scenario:
    """The scenario with its seed, which is the recorded one if the folder holds this sweep."""
    if force or not (path / MANIFEST).exists():
        replaceable_files(path, force)
        return scenario.seeded()
    held = read_manifest(path)
    if held.get("command") == "sweep":
        scenario = scenario if scenario.seed is not None else scenario.replace(seed=held["seed"])
        if all(held.get(key) == value for key, value in _identity(scenario).items()):
            return scenario
    raise InputError(
        f"{path} holds a different {held.get('command', 'result')}. Choose another folder, or add "
        "--force to replace it."
    )


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    part = path.with_name(f".{path.stem}.{os.getpid()}.part")
    try:
        yield part
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


class SweepFolder:
    def __init__(self, path: Path, scenario: Scenario, force: bool) -> None:
        self.path, self.scenario = path, scenario
        self.info = {"command": "sweep", "seed": scenario.seed, "finished": False} | _identity(
            scenario
        )
        if force or not (path / MANIFEST).exists():
            ours = replaceable_files(path, force)
            for name in (*_FILES, _MATCHING):
                if name not in ours and (path / name).exists():
                    raise InputError(
                        f"{path / name} is in the way, and Thorndike did not write it."
                    )
            with staged(path, self.info, force, later=_FILES):
                pass
        (path / SERIES).mkdir(exist_ok=True)
        for leftover in (*path.glob(".*.part"), *(path / SERIES).glob(".*.part")):
            leftover.unlink()
        with _whole(path / SCENARIO_FILE) as part:
            part.write_text(scenario.to_toml(), encoding="utf-8")

    def _file(self, run: int) -> str:
        return f"{self.path / SERIES}/run-{run:07d}.parquet"

    def has(self, run: int) -> bool:
        return os.access(self._file(run), os.F_OK)

    def keep(self, outcome: Outcome) -> None:
        with _whole(Path(self._file(outcome.run.number))) as part:
            part.write_bytes(outcome.parquet)

    def finish(self, runs: int, failures: Mapping[int, Outcome]) -> None:
        """Write summary.csv, a batch of runs at a time."""
        schema = self._common_schema([run for run in range(runs) if run not in failures])
        columns = [*(schema.names or place_of(failures[0].run)), "error"]
        with _whole(self.path / SUMMARY) as part, part.open("w", encoding="utf-8") as file:
            for first in range(0, runs, 100):
                numbers = range(first, min(first + 100, runs))
                rows = [row for run in numbers for row in self._last_rows(run, failures)]
                text = csv_text(pd.DataFrame(rows, columns=columns))
                file.write(text.partition("\n")[2] if first else text)
        files = _FILES
        if sum(name.startswith("responses_") for name in columns) > 1:
            with _whole(self.path / _MATCHING) as part:
                part.write_text(csv_text(matching_law(read_table(self.path / SUMMARY))), "utf-8")
            files = [*_FILES, _MATCHING]
        self.info |= {"finished": True, "runs": runs, "failed": len(failures)}
        with _whole(self.path / MANIFEST) as part:
            part.write_text(manifest_text(self.info, files), encoding="utf-8")

    def _last_rows(self, run: int, failures: Mapping[int, Outcome]) -> list[dict[str, Any]]:
        if run in failures:
            return [place_of(failures[run].run) | {"error": failures[run].error}]
        table = pq.ParquetFile(self._file(run)).read(use_threads=False)
        trial = table["trial"].to_numpy()
        return list(table.slice(int((trial < trial[-1]).sum())).to_pylist())

    def _common_schema(self, runs: list[int]) -> Any:
        """Give every file all the columns, since readers of a data set go by its first file."""
        fields: dict[str, Any] = {}
        varied = False
        for run in runs:
            schema = pq.read_schema(self._file(run))
            varied |= bool(fields) and schema.names != list(fields)
            fields |= {field.name: field for field in schema if field.name not in fields}
        common = pa.schema(fields.values())
        for run in runs if varied else ():
            table = pq.read_table(self._file(run), schema=common)
            with _whole(Path(self._file(run))) as part:
                pq.write_table(table, part)
        return common
