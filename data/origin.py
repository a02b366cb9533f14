"""Where choices came from, so that the same table can be read again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core import InputError
from ..core.saving import State, up_to_date, with_version
from .cells import label_of, map_cells
from .digests import digest_of, unchanged
from .layout import Layout
from .participants import Participants
from .readers.headers import folded
from .table import Table, read_table


@dataclass(frozen=True)
class Origin:
    """A table, and how it was read.

    Attributes:
        layout: The options of `read_choices`.
        files: The absolute path of each file, in the order of reading.
        digests: The SHA-256 of each file. It is empty for a pipe, which cannot be read again.
        kept: The table as it was read, with all its columns. Pickles and `to_data` leave it out.
        participants: A table with more columns, which has a row for each subject.
    """

    layout: Layout
    files: tuple[str, ...] = ()
    digests: tuple[str, ...] = ()
    kept: Table | None = field(default=None, compare=False, repr=False)
    participants: Participants | None = None

    @classmethod
    def of(cls, table: Table, layout: Layout, participants: Participants | None = None) -> "Origin":
        """The origin of a table that has just been read."""
        paths = _paths(table)
        return cls(
            layout, tuple(map(str, paths)), tuple(map(digest_of, paths)), table, participants
        )

    def to_data(self) -> dict[str, Any]:
        """The origin, ready for JSON."""
        files = [
            {"path": path, "sha256": digest}
            for path, digest in zip(self.files, self.digests, strict=True)
        ]
        data: dict[str, Any] = {"files": files, "options": self.layout.to_data()}
        if joined := self.participants:
            data["participants"] = {"key": joined.key, "path": joined.path, "sha256": joined.sha256}
        return data

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Origin":
        """The origin that `to_data` gave."""
        try:
            files = tuple(str(file["path"]) for file in data["files"])
            digests = tuple(str(file["sha256"]) for file in data["files"])
            joined = Participants(**data["participants"]) if "participants" in data else None
            return cls(Layout.of(**data["options"]), files, digests, participants=joined)
        except (AttributeError, KeyError, TypeError) as error:
            raise InputError(f"the record of how the table was read is damaged: {error}") from None

    def source(self) -> list[Path]:
        """The files, to be read again.

        Raises:
            InputError: A file has gone or changed, or the table was a DataFrame.
        """
        if not self.files:
            raise InputError(
                "these choices were read from a DataFrame, which is not stored with them. Read it "
                "again with read_choices."
            )
        return list(map(unchanged, self.files, self.digests))

    def table(self) -> Table:
        """The table. If it was not kept, as in a pickle, its files are read again once."""
        table = self.kept or read_table(self.source(), self.layout.request(), keep_order=True)
        vars(self)["kept"] = table
        return table

    def columns(self, names: Sequence[str], trials: pd.DataFrame) -> pd.DataFrame:
        """The text of these columns at each of the trials, which have a `row` and any `file`.

        Raises:
            InputError: There is no such column, or the table and the participants' disagree on it.
        """
        if not self.participants:
            return self._own_columns(names, trials)
        columns = {}
        for name in names:
            if not self.participants.has(name):
                columns[name] = self._own_columns([name], trials)[name]
                continue
            columns[name] = self.participants.column(name, trials["subject"])
            if self._has(name):
                own = self._own_columns([name], trials)[name]
                if not map_cells(own, label_of).equals(map_cells(columns[name], label_of)):
                    raise InputError(
                        f"the trials and the participants both have a column '{name}', and the two "
                        "differ. Rename one."
                    )
        return pd.DataFrame(columns, trials.index)

    def categories(self, name: str) -> tuple[str, ...]:
        """The values that a categorical column declares, in order. Other columns have none."""
        if self.participants and self.participants.has(name):
            return self.participants.table().categories(name)
        return self.table().categories(name)

    def _has(self, name: str) -> bool:
        return all(folded(name) in map(folded, part.header) for part in self.table().parts)

    def _own_columns(self, names: Sequence[str], trials: pd.DataFrame) -> pd.DataFrame:
        table = self.table()
        index = trials["row"].to_numpy()
        if len(table.parts) > 1:
            files = _names_in_common_folder(list(map(Path, self.files)))
            offsets = dict(zip(files, table.offsets, strict=True))
            index = index + trials["file"].map(offsets).to_numpy()
        # With the layout's columns, a missing one is not taken for a sign of a missing header.
        table.parts[0].find([*self.layout.wanted(), *names])
        return table.select(names).loc[index].set_axis(trials.index)

    def __getstate__(self) -> State:
        return with_version(self.to_data())

    def __setstate__(self, state: State) -> None:
        vars(self).update(vars(self.from_data(up_to_date(type(self), state))))


def places_of(table: Table, index: pd.Index) -> dict[str, Any]:
    """The `row` of each index in its own file, and the `file` if there are several."""
    row = {"row": np.asarray(table.row_in_file(index))}
    if len(table.parts) == 1:
        return row
    names = np.array(_names_in_common_folder(_paths(table)), object)
    return {"file": names[table.part_of(index)], **row}


def _paths(table: Table) -> list[Path]:
    return [part.path.absolute() for part in table.parts if part.path]


def _names_in_common_folder(paths: Sequence[Path]) -> list[str]:
    """Names that tell the files apart, and do not depend on the folder that the user was in."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    depth = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return [Path(*path.parts[depth:]).as_posix() for path in paths]
