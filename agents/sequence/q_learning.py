"""Q-learning on histories of one fixed length."""

import numpy as np

from ...core import Batch, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints
from ...core.stimuli import NOTHING, StimulusHandling
from ...core.stimulus_state import stimuli_for
from .trajectory_q import TrajectoryQ, _Branching
from .trajectory_tables import update_q


class QLearning(TrajectoryQ):
    """Q-learning whose state is the last `order` steps, or fewer at the start.

    It is `history-q` without stages, and is told the order in advance: the fair baseline.
    Of order 0, its state is the stimulus, and it looks no further than an episode's end.
    """

    name = "q-learning"
    independent = trusted = True
    order: int = parameter(2, "The number of past steps in a state.", low=0, high=20, usual=(0, 6))
    explore: Trait = parameter(0.0, "The chance ε of a random action.", low=0, high=1, live=True)

    def shape(self, roots: int, steps: int) -> tuple[int, int]:
        """There is a state for every history of up to `order` steps."""
        histories = sum(steps**length for length in range(self.order + 1))
        return roots * histories, self.order

    def grow_first_tree(self, batch: Batch) -> None:
        """Grow the whole tree at birth, and number its states level by level."""
        n_states = len(batch.children)
        parents = np.arange((n_states - batch.roots) // batch.steps)
        first_child = batch.roots + batch.steps * parents
        batch.children[parents] = first_child[:, None]

    def exploration(self, batch: Batch) -> Floats:
        """The chance of a random action is `explore` throughout."""
        return np.asarray(batch.explore)

    def _state_is_stimulus(self, repertoire: Repertoire) -> bool:
        return self.order == 0 and bool(stimuli_for(self, repertoire))

    def _branching(self, repertoire: Repertoire) -> _Branching:
        if self._state_is_stimulus(repertoire):
            return _Branching(roots=len(repertoire.stimuli), steps=len(repertoire.actions))
        return super()._branching(repertoire)

    def _root_names(self, repertoire: Repertoire) -> tuple[str, ...]:
        return repertoire.stimuli if self._state_is_stimulus(repertoire) else repertoire.outcomes

    def stimulus_handling(self) -> StimulusHandling:
        return StimulusHandling(copied=()) if self.order == 0 else StimulusHandling()

    def learned_values(self, batch: Batch) -> dict[str, Floats]:
        if not self._state_is_stimulus(batch.repertoire):
            return {}
        return {"value": batch.q[batch.stimulus_index, :, np.arange(batch.size)].T}

    def choose(self, batch: Batch) -> Ints:
        """Explore, or take an action with the highest Q-value in the present state."""
        if self._state_is_stimulus(batch.repertoire):
            batch.state = batch.stimulus_index.copy()
        return super().choose(batch)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Move to the next state, and update the Q-value of what was done."""
        if not self._state_is_stimulus(batch.repertoire):
            super().learn(batch, action, outcome, reward)
            return
        before = batch.stimulus_index
        after = np.maximum(batch.next_stimulus_index, 0)
        discount = np.where(batch.next_stimulus_index == NOTHING, 0.0, batch.discount)
        tables = batch.q, batch.uses, batch.change
        update_q(*tables, before, action, reward, after, batch.rate, discount)
