"""Plain Mesa agents as organisms."""

import random
from collections.abc import Callable
from typing import Any

import mesa
import numpy as np

from ..core import Batch, InputError, Repertoire, parameter
from ..core.errors import unknown
from .object_rule import ObjectRule


class AgentRule(ObjectRule):
    """Runs a `mesa.Agent` class that has `choose()` and `learn(action, outcome, reward)`.

    The agent deals in names: it returns one of `self.model.actions`. Its `self.random` and
    `self.rng` are streams of its own, so the order of activation changes nothing. Parameters
    declared by a subclass are passed to the agent as keywords.
    """

    agent: type = parameter(..., "The agent's class.")

    def model_post_init(self, _: Any) -> None:
        methods = all(hasattr(self.agent, method) for method in ("choose", "learn"))
        if not (issubclass(self.agent, mesa.Agent) and methods):
            raise InputError(
                "must be a mesa.Agent with choose() and learn(action, outcome, reward).", "agent"
            )

    @property
    def label(self) -> str:
        return self.name or self.agent.__name__

    def create(self, batch: Batch, column: int) -> "Host":
        keywords = {name: value for name, value in self._values().items() if name != "agent"}
        keywords.update({name: float(getattr(batch, name)[column]) for name in self.traits()})
        host = Host(batch.model, batch.repertoire, int(batch.key[column]))
        host.agent = host.call(lambda: self.agent(batch.model, **keywords))
        return host


class Host:
    """Translates between one agent and the batch, and lends the agent its random streams."""

    agent: Any

    def __init__(self, model: Any, repertoire: Repertoire, seed: int) -> None:
        self.model = model
        self.repertoire = repertoire
        self.streams = random.Random(seed), np.random.default_rng(seed)

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        # A Mesa agent's generators are its model's, so the model holds these for the moment.
        model = self.model
        shared = model.random, model.rng
        model.random, model.rng = self.streams
        try:
            return method(*arguments)
        finally:
            model.random, model.rng = shared

    def choose(self, draw: float) -> int:
        action, actions = self.call(self.agent.choose), self.repertoire.actions
        if action not in actions:
            chooser = type(self.agent).__name__
            raise InputError(f"{chooser}.choose() returned an {unknown('action', action, actions)}")
        return actions.index(action)

    def learn(self, action: int, outcome: int, reward: float) -> None:
        names = self.repertoire
        self.call(self.agent.learn, names.actions[action], names.outcomes[outcome], reward)
