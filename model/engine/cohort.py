"""A group at work: its organisms' state, held in tiles."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...core import Batch, InputError, Rule, Task, streams
from ...core.arrays import Array, Floats
from ...core.errors import within
from ..group import Group
from ..records.summary import Sums, pool, tile_sums
from .bayes_path import BayesPath
from .tile import Tile, TrialBlock

# Large enough that threads seldom wait for the GIL, and small enough to stay in the cache.
# Tiles never depend on the number of threads, so sums over them do not either.
TILE_BYTES = 2_400_000
_TRAITS, _RULE, _TASK = range(3)


def group_traits(group: Group, task: Task, seed: int, index: int) -> dict[str, Floats]:
    """The traits of the organisms of group number `index`."""
    with within("groups", index):
        return group.traits(task.repertoire_of(index), streams.derive_seed(seed, index, _TRAITS))


class Cohort:
    """The living organisms of one group.

    Attributes:
        first: The number of its first organism.
        log: The trials of its tracked organisms.
    """

    def __init__(
        self, model: Any, index: int, first: int, size: int, traits: dict[str, Floats], seed: int
    ) -> None:
        group: Group = model.groups[index]
        self.model, self.name = model, group.name
        self.rule: Rule = group.rule
        self.index, self.first, self.size = index, first, size
        self.repertoire = model.task.repertoire()
        self.tracked = min(model.record.organisms, size)
        self.tracked_numbers = first + np.arange(self.tracked)
        self.log: list[TrialBlock] = []
        self.past_events: Counter[str] = Counter()
        self.state_bytes = size * self.rule.bytes_per_organism(self.repertoire)
        self._width = math.ceil(size / math.ceil(self.state_bytes / TILE_BYTES)) if size else 1
        self._trait_seed = streams.derive_seed(seed, index, _TRAITS)
        seeds = [streams.derive_seed(seed, index, role) for role in (_RULE, _TASK)]
        self.tiles = [self._tile(start, traits, seeds) for start in range(0, size, self._width)]
        self._bayes = self._bayes_path()
        spread = size and model.evolution and getattr(self.rule, "start", None) == "uniform"
        self.starts = self.probabilities() if spread else traits.get("start")
        actions = self.repertoire.actions
        kinds = ("chose", "p", "sd", "absorbed", "bayes")
        self._columns = {kind: [f"{kind}_{action}" for action in actions] for kind in kinds}

    def _tile(self, start: int, traits: dict[str, Floats], seeds: list[int]) -> Tile:
        size = min(self._width, self.size - start)
        rule_key, task_key = (streams.keys(seed, start, size) for seed in seeds)
        state = {name: values[..., start : start + size] for name, values in traits.items()}
        task, world = self.model.task, Batch(task_key, self.repertoire)
        told = task.repertoire_of(self.index)
        organisms = self.rule.newborn(rule_key, told, state, self.model)
        if not task.together:
            task.begin(world)
        ledger = Batch(task_key, self.repertoire)
        ledger.number = self.first + start + np.arange(size)
        ledger.trials, ledger.total = np.zeros(size, np.int64), np.zeros(size)
        ledger.action, ledger.reward = np.full(size, -1, np.int32), np.full(size, np.nan)
        return Tile(organisms, world, ledger, max(0, min(size, self.tracked - start)))

    def _bayes_path(self) -> BayesPath | None:
        if not self.tiles or self.model.task.law(1) is None:
            return None
        if self.rule.bayes_rate(self.tiles[0].organisms) is None:
            return None
        return BayesPath(self.probabilities(), self._bayes_rates())

    def retune(self, rule: Rule, task: Task) -> list[str]:
        """Go on with other values, while the model has the old task. Returns the changed traits."""
        old, self.rule = self.rule, rule
        if self._bayes:
            self._bayes.at(self.model.trial - self.model.born_at, self.model.task)
        for tile in self.tiles:
            tile.organisms.repertoire = task.repertoire_of(self.index)
        changed = [name for name in rule.traits() if getattr(rule, name) != getattr(old, name)]
        for name in changed:
            values = rule.draw_trait(name, self.size, self._trait_seed)
            for n, tile in enumerate(self.tiles):
                getattr(tile.organisms, name)[:] = values[n * self._width :][: self._width]
        if self._bayes and rule != old:
            self._bayes = self._bayes.with_rates(self._bayes_rates())
        return changed

    def _bayes_rates(self) -> Floats:
        return self.gather(lambda tile: self.rule.bayes_rate(tile.organisms))

    def gather(self, read: Callable[[Tile], Any], count: int | None = None) -> Array:
        """One array from all the tiles, for the first `count` organisms or for all."""
        count = self.size if count is None else count
        tiles = self.tiles[: math.ceil(count / self._width)]
        parts = [read(tile)[..., : count - n * self._width] for n, tile in enumerate(tiles)]
        return np.concatenate(parts, axis=-1) if parts else np.empty(0)

    def probabilities(self, count: int | None = None) -> Floats:
        """Action probabilities, with shape (actions, organisms)."""
        return self.padded(self.gather(lambda tile: self.rule.probabilities(tile.organisms), count))

    def padded(self, p: Floats) -> Floats:
        """With a 0 for each of the task's actions that this group does not have."""
        missing = len(self.repertoire.actions) - len(p)
        return np.pad(p, [(0, missing), (0, 0)]) if missing else p

    def heritable(self, name: str) -> Floats:
        return self.starts if name == "start" and self.starts is not None else self.trait(name)

    def keep(self, blocks: list[TrialBlock]) -> None:
        """Log some trials, by the model's count and no longer by the organisms' age."""
        for block in blocks:
            block.first_trial += self.model.born_at
        self.log += blocks

    def trait(self, name: str) -> Floats:
        return self.gather(lambda tile: getattr(tile.organisms, name))

    def total_rewards(self) -> Floats:
        """What each organism has earned in its life."""
        return self.gather(lambda tile: tile.ledger.total)

    def last_actions(self) -> Array:
        """The index of each organism's latest action, which is -1 before its first trial."""
        return self.gather(lambda tile: tile.ledger.action)

    def task_state(self, name: str, count: int | None = None) -> Array:
        """An array that the task keeps on `world`, for the first `count` organisms or for all."""
        return self.gather(lambda tile: getattr(tile.world, name), count)

    def trials(self) -> int:
        """The trials that every organism has had."""
        return min(
            int(t.ledger.trials[0] if t.in_step else t.ledger.trials.min()) for t in self.tiles
        )

    def results(self) -> dict[str, Array]:
        """What the task has measured of each organism."""
        parts = [self.model.task.results(tile.world_now()) for tile in self.tiles]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def events(self) -> Counter[str]:
        return sum((tile.organisms.events for tile in self.tiles), self.past_events)

    def row(self, trial: int, sums: Iterable[Sums] | None = None) -> dict[str, float]:
        """The group's measures now. `sums` saves adding up its tiles again."""
        if not self.size:
            return {"size": 0}
        task, columns, trial = self.model.task, self._columns, trial - self.model.born_at
        parts = list(sums or (tile_sums(tile, self.rule, task) for tile in self.tiles))
        means, others = pool(parts)
        chose, p, sd, absorbed = means.tolist()
        row = {"size": self.size, "reward": others.pop("reward")}
        row.update(zip(columns["chose"], chose if trial else [math.nan] * len(chose), strict=True))
        if self.rule.has_probabilities():
            row.update(zip(columns["p"] + columns["sd"], p + sd, strict=True))
            if self._bayes:
                row.update(zip(columns["bayes"], self._bayes.at(trial, task).tolist(), strict=True))
            row.update(zip(columns["absorbed"], absorbed, strict=True))
            if (law := task.law(max(trial, 1))) is not None:
                row["expected_reward"] = float((means[1] * law.means).sum())
        return row | others

    # What follows serves `Organism`.

    def _locate(self, index: int) -> tuple[Tile, Array]:
        tile, column = divmod(index, self._width)
        return self.tiles[tile], np.array([column])

    def state_of(self, index: int) -> Batch:
        tile, column = self._locate(index)
        state = tile.organisms.take(column)
        state.trial = int(tile.ledger.trials[column[0]])
        return state

    def history_of(self, index: int) -> dict[str, Any]:
        tile, column = self._locate(index)
        ledger, world = tile.ledger.take(column), tile.world.take(column)
        world.trial = trial = int(ledger.trials[0])
        measured = {name: values[0] for name, values in self.model.task.results(world).items()}
        return measured | {
            "trial": trial,
            "total_reward": float(ledger.total[0]),
            "action": self.repertoire.actions[ledger.action[0]] if trial else None,
            "reward": float(ledger.reward[0]),
        }

    def set_trait(self, index: int, name: str, value: float) -> None:
        tile, column = self._locate(index)
        with within(name):
            self.rule.parameters()[name].check(float(value))
        getattr(tile.organisms, name)[column] = value

    def step_one(self, index: int) -> None:
        if self.model.task.together or self.model.evolution:
            raise InputError(
                "in a game or in evolution only the model can step: call model.step()."
            )
        self.model.prepare(1)
        tile, column = self._locate(index)
        self.keep(tile.advance_some(column, self.rule, self.model.task, 1))
