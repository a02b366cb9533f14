"""The [record] table of a scenario."""

from ...core import limits, parameter
from ...core.declared import Declared


class Record(Declared):
    """How much of a run is kept."""

    every: int = parameter(
        1,
        "Trials between rows. Trial 0 and the last trial are always recorded.",
        low=1,
        high=limits.TRIALS,
    )
    organisms: int = parameter(
        100, "How many of each group get a row for every trial.", low=0, high=limits.ORGANISMS
    )
