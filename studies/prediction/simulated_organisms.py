"""Sampled organisms of one group, taken through a scenario by the engine's own trial cycle."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from ...core import Batch, Repertoire, RewardLaw, Rule, Task, limits, parameter, streams
from ...core.arrays import Array, Floats
from ...core.stimulus_state import STORED
from ...engine.cycle import RuleRunner, TrialCycle, run_trials
from ...engine.episodes import begin_world
from ...model import Scenario
from ...model.tasks.payoff_task import PayoffTask
from .intervals import intervals_of
from .sampling import GroupSampler

# Organisms are simulated a tile at a time, which bounds the memory.
_WIDEST_TILE = 2**14
_MOST_CELLS_IN_TILE = 2**20

# Work is counted in updates of one probability, which take about a nanosecond each.
_WORK_TO_CHOOSE_AND_PAY = 2  # for one organism
_WORK_TO_CALL = 15_000  # a trial's functions, however few the organisms
_SLOWER_WITH_STIMULI = 4  # a trial's work, as a multiple of the bandit's


class StationaryTask(PayoffTask):
    """A task that keeps one law of rewards for ever."""

    independent = trusted = True
    rewards: Any = parameter(..., "The law.")
    fixed_repertoire: Any = parameter(..., "The repertoire.")

    def repertoire(self) -> Repertoire:
        """The repertoire of the scenario's task."""
        repertoire: Repertoire = self.fixed_repertoire
        return repertoire

    def law(self, trial: int) -> RewardLaw:
        """The law of rewards, which does not depend on the trial."""
        law: RewardLaw = self.rewards
        return law


class Period(NamedTuple):
    """The rule and the task that hold after trial `after`, up to and including trial `end`."""

    after: int
    end: int
    rule: Rule
    task: Task


class SimulationDesign:
    """What a simulation of one group needs: its rules and tasks over time, and its sampler.

    Attributes:
        periods: The rules and tasks, in order. The last goes on past the scenario's end.
        n_probabilities: How many an organism has: one for each action and stimulus.
        width: The organisms in a tile.
    """

    def __init__(self, scenario: Scenario, index: int, sampler: GroupSampler) -> None:
        self.sampler = sampler
        self.n_actions = sampler.n_actions
        self.stimuli = scenario.task.repertoire().stimuli
        self.n_probabilities = self.n_actions * max(len(self.stimuli), 1)
        self.width = min(_WIDEST_TILE, max(_MOST_CELLS_IN_TILE // self.n_probabilities, 1))
        self.seed = [scenario.seed or 0, index]
        self.periods: list[Period] = []
        for interval in intervals_of(scenario, scenario.trials):
            rule = interval.scenario.groups[index].rule
            if self.stimuli:  # such a task goes through its phases by itself
                self.periods.append(
                    Period(interval.after, interval.end, rule, interval.scenario.task)
                )
                continue
            repertoire = interval.scenario.task.repertoire()
            after = interval.after
            for count, law in interval.scenario.task.spans(interval.after, interval.end):
                task = StationaryTask(rewards=law, fixed_repertoire=repertoire)
                self.periods.append(Period(after, after + count, rule, task))
                after += count

    def work(self, organisms: int, trials: int) -> float:
        """The cost of giving so many organisms of one tile so many trials."""
        per_organism = self.n_actions + _WORK_TO_CHOOSE_AND_PAY
        on_bandit = float(trials) * (organisms * per_organism + _WORK_TO_CALL)
        return _SLOWER_WITH_STIMULI * on_bandit if self.stimuli else on_bandit

    def work_to_add_up(self) -> float:
        """The cost of recording one tile: about that of a trial, and of reading each stimulus."""
        return self.work(self.width, 1) + self.width * self.n_actions * len(self.stimuli)


class SimulatedTile:
    """A batch of independent organisms. The same `number` always gives the same ones.

    Attributes:
        organisms: The state that the rule keeps.
        trial: The number of trials so far.
    """

    def __init__(self, design: SimulationDesign, number: int) -> None:
        rng = np.random.default_rng([*design.seed, number])
        self._sample = design.sampler.random_sample(design.width, rng)
        self._periods = deque(design.periods)
        first = design.periods[0]
        rule_seed, task_seed = rng.integers(limits.SEED, size=2).tolist()
        repertoire = first.task.repertoire()
        keys = streams.keys(rule_seed, 0, design.width)
        self.organisms = first.rule.newborn(keys, repertoire, self._sample.traits(first.rule))
        self._world = Batch(streams.keys(task_seed, 0, design.width), repertoire)
        begin_world(first.task, self._world)
        self.trial = 0

    @property
    def p(self) -> Floats:
        """The organisms' action probabilities, with shape (actions, organisms).

        With stimuli, each action has a row for each stimulus in turn.
        """
        p: Floats = getattr(self.organisms, STORED + "p", self.organisms.p)
        return p.reshape(-1, p.shape[-1])

    def run_to(self, last: int) -> None:
        """Run up to trial `last`, and take up the period that follows."""
        while self.trial < last:
            period = self._periods[0]
            is_final = len(self._periods) == 1
            until = last if is_final else min(last, period.end)
            runner = RuleRunner(period.rule, self.organisms)
            run_trials(
                TrialCycle(period.task, self._world, [runner], self.trial), until - self.trial
            )
            self.trial = until
            if until == period.end and not is_final:
                self._next_period()

    def keep(self, columns: Array) -> None:
        """Go on with only some of the organisms. For use in the last period."""
        self.organisms = self.organisms.take(columns)
        self._world = self._world.take(columns)

    def _next_period(self) -> None:
        """Give the organisms the traits of the next period."""
        old_rule = self._periods.popleft().rule
        rule = self._periods[0].rule
        if rule is not old_rule:
            self._sample.retune(self.organisms, old_rule, rule)
