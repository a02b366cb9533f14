"""The Mesa model."""

import time
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..agents.operant.probability_rule import starts_spread
from ..core import InputError, Task, limits, mesa_versions, streams
from ..core.errors import within
from ..core.interrupts import interrupts_held
from ..core.saving import State, up_to_date, with_version
from ..core.values import whole_number
from . import places
from .by_hand import ByHand
from .clock import Stride
from .design import (
    among_neighbours,
    check_parts,
    check_players,
    society_in_force,
    with_traits_in_play,
)
from .engine import schedule, seeds
from .engine.arena import Arena
from .engine.cohort import Cohort, Newborns, founders_of
from .engine.onlookers import Onlookers
from .entanglement import find_entangled
from .evolution import Evolution
from .footprint import make_room, record_bytes, state_bytes
from .group import Group
from .records import tables
from .records.census import census
from .records.own_collector import share
from .records.record import Record
from .records.recorder import Recorder
from .society.seating import Seating, seated
from .society.society import Society, as_society
from .society.spaces import is_space

# Attributes that belong to a run under way on this machine.
_PASSING = ("_stride", "_stepping", "_in_trial", "_pace")


class Population(ByHand):
    """Groups of organisms that face one task, as a Mesa model.

    Args:
        task: What they face.
        groups: Who they are.
        rng: The seed. If it is None, one is drawn and kept as `run_seed`.
        society: Who sees whom: a `Society`, a NetworkX graph, or a Mesa grid or network. Without
            one, neighbours are those of a game's own grid or graph, or else everyone.
        record: How much `run` records.
        evolution: How one generation gives rise to the next, if it does.
        lifetime: The trials of one generation. The task starts afresh for each.
        model_reporters: More reporters for the `DataCollector`, as Mesa takes them.
        agent_reporters: Reporters for each agent.

    Attributes:
        actions: The names of the task's actions.
        datacollector: A Mesa `DataCollector` with each group's measures.
        generation: The living generation's number, from 1.
        born_at: The trial after which the living generation was born.

    Raises:
        InputError: A group cannot face the task, or the population would not fit in memory.
    """

    _entangled: Collection[int] = ()  # the numbers of those groups

    _given_society: Society | None = None
    _space_is_checked = False

    def __init__(
        self,
        task: Task,
        groups: Iterable[Group],
        rng: int | np.random.Generator | None = None,
        *,
        society: Any = None,
        record: Record | None = None,
        evolution: Evolution | None = None,
        lifetime: int | None = None,
        model_reporters: Mapping[str, Any] | None = None,
        agent_reporters: Mapping[str, Any] | None = None,
    ) -> None:
        self.run_seed = seeds.as_seed(rng)
        super().__init__(rng=self.run_seed)
        self.task = task
        self.groups = [groups] if isinstance(groups, Group) else list(groups)
        self.record = record or Record()
        self.evolution = evolution
        self.lifetime = whole_number(lifetime, "lifetime", 1, limits.TRIALS) if evolution else 0

        check_parts(task, self.groups)
        make_room(self, state=state_bytes(task, self.groups))
        with within("society"):
            given = as_society(society)
        given = places.numbered_as_game(task, given, [group.size for group in self.groups])
        self._given_society = given
        self.groups = with_traits_in_play(self.groups, given, evolution)
        self._society = society_in_force(task, self.groups, given, evolution)
        self.task = among_neighbours(task, self.groups, given)
        check_players(self.task, self.groups, evolution, self.lifetime)

        self.actions = task.repertoire().actions
        self.generation = 1
        self.born_at = 0
        self.past_generations: list[dict[str, Any]] = []
        self._found()

        self.recorder = Recorder(self, model_reporters or {}, agent_reporters or {})
        self.datacollector = self.recorder.collector
        self.recorder.collect()
        self._departures.settle(self)

    @property
    def society(self) -> Any:
        """Who sees whom, if that was given or matters to the organisms. It cannot change."""
        return vars(self).get("society", self._society)

    @society.setter
    def society(self, value: Any) -> None:
        advice = (
            "Give it as Population(..., society=...). For neighbours that change, put a `Learner` "
            "in a Mesa model of your own."
        )
        if self._society or isinstance(value, Society):
            raise InputError(f"is settled when the model is made. {advice}", "society")
        if is_space(value):
            warnings.warn(f"This `society` gives nobody neighbours. {advice}", stacklevel=2)
        self.__dict__["society"] = value  # a program may have it as its own name

    @property
    def trial(self) -> int:
        """The number of trials that every organism has had."""
        if self._has_leavers:
            self._settle_removals()
        ages = [tile.fewest_trials() for cohort in self.cohorts for tile in cohort.tiles]
        return self.born_at + (min(ages) if ages else self._age_without_organisms)

    def step(self) -> None:
        """One trial for everyone, and a row in the `DataCollector`."""
        self._advance(self._stride)
        if self._stride.collects:
            self.recorder.collect()
        self._after_trials()

    def run(
        self, trials: int, threads: int | None = None, progress: Callable[[int], None] | None = None
    ) -> None:
        """Run `trials` more trials at full speed, collecting at the recording interval and the end.

        The organisms end as that many calls of `step` would leave them. If a subclass has a `step`
        of its own, it is called on every trial. After Ctrl-C everyone has had `model.trial`
        trials, and the run can go on from there. Mesa's events fire on their own trials, and the
        run ends early if `running` is set to False.

        Args:
            trials: How many.
            threads: By default, one for each core. The result does not depend on it.
            progress: Called now and then with the number of trials just finished.

        Raises:
            InputError: The records would not fit in memory.
        """
        trials = whole_number(trials, "trials", 0, limits.TRIALS)
        if threads is not None:
            threads = whole_number(threads, "threads", 1, limits.THREADS)
        make_room(self, records=record_bytes(self.task, self.groups, self.record, trials))
        if self._stopped_by_hand:
            warnings.warn(
                "No trial was run, since `running` is False. Set it to True.", stacklevel=2
            )
            return
        self._before_steps()
        with schedule.threads_for(self.cohorts, threads) as each, interrupts_held() as let_through:
            self._take_steps(self._run_strides, trials, each, progress, let_through)

    def _run_strides(
        self,
        trials: int,
        each: schedule.Map,
        progress: Callable[[int], None] | None,
        let_interrupt_through: Callable[[], None],
    ) -> None:
        # A user's code may read the clock, schedule an event or stop the run on any trial.
        one_by_one = self._has_own_step() or schedule.goes_trial_by_trial(self.cohorts)
        while trials and not self._stopped_by_hand:
            every = self.record.every
            until_row = min(trials, every - self.trial % every) if every > 1 else 1
            count = 1 if one_by_one else min(until_row, self._pace.trials)
            if count > 1:
                count = max(1, mesa_versions.quiet_steps(self, count))
            begun = time.perf_counter()
            self._take(Stride(count, count == until_row, each), count)
            self._pace.learn(count, begun)
            trials -= count
            if progress:
                progress(count)
            let_interrupt_through()
        if trials and not self.recorder.is_up_to_date():
            self.recorder.collect()

    def _before_steps(self) -> None:
        self._settle_removals()
        if not self._space_is_checked:  # once, since it takes as long as many trials
            places.require_same_space(self.task, self._society)
            self._space_is_checked = True
        if self.datacollector is not self.recorder.collector:
            share(self.datacollector)
        super()._before_steps()

    @cached_property
    def _pace(self) -> schedule.Pace:
        return schedule.Pace()

    def _advance(self, stride: Stride) -> None:
        """Run a stride's trials. They are parted where something is due."""
        remaining = stride.trials
        most = 1 if schedule.goes_trial_by_trial(self.cohorts) else remaining
        while remaining:
            self._settle_removals()
            count = self.prepare(min(remaining, most))
            onlookers = self._onlookers()
            count = 1 if onlookers else count
            remaining -= count
            self._in_trial = True
            try:
                self._play(count, stride, stride.collects and not remaining, onlookers)
            except BaseException as error:
                self._fault = repr(error)
                raise
            finally:
                self._in_trial = False
            self._age_without_organisms += count

    def _play(
        self, trials: int, stride: Stride, collects: bool, onlookers: Onlookers | None
    ) -> None:
        show = onlookers.show if onlookers else None
        if self._arena:
            if show:
                list(stride.each(show, [tile for c in self.cohorts for tile in c.tiles]))
            self._arena.advance(self.task, self.cohorts, trials)
        else:
            add_up = self.recorder.add_up if collects and not self._entangled else None
            schedule.advance_tiles(self.task, self.cohorts, trials, stride.each, show, add_up)

    def prepare(self, trials: int) -> int:
        """Do what is due before the next trial. Returns how many of `trials` can then run on."""
        self._departures.settle(self)
        if not self.evolution or not any(cohort.size for cohort in self.cohorts):
            return trials
        if self.trial == self.born_at + self.lifetime:
            self._next_generation(self.evolution)
        return min(trials, self.born_at + self.lifetime - self.trial)

    # What follows brings generations to life.

    def _found(self) -> None:
        """Bring the first generation to life."""
        self._next_number = sum(group.size for group in self.groups) + 1
        founders = [
            founders_of(group, index, self.task, self.run_seed)
            for index, group in enumerate(self.groups)
        ]
        self._entangled = find_entangled(self.task, self.groups, founders)
        self._populate(founders, self.run_seed, self._seat(founders, self.run_seed))
        if self.evolution:
            self._founders = founders
            for newborns, cohort in zip(founders, self.cohorts, strict=True):
                if cohort.starts is not None:
                    newborns.traits["start"] = cohort.starts

    def _next_generation(self, evolution: Evolution) -> None:
        parents = self.cohorts
        seed = seeds.offspring_seed(self._seed_in_use, self.generation)
        rng = np.random.default_rng(seed)
        if self.generation == 1:
            evolution._require_selection(parents)
        seating = self._seating
        if seating and evolution._is_in_place:
            offspring, seating = evolution._offspring_in_place(
                self.task, parents, self._founders, rng, seating
            )
        else:
            offspring = evolution.offspring(parents, self._founders, rng)
            seating = self._seat(offspring, seed, at_random=True)
        self.past_generations += self.census()
        self._retire()
        self.born_at = self.trial
        self.generation += 1
        self._populate(offspring, seed, seating)
        for cohort, parent in zip(self.cohorts, parents, strict=True):
            cohort.log = parent.log
            cohort.past_events = parent.events()
        self._settle_removals()

    def _seat(
        self, generation: list[Newborns], seed: int, at_random: bool = False
    ) -> Seating | None:
        if self._society is None:
            return None
        sizes = [newborns.size for newborns in generation]
        # A game with places of its own seats its players alike, with or without a society.
        branch = seeds.arena_seed if places.is_spatial(self.task) else seeds.seating_seed
        return seated(self._society, sizes, streams.keys(branch(seed), 0, sum(sizes)), at_random)

    def _populate(self, generation: list[Newborns], seed: int, seating: Seating | None) -> None:
        self._seating = seating
        cohorts = []
        first = 1
        for index, newborns in enumerate(generation):
            entangled = index in self._entangled
            tracked = self.record.organisms
            with self._numbering(self.groups[index].rule, range(first, first + newborns.size)):
                cohort = Cohort(self, index, first, newborns, seed, tracked, entangled)
            if self.evolution and cohort.size and starts_spread(cohort.rule):
                cohort.starts = cohort.probabilities()
            cohorts.append(cohort)
            first += cohort.size
        self.cohorts = cohorts
        self._arena = None
        if self.task.together:
            self._arena = Arena(self.task, cohorts, seeds.arena_seed(seed), seating)
        self._enrol(cohorts)

    def population_table(self) -> pd.DataFrame:
        """One row for each recorded trial and group."""
        return tables.population_table(self)

    def trials_table(self) -> pd.DataFrame:
        """One row for each tracked organism and trial."""
        return tables.trials_table(self)

    def stimuli_table(self) -> pd.DataFrame:
        """One row for each recorded trial, group and stimulus. It is empty without stimuli."""
        return tables.stimuli_table(self)

    def paths_table(self) -> pd.DataFrame:
        """One row for each tracked organism and recorded trial, with its probabilities."""
        return tables.paths_table(self)

    def organisms_table(self) -> pd.DataFrame:
        """One row for each organism, as it is now."""
        self._settle_removals()
        return tables.organisms_table(self)

    def memories_table(self) -> pd.DataFrame:
        """What the first organism of each group of sequence learners remembers."""
        self._settle_removals()
        return tables.memories_table(self)

    def generations_table(self) -> pd.DataFrame:
        """One row for each generation and group."""
        return pd.DataFrame(self.past_generations + self.census())

    def census(self) -> list[dict[str, Any]]:
        """The living generation's share and traits, for each group."""
        self._settle_removals()
        return census(self.generation, self.cohorts)

    def __getstate__(self) -> State:
        # Mesa and subclasses keep attributes here too, so nearly all are saved.
        return with_version(
            {name: kept for name, kept in vars(self).items() if name not in _PASSING}
        )

    def __setstate__(self, state: State) -> None:
        self.__dict__.update(up_to_date(type(self), state))
        self._guard_step()
