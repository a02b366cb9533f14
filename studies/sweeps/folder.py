"""A sweep's folder. Each file appears by one rename, so a kill loses no finished run."""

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
from ...model import Scenario
from ..matching import matching_law
from ..results.folders import replaceable_files, staged
from ..results.manifest import MANIFEST, manifest_text, read_manifest
from ..results.result import SCENARIO_FILE, Result, load_result
from ..results.table_files import csv_text, read_table
from .identity import starts_afresh, unfinished_info
from .job import Outcome

SERIES = "series.parquet"  # a folder with a file for each run, which pandas reads as one table
SUMMARY = "summary.csv"
_MATCHING = "matching.csv"
_FILES_OF_EVERY_SWEEP = [SCENARIO_FILE, SERIES, SUMMARY]

# The summary is written this many runs at a time, so that memory does not grow with the sweep.
_RUNS_PER_WRITE = 100


@contextmanager
def _written_whole(path: Path) -> Iterator[Path]:
    """A hidden file to write, which becomes `path` when the block ends well."""
    part = path.with_name(f".{path.stem}.{os.getpid()}.part")
    try:
        yield part
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


class SweepFolder:
    """The folder of a sweep, made ready to take its runs.

    Args:
        path: Where. If it holds a result and `force` is not set, that must be this very sweep.
        scenario: The sweep's scenario, as `seeded_for` returns it.
        force: Replace the result that is there.
    """

    def __init__(self, path: Path, scenario: Scenario, force: bool) -> None:
        self.path = path
        self.info = unfinished_info(scenario)
        if starts_afresh(path, force):
            self._begin(force)
        (path / SERIES).mkdir(exist_ok=True)
        self._remove_half_written_files()
        with _written_whole(path / SCENARIO_FILE) as part:
            part.write_text(scenario.to_toml(), encoding="utf-8")

    def has(self, run: int) -> bool:
        """Whether this run has finished, now or in an earlier attempt."""
        return os.access(self._file(run), os.F_OK)

    def keep(self, outcome: Outcome) -> None:
        """Write a finished run's time series."""
        with _written_whole(Path(self._file(outcome.run.number))) as part:
            part.write_bytes(outcome.parquet)

    def finish(self, runs: int, failures: Mapping[int, Outcome]) -> None:
        """Write summary.csv, and matching.csv where it applies, and mark the sweep finished.

        Args:
            runs: The number of runs in all.
            failures: The outcomes of those that failed, by number. All others have been kept.
        """
        kept = [run for run in range(runs) if run not in failures]
        columns = self._unify_columns(kept) if kept else list(failures[0].run.columns())
        self._write_summary(runs, failures, [*columns, "error"])

        self.info.update(finished=True, runs=runs, failed=len(failures))
        files = {}
        schedules = [name for name in columns if name.startswith("responses_")]
        if len(schedules) > 1:
            law = matching_law(read_table(self.path / SUMMARY))
            files[_MATCHING] = csv_text(law).encode()
        self._add(files)

    def draw(self, figures: Callable[[Result, Path], object]) -> None:
        """Add the files that `figures` draws of the finished sweep."""
        with tempfile.TemporaryDirectory() as scratch:
            figures(load_result(self.path), Path(scratch))
            self._add({path.name: path.read_bytes() for path in Path(scratch).iterdir()})

    def _begin(self, force: bool) -> None:
        """Put a new run.json in place of any result that the folder holds."""
        ours = replaceable_files(self.path, force)
        self._require_clear(_FILES_OF_EVERY_SWEEP, ours)
        with staged(self.path, self.info, force, later=_FILES_OF_EVERY_SWEEP):
            pass  # run.json is the only file so far

    def _remove_half_written_files(self) -> None:
        """Clear away what a killed attempt left."""
        for folder in (self.path, self.path / SERIES):
            for leftover in list(folder.glob(".*.part")):
                leftover.unlink()

    def _require_clear(self, names: Iterable[str], ours: list[str]) -> None:
        """Refuse to write over a user's own file."""
        for name in names:
            if name not in ours and (self.path / name).exists():
                raise InputError(
                    f"{self.path / name} is in the way, and Thorndike did not write it."
                )

    def _file(self, run: int) -> str:
        """A run's file. It is text, since a Path for each of very many runs costs memory."""
        return f"{self.path / SERIES}/run-{run:07d}.parquet"

    def _add(self, files: Mapping[str, bytes]) -> None:
        """Bring run.json up to date, listing these files as ours, and then write them."""
        ours = read_manifest(self.path)["files"]
        self._require_clear(files, ours)
        manifest = manifest_text(self.info, sorted({*ours, *files})).encode()
        for name, content in {MANIFEST: manifest, **files}.items():
            with _written_whole(self.path / name) as part:
                part.write_bytes(content)

    def _write_summary(
        self, runs: int, failures: Mapping[int, Outcome], columns: list[str]
    ) -> None:
        """Write summary.csv, a batch of runs at a time."""
        with _written_whole(self.path / SUMMARY) as part, part.open("w", encoding="utf-8") as file:
            for first in range(0, runs, _RUNS_PER_WRITE):
                rows = []
                for run in range(first, min(first + _RUNS_PER_WRITE, runs)):
                    rows += self._summary_rows(run, failures)
                text = csv_text(pd.DataFrame(rows, columns=columns))
                _header, _, body = text.partition("\n")
                file.write(text if first == 0 else body)

    def _summary_rows(self, run: int, failures: Mapping[int, Outcome]) -> list[dict[str, Any]]:
        """Each group's row for a run's last trial, or one row with the run's error."""
        if run in failures:
            failure = failures[run]
            return [{**failure.run.columns(), "error": failure.error}]
        table = pq.ParquetFile(self._file(run)).read(use_threads=False)
        trials = table["trial"].to_numpy()
        earlier_rows = int((trials < trials[-1]).sum())
        return list(table.slice(earlier_rows).to_pylist())

    def _unify_columns(self, runs: list[int]) -> list[str]:
        """Give every run's file all the columns, and return their names.

        Readers of a data set go by its first file, and would drop what only later ones have.
        """
        fields: dict[str, Any] = {}
        files_differ = False
        for run in runs:
            schema = pq.read_schema(self._file(run))
            if fields and schema.names != list(fields):
                files_differ = True
            for field in schema:
                fields.setdefault(field.name, field)
        if files_differ:
            common = pa.schema(fields.values())
            for run in runs:
                table = pq.read_table(self._file(run), schema=common)
                with _written_whole(Path(self._file(run))) as part:
                    pq.write_table(table, part)
        return list(fields)
