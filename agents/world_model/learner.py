"""One organism's history, machines and plan."""

import math
from typing import Any

import numpy as np

from ...core import Repertoire
from ...core.arrays import Array
from ...core.saving import Saved, State
from .automaton import OUTCOME, UNKNOWN
from .beam import BORN, FREE, ORDER, SIZE, STATE, Search, begin, empty_beam
from .beliefs import beliefs_of
from .inference import live_through
from .laws import idle_actions
from .planning import best_policy, loop_of, toward_doubt
from .review import FIRST_OUTLOOK, review

_HOPELESS = 50.0  # nats
_COST_OF_CHANGE = 25.0
_WRONG_OUTCOME = 0.01  # a link is sure when its outcome is wrong with less than this chance
_LEAST_RATE = 0.02  # at which a valence follows its rewards, in case they change

# A machine of fixed order is taken at face value if it took so few surprises and links.
_FEW_SURPRISES = 3
_FEW_LINKS = 24
# In any other, these are what it takes to be sure.
_DOUBT = 15.0  # nats, within which a rival machine's untried links are tried too
_TESTS = 150  # random actions, after the last new state
_RANDOM_SHARE = 0.25  # of exploring actions, since no false law leads to its own refutation

# Steps that an organism would go to try a safer action first: one that leaves it where it is.
_RISK_IF_UNDONE = 1.0
_RISK_OTHERWISE = 2.5

# The history is thought over after so many unsure cycles, or this share of the last review's.
_FEWEST_FOR_REVIEW = 40
_SHARE_FOR_REVIEW = 0.4


