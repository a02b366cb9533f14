"""Q-learning whose states are recent histories (Georgeon, Casado and Matignon 2015, Section 6).

States form a tree. Its roots stand for no history, and a state's children each reach one step
further into the past. A step is an action and a percept. On action-outcome trajectories (AOTs)
the percept is the action's outcome. On observation-action trajectories (OATs) it is the
observation before the action, and there is a root for each latest observation.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
import pydantic

from ...core import Batch, InputError, Repertoire, Rule, Trait, limits, parameter
from ...core.arrays import Array, Floats, Ints
from ...core.batch import context_of
from .trajectory_tables import (
    BEFORE_BIRTH,
    NO_CHILDREN,
    epsilon_greedy,
    locate,
    remember_step,
    update_q,
)

# For the estimate of memory.
_BYTES_PER_VALUE = 8.0
_OTHER_BYTES_PER_STATE = 20

_Kind = Annotated[
    Literal["auto", "aot", "oat"], pydantic.BeforeValidator(lambda kind: str(kind).lower())
]


class _Branching(NamedTuple):
    """How many roots the tree of states has, and how many different steps lead from a state."""

    roots: int
    steps: int


class TrajectoryQ(Rule):
    """Q(s, a) += rate · (r + discount · max Q(s′, ·) − Q(s, a)). Q starts at 0, ties are random.

    Where an episode ends for good, nothing follows, and the max is 0.
    """

    independent = True
    rate: Trait = parameter(0.1, "The learning rate α.", low=0, high=1, live=True)
    discount: Trait = parameter(0.9, "The discount γ.", low=0, high=1, live=True)
    trajectory: _Kind = parameter(
        "auto",
        "aot (actions and outcomes), oat (observations and actions, so actions alone where there "
        "is nothing to observe), or auto: oat on a POMDP, else aot.",
    )

    @abstractmethod
    def shape(self, roots: int, steps: int) -> tuple[int, int]:
        """The most states, and the longest history, given how many roots and steps there are."""

    @abstractmethod
    def grow_first_tree(self, batch: Batch) -> None:
        """Set `batch.children`: the number of each state's first child, or 0 if it has none."""

    @abstractmethod
    def exploration(self, batch: Batch) -> Floats:
        """Each organism's chance of a random action on this trial."""

    def _uses_oats(self, repertoire: Repertoire) -> bool:
        """Whether states are observation-action trajectories on this task."""
        if self.trajectory == "auto":
            return repertoire.observations
        return self.trajectory == "oat"

    def _branching(self, repertoire: Repertoire) -> _Branching:
        """The roots and steps that this task gives the tree."""
        n_actions = len(repertoire.actions)
        n_outcomes = len(repertoire.outcomes)
        if not self._uses_oats(repertoire):
            return _Branching(roots=1, steps=n_actions * n_outcomes)
        n_observations = n_outcomes if repertoire.observations else 1
        return _Branching(roots=n_observations, steps=n_actions * n_observations)

    def _root_names(self, repertoire: Repertoire) -> tuple[str, ...]:
        """What the roots stand for, if there are several."""
        return repertoire.outcomes

    def _most_states(self, repertoire: Repertoire) -> int:
        """The number of rows in one organism's table."""
        states, _ = self.shape(*self._branching(repertoire))
        return states

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """The size of one organism's table."""
        states = min(self._most_states(repertoire), limits.TABLE_CELLS)
        return states * (_BYTES_PER_VALUE * len(repertoire.actions) + _OTHER_BYTES_PER_STATE)

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse a task on which the table would be too large."""
        if self._most_states(repertoire) * len(repertoire.actions) > limits.TABLE_CELLS:
            raise InputError(
                f"on this task, {self.label} needs a table of more than {limits.TABLE_CELLS:,} "
                "values for each organism. Use shorter histories."
            )

    def begin(self, batch: Batch) -> None:
        """Start with every Q-value at 0, and with no history."""
        batch.oats = self._uses_oats(batch.repertoire)
        batch.roots, batch.steps = self._branching(batch.repertoire)
        states, longest = self.shape(batch.roots, batch.steps)
        batch.q = np.zeros((states, batch.n_actions, batch.size))
        batch.children = np.zeros((states, batch.size), np.int32)
        # How often each state's Q-values were updated, and by how much in all.
        batch.uses = np.zeros((states, batch.size), np.int32)
        batch.change = np.zeros((states, batch.size))
        # The latest observation, then the steps from the newest back.
        batch.history = np.full((1 + longest, batch.size), BEFORE_BIRTH, np.int32)
        batch.history[0] = vars(batch).get("first_observation", 0) if batch.roots > 1 else 0
        batch.state = batch.history[0].copy()
        self.grow_first_tree(batch)

    def choose(self, batch: Batch) -> Ints:
        """Explore, or take an action with the highest Q-value in the present state."""
        explore = self.exploration(batch)
        return epsilon_greedy(batch.q, batch.state, explore, batch.uniform())

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move to the state of the new history, and update the Q-value of what was done."""
        percepts = batch.steps // batch.n_actions
        endings = context_of(batch).endings
        last_outcome = endings.last_outcome if endings else outcome
        discount = np.where(endings.final, 0.0, batch.discount) if endings else batch.discount
        remember_step(batch.history, action, last_outcome, percepts, batch.oats)
        before = batch.state
        batch.state = locate(batch.children, batch.history)
        update_q(
            batch.q,
            batch.uses,
            batch.change,
            before,
            action,
            reward,
            batch.state,
            batch.rate,
            discount,
        )
        if endings:
            _start_afresh(batch, endings.ended, outcome)

    def learned_values(self, batch: Batch) -> dict[str, Floats]:
        """None, since its states are not numbered alike for all organisms. See `memory`."""
        return {}

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The trajectories in use, oldest step first, with their Q-values: the paper's Table 1."""
        rows = []
        for leaf in _leaves(batch, self._root_names(batch.repertoire)):
            uses = batch.uses[leaf.state, 0]
            values = batch.q[leaf.state, :, 0]
            if uses or batch.q[leaf.state].any():
                rows.append((" ".join(leaf.words), leaf.order, uses, *values))
        value_columns = [f"q_{action}" for action in batch.repertoire.actions]
        table = pd.DataFrame(rows, columns=["trajectory", "order", "uses", *value_columns])
        return table.sort_values("uses", ascending=False, kind="stable", ignore_index=True)


