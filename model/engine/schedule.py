"""Who goes through the cycle when: tiles on threads, or everyone in one arena."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from ...core import Task
from .cohort import TILE_BYTES, Cohort
from .history import TrialBlock
from .tile import Tile

Map = Callable[..., Iterable[Any]]
"""The built-in `map`, or that of a pool of threads."""

# Return to Python about this often, so that progress shows and Ctrl-C is heard.
ORGANISM_TRIALS_PER_STRETCH = 100_000_000
MOST_TRIALS_PER_STRETCH = 5_000

# An organism that learns in Python takes about as long as this many compiled ones.
COST_IN_PYTHON = 1_000


def longest_stretch(cohorts: Sequence[Cohort]) -> int:
    """The most trials to run in one go."""
    work = sum(c.size * (COST_IN_PYTHON if c.rule.per_organism else 1) for c in cohorts)
    return min(max(1, ORGANISM_TRIALS_PER_STRETCH // work), MOST_TRIALS_PER_STRETCH)


@contextmanager
def threads_for(cohorts: Sequence[Cohort], threads: int) -> Iterator[Map]:
    """A `map` that uses threads, if they would help these cohorts."""
    in_python = any(cohort.rule.per_organism for cohort in cohorts)
    fits_one_tile = sum(cohort.state_bytes() for cohort in cohorts) <= TILE_BYTES
    if threads == 1 or in_python or fits_one_tile:
        yield map
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield pool.map


def advance_tiles(
    task: Task,
    cohorts: Sequence[Cohort],
    trials: int,
    each: Map,
    afterwards: Callable[[Cohort, Tile], None] | None,
) -> None:
    """Give organisms that do not affect each other `trials` more trials, a tile at a time.

    Args:
        task: What they face.
        cohorts: Who they are.
        trials: How many.
        each: Runs a function on each tile.
        afterwards: Is shown each tile at its end, while it is still in the cache.
    """

    def advance(job: tuple[Cohort, Tile]) -> list[TrialBlock]:
        cohort, tile = job
        blocks = tile.advance(cohort.rule, task, trials)
        if afterwards:
            afterwards(cohort, tile)
        return blocks

    jobs = [(cohort, tile) for cohort in cohorts for tile in cohort.tiles]
    for (cohort, _), blocks in zip(jobs, each(advance, jobs), strict=True):
        cohort.keep(blocks)
