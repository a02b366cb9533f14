"""What subjects were shown, and how stimuli are numbered so that a rule keeps no unused state."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import Array, Ints
from ..core.saving import Saved
from ..core.stimuli import JOIN, NOTHING, elements_in

# Stimuli keep their names if they are this few, or if some block has this share of them.
_FEW = 16
_SHARE_IN_A_BLOCK = 0.5


@dataclass(frozen=True, eq=False)
class Shown(Saved):
    """The stimuli and episodes of a table's trials.

    Attributes:
        names: The stimuli.
        stimulus: Each trial's, as an index.
        then: The one that each trial led to within its episode, or `NOTHING`.
        ends: Whether each trial is the last of its episode. One that is cut off leads somewhere.
        resumed_at: The first row at which an episode goes on after a row of another. With several
            files it is text, such as "8 of s01.csv".
    """

    names: tuple[str, ...]
    stimulus: Ints
    then: Ints
    ends: Array
    resumed_at: int | str | None = None

    _saved = ("names", "stimulus", "then", "ends", "resumed_at")

    @classmethod
    def to_fill(cls, names: tuple[str, ...], shape: tuple[int, int]) -> "Shown | None":
        """Empty arrays to record simulated trials in. None if there are no stimuli."""
        if not names:
            return None
        stimulus, then = np.empty(shape, np.int32), np.empty(shape, np.int32)
        return cls(names, stimulus, then, np.empty(shape, bool))

    @property
    def leads_on(self) -> bool:
        """Whether any trial leads to another stimulus."""
        return bool((self.then != NOTHING).any())


class _Pairs(NamedTuple):
    """Each different pair of a block and a stimulus, and the one of each `stimulus` and `then`."""

    block: Array
    stimulus: Array
    of_stimulus: Array
    of_then: Array


def most_in_a_block(shown: Shown, bounds: Array) -> int:
    """The greatest number of different stimuli in one block."""
    return int(np.bincount(_pairs(shown, bounds).block).max())


def numbered_by_block(shown: Shown, bounds: Array, by_element: bool) -> Shown:
    """The same trials, with each block's stimuli numbered from 0, if that makes far fewer.

    Blocks are learned from scratch, so this changes no likelihood.

    Args:
        shown: The stimuli of the whole table.
        bounds: Where each block begins, and where the last one ends.
        by_element: Keep which stimuli of a block share elements.
    """
    if len(shown.names) <= _FEW:
        return shown
    pairs = _pairs(shown, bounds)
    place = np.arange(len(pairs.block)) - np.searchsorted(pairs.block, pairs.block)
    most = place.max() + 1
    if most >= _SHARE_IN_A_BLOCK * len(shown.names):
        return shown
    if by_element and any(len(elements_in(name)) > 1 for name in shown.names):
        number, names = pd.factorize(np.array(_with_elements_numbered(shown, pairs), object))
    else:
        number = place
        names = [f"#{n}" for n in range(most)]
    then = np.where(shown.then == NOTHING, NOTHING, number[pairs.of_then])
    stimulus = number[pairs.of_stimulus]
    return Shown(
        tuple(names), stimulus.astype(np.int32), then.astype(np.int32), shown.ends, shown.resumed_at
    )


def _pairs(shown: Shown, bounds: Array) -> _Pairs:
    block = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    then = np.where(shown.then == NOTHING, shown.stimulus, shown.then)
    codes = block * len(shown.names) + np.array([shown.stimulus, then])
    different, which = np.unique(codes.ravel(), return_inverse=True)
    return _Pairs(*np.divmod(different, len(shown.names)), *which.reshape(codes.shape))


def _with_elements_numbered(shown: Shown, pairs: _Pairs) -> list[str]:
    """Each pair's stimulus, with its elements named by their number in the block."""
    numbers: dict[int, dict[str, int]] = {}
    names = []
    for block, stimulus in zip(pairs.block.tolist(), pairs.stimulus.tolist(), strict=True):
        of_block = numbers.setdefault(block, {})
        elements = elements_in(shown.names[stimulus])
        names.append(JOIN.join(f"#{of_block.setdefault(e, len(of_block))}" for e in elements))
    return names
