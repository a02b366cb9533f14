"""The coupled replicator equations for a group on a task with stimuli, or why they do not apply."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ... import theory
from ...agents import LinearOperator
from ...core.arrays import Array, Floats
from ...core.traits import is_function
from ...model import Scenario, TwoStep
from ...model.tasks.phases import AFTER, WINDOW
from ...model.tasks.state_task import StateTask
from ...theory.episodes import RepeatedStimulus, next_states, reverse_topological_order
from .intervals import COPYING, copies, intervals_of, rules_of
from .sampling import GroupSampler

# The points that stand for drawn starts and rates. Each has equations of its own to be solved.
_EVEN_POINTS = 2**12
# Organisms × states × actions. More would take minutes.
_MOST_CELLS = 2**21
# A step that passes 0 or 1 by less than this is rounding, and not clipping.
_ROUNDING = 1e-9


class _Span(NamedTuple):
    """Some trials with one rule, in one phase of one task."""

    rule: LinearOperator
    task: StateTask
    phase: int
    trials: int


class _Range(NamedTuple):
    """The least and the most of something."""

    least: float
    most: float


def replicator_path(
    scenario: Scenario, index: int, sampler: GroupSampler, trials: Array
) -> Floats | str:
    """The mean of each organism's own equations, or a sentence on why they do not apply.

    The mean has shape (actions, stimuli, trials).
    """
    obstacle = _obstacle_of_rule(scenario, index) or _obstacle_of_task(scenario)
    if obstacle:
        return obstacle
    sample = sampler.even_sample(_EVEN_POINTS)
    stretches = []
    under_way: set[int] = set()  # a new phase finds some organisms within an episode
    for span in _spans(scenario, index):
        episodes = _episodes_of(span.task, span.phase)
        if episodes.rewards.size * len(sample.places) > _MOST_CELLS:
            return "with so many states and so many different organisms, they would take too long"
        try:
            order = reverse_topological_order(episodes, under_way)
        except RepeatedStimulus as error:
            name = span.task.repertoire().stimuli[error.stimulus]
            return f"{name} can be met twice in an episode, which their derivation does not cover"
        under_way = {then for state in order for then in next_states(episodes, state).tolist()}

        floor, ceiling = span.rule.reward_range or (0.0, 1.0)
        rates = sample.traits(span.rule)["rate"] / (ceiling - floor)
        clipping = _clipping(_reinforcers(span, episodes, order), floor, rates.max())
        if clipping:
            return clipping
        stretches.append(theory.ChainStretch(episodes, rates, span.trials))
    return theory.chain_paths(sample.starts, stretches, trials, span.rule.credit)


def _obstacle_of_rule(scenario: Scenario, index: int) -> str | None:
    """Why the equations are not those of a group's rule, or None if they are."""
    if copies(scenario, index):
        return COPYING
    for rule in rules_of(scenario, index):
        # The exact type, since a subclass may learn in some other way.
        if type(rule) is not LinearOperator:
            return f"they are of the linear operator, not of {rule.label}"
        if is_function(rule.rate):
            return "the rate is a function of p"
    return None


def _obstacle_of_task(scenario: Scenario) -> str | None:
    """Why the task's tables are not the same for all organisms, or None if they are."""
    task = scenario.task
    if isinstance(task, TwoStep):
        return "in two-step each organism has chances of reward of its own"
    assert isinstance(task, StateTask)
    # The criterion of the last phase is only measured. It starts nothing.
    if task.plan[WINDOW, :-1].any():
        return "a criterion starts a phase, at a different time for each organism"
    return None


def _spans(scenario: Scenario, index: int) -> Iterator[_Span]:
    """The group's trials, cut at each change and at the start of each phase."""
    for interval in intervals_of(scenario, scenario.trials):
        rule = interval.scenario.groups[index].rule
        task = interval.scenario.task
        assert isinstance(rule, LinearOperator)
        assert isinstance(task, StateTask)
        bounds = np.append(task.plan[AFTER], interval.end).clip(interval.after, interval.end)
        for phase, count in enumerate(np.diff(bounds).tolist()):
            if count > 0:
                yield _Span(rule, task, phase, count)


def _of_phase(task: StateTask, cells: Array, phase: int) -> Array:
    """One phase's part of a table, with shape (states, actions)."""
    return np.asarray(cells.reshape(task.plan.shape[1], len(task.tables.shows), -1)[phase])


def _episodes_of(task: StateTask, phase: int) -> theory.Episodes:
    """One phase of a task, as theory takes it."""
    from scipy import sparse  # slow to import

    tables = task.tables
    mean_rewards = _of_phase(task, tables.rewards, phase) * _of_phase(task, tables.chances, phase)
    lotteries = _of_phase(task, tables.leads, phase).ravel()
    leads = sparse.lil_array((len(lotteries), len(tables.shows)))
    for cell in np.flatnonzero(lotteries >= task.plan.shape[1]):  # the others end the episode
        chances = tables.chances_of(lotteries[cell])
        possible = np.flatnonzero(chances)
        leads[cell, possible] = chances[possible]
    return theory.Episodes(tables.chances_of(phase), mean_rewards, leads, tables.shows)


def _reinforcers(span: _Span, episodes: theory.Episodes, order: list[int]) -> _Range:
    """The least and the most by which any choice can be reinforced."""
    rewards = _of_phase(span.task, span.task.tables.rewards, span.phase)
    chances = _of_phase(span.task, span.task.tables.chances, span.phase)
    if_lucky = np.where(chances > 0, rewards, 0)
    if_unlucky = np.where(chances < 1, 0, rewards)
    least = np.minimum(if_lucky, if_unlucky)
    most = np.maximum(if_lucky, if_unlucky)
    if span.rule.credit == "episode":
        leads = episodes.leads
        n_actions = rewards.shape[1]
        for state in order:
            for action in range(n_actions):
                row = state * n_actions + action
                following = leads.indices[leads.indptr[row] : leads.indptr[row + 1]]
                if len(following):
                    least[state, action] += least[following].min()
                    most[state, action] += most[following].max()
    return _Range(least[order].min(), most[order].max())


def _clipping(reinforcers: _Range, floor: float, rate: float) -> str | None:
    """How a step can leave [0, 1], or None if none can. The rate is for the task's own rewards."""
    for earned in reinforcers:
        step = rate * (earned - floor)
        if not -_ROUNDING <= step <= 1 + _ROUNDING:
            return (
                f"steps can be clipped, since earning {earned:g} asks for a step of {step:.3g}, "
                "which is outside [0, 1]"
            )
    return None
