"""Reading the cells that `Choices.columns` gives."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from ..core import InputError
from ..core.arrays import Floats
from .cells import CellError
from .choices import Choices
from .numbers import read_numbers
from .table import Table


@contextmanager
def naming_rows(choices: Choices) -> Iterator[None]:
    """Put the place of a faulty cell before what is wrong with it."""
    try:
        yield
    except CellError as error:
        raise InputError(f"{choices.place(int(error.key))}, {error.message}") from None


def numbers_in(column: pd.Series, choices: Choices) -> Floats:
    """Each cell as a number, with its decimal mark worked out as that of the rewards is."""
    assert choices.origin
    return read_numbers(column, Table(choices.origin.table().parts[:1]))
