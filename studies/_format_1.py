"""Where the pickles of format 1 look for this package's classes, and their upgrades."""

from ..core import Repertoire
from ..core.moved import keep_importable
from ..core.saving import State, upgrade
from .choices import choices
from .choices.outcomes import assumed_outcomes
from .results import result

keep_importable("thorndike.studies.fitting.choices", choices)
keep_importable("thorndike.studies.result", result)


@upgrade(choices.Choices, from_version=1)
def _choices(state: State) -> State:
    rewards = state["reward"]
    outcomes = assumed_outcomes(rewards)
    repertoire = Repertoire(state.pop("actions"), outcomes.names, (rewards.min(), rewards.max()))
    return state | {"repertoire": repertoire, "outcome": outcomes.met, "outcome_basis": "assumed"}
