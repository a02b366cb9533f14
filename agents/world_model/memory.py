"""What an organism has learned, as a table."""

import numpy as np
import pandas as pd

from ...core import Repertoire
from ..sequence.interactions import interaction_name
from .automaton import ANY, LEAD, NEXT, OUTCOME, UNKNOWN
from .beliefs import Law
from .learner import WorldModelLearner
from .planning import loop_of

# So that they keep their types beside the rows of another rule's memory.
_NULLABLE = {
    **dict.fromkeys(["state", "next_state", "lead"], "Int64"),
    **dict.fromkeys(["in_loop", "is_here"], "boolean"),
}


def memory_table(learner: WorldModelLearner, repertoire: Repertoire) -> pd.DataFrame:
    """A row for each link whose outcome is known. `attrs` has the `laws` and the `noise`."""
    machine = learner.machine
    state, action = np.nonzero((machine[..., NEXT] != UNKNOWN) & (machine[..., OUTCOME] != UNKNOWN))
    links = machine[state, action].astype(int)
    place_in_loop = np.full(machine.shape[:2], np.inf)
    if learner.is_content:
        assert learner.policy is not None
        loop = loop_of(machine, learner.policy, learner.state)
        place_in_loop[loop, learner.policy[loop]] = range(len(loop))
    place = place_in_loop[state, action]
    table = pd.DataFrame(
        {
            "state": state,
            "action": np.array(repertoire.actions)[action],
            "outcome": np.array(repertoire.outcomes)[links[:, OUTCOME]],
            "valence": learner.valence[action, links[:, OUTCOME]],
            "next_state": links[:, NEXT],
            "lead": links[:, LEAD],
            "in_loop": np.isfinite(place),
            "is_here": state == learner.state,
        }
    )
    table = table.iloc[np.argsort(place, kind="stable")].reset_index(drop=True)
    table = table.astype(_NULLABLE)
    laws = learner.outlook.laws if learner.is_free else ()
    table.attrs["laws"] = [_in_words(law, repertoire) for law in laws]
    table.attrs["noise"] = round(learner.outlook.noise, 2)
    return table


def _in_words(law: Law, repertoire: Repertoire) -> str:
    return " ".join(
        repertoire.actions[action]
        if outcome == ANY
        else interaction_name(repertoire, action, outcome)
        for action, outcome in law
    )
