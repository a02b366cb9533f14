"""The Mesa model."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import mesa
import numpy as np
import pandas as pd

from ..agents import AgentRule, Organism
from ..core import InputError, Task, limits, streams
from ..core.errors import within
from ..core.values import require_distinct
from .engine.arena import Arena
from .engine.cohort import TILE_BYTES, Cohort, group_traits
from .engine.tile import Tile, TrialBlock
from .evolution import Brood, Evolution, census
from .footprint import record_bytes, require_room, state_bytes
from .group import Group
from .records import tables
from .records.recorder import Record, Recorder
from .records.summary import Sums, tile_sums

Map = Callable[..., Iterable[Any]]


class Population(mesa.Model):  # type: ignore[misc]
    """Groups of organisms that face one task.

    Args:
        task: What they face.
        groups: Who they are.
        rng: The seed. If it is None, one is drawn and kept as `run_seed`.
        record: How much `run` records.
        evolution: How one generation gives rise to the next, if it does.
        lifetime: The trials of one generation. The task starts afresh for each.
        model_reporters: More reporters for the `DataCollector`, as Mesa takes them.
        agent_reporters: Reporters for each agent.
    """

    def __init__(
        self,
        task: Task,
        groups: Iterable[Group],
        rng: int | np.random.Generator | None = None,
        *,
        record: Record | None = None,
        evolution: Evolution | None = None,
        lifetime: int | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
    ) -> None:
        self.run_seed = _as_seed(rng)
        super().__init__(rng=self.run_seed)
        self.task, self.record = task, record or Record()
        self.groups = [groups] if isinstance(groups, Group) else list(groups)
        self.evolution = evolution
        self.lifetime = _whole(lifetime, "lifetime", 1, limits.TRIALS) if evolution else 0
        check_cast(task, self.groups)
        require_room(state_bytes(task, self.groups), 0)
        check_players(task, self.groups, evolution, self.lifetime)
        self.actions = task.repertoire().actions
        self._leap: Callable[[], None] | None = None
        self._unborn: list[Cohort] = []
        self._next_number = sum(group.size for group in self.groups) + 1
        self.cohorts: list[Cohort] = []
        self.generation, self.born_at = 1, 0
        self.past_generations: list[dict[str, Any]] = []
        broods = [
            (g.size, group_traits(g, task, self.run_seed, n)) for n, g in enumerate(self.groups)
        ]
        self._populate(broods, self.run_seed)
        if evolution:
            self._founders = [
                (size, traits | ({} if cohort.starts is None else {"start": cohort.starts}))
                for (size, traits), cohort in zip(broods, self.cohorts, strict=True)
            ]
        self.recorder = Recorder(self, model_reporters or {}, agent_reporters or {})
        self.datacollector = self.recorder.collector
        self.recorder.collect()

    def _populate(self, broods: list[Brood], seed: int) -> None:
        firsts = itertools.accumulate((size for size, _ in broods), initial=1)
        self.cohorts = [
            Cohort(self, n, next(firsts), *brood, seed) for n, brood in enumerate(broods)
        ]
        arena_seed = streams.derive_seed(seed, limits.GROUPS)
        self._arena = Arena(self.task, self.cohorts, arena_seed) if self.task.together else None
        for cohort in self.cohorts:
            if isinstance(cohort.rule, AgentRule):
                self._adopt(cohort)
        self._unborn = [c for c in self.cohorts if not isinstance(c.rule, AgentRule)]

    @property
    def trial(self) -> int:
        """The number of trials that every organism has had."""
        return self.born_at + min(cohort.trials() for cohort in self.cohorts if cohort.size)

    def step(self) -> None:
        """One trial for everyone, and a row in the `DataCollector`."""
        leap, self._leap = self._leap, None
        if leap:
            leap()
        else:
            self._advance(1, map, None)

    def run(
        self, trials: int, threads: int | None = None, progress: Callable[[int], None] | None = None
    ) -> None:
        """Run `trials` more trials at full speed, collecting at the recording interval and the end.

        Args:
            trials: How many.
            threads: By default, one for each core. The result does not depend on it.
            progress: Called now and then with the number of trials just finished.
        """
        trials = _whole(trials, "trials", 0, limits.TRIALS)
        threads = _whole(cores() if threads is None else threads, "threads", 1, limits.THREADS)
        require_room(0, record_bytes(self.task, self.groups, self.record, trials))
        in_python = any(group.rule.per_organism for group in self.groups)
        worthwhile = sum(c.state_bytes for c in self.cohorts) > TILE_BYTES and not in_python
        with ThreadPoolExecutor(threads) as pool:
            each = pool.map if threads > 1 and worthwhile else map
            while trials:
                count = min(trials, self.record.every - self.trial % self.record.every)
                # Each collection needs a tick of Mesa's clock, which only `step` can give.
                self._leap = partial(self._advance, count, each, progress)
                self.step()
                if self._leap:  # a subclass's own `step` ran one trial its own way
                    self._leap, count = None, 1
                trials -= count

    def _advance(self, trials: int, each: Map, progress: Callable[[int], None] | None) -> None:
        """Run some trials and collect, in stretches short enough to report and to interrupt."""
        work = sum(c.size * (1_000 if c.rule.per_organism else 1) for c in self.cohorts)
        stretch = min(max(1, 100_000_000 // work), 5_000)
        sums: dict[Cohort, list[Sums]] = defaultdict(list)
        while trials:
            count = self.prepare(min(trials, stretch))
            trials -= count
            if self._arena:
                self._arena.advance(self.task, count)
            else:
                jobs = [(cohort, tile) for cohort in self.cohorts for tile in cohort.tiles]
                done = each(partial(self._advance_tile, count, trials == 0), jobs)
                for (cohort, _), (blocks, summed) in zip(jobs, done, strict=True):
                    cohort.keep(blocks)
                    sums[cohort] += summed
            if progress:
                progress(count)
        self.recorder.collect([sums[cohort] for cohort in self.cohorts])

    def prepare(self, trials: int) -> int:
        """Do what is due before the next trial. Returns how many of `trials` can then run on."""
        if not self.evolution:
            return trials
        if self.trial == self.born_at + self.lifetime:
            self._next_generation(self.evolution)
        return min(trials, self.born_at + self.lifetime - self.trial)

    def _next_generation(self, evolution: Evolution) -> None:
        self.past_generations += self.census()
        parents, seed = (
            self.cohorts,
            streams.derive_seed(self.run_seed, limits.GROUPS, self.generation),
        )
        broods = evolution.offspring(parents, self._founders, np.random.default_rng(seed))
        everyone = sum(parent.size for parent in parents)
        for agent in [a for a in super().agents if a.unique_id <= everyone]:
            self.deregister_agent(agent)
        self.generation, self.born_at = self.generation + 1, self.trial
        self._populate(broods, seed)
        for cohort, parent in zip(self.cohorts, parents, strict=True):
            cohort.log, cohort.past_events = parent.log, parent.events()

    def census(self) -> list[dict[str, Any]]:
        """The living generation's share and traits, for each group."""
        return census(self.generation, self.cohorts)

    def generations_table(self) -> pd.DataFrame:
        """One row for each generation and group."""
        return pd.DataFrame(self.past_generations + self.census())

    def _advance_tile(
        self, trials: int, add_up: bool, job: tuple[Cohort, Tile]
    ) -> tuple[list[TrialBlock], list[Sums]]:
        cohort, tile = job
        blocks = tile.advance(cohort.rule, self.task, trials)
        return blocks, [tile_sums(tile, cohort.rule, self.task)] if add_up else []

    def population_table(self) -> pd.DataFrame:
        """One row for each recorded trial and group."""
        return tables.population_table(self)

    def trials_table(self) -> pd.DataFrame:
        """One row for each tracked organism and trial."""
        return tables.trials_table(self)

    def paths_table(self) -> pd.DataFrame:
        """One row for each tracked organism and recorded trial, with its probabilities."""
        return tables.paths_table(self)

    def organisms_table(self) -> pd.DataFrame:
        """One row for each organism, as it is now."""
        return tables.organisms_table(self)

    def memories_table(self) -> pd.DataFrame:
        """What the first organism of each group of sequence learners remembers."""
        return tables.memories_table(self)

    # Agent objects are made on first use, since a million of them take seconds.

    @property
    def agents(self) -> Any:
        self._make_agents()
        return super().agents

    @property
    def agents_by_type(self) -> Any:
        self._make_agents()
        return super().agents_by_type

    @property
    def agent_types(self) -> Any:
        self._make_agents()
        return super().agent_types

    def register_agent(self, agent: Any) -> None:
        super().register_agent(agent)
        # Mesa 3.3 counts agents in a table on the class, which would keep every model alive.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
        if isinstance(agent, Organism):
            agent.unique_id = agent._home.first + agent._index
        else:
            agent.unique_id = self._next_number
            self._next_number += 1

    def _make_agents(self) -> None:
        cohorts, self._unborn = self._unborn, []
        for cohort in cohorts:
            for index in range(cohort.size):
                Organism(self, cohort, index)

    def _adopt(self, cohort: Cohort) -> None:
        """Let a group's plain Mesa agents stand where its organisms would."""
        for index, host in enumerate(
            host for tile in cohort.tiles for host in tile.organisms.minds
        ):
            host.agent.unique_id, host.agent.group = cohort.first + index, cohort.name
            host.agent.step = partial(cohort.step_one, index)


