"""For rules that keep a table of shape (stimuli or cues, actions, organisms)."""

import numpy as np

from ...core import Batch
from ...core.arrays import Floats


def table_of(batch: Batch, rows: Floats, start: Floats | float) -> Floats:
    """A table with a row for each of `batch.stimuli` or `batch.cues`, all at one starting value."""
    return np.full((len(rows), batch.n_actions, batch.size), start, np.float64)


def summed(present: Floats, table: Floats) -> Floats:
    """Each action's sum over the rows that are present. With one stimulus that is its own row."""
    sums: Floats = (present[:, None] * table).sum(axis=0)
    return sums
