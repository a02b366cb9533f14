"""The trial cycle: rules choose, the task responds, and rules learn.

Stepping one organism, running a population, a game and the likelihood of recorded choices all go
through `play`. They differ only in who is in the scene, and in who chooses and who responds.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core import Batch, Rule, Task
from ...core.arrays import Floats, Ints
from ...core.batch import context_of
from . import guards

EVERYONE = slice(None)


class Interactions(NamedTuple):
    """What some organisms did and got on one trial."""

    action: Ints
    outcome: Ints
    reward: Floats

    def of(self, columns: slice) -> "Interactions":
        """Those of some of the organisms."""
        if columns is EVERYONE:
            return self
        return Interactions(self.action[columns], self.outcome[columns], self.reward[columns])


class Response(NamedTuple):
    """A task's answer to one trial's actions.

    Attributes:
        truth: What happened, which is what the records keep.
        told: What the organisms perceive, which is what they learn from.
        payoffs: What every action would have paid, if a rule needs that.
    """

    truth: Interactions
    told: Interactions
    payoffs: Floats | None


class Players:
    """A batch of organisms that follow one rule.

    Args:
        rule: The rule.
        batch: Their traits and state.
        columns: Their place in the world.
        choose: What gives their actions, in place of the rule's own `choose`.
        note: Is shown what truly happened to them, at the end of each trial.
    """

    def __init__(
        self,
        rule: Rule,
        batch: Batch,
        columns: slice = EVERYONE,
        choose: Callable[[Batch], Ints] | None = None,
        note: Callable[[Interactions], None] | None = None,
    ) -> None:
        self.rule = rule
        self.batch = batch
        self.columns = columns
        self.choose = choose or guards.choose_of(rule)
        self.learn = guards.learn_of(rule)
        self.note = note


class Scene:
    """One world, and the players in it, who have all had `trial` trials."""

    def __init__(self, task: Task, world: Batch, players: Sequence[Players], trial: int) -> None:
        self.task = task
        self.world = world
        self.players = players
        self.trial = trial
        self._respond = guards.respond_of(task)
        self._perceive = guards.perceive_of(task)
        self._needs_payoffs = any(each.rule.full_feedback for each in players)

    def choose(self) -> Ints:
        """Start the next trial, and get everyone's action."""
        self.trial += 1
        self.world.trial = self.trial
        actions = []
        for players in self.players:
            players.batch.trial = self.trial
            actions.append(players.choose(players.batch))
        return actions[0] if len(actions) == 1 else np.concatenate(actions)

    def respond(self, action: Ints) -> Response:
        """Let the task answer."""
        truth = Interactions(action, *self._respond(self.world, action))
        payoffs = None
        if self._needs_payoffs:
            payoffs = guards.every_reward(self.task, self.world)
            payoffs[action, np.arange(action.size)] = truth.reward
        told = Interactions(*self._perceive(self.world, *truth))
        return Response(truth, told, payoffs)

    def learn(self, response: Response) -> None:
        """Let each rule learn from what its own organisms were told."""
        endings = context_of(self.world).endings
        for players in self.players:
            batch = players.batch
            if endings:
                context_of(batch).endings = endings.of(players.columns)
            if response.payoffs is not None and players.rule.full_feedback:
                own_payoffs = response.payoffs[: len(batch.repertoire.actions), players.columns]
                batch.payoffs = np.ascontiguousarray(own_payoffs)
            players.learn(batch, *response.told.of(players.columns))
            if players.note:
                players.note(response.truth.of(players.columns))


def play(scene: Scene, trials: int) -> None:
    """Run some trials. Everyone chooses before anyone is paid."""
    for _ in range(trials):
        action = scene.choose()
        response = scene.respond(action)
        scene.learn(response)
