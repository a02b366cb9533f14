"""Which trials are held out of a fit, so that it can be scored on choices that it has not seen."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...data.choices import Choices

_EVERY = 5  # trials, episodes or blocks
# In a shorter block every fifth trial is no sample of the block: it is a few late trials, or none.
SHORT_BLOCK = 20

TRIALS = "every fifth trial"
EPISODES = "every fifth episode"
BLOCKS = "whole blocks"
NOTHING = "nothing"


class HeldOut(NamedTuple):
    """Whether each trial is held out, and each subject's way, such as `TRIALS`."""

    trials: Array
    ways: Array

    def counts(self) -> dict[str, int]:
        """For how many subjects each way was taken."""
        ways, counts = np.unique(self.ways, return_counts=True)
        return dict(zip(ways.tolist(), counts.tolist(), strict=True))


def hold_out(choices: Choices) -> HeldOut:
    """Every fifth trial, or whole blocks for a subject whose trials are mostly in short ones.

    Those are every fifth block, or the last of under five. A lone short block leaves nothing.
    Episodes stand for trials where there are enough, since every fifth trial could be one link.
    Only scored trials are counted.
    """
    rows = np.flatnonzero(choices.scored)
    subject = choices.subject[rows]
    blocks, starts, lengths = np.unique(
        choices.sequence[rows], return_index=True, return_counts=True
    )
    owner = choices.owner[blocks]
    n_blocks = np.bincount(owner)
    in_short_blocks = np.bincount(owner, lengths * (lengths < SHORT_BLOCK))
    is_short = in_short_blocks > np.bincount(owner, lengths) / 2
    ways = np.select([~is_short, n_blocks > 1], [TRIALS, BLOCKS], NOTHING)

    in_fifth_episode = np.zeros(len(rows), bool)
    if choices.shown and choices.shown.leads_on:
        episode = choices.shown.ends.cumsum() - choices.shown.ends
        ends = np.diff(episode[rows], append=len(episode)) > 0
        n_episodes = np.bincount(subject, ends).astype(int)
        ways = np.where((ways == TRIALS) & (n_episodes >= SHORT_BLOCK), EPISODES, ways)
        of_earlier_subjects = (n_episodes.cumsum() - n_episodes)[subject]
        episode_number = ends.cumsum() - ends - of_earlier_subjects + 1
        in_fifth_episode = episode_number % _EVERY == 0

    first_block = n_blocks.cumsum() - n_blocks
    block_number = np.arange(len(lengths)) - first_block[owner] + 1
    every = np.minimum(n_blocks, _EVERY)[owner]
    in_held_block = np.repeat(block_number % every == 0, lengths)
    trial_number = np.arange(len(rows)) - np.repeat(starts, lengths) + 1
    is_fifth_trial = trial_number % _EVERY == 0

    by_trials = (ways == TRIALS)[subject] & is_fifth_trial
    by_blocks = (ways == BLOCKS)[subject] & in_held_block
    by_episodes = (ways == EPISODES)[subject] & in_fifth_episode
    is_held_out = np.zeros(len(choices.action), bool)
    is_held_out[rows] = by_trials | by_episodes | by_blocks
    return HeldOut(is_held_out, ways)
