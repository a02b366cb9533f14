"""The likelihood of choices: the simulation's own trial cycle, with recorded actions for draws."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...core import Batch
from ...core.arrays import Array, Floats
from ...core.machine import cores
from ...model.engine.cycle import Players, Scene, play
from ..choices.choices import Choices
from .replay import Observer, RecordedTask, Replay
from .space import Space

_COLUMNS_PER_TILE = 16_000
# Columns whose sequences have ended are dropped once fewer than this share go on.
_LEAST_SHARE_GOING = 0.8
_LOSS_OF_NAN = 1e300


def losses(
    space: Space,
    choices: Choices,
    subjects: Array,
    unit: Floats,
    counted: Array | None = None,
    observe: Observer | None = None,
) -> Floats:
    """The negative log-likelihood of each candidate, which is a subject and a point of the space.

    Each block of each candidate is one column of a batch, and all advance together.

    Args:
        space: The rule.
        choices: The data.
        subjects: Each candidate's subject.
        unit: Each candidate's point, with shape (candidates, free parameters).
        counted: The trials that count. The rule learns from all.
        observe: Is shown the rule's state before each choice.
    """
    candidate, sequence = _columns(choices, subjects)
    counts = np.ones(len(choices.action), bool) if counted is None else counted

    def tile_losses(columns: Array) -> Floats:
        traits = space.values(unit[candidate[columns]])
        lapse = traits.pop("lapse")
        replay = Replay(space.rule, choices, sequence[columns], lapse, counts, observe)
        _play_through(space, traits, replay, len(columns))
        return np.asarray(np.nan_to_num(replay.losses(), nan=_LOSS_OF_NAN))

    n_tiles = math.ceil(len(sequence) / _COLUMNS_PER_TILE)
    tiles = np.array_split(np.arange(len(sequence)), n_tiles)
    with ThreadPoolExecutor(cores()) as pool:
        each = pool.map if n_tiles > 1 and not observe else map
        by_column = np.concatenate(list(each(tile_losses, tiles)))
    return np.asarray(np.bincount(candidate, by_column, len(subjects)), np.float64)


def _columns(choices: Choices, subjects: Array) -> tuple[Array, Array]:
    """Each column's candidate and its sequence, with the longest sequences first."""
    first_sequences = np.searchsorted(choices.owner, np.arange(len(choices.subjects) + 1))
    n_blocks = np.diff(first_sequences)[subjects]
    candidate = np.repeat(np.arange(len(subjects)), n_blocks)
    first_columns = n_blocks.cumsum() - n_blocks
    block = np.arange(len(candidate)) - first_columns[candidate]
    sequence = first_sequences[subjects][candidate] + block
    order = np.argsort(-np.diff(choices.bounds)[sequence], kind="stable")
    return candidate[order], sequence[order]


def _play_through(space: Space, traits: dict[str, Floats], replay: Replay, size: int) -> None:
    keys = np.zeros(size, np.uint64)
    batch = space.rule.newborn(keys, space.repertoire, traits)
    task = RecordedTask(told=space.repertoire)
    world = Batch(keys, space.repertoire)
    world.replay = replay
    done = 0
    while done < len(replay.going):
        if replay.going[done] < size:
            size = replay.going[done]
            batch = Batch.take(batch, np.arange(size))
        last = int(np.count_nonzero(replay.going >= _LEAST_SHARE_GOING * size))
        players = Players(space.rule, batch, choose=replay.choose)
        play(Scene(task, world, [players], done), last - done)
        done = last
