"""An operant chain."""

from collections.abc import Sequence

from ...core import InputError, limits, parameter
from ...core.errors import unknown
from ...core.values import Name
from .action_names import action_names
from .state_tables import Consequence, Setting
from .state_task import StateTask


class Chain(StateTask):
    """In each link the right action leads on, and a wrong one ends the episode. The last pays.

    The links show the stimuli `link1`, `link2` and so on.
    """

    name = "chain"
    independent = trusted = True
    sequence: list[Name] = parameter(["A", "B", "A"], "The right action in each link.")
    reward: float = parameter(1.0, "What the last link pays.", usual=(0, 2), live=True)
    chance: float = parameter(1.0, "The chance that it does.", low=0, high=1, live=True)
    actions: list[Name] = parameter(["A", "B"], "The actions' names.")

    def _action_names(self) -> tuple[str, ...]:
        return action_names(self.actions, len(self.actions))

    def _settings(self) -> Sequence[Setting]:
        if not 1 <= len(self.sequence) <= limits.STIMULI:
            raise InputError(f"must have from 1 to {limits.STIMULI:,} links.", "sequence")
        states = {}
        for link, action in enumerate(self.sequence, start=1):
            if action not in self.actions:
                raise InputError(unknown("action", action, self.actions), f"sequence.{link - 1}")
            if link < len(self.sequence):
                does = Consequence(to=f"link{link + 1}")
            else:
                does = Consequence(reward=self.reward, chance=self.chance)
            states[f"link{link}"] = {action: does}
        return [Setting((), None, states)]