class WorldModelLearner(Saved):
    """A learner that explores until its likely automata are tried, then takes the best loop.

    Attributes:
        history: A ring of the latest cycles, each an action and an outcome.
        met: How often it has met each action and outcome.
        valence: The mean reward of each, or NaN.
        paid: How many rewards each mean is of. They are counted afresh when the world changes.
        outlook: Its laws, echoes and noise.
        beam: Its machines.
        surprises: Since the world last changed.
        unsure: Cycles of exploring or surprise since the last review.
        reviewed: The cycles that the last review went through.
        shape: The best machine's size, order and birth.
        tested: Random actions since that changed.
        settled_on: The birth of the machine that it was last content with.
        policy: Each state's action while it is content, and else None.
        planned_in: The slot of that policy's machine.
    """

    _saved = (
        *("history", "age", "met", "valence", "paid", "outlook", "beliefs", "beam"),
        *("surprises", "unsure", "reviewed", "shape", "tested", "settled_on"),
        *("policy", "planned_in"),
    )

    def __init__(self, repertoire: Repertoire, states: int, width: int, span: int) -> None:
        n_actions = len(repertoire.actions)
        self.history = np.zeros((span, 2), np.int32)
        self.age = 0
        self.met = np.zeros((n_actions, len(repertoire.outcomes)))
        self.valence = np.full(self.met.shape, np.nan)
        self.paid = np.zeros(self.met.shape)
        self.outlook = FIRST_OUTLOOK
        self.beliefs = beliefs_of(self.outlook, self.met)
        self._note_beliefs()
        highest_order = int(math.log(states / 2, max(n_actions, 2)))
        search = Search(width, _HOPELESS, _COST_OF_CHANGE, returns=True)
        self.beam = empty_beam(search, states, n_actions, [*range(highest_order + 1), FREE])
        begin(self.beam)
        self.surprises = self.unsure = self.reviewed = self.tested = 0
        self.shape: list[Any] = []
        self.settled_on: int | None = None
        self.policy: Array | None = None
        self.planned_in = UNKNOWN

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        self._note_beliefs()

    @property
    def machine(self) -> Array:
        """The best one."""
        best = self.beam.ranking[0]
        return self.beam.machines[best, : self.beam.about[best, SIZE]]

    @property
    def state(self) -> int:
        """Where it is in that."""
        return int(self.beam.about[self.beam.ranking[0], STATE])

    @property
    def is_free(self) -> bool:
        """Whether that has guessed links and keeps the laws, or else is of a fixed order."""
        return bool(self.beam.about[self.beam.ranking[0], ORDER] == FREE)

    @property
    def is_content(self) -> bool:
        """Whether it has a plan for that machine, and so is not exploring."""
        return self.policy is not None and self.planned_in == self.beam.ranking[0]

    def choose(self, draw: float) -> int:
        """The next action of its plan, unless it has reason to explore."""
        if not self.is_content:
            self.policy = None
            action = self._exploring_action(draw)
            if action != UNKNOWN:
                self.unsure += 1
                return action
            self._settle()
        assert self.policy is not None
        return int(self.policy[self.state])

    def _exploring_action(self, draw: float) -> int:
        """`UNKNOWN` if there is nothing left to explore."""
        self._note_shape()
        is_wary = self._is_wary()
        action = self._probe(is_wary, draw)
        if action != UNKNOWN:
            return action
        most = self._most_in_best_loop()
        is_pleased = most > 0 and most == np.nanmax(self.valence)
        if not is_pleased and most <= np.nanmin(self.valence):  # nothing to lose
            return int(draw * len(self.met))
        # A machine of one state has not yet tried any action after another.
        if is_wary or (is_pleased and len(self.machine) > 1):
            return UNKNOWN
        return self._probe(True, draw)

    def _most_in_best_loop(self) -> float:
        """The greatest valence of its links."""
        policy = best_policy(self.machine, self.valence)
        loop = loop_of(self.machine, policy, self.state)
        outcomes = self.machine[loop, policy[loop], OUTCOME]
        return float(self.valence[policy[loop], outcomes].max(initial=-np.inf))

    def _settle(self) -> None:
        self.policy = best_policy(self.machine, self.valence)
        self.planned_in = self.beam.ranking[0]
        self.settled_on = self.beam.about[self.planned_in, BORN]

    def _is_wary(self) -> bool:
        """Whether the world is too hard for the best machine to be taken at face value."""
        links = len(self.machine) * len(self.met)
        return self.is_free or self.surprises > _FEW_SURPRISES or links > _FEW_LINKS

    def _note_shape(self) -> None:
        about = self.beam.about[self.beam.ranking[0]]
        shape = about[[SIZE, ORDER, BORN]].tolist()
        if shape != self.shape:
            self.shape, self.tested = shape, 0
        if self.settled_on is not None and about[BORN] > self.settled_on:  # the world has changed
            self.surprises, self.settled_on = 0, None
            self.paid[:] = 0

    def _probe(self, is_wary: bool, draw: float) -> int:
        """A step toward what is unsure, or a random test, or `UNKNOWN` if neither is called for."""
        if not is_wary:
            return toward_doubt(self.beam, self._needed, self._risk, 0.0, draw)
        at_random = int(draw * len(self.met))
        another_draw = draw * len(self.met) % 1
        action = toward_doubt(self.beam, self._needed, self._risk, _DOUBT, draw)
        if action != UNKNOWN:
            return at_random if another_draw < _RANDOM_SHARE else action
        if self.tested < _TESTS:
            self.tested += 1
            if self.tested == _TESTS:  # so that the tests are thought over before it settles
                self.reviewed = 0
            return at_random
        return UNKNOWN

    def learn(self, action: int, outcome: int, reward: float) -> None:
        """Let the machines take in a cycle, and think the history over if that is due."""
        row = self.age % len(self.history)
        self.history[row] = action, outcome
        self._note_reward(action, outcome, reward)
        if live_through(self.beam, self.beliefs, self.history[row : row + 1], self.age):
            self.policy = None
            self.surprises += 1
        self.age += 1
        if self.unsure >= max(_FEWEST_FOR_REVIEW, _SHARE_FOR_REVIEW * self.reviewed):
            self._review()

    def _note_reward(self, action: int, outcome: int, reward: float) -> None:
        self.met[action, outcome] += 1
        self.paid[action, outcome] += 1
        if self.met[action, outcome] > 1:
            if error := reward - self.valence[action, outcome]:
                rate = max(1 / self.paid[action, outcome], _LEAST_RATE)
                self.valence[action, outcome] += rate * error
                self.policy = None
            return
        self.valence[action, outcome] = reward
        self.beliefs = beliefs_of(self.outlook, self.met)
        self._note_beliefs()
        self.policy = None

    def _review(self) -> None:
        span = len(self.history)
        history = self.history[np.arange(max(self.age - span, 0), self.age) % span]
        self.outlook, self.beam = review(self.outlook, self.beam, history, self.age, self.met)
        self.beliefs = beliefs_of(self.outlook, self.met)
        self._note_beliefs()
        self.policy = None
        self.unsure, self.reviewed = 0, len(history)

    def _note_beliefs(self) -> None:
        """Work out the lead that makes each action's links sure, and the risk of trying it."""
        beliefs = self.beliefs
        needed = (beliefs.right < 1 - _WRONG_OUTCOME).sum(axis=1)
        self._needed = np.where((beliefs.shares > 0).sum(axis=1) > 1, needed, 1)
        self._risk = np.where(beliefs.undone & ~beliefs.telling, _RISK_IF_UNDONE, _RISK_OTHERWISE)
        self._risk[idle_actions(self.outlook.laws)] = 0
