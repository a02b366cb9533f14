"""The phases of any task: when each starts, by the trial or by a learning criterion."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import Batch, InputError, Task, limits, parameter
from ...core.arrays import Array, Floats, Ints, compiled
from ...core.declared import Declared
from ...core.errors import within
from ...core.steps import FOR_EVER

# The rows of a timetable's `plan`, which has a column for each phase.
AFTER = 0  # the trial after which it starts at the latest
RIGHT = 1  # how many attempts of its window must be right to end it
WINDOW = 2  # 0 if no criterion ends it


class RightOfLast(Declared):
    """Met once `right` of the last `of` attempts were right, so never before attempt `of`."""

    right: int = parameter(..., "How many must be right.", low=1, high=limits.CRITERION_WINDOW)
    of: int = parameter(..., "Of how many.", low=1, high=limits.CRITERION_WINDOW)

    def require_reachable(self) -> None:
        """Raise `InputError` if more must be right than are looked at."""
        if self.right > self.of:
            raise InputError(f"{self.right} of {self.of} can never be met.", "criterion")


class TaskPhase(Declared):
    """One of a task's `phases`. From trial `after` + 1 on, its values stand for the task's own."""

    _has_frozen_lists = True


class Timetable:
    """When the phases of a task start and end. Phase 0 is the task's own.

    Args:
        phases: The later phases, each with its `after`.
        endings: The criterion that ends each phase, from phase 0 on. By default there are none.
        allow_ties: Whether two phases may have the same `after`. The later one then starts.
        targets: The action that each phase's criterion counts as right. By default any that paid.

    Attributes:
        plan: The rows `AFTER`, `RIGHT` and `WINDOW`, for compiled code.
        with_criteria: The phases that a criterion ends.

    Raises:
        InputError: A phase would never start, or would start before an earlier one.
    """

    def __init__(
        self,
        phases: Sequence[Any],
        endings: Sequence[RightOfLast | None] = (),
        allow_ties: bool = False,
        targets: Array | None = None,
    ) -> None:
        self._targets = targets
        endings = endings or [None] * (len(phases) + 1)
        # The trials after which a phase starts for everyone, and the phase before and after each.
        self._starts: list[int] = []
        self._phases = [0]
        for n, phase in enumerate(phases):
            with within("phases", n):
                if phase.after is not None:
                    self._add_start(phase.after, n + 1, allow_ties)
                elif not endings[n]:
                    raise InputError("is required, since no `criterion` starts the phase.", "after")
        afters = [limits.TRIALS + 1 if phase.after is None else phase.after for phase in phases]
        rights = [criterion.right if criterion else 1 for criterion in endings]
        windows = [criterion.of if criterion else 0 for criterion in endings]
        self.plan = np.array([[0, *afters], rights, windows])
        self.with_criteria = [phase for phase, window in enumerate(windows) if window]

    def _add_start(self, after: int, phase: int, allow_ties: bool) -> None:
        latest = self._starts[-1] if self._starts else -1
        if after < latest or (after == latest and not allow_ties):
            raise InputError(f"must be later than the one before it ({latest}).", "after")
        self._starts.append(after)
        self._phases.append(phase)

    def phase_after(self, trial: int) -> int:
        """The phase that everyone has begun or passed once a trial is over."""
        return self._phases[bisect_right(self._starts, trial)]

    def trials_left(self, trial: int) -> int:
        """The trials between the end of a trial and the next start of a phase for everyone."""
        coming = bisect_right(self._starts, trial)
        return self._starts[coming] - trial if coming < len(self._starts) else FOR_EVER

    def common_starts(self, last: int) -> list[int]:
        """The trials up to `last` after which a phase starts that no criterion can start sooner."""
        starts = zip(self._starts, self._phases[1:], strict=True)
        return [at for at, phase in starts if at <= last and not self.plan[WINDOW, phase - 1]]

    @property
    def has_earned_phases(self) -> bool:
        """Whether meeting a criterion starts any phase."""
        return bool(self.plan[WINDOW, :-1].any())

    @property
    def counts_rewards(self) -> bool:
        """Whether it has a criterion that goes by what was paid, and not by what was chosen."""
        return bool(self.with_criteria) and self._targets is None

    def replayed(self, trial: Array, bounds: Array, action: Ints, reward: Floats) -> Ints:
        """The phase of each of some organisms' trials, if each trial was an attempt.

        The organisms' trials come one after another, and `bounds` says where each one's begin, and
        where the last one's end.
        """
        due = np.array(self._phases, np.int32)[np.searchsorted(self._starts, trial)]
        if not self.has_earned_phases:
            return due
        if self._targets is None:
            return _phases_earned(
                self.plan, due, bounds, np.ones_like(self.plan[0]), 1 * (reward > 0)
            )
        return _phases_earned(self.plan, due, bounds, self._targets, action.astype(np.int64))

    def begin(self, world: Batch, phase: int = 0) -> None:
        """Put on the world what `count_attempt` and `enter` need, with everyone in one phase."""
        world.phase = np.full(world.size, phase, np.int32)
        world.recent = np.zeros(world.size, np.int64)
        world.spent = np.zeros(world.size, np.int64)
        world.took = np.full((self.plan.shape[1], world.size), np.nan)

    def attempts_to_criterion(self, world: Batch, unit: str) -> dict[str, Array]:
        """A column for each criterion, with the trials or episodes that it took each organism."""
        return {f"{unit}_to_criterion_{n + 1}": world.took[n] for n in self.with_criteria}


def timetable_of(task: Task) -> Timetable:
    """The timetable that a task keeps as `_timetable`, or else that of any `phases` it has."""
    own = getattr(task, "_timetable", None)
    return own if isinstance(own, Timetable) else Timetable(phases_of(task), allow_ties=True)


def means_by_phase_of(task: Task) -> Floats | None:
    """A task's `means_by_phase`, if it has any.

    Raises:
        InputError: They are not of its phases, stimuli and actions.
    """
    means, repertoire = task.means_by_phase(), task.repertoire()
    shape = timetable_of(task).plan.shape[1], len(repertoire.stimuli) or 1, len(repertoire.actions)
    if means is not None and np.shape(means) != shape:
        raise InputError(
            f"`means_by_phase` must have the shape (phases, stimuli, actions), which is {shape}, "
            f"not {np.shape(means)}."
        )
    return None if means is None else np.asarray(means, np.float64)


def overriding_phase(task: Task, name: str, trial: int) -> int | None:
    """The index of the phase whose value stands for one of the task's, once `trial` is over."""
    phases = phases_of(task)
    for index in reversed(range(timetable_of(task).phase_after(trial))):
        if getattr(phases[index], name, None) is not None:
            return index
    return None


