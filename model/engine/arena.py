"""The trial cycle where organisms affect each other: everyone chooses before anyone is paid."""

import numpy as np

from ...core import Batch, Task, streams
from .cohort import Cohort
from .guards import guarded_choose, guarded_respond


class Arena:
    """One world for the whole population. `world.group` is each organism's group, from 0."""

    def __init__(self, task: Task, cohorts: list[Cohort], seed: int) -> None:
        sizes = [cohort.size for cohort in cohorts]
        self.world = Batch(streams.keys(seed, 0, sum(sizes)), task.repertoire())
        self.world.group = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        task.begin(self.world)
        self.seats = [(cohort, tile) for cohort in cohorts for tile in cohort.tiles]
        self._share_world()

    def _share_world(self) -> None:
        """Give each tile its part of the world, from which its records are made."""
        for _, tile in self.seats:
            tile.world = self.world.take(tile.ledger.number - 1)

    def advance(self, task: Task, trials: int) -> None:
        respond, world = guarded_respond(task), self.world
        players = [(tile, guarded_choose(cohort.rule)) for cohort, tile in self.seats]
        blocks = [tile.new_block(trials) for tile, _ in players]
        for row in range(trials):
            world.trial = blocks[0].first_trial + row
            action = np.concatenate([tile.act(choose, world.trial) for tile, choose in players])
            truth = action, *respond(world, action)
            told = action, *task.perceive(world, *truth)
            for (cohort, tile), block in zip(self.seats, blocks, strict=True):
                mine = slice(tile.ledger.number[0] - 1, tile.ledger.number[-1])
                tile.note(block, row, truth[0][mine], truth[1][mine], truth[2][mine])
                cohort.rule.learn(tile.organisms, told[0][mine], told[1][mine], told[2][mine])
                tile.ledger.trials += 1
        for (cohort, tile), block in zip(self.seats, blocks, strict=True):
            cohort.keep([block] if tile.tracked else [])
        self._share_world()
