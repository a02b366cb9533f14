"""Plain Mesa agents as organisms."""

import random
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any

import mesa
import numpy as np

from ..core import Batch, InputError, Repertoire, parameter
from ..core.errors import unknown
from ..core.saving import Saved
from .attribute_sets import AttributeSets
from .object_rule import ObjectRule


class AgentRule(ObjectRule):
    """Runs a `mesa.Agent` class that has `choose()` and `learn(action, outcome, reward)`.

    The agent deals in names: it returns one of `self.model.actions`. Its `self.random` and
    `self.rng` are streams of its own, so the order of activation changes nothing. Parameters
    declared by a subclass are passed to the agent as keywords.
    """

    independent = False  # an agent may read any other
    trusted = True
    agent: type = parameter(..., "The agent's class.")

    def model_post_init(self, _: Any) -> None:
        """Refuse a class that cannot choose and learn."""
        has_methods = hasattr(self.agent, "choose") and hasattr(self.agent, "learn")
        if not (issubclass(self.agent, mesa.Agent) and has_methods):
            raise InputError(
                "must be a mesa.Agent with choose() and learn(action, outcome, reward).", "agent"
            )

    @property
    def label(self) -> str:
        """The rule's name, or else that of the agent's class."""
        return self.name or self.agent.__name__

    def create(self, batch: Batch, column: int) -> "AgentAdapter":
        """Make one agent, with its own value of each trait."""
        keywords = {name: value for name, value in self._values().items() if name != "agent"}
        for name in self.traits():
            keywords[name] = float(getattr(batch, name)[column])
        make_agent = partial(self.agent, batch.model, **keywords)
        return AgentAdapter(make_agent, batch.model, batch.repertoire, int(batch.key[column]))


class AgentAdapter(Saved):
    """Translates between one agent's names and a batch's indices, and lends it random streams."""

    _saved = ("model", "repertoire", "streams", "agent", "sets", "own_set")

    def __init__(
        self, make_agent: Callable[[], Any], model: Any, repertoire: Repertoire, seed: int
    ) -> None:
        self.model = model
        self.sets: AttributeSets | None = None  # where there are stimuli, one for each
        self.own_set = 0
        self.repertoire = repertoire
        self.streams = random.Random(seed), np.random.default_rng(seed)
        self.agent = self._with_own_streams(make_agent)

    def seed(self, seed: int) -> None:
        """Start the agent's random streams afresh. Its adapters for other stimuli share them."""
        self.streams[0].seed(seed)
        self.streams[1].bit_generator.state = np.random.default_rng(seed).bit_generator.state

    def _with_own_streams(self, method: Callable[..., Any], *arguments: Any) -> Any:
        # A Mesa agent's generators are its model's, so the model holds these for the moment.
        model = self.model
        shared = model.random, model.rng
        model.random, model.rng = self.streams
        try:
            if self.sets is None:
                return method(*arguments)
            with self.sets.using(self.own_set):
                return method(*arguments)
        finally:
            model.random, model.rng = shared

    def copy_for_stimulus(self) -> "AgentAdapter":
        """An adapter of the same agent for another stimulus, with a copy of what it has learned."""
        if self.sets is None:
            self.sets = AttributeSets(self.agent, self.model)
        twin = copy(self)
        twin.own_set = self.sets.copy_of(self.own_set)
        return twin

    def choose(self, draw: float) -> int:
        """The index of the action that the agent names."""
        action = self._with_own_streams(self.agent.choose)
        actions = self.repertoire.actions
        if action not in actions:
            chooser = type(self.agent).__name__
            raise InputError(f"{chooser}.choose() returned an {unknown('action', action, actions)}")
        return actions.index(action)

    def learn(self, action: int, outcome: int, reward: float) -> None:
        """Tell the agent, by name, what it did and got."""
        action_name = self.repertoire.actions[action]
        outcome_name = self.repertoire.outcomes[outcome]
        self._with_own_streams(self.agent.learn, action_name, outcome_name, reward)
