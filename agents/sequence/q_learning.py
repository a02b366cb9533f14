"""Q-learning on histories of one fixed length."""

import numpy as np

from ...core import Batch, Trait, parameter
from ...core.arrays import Floats
from .trajectory_q import TrajectoryQ


class QLearning(TrajectoryQ):
    """Q-learning whose state is the last `order` steps, or fewer at the start.

    It is `history-q` without stages, and is told the order in advance: the fair baseline.
    """

    name = "q-learning"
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