def _start_afresh(batch: Batch, ended: Array, observation: Ints) -> None:
    """A new episode has no history but its first observation."""
    batch.history[1:, ended] = BEFORE_BIRTH
    if batch.roots > 1:
        batch.history[0, ended] = observation[ended]
    batch.state = locate(batch.children, batch.history)


class _Trajectory(NamedTuple):
    """A state, its number of steps, and its history in words, oldest first."""

    state: int
    order: int
    words: list[str]


def _leaves(batch: Batch, root_names: tuple[str, ...]) -> Iterator[_Trajectory]:
    """The first organism's states that have no children, shortest first."""
    pending: deque[_Trajectory] = deque()
    for root in range(batch.roots):
        observation = [root_names[root]] if batch.roots > 1 else []
        pending.append(_Trajectory(root, 0, observation))
    while pending:
        trajectory = pending.popleft()
        first_child = int(batch.children[trajectory.state, 0])
        if first_child == NO_CHILDREN:
            yield trajectory
            continue
        for step in range(batch.steps):
            words = [_step_name(batch, step), *trajectory.words]
            pending.append(_Trajectory(first_child + step, trajectory.order + 1, words))


def _step_name(batch: Batch, step: int) -> str:
    """A step as "action:outcome", as "observation action", or as the action alone."""
    percepts = batch.steps // batch.n_actions
    action = batch.repertoire.actions[step // percepts]
    percept = batch.repertoire.outcomes[step % percepts]
    if not batch.oats:
        return f"{action}:{percept}"
    return f"{percept} {action}" if percepts > 1 else action
