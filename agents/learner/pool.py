"""The state of many like learners, in tables that a whole AgentSet can be read from at once."""

import itertools
import weakref
from collections.abc import Hashable, Mapping
from copy import copy
from typing import Protocol

import numpy as np

from ...core import Batch, Rule
from ...core.arrays import Array, compiled
from ...core.batch import context_of

# A learner's *address* is its pool's number times this, plus its row.
ROWS_PER_POOL = 2**32
NO_ADDRESS = -1

_FIRST_ROWS = 16
_pool_numbers = itertools.count()


class Member(Protocol):
    """What a pool needs of a learner."""

    _rule: Rule
    _batch: Batch
    _status: Array
    _pool: "Pool | None"

    def _move(
        self, pool: "Pool", address: int, status: Array, state: Mapping[str, Array]
    ) -> None: ...


class Pool:
    """A row for each of some learners of one kind. A row is used again once its learner is gone.

    Here the learner is the first axis, so that its own arrays are contiguous views of its row.

    Attributes:
        departures: How many living learners have left it, so that old lists of rows are not used.
    """

    def __init__(self, kind: Hashable, first: Member) -> None:
        self.kind = kind
        self.rule = first._rule
        self.departures = 0
        self._first_address = next(_pool_numbers) * ROWS_PER_POOL
        self._example = first._batch.take(np.array([0]))
        state = self._example.arrays()
        self._state = {name: values[None][:0] for name, values in state.items()}
        self._statuses = first._status[None][:0].copy()
        self._members: list[weakref.ref[Member] | None] = []
        self._free: list[int] = []

    def add(self, learner: Member) -> None:
        """Move a learner's state into a free row."""
        if not self._free:
            self._make_room()
        row = self._free.pop()
        self._members[row] = weakref.ref(learner)
        self._statuses[row] = learner._status
        for name, table in self._state.items():
            table[row] = vars(learner._batch)[name]
        self._show_row(learner, row)

    def _show_row(self, learner: Member, row: int) -> None:
        state = {name: table[row] for name, table in self._state.items()}
        learner._move(self, self._first_address + row, self._statuses[row], state)

    def _make_room(self) -> None:
        """Free the rows of learners that are gone. If those are few, double the tables."""
        living = [member() if member else None for member in self._members]
        living = [learner if learner and learner._pool is self else None for learner in living]
        self._free = [row for row, learner in enumerate(living) if learner is None]
        if len(self._free) > len(living) // 4:
            return
        more = max(len(living), _FIRST_ROWS)
        self._free += range(len(living), len(living) + more)
        self._members += [None] * more
        self._statuses = _with_more_rows(self._statuses, more)
        self._state = {name: _with_more_rows(table, more) for name, table in self._state.items()}
        for row, learner in enumerate(living):
            if learner is not None:
                self._show_row(learner, row)

    def statuses(self, rows: Array) -> Array:
        """A copy of some learners' statuses, with the learner as the last axis."""
        return _as_columns(self._statuses, rows)

    def put_statuses(self, rows: Array, statuses: Array) -> None:
        """Write back what `statuses` gave."""
        _put_columns(self._statuses, rows, statuses)

    def batch(self, rows: Array) -> Batch:
        """A copy of some learners' traits and state, as their rule takes them."""
        batch = copy(self._example)
        context_of(batch).key = np.zeros(len(rows), np.uint64)  # their steps draw nothing
        vars(batch).update({name: _as_columns(table, rows) for name, table in self._state.items()})
        return batch

    def put_batch(self, rows: Array, batch: Batch) -> None:
        """Write back what `batch` gave."""
        for name, table in self._state.items():
            _put_columns(table, rows, vars(batch)[name])


def _as_columns(table: Array, rows: Array) -> Array:
    columns = np.empty((*table.shape[1:-1], len(rows)), table.dtype)
    _copy_out(table.reshape(len(table), -1), rows, columns.reshape(-1, len(rows)))
    return columns


def _put_columns(table: Array, rows: Array, columns: Array) -> None:
    _copy_back(table.reshape(len(table), -1), rows, columns.reshape(-1, len(rows)))


@compiled
def _copy_out(table: Array, rows: Array, columns: Array) -> None:
    """NumPy's own indexing by rows would take longer than the rule."""
    for k in range(len(columns)):
        for i in range(len(rows)):
            columns[k, i] = table[rows[i], k]


@compiled
def _copy_back(table: Array, rows: Array, columns: Array) -> None:
    for k in range(len(columns)):
        for i in range(len(rows)):
            table[rows[i], k] = columns[k, i]


def _with_more_rows(table: Array, more: int) -> Array:
    return np.concatenate([table, np.zeros((more, *table.shape[1:]), table.dtype)])
