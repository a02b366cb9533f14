"""Which trials are held out of a fit, so that it can be scored on choices that it has not seen."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ..choices.choices import Choices

_EVERY = 5  # trials, or blocks
# In a shorter block every fifth trial is no sample of the block: it is a few late trials, or none.
SHORT_BLOCK = 20

TRIALS = "every fifth trial"
BLOCKS = "whole blocks"
NOTHING = "nothing"


class HeldOut(NamedTuple):
    """Whether each trial is held out, and each subject's way: `TRIALS`, `BLOCKS` or `NOTHING`."""

    trials: Array
    ways: Array

    def counts(self) -> dict[str, int]:
        """For how many subjects each way was taken."""
        ways, counts = np.unique(self.ways, return_counts=True)
        return dict(zip(ways.tolist(), counts.tolist(), strict=True))


def hold_out(choices: Choices) -> HeldOut:
    """Every fifth trial, or whole blocks for a subject whose trials are mostly in short ones.

    Those are every fifth block, or the last of under five. A lone short block leaves nothing.
    """
    lengths = np.diff(choices.bounds)
    n_blocks = np.bincount(choices.owner)
    in_short_blocks = np.bincount(choices.owner, lengths * (lengths < SHORT_BLOCK))
    is_short = in_short_blocks > np.bincount(choices.owner, lengths) / 2
    ways = np.select([~is_short, n_blocks > 1], [TRIALS, BLOCKS], NOTHING)

    first_block = n_blocks.cumsum() - n_blocks
    block_number = np.arange(len(lengths)) - first_block[choices.owner] + 1
    every = np.minimum(n_blocks, _EVERY)[choices.owner]
    in_held_block = np.repeat(block_number % every == 0, lengths)
    is_fifth_trial = choices.trials["trial"].to_numpy() % _EVERY == 0

    by_trials = (ways == TRIALS)[choices.subject] & is_fifth_trial
    by_blocks = (ways == BLOCKS)[choices.subject] & in_held_block
    return HeldOut(by_trials | by_blocks, ways)
