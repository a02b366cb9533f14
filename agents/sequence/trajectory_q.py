"""Q-learning whose states are recent histories (Georgeon, Casado and Matignon 2015, Section 6).

States form a tree. Its roots stand for no history, and a state's children each reach one step
further into the past. On AOTs a step is an action and its outcome. On OATs there is a root for
each latest observation, and a step is an action and the observation before it.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pydantic

from ...core import Batch, InputError, Repertoire, Rule, Trait, limits, parameter
from ...core.arrays import Array, Floats, Ints, compiled

_Kind = Annotated[
    Literal["auto", "aot", "oat"], pydantic.BeforeValidator(lambda kind: str(kind).lower())
]


class TrajectoryQ(Rule):
    """Q(s, a) += rate · (r + discount · max Q(s′, ·) − Q(s, a)). Q starts at 0, ties are random."""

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
        return self.trajectory == "oat" or (self.trajectory == "auto" and repertoire.observations)

    def _alphabet(self, repertoire: Repertoire) -> tuple[int, int]:
        """The number of roots, and of different steps."""
        oats = self._uses_oats(repertoire)
        signs = 1 if oats and not repertoire.observations else len(repertoire.outcomes)
        return signs if oats else 1, len(repertoire.actions) * signs

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        states = min(self.shape(*self._alphabet(repertoire))[0], limits.TABLE_CELLS)
        return states * (8.0 * len(repertoire.actions) + 20)

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        if (
            self.shape(*self._alphabet(repertoire))[0] * len(repertoire.actions)
            > limits.TABLE_CELLS
        ):
            raise InputError(
                f"on this task, {self.label} needs a table of more than {limits.TABLE_CELLS:,} "
                "values for each organism. Use shorter histories."
            )

    def begin(self, batch: Batch) -> None:
        batch.oats = self._uses_oats(batch.repertoire)
        batch.roots, batch.steps = self._alphabet(batch.repertoire)
        states, longest = self.shape(batch.roots, batch.steps)
        batch.q = np.zeros((states, batch.n_actions, batch.size))
        batch.children = np.zeros((states, batch.size), np.int32)
        batch.uses = np.zeros((states, batch.size), np.int32)
        batch.change = np.zeros((states, batch.size))
        # The latest observation, then the steps from the newest back. -1 is before birth.
        batch.history = np.full((1 + longest, batch.size), -1, np.int32)
        batch.history[0] = 0
        batch.state = np.zeros(batch.size, np.int32)
        self.grow_first_tree(batch)

    def choose(self, batch: Batch) -> Ints:
        return _choose(batch.q, batch.state, self.exploration(batch), batch.uniform())

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        _remember(batch.history, action, outcome, batch.steps // batch.n_actions, batch.oats)
        before, batch.state = batch.state, locate(batch.children, batch.history)
        values = batch.q, batch.uses, batch.change
        _update(*values, before, action, reward, batch.state, batch.rate, batch.discount)

    def memory(self, batch: Batch) -> pd.DataFrame:
        """The trajectories in use, oldest step first, with their Q-values: the paper's Table 1."""
        actions, outcomes = batch.repertoire.actions, batch.repertoire.outcomes
        signs = batch.steps // batch.n_actions
        named = signs > 1 or not batch.oats
        rows, pending = (
            [],
            [(k, [outcomes[k]] if batch.roots > 1 else []) for k in range(batch.roots)],
        )
        for state, words in pending:
            if first := int(batch.children[state, 0]):
                for step in range(batch.steps):
                    pair = [actions[step // signs], *[outcomes[step % signs]] * named]
                    word = " ".join(reversed(pair)) if batch.oats else ":".join(pair)
                    pending.append((first + step, [word, *words]))
            elif batch.uses[state, 0] or batch.q[state].any():
                order = len(words) - (batch.roots > 1)
                rows.append((" ".join(words), order, batch.uses[state, 0], *batch.q[state, :, 0]))
        table = pd.DataFrame(
            rows, columns=["trajectory", "order", "uses", *(f"q_{a}" for a in actions)]
        )
        return table.sort_values("uses", ascending=False, kind="stable", ignore_index=True)


@compiled
def _choose(q: Floats, state: Ints, explore: Floats, draw: Floats) -> Ints:
    action, n_actions = np.empty(state.size, np.int32), q.shape[1]
    for i in range(state.size):
        s = np.uint32(state[i])
        # One draw serves twice: whichever side of `explore` it falls, it is uniform there.
        if draw[i] < explore[i]:
            action[i] = min(int(draw[i] / explore[i] * n_actions), n_actions - 1)
            continue
        best, ties, action[i] = q[s, 0, i], 1, 0
        for a in range(1, n_actions):
            better = q[s, a, i] > best
            ties = 1 if better else ties + (q[s, a, i] == best)
            action[i] = a if better else action[i]
            best = max(best, q[s, a, i])
        if ties > 1:
            skip = min(int((draw[i] - explore[i]) / (1 - explore[i]) * ties), ties - 1)
            while skip:
                action[i] += 1
                skip -= q[s, action[i], i] == best
    return action


@compiled
def _remember(history: Ints, action: Ints, outcome: Ints, signs: int, oats: bool) -> None:
    for age in range(len(history) - 1, 1, -1):
        for i in range(action.size):
            history[age, i] = history[age - 1, i]
    if len(history) > 1:
        sign = history[0] if oats else outcome
        for i in range(action.size):
            history[1, i] = action[i] * signs + sign[i]
    if oats and signs > 1:
        for i in range(action.size):
            history[0, i] = outcome[i]


@compiled
def locate(children: Array, history: Ints) -> Ints:
    """Each organism's state: the longest trajectory in its tree that matches its history."""
    state: Ints = history[0].copy()
    for age in range(1, len(history)):
        for i in range(state.size):
            first, step = children[np.uint32(state[i]), i], history[age, i]
            state[i] = first + step if (first > 0) & (step >= 0) else state[i]
    return state


@compiled
def _update(
    q: Floats,
    uses: Ints,
    change: Floats,
    before: Ints,
    action: Ints,
    reward: Floats,
    after: Ints,
    rate: Floats,
    discount: Floats,
) -> None:
    for i in range(action.size):
        s, a, future = np.uint32(before[i]), np.uint32(action[i]), -np.inf
        for b in range(q.shape[1]):
            future = max(future, q[np.uint32(after[i]), b, i])
        step = rate[i] * (reward[i] + discount[i] * future - q[s, a, i])
        q[s, a, i] += step
        uses[s, i] += 1
        change[s, i] += abs(step)