def phases_of(task: Task) -> list[Any]:
    """A task's later phases. A user's key `phases` that holds something else gives none."""
    phases = getattr(task, "phases", None)
    is_ours = isinstance(phases, list) and all(isinstance(phase, TaskPhase) for phase in phases)
    return list(phases or []) if is_ours else []


@compiled
def count_attempt(
    is_right: bool, plan: Array, i: int, phase: Ints, recent: Array, spent: Array, took: Floats
) -> bool:
    """Count an attempt of organism i. Returns whether that took it into its next phase.

    `recent` has one bit for each attempt of the window, and the newest is the lowest. `spent` is
    the number of attempts in this phase, and `took` those that each phase's criterion needed.
    """
    present = phase[i]
    window = plan[WINDOW, present]
    bits_of_window = (1 << window) - 1
    recent[i] = ((recent[i] << 1) | is_right) & bits_of_window
    spent[i] += 1
    is_met = spent[i] >= window and _bits_set(recent[i]) >= plan[RIGHT, present]
    if not is_met or not np.isnan(took[present, i]):
        return False
    took[present, i] = spent[i]
    return enter(min(present + 1, len(took) - 1), i, phase, recent, spent)


@compiled
def enter(new: int, i: int, phase: Ints, recent: Array, spent: Array) -> bool:
    """Start a phase for organism i, unless it has got that far. Returns whether it moved on."""
    if phase[i] >= new:
        return False
    phase[i] = new
    recent[i] = 0
    spent[i] = 0
    return True


@compiled
def _phases_earned(plan: Array, due: Ints, bounds: Array, targets: Array, attempts: Array) -> Ints:
    """The phase of each attempt, which is right if it equals its phase's target."""
    size = len(bounds) - 1
    phase = np.zeros(size, np.int32)
    recent, spent = np.zeros(size, np.int64), np.zeros(size, np.int64)
    took = np.full((plan.shape[1], size), np.nan)
    phases = np.empty_like(due)
    for i in range(size):
        for row in range(bounds[i], bounds[i + 1]):
            enter(due[row], i, phase, recent, spent)
            phases[row] = phase[i]
            count_attempt(attempts[row] == targets[phase[i]], plan, i, phase, recent, spent, took)
    return phases


@compiled
def _bits_set(bits: int) -> int:
    """How many of a number's bits are 1."""
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
