"""A sweep's folder. Each file appears by one rename, so a kill loses no finished run."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ...core import InputError
from ...core.registry import PLUGINS
from ...core.values import lower_keys
from ...model import Scenario
from ...model.scenario.settings import dotted
from ..matching import matching_law
from ..results.folders import MANIFEST, manifest_text, read_manifest, replaceable_files, staged
from ..results.result import SCENARIO_FILE, Result, load_result
from ..results.table_files import csv_text, read_table
from .workers import Outcome, place_of

SERIES, SUMMARY, _MATCHING = "series.parquet", "summary.csv", "matching.csv"
_FILES = [SCENARIO_FILE, SERIES, SUMMARY]


def _identity(info: Mapping[str, Any]) -> str:
    """What makes two sweeps the same, from their run.json. What is drawn of them does not count."""
    table = lower_keys(info["scenario"].get("sweep", {}))
    design = {key: value for key, value in table.items() if key not in ("measures", "theory")}
    design["vary"] = dotted(design.get("vary", {}))
    return json.dumps([info["scenario"] | {"sweep": design}, info["plugins"]], sort_keys=True)


def _info(scenario: Scenario) -> dict[str, Any]:
    used = {type(part).__module__ for part in (scenario.task, *(g.rule for g in scenario.groups))}
    info = {"command": "sweep", "seed": scenario.seed, "finished": False}
    return info | {"scenario": scenario.to_data(), "plugins": sorted(used & PLUGINS.keys())}


def seeded_for(scenario: Scenario, path: Path, force: bool) -> Scenario:
    """The scenario with its seed, which is the recorded one if the folder holds this sweep."""
    if force or not (path / MANIFEST).exists():
        replaceable_files(path, force)
        return scenario.seeded()
    held = read_manifest(path)
    if held.get("command") == "sweep":
        scenario = scenario if scenario.seed is not None else scenario.replace(seed=held["seed"])
        if _identity(held) == _identity(_info(scenario)):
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
        self.info = _info(scenario)
        if force or not (path / MANIFEST).exists():
            ours = replaceable_files(path, force)
            self._require_clear(_FILES, ours)
            with staged(path, self.info, force, later=_FILES):
                pass
        (path / SERIES).mkdir(exist_ok=True)
        for leftover in (*path.glob(".*.part"), *(path / SERIES).glob(".*.part")):
            leftover.unlink()
        with _whole(path / SCENARIO_FILE) as part:
            part.write_text(scenario.to_toml(), encoding="utf-8")

    def _require_clear(self, names: Iterable[str], ours: list[str]) -> None:
        for name in names:
            if name not in ours and (self.path / name).exists():
                raise InputError(
                    f"{self.path / name} is in the way, and Thorndike did not write it."
                )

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
        self.info |= {"finished": True, "runs": runs, "failed": len(failures)}
        if sum(name.startswith("responses_") for name in columns) > 1:
            law = matching_law(read_table(self.path / SUMMARY))
            self._add({_MATCHING: csv_text(law).encode()})
        self._add({})

    def draw(self, figures: Callable[[Result, Path], object]) -> None:
        with tempfile.TemporaryDirectory() as drawn:
            figures(load_result(self.path), Path(drawn))
            self._add({path.name: path.read_bytes() for path in Path(drawn).iterdir()})

    def _add(self, files: Mapping[str, bytes]) -> None:
        """Bring run.json up to date, listing these files as ours, and then write them."""
        ours = read_manifest(self.path)["files"]
        self._require_clear(files, ours)
        manifest = manifest_text(self.info, sorted({*ours, *files})).encode()
        for name, content in {MANIFEST: manifest, **files}.items():
            with _whole(self.path / name) as part:
                part.write_bytes(content)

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
