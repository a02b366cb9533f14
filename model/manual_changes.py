"""What has been done to a model by hand, so that its scenario can repeat that or say why not."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..core import InputError, Task
from ..core.saving import Saved, stored_by_name
from .cohorts.cohort import Cohort
from .evolution import Evolution

# About as many numbers as a scenario file can hold.
_MOST_VALUES = 150_000


class Edited(Protocol):
    """All that is read here of a model."""

    task: Task
    cohorts: list[Cohort]
    evolution: Evolution | None
    born_at: int

    @property
    def trial(self) -> int: ...


@stored_by_name
class HandChange(NamedTuple):
    """Scenario keys that were set between trial `after` and the next."""

    after: int
    keys: dict[str, Any]


class ManualChanges(Saved):
    """The changes that a user has made to a model since it was built.

    Attributes:
        touched: The groups' numbers and the traits that were set since the last trial.
        changes: The earlier settings, as a scenario would have them.
        obstacle: Why no scenario can repeat the run, if none can.
        task: The task of the last trial, or the one that a change has brought since.
    """

    _saved = ("touched", "changes", "obstacle", "task", "_values")

    def __init__(self) -> None:
        self.touched: set[tuple[int, str]] = set()
        self.changes: list[HandChange] = []
        self.obstacle = ""
        self.task: Task | None = None
        self._values = 0

    def note_unrepeatable(self, obstacle: str) -> None:
        """Note that no scenario can repeat the run. The first reason is kept."""
        self.obstacle = self.obstacle or obstacle
        self.changes = []

    def note_setting(self, model: Edited, cohort: Cohort, name: str) -> None:
        """Note that an organism's trait is about to be set. Refuses what would have no effect."""
        rule = cohort.rule
        if not rule.parameters()[name].live and rule.trusted and not model.evolution:
            raise InputError("acts only at birth, so setting it now would change nothing.")
        self.touched.add((cohort.index, name))

    def require_fitting_task(self, model: Edited) -> None:
        """Refuse a task that has replaced the last, if it differs in what was settled at birth."""
        if self.task is None or model.task is self.task:
            return
        for name in self.task.fixed_at_birth:
            if getattr(model.task, name, None) != getattr(self.task, name):
                raise InputError(
                    "was settled when the organisms were born, so a new task must have the same. "
                    "Put the old task back, or make a new model.",
                    f"task.{name}",
                )

    def settle(self, model: Edited) -> None:
        """Before the next trial, take in what has been done since the last."""
        if self.task is not None and model.task is not self.task:
            self.note_unrepeatable("its task was replaced by hand")
        self.task = model.task
        if not self.touched:
            return
        if model.evolution:
            self.note_unrepeatable("traits were set by hand during evolution")
        if furthest_trial(model) > model.trial:
            self.note_unrepeatable("traits were set while some organisms were ahead of others")
        for group in {group for group, _ in self.touched}:
            model.cohorts[group].follow_rates(model.trial - model.born_at)
        keys = self._as_keys(model.cohorts)
        self.touched = set()
        self._values += sum(map(np.size, keys.values()))
        if self._values > _MOST_VALUES:
            self.note_unrepeatable("more traits were set by hand than a scenario can hold")
        if not self.obstacle:
            self.changes.append(HandChange(model.trial, keys))

    def _as_keys(self, cohorts: Sequence[Cohort]) -> dict[str, Any]:
        """The present values of the traits that were touched."""
        keys = {}
        for group, name in sorted(self.touched):
            if not cohorts[group].rule.parameters()[name].live:
                self.note_unrepeatable(f"{name} was set by hand, and is not declared live")
            if not self.obstacle:
                values = cohorts[group].trait(name)
                alike = (values == values[0]).all()
                keys[f"groups.{group}.{name}"] = float(values[0]) if alike else values.tolist()
        return keys


def furthest_trial(model: Edited) -> int:
    """The trial of the organism that is furthest ahead."""
    ages = [tile.most_trials() for cohort in model.cohorts for tile in cohort.tiles]
    return model.born_at + max(ages) if ages else model.trial
