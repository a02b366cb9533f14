"""Any design of stimuli, responses and rewards."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...core import Batch, InputError, Repertoire, parameter
from ...core.batch import require_free_names
from ...core.stimuli import checked_saliences
from ...core.values import Name
from .action_names import action_names
from .episode_phases import EpisodeCriterion, StimuliPhase, episode_timetable
from .phases import Timetable
from .state_tables import SHOWS, Setting, States, Where
from .state_task import StateTask


class Stimuli(StateTask):
    """Each state shows a stimulus, and says what each action pays and where it leads.

    A trial is one choice. An action that a state leaves out pays 0 and ends the episode. A rule
    sees the stimulus and never the state, so states that show the same look the same.
    """

    name = "stimuli"
    independent = trusted = True
    actions: list[Name] = parameter(..., "The actions' names.")
    first: Where = parameter(
        None,
        "Where an episode starts: a name, or chances. By default, the first state.",
        low=0,
        high=1,
    )
    states: States = parameter(
        ...,
        "A table for each state: `shows`, its elements, which by default is its name; and for any "
        "action, a table of `reward`, `chance` and `to`.",
    )
    criterion: EpisodeCriterion | None = parameter(
        None, "Ends the first phase. With it, a phase's own criterion ends that phase too."
    )
    phases: list[StimuliPhase] = parameter(
        [], "Later phases: tables with `after` or `criterion`, and any of `first` and `states`."
    )
    salience: dict[str, float] = parameter(
        {}, "Each cue's salience, as { tone = 0.5 }. By default it is 1.", low=0, optional=True
    )
    inputs: dict[str, float] = parameter(
        {}, "Numbers that some rules ask for on each trial, as { set_size = 3 }.", optional=True
    )

    def model_post_init(self, context: Any) -> None:
        """Without `first`, a state that is out of reach is more likely a slip than a probe."""
        super().model_post_init(context)
        reached = set(self.tables.tickets.ravel().tolist())
        for n, (name, state) in enumerate(self.states.items() if self.first is None else ()):
            if n not in reached and state.keys() - {SHOWS}:
                problem = f"Nothing leads to the state '{name}', so it is never shown."
                warnings.warn(f"{problem} To start episodes there, set `first`.", stacklevel=1)
                return

    def repertoire(self) -> Repertoire:
        """The actions, the stimuli with their cues' saliences, the inputs and the rewards."""
        return self._with_saliences_and_inputs

    @cached_property
    def _with_saliences_and_inputs(self) -> Repertoire:
        plain = super().repertoire()
        saliences = checked_saliences(self.salience, plain.stimuli)
        return replace(plain, inputs=tuple(self.inputs), saliences=saliences)

    def begin(self, world: Batch) -> None:
        """Start each organism's first episode, and set its inputs."""
        super().begin(world)
        require_free_names(self.inputs, frozenset({*vars(world), "model", "group"}))
        vars(world).update(self.inputs)

    def _action_names(self) -> tuple[str, ...]:
        if SHOWS in (action.lower() for action in self.actions):
            raise InputError(f"'{SHOWS}' is a key of a state. Give it another name.", "actions")
        return action_names(self.actions, len(self.actions))

    def _settings(self) -> Sequence[Setting]:
        if not self.states:
            raise InputError("needs at least one state.", "states")
        later = [Setting(("phases", n), p.first, p.states) for n, p in enumerate(self.phases)]
        return [Setting((), self.first, self.states), *later]

    @cached_property
    def _timetable(self) -> Timetable:
        return episode_timetable(self.criterion, self.phases)
