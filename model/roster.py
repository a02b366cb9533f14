"""The Mesa agents of a population: how they are made, numbered, stepped alone and removed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import mesa
import numpy as np

from ..agents import AgentRule, Organism
from ..agents.organism import cannot_add
from ..core import InputError, Rule, mesa_versions
from ..core.interrupts import interrupts_held
from ..core.saving import Saved
from . import places
from .cohorts.cohort import Cohort
from .independence import require_can_leave, require_can_step_alone


class Member(NamedTuple):
    """Where an agent of a group has its state."""

    cohort: Cohort
    index_at_birth: int


class _Births(NamedTuple):
    """The plain Mesa agents of a group that is being born: their class and their numbers."""

    kind: type
    numbers: Iterator[int]


class Roster(Saved):
    """Keeps Mesa's sets of agents and the groups' arrays in agreement.

    `Organism` objects are made on first use, since a million take seconds. An organism's
    `unique_id` is its number in the tables. Any other agent's comes after those.

    A removed organism leaves Mesa's sets at once. Its column goes when the arrays are next needed,
    so that many removals cost one copy, and so that none disturbs a trial under way.

    Attributes:
        unmade: The cohorts that have no `Organism` objects yet.
        next_number: The `unique_id` of the next agent that is in no group.
        has_agents: Whether any agent object was made. Until then, Mesa's sets need no watching.
        has_leavers: Whether any removed organism still has its column.
        age_without_organisms: The generation's trials, for when all have been removed.
        space: The Mesa space in whose cells the organisms have been put, if they have.
        in_trial: Whether a trial is under way.
    """

    _saved = (
        *("model", "unmade", "next_number", "has_agents", "has_leavers"),
        *("age_without_organisms", "space"),
    )
    in_trial = False
    _group_in_birth: _Births | None = None

    def __init__(self, model: Any) -> None:
        self.model = model
        self.unmade: list[Cohort] = []
        self.next_number = 1
        self.has_agents = True
        self.has_leavers = False
        self.age_without_organisms = 0
        self.space: Any = None

    @property
    def _everyone(self) -> Any:
        """Mesa's set of all agents, as it is without making any organism."""
        return mesa.Model.agents.fget(self.model)

    @property
    def _by_type(self) -> Any:
        return mesa.Model.agents_by_type.fget(self.model)

    def age(self) -> int:
        """The number of trials that every living organism has had."""
        if self.has_leavers:
            self.settle_removals()
        ages = [tile.fewest_trials() for cohort in self.model.cohorts for tile in cohort.tiles]
        return min(ages, default=self.age_without_organisms)

    # Adding.

    def add(self, agent: Any) -> None:
        """Give an agent its number, and put it in Mesa's sets."""
        if agent in self._everyone:
            return
        mesa_versions.let_go_of(self.model)
        agent.unique_id = self._number_for(agent)
        self.has_agents = True
        mesa_versions.set_next_id(self.model, agent.unique_id)
        mesa.Model.register_agent(self.model, agent)

    def _number_for(self, agent: Any) -> int:
        if isinstance(agent, Organism):
            if agent._home not in self.model.cohorts or not agent._home.is_alive(agent._index):
                raise cannot_add("an organism that has left")
            return agent._home.first + agent._index
        if self._group_in_birth and type(agent) is self._group_in_birth.kind:
            number = next(self._group_in_birth.numbers, None)
            if number is None:
                raise cannot_add(f"another {type(agent).__name__}")
            return number
        if not self._group_in_birth and any(
            _is_agent_of(agent, c.rule) for c in self.model.cohorts
        ):
            raise cannot_add(f"another {type(agent).__name__}")
        if vars(agent).pop("_has_left", False):  # and comes back
            return int(agent.unique_id)
        self.next_number += 1
        return self.next_number - 1

    @contextmanager
    def numbering(self, rule: Rule, numbers: range) -> Iterator[None]:
        """Give a group's plain Mesa agents their numbers while their `__init__` still runs."""
        self._group_in_birth = (
            _Births(rule.agent, iter(numbers)) if isinstance(rule, AgentRule) else None
        )
        try:
            yield
        finally:
            self._group_in_birth = None

    def enrol(self, cohorts: Sequence[Cohort]) -> None:
        """Make a new generation's organisms the model's agents."""
        self.unmade = [cohort for cohort in cohorts if not isinstance(cohort.rule, AgentRule)]
        for cohort in cohorts:
            if isinstance(cohort.rule, AgentRule):
                self._enrol_user_agents(cohort)
        if self.space is not None or (self._has_cells() and places.needs_cells(cohorts)):
            self._put_in_cells()

    def _enrol_user_agents(self, cohort: Cohort) -> None:
        """Give each of a group's plain Mesa agents its id, its group's name and a `step` method."""
        agents = [mind.agent for tile in cohort.tiles for mind in tile.organisms.minds]
        for index, agent in enumerate(agents):
            agent.unique_id = cohort.first + index
            agent.group = cohort.name
            agent.step = partial(cohort.step_one, index)
            if agent not in self._everyone:  # it removed itself at birth
                self._mark_as_leaving(Member(cohort, index))

    def make_organisms(self) -> None:
        """Make the `Organism` objects that are still missing."""
        cohorts = self.unmade
        self.unmade = []
        for cohort in cohorts:
            for index in range(cohort.size):
                Organism(self.model, cohort, index)

    # Stepping alone.

    def step_alone(self, cohort: Cohort, index: int) -> None:
        """Give one organism one trial, which takes it ahead of the others and of Mesa's clock."""
        model = self.model
        if model.task.together or model.evolution:
            raise InputError(
                "in a game or in evolution only the model can step: call model.step()."
            )
        if model._anyone_copies():
            raise InputError("where organisms copy, only the model can step: call model.step().")
        if cohort.index not in model._groups_stepped_alone:
            require_can_step_alone(model.task, cohort)
            model._arena = None  # each tile goes on with its own part of that world
            model._groups_stepped_alone.add(cohort.index)
        model._clock.require_no_fault()
        model._clock.may_lag = True
        with interrupts_held():
            self.settle_removals()
            if not cohort.is_alive(index):
                return
            model.prepare(1)
            was_in_trial, self.in_trial = self.in_trial, True
            try:
                model._advance_some(cohort, *cohort.locate(index), 1)
            finally:
                self.in_trial = was_in_trial
            model._after_trials()

    # Removing.

    def remove(self, agent: Any) -> None:
        """Take an agent out of Mesa's sets, and mark an organism's column to be dropped."""
        member = self._member(agent)
        if member:
            self._mark_as_leaving(member)
            self._restore_sets(agent)
        self._deregister(agent)

    def _member(self, agent: Any) -> Member | None:
        """An agent's place in its group, if it is a living organism."""
        cohorts: list[Cohort] = self.model.cohorts
        for cohort in cohorts:
            if isinstance(agent, Organism):
                if agent._home is cohort and cohort.is_alive(agent._index):
                    return Member(cohort, agent._index)
            elif _is_agent_of(agent, cohort.rule):
                index = (getattr(agent, "unique_id", None) or 0) - cohort.first
                if cohort.is_alive(index):
                    tile, (column,) = cohort.locate(index)
                    if tile.organisms.minds[column].agent is agent:
                        return Member(cohort, index)
        return None

    def _mark_as_leaving(self, member: Member) -> None:
        cohort = member.cohort
        if self.model.evolution and self.model.evolution._is_in_place:
            raise InputError(
                "an organism cannot be removed during evolution in place, which needs every seat "
                "filled. For deaths at any time, put a `Learner` in a Mesa model of your own."
            )
        if cohort.size == cohort.born and not cohort.leaving:
            require_can_leave(self.model.task, cohort)
        cohort.leaving.add(member.index_at_birth)
        self.has_leavers = True
        self.model._arena = None  # each tile goes on with its own part of that world

    def _deregister(self, agent: Any) -> None:
        mesa.Model.deregister_agent(self.model, agent)
        if isinstance(agent, Organism):
            agent._move_to(None)
        else:
            vars(agent)["_has_left"] = True

    def _restore_sets(self, agent: Any) -> None:
        """Mesa removes only an agent that is in both of its sets, and a user may edit either."""
        self._everyone.add(agent)
        self._by_type[type(agent)].add(agent)

    def settle_removals(self) -> None:
        """Make the arrays agree with Mesa's sets of agents, unless a trial is under way."""
        if self.in_trial or not self.has_agents:
            return
        everyone = self._everyone
        by_type = self._by_type.values()
        if len(everyone) != sum(map(len, by_type)):
            self._finish_removals(set(everyone), {a for agents in by_type for a in agents})
        if self.has_leavers:
            self.has_leavers = False
            self._drop_leavers()

    def _finish_removals(self, everyone: set[Any], by_type: set[Any]) -> None:
        """`model.agents.remove(agent)` and its like change one set, and tell the model nothing."""
        removed = []
        added = []
        for agent in everyone ^ by_type:
            if agent in by_type or self._member(agent):
                self._restore_sets(agent)
                removed.append(agent)
            else:
                self._everyone.remove(agent)
                added.append(agent)
        for agent in added:
            self.model.register_agent(agent)
        for agent in removed:
            self.model.deregister_agent(agent)

    def _drop_leavers(self) -> None:
        self.model._manual_changes.note_unrepeatable("organisms were removed")
        self.age_without_organisms = self.age()
        self.model._clock.may_lag = True  # those that stay may all be ahead
        for cohort in self.model.cohorts:
            cohort.drop_leavers()

    def retire(self) -> None:
        """Take a generation's organisms out of the model, and leave any other agent in it."""
        for agent in list(self._everyone):
            if self._member(agent):
                self._deregister(agent)
                if self.space is not None:
                    places.take_out(agent)

    # Places.

    def _has_cells(self) -> bool:
        return places.has_cells(self.model.task, self.model._society)

    def cell_of(self, organism: Organism) -> Any:
        """The cell of an organism that has none yet. All are filled on first use."""
        if self.space is None and self._has_cells():
            self._put_in_cells()
        return vars(organism).get("cell")

    def require_can_move(self) -> None:
        """Refuse to move an organism whose place is given by a game or a society."""
        if self._has_cells():
            raise InputError(
                "an organism keeps its place in a game or a society for life. For agents that "
                "move, put a `Learner` in a Mesa model of your own."
            )

    def _put_in_cells(self) -> None:
        if self.space is None:
            everyone = sum(cohort.born for cohort in self.model.cohorts)
            self.space = places.space_of(self.model.task, self.model._society, everyone, self.model)
        cells = places.cells_by_seat(self.space, self.model.task)
        all_cells = set(cells)
        if self.model._seating:
            seats = self.model._seating.seat
        else:
            seats = np.concatenate([c.task_state("node") for c in self.model.cohorts if c.size])
        for agent in self.model.agents:
            member = self._member(agent)
            if member:
                seat = seats[member.cohort.first + member.index_at_birth - 1]
                places.put_in(agent, cells[seat], all_cells)


def _is_agent_of(agent: Any, rule: Rule) -> bool:
    return isinstance(rule, AgentRule) and isinstance(agent, rule.agent)
