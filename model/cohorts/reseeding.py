"""Giving living organisms the random streams of another seed."""

from collections.abc import Sequence

from ...agents import AgentRule
from ...core import Batch, Task, streams
from ...core.arrays import Keys
from ...core.batch import context_of
from ...engine.seeds import group_seeds
from .arena import Arena, arena_keys
from .cohort import Cohort


def reseed(task: Task, cohorts: Sequence[Cohort], arena: Arena | None, seed: int) -> None:
    """From now on, draw what a generation that was born with this seed would on the same trials."""
    for cohort in cohorts:
        seeds = group_seeds(seed, cohort.index)
        rule_keys = streams.keys(seeds.rule, 0, cohort.born)
        task_keys = streams.keys(seeds.task, 0, cohort.born)
        for tile in cohort.tiles:
            indices = tile.tally.number - cohort.first
            context_of(tile.organisms).key = rule_keys[indices]
            if isinstance(cohort.rule, AgentRule):
                for learner, key in zip(tile.organisms.minds, rule_keys[indices], strict=True):
                    learner.seed(int(key))
            if arena:  # the tile has only a copy of its part
                context_of(tile.world).key = task_keys[indices]
            else:
                _reseed_world(task, tile.world, task_keys[indices])
    if arena:
        _reseed_world(task, arena.world, arena_keys(task, [each.born for each in cohorts], seed))


def _reseed_world(task: Task, world: Batch, keys: Keys) -> None:
    context_of(world).key = keys
    task.reseed(world)