def check_cast(task: Task, groups: list[Group]) -> None:
    """Refuse a task and groups that cannot make a population."""
    if not isinstance(task, Task):
        raise InputError(f"must be a task, such as Bandit(means=[0.5, 0.3]), not {task!r}.", "task")
    if not 0 < len(groups) <= limits.GROUPS or not all(isinstance(g, Group) for g in groups):
        raise InputError(f"give from 1 to {limits.GROUPS} groups, each with a rule.", "groups")
    require_distinct([group.name for group in groups], "groups")


def check_players(
    task: Task, groups: list[Group], evolution: Evolution | None, lifetime: int
) -> None:
    """Refuse groups that the task cannot seat, or that cannot evolve on it."""
    with within("task"):
        task.check_players([group.size for group in groups], evolution is not None)
    if evolution:
        evolution.check(task, groups, lifetime)


@cache
def cores() -> int:
    """The cores that this process may use."""
    import joblib  # slow to import

    return int(joblib.cpu_count())


def _as_seed(rng: Any) -> int:
    if rng is None:
        return streams.fresh_seed()
    if isinstance(rng, np.random.Generator | np.random.BitGenerator | np.random.SeedSequence):
        return int(np.random.default_rng(rng).integers(limits.SEED))
    return _whole(rng, "seed", 0, limits.SEED)


def _whole(value: Any, key: str, low: int, high: int) -> int:
    if not (hasattr(value, "__index__") and low <= value <= high):
        raise InputError(f"must be a whole number from {low} to {high:,}, not {value!r}.", key)
    return operator.index(value)
