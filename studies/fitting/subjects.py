"""Simulated subjects, with what they were told on each trial."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core import InputError, Repertoire, Task
from ...core.arrays import Floats
from ...model import Group, Population, Record
from ...model.engine.cycle import Players, Response, Scene, play
from ...model.engine.history import TrialBlock
from ..choices.choices import Choices
from ..choices.reading import with_reward_range


class Subjects(NamedTuple):
    """What some simulated subjects chose and were told, and each one's true traits."""

    choices: Choices
    truth: dict[str, Floats]


class _NotedScene(Scene):
    """A scene that notes what its organisms are told. A run's records have the truth instead."""

    told: TrialBlock
    columns: slice

    def learn(self, response: Response) -> None:
        if not np.array_equal(response.told.action, response.truth.action):
            raise InputError(
                "recovery needs subjects that learn about the action that they chose, but this "
                "task's `perceive` changes it."
            )
        row = self.trial - 1
        self.told.action[row, self.columns] = response.told.action
        self.told.outcome[row, self.columns] = response.told.outcome
        self.told.reward[row, self.columns] = response.told.reward
        super().learn(response)


def simulate_subjects(task: Task, group: Group, trials: int, seed: int) -> Subjects:
    """Let a group face a task, with the same draws as in a run with this seed."""
    model = Population(task, [group], seed, record=Record(organisms=0))
    (cohort,) = model.cohorts
    truth = {name: cohort.trait(name) for name in group.rule.traits()}
    told = TrialBlock.empty(np.arange(1, group.size + 1), 1, trials)
    for tile in cohort.tiles:
        scene = _NotedScene(
            task, tile.world, [Players(cohort.rule, tile.organisms)], 0, in_python=True
        )
        scene.told = told
        scene.columns = slice(tile.tally.number[0] - 1, tile.tally.number[-1])
        play(scene, trials)
    return Subjects(_as_choices(told, task.repertoire_of(0)), truth)


def _as_choices(told: TrialBlock, repertoire: Repertoire) -> Choices:
    """By index and never through text, in which `null` is a missed trial and `a` is `A`."""
    trials, size = told.reward.shape
    subjects = tuple(map(str, told.organisms))
    action = told.action.T.ravel()
    reward = told.reward.T.ravel()
    columns = {
        "subject": pd.Categorical.from_codes(np.repeat(np.arange(size), trials), subjects),
        "trial": np.tile(np.arange(1, trials + 1), size),
        "choice": pd.Categorical.from_codes(action, repertoire.actions),
        "reward": reward,
    }
    return Choices(
        subjects=subjects,
        repertoire=with_reward_range(repertoire, reward),
        trials=pd.DataFrame(columns, copy=False),
        bounds=np.arange(size + 1) * trials,
        owner=np.arange(size),
        action=action,
        outcome=told.outcome.T.ravel(),
        reward=reward,
        offered=np.zeros((0, len(repertoire.actions)), bool),
        outcome_basis="known",
        skipped=0,
    )
