"""AB, AABB and longer runs (Georgeon, Casado and Matignon 2015, Section 5)."""

from abc import abstractmethod

import numpy as np

from ...core import Batch, parameter
from ...core.arrays import Array, Ints, compiled
from .embodied import EmbodiedTask
from .embodied_phases import EmbodiedPhase, PhasedTask
from .mastery import begin_chain, extend_chain, mastered_at

# The outcomes, in the order of `interactions`.
_SUCCESS = 0
_FAILURE = 1

_NO_ACTION = -1  # the last action, at birth


class RunTask(EmbodiedTask):
    """An action succeeds if it is exactly the k-th of an unbroken run. No run precedes birth."""

    independent = True

    @property
    @abstractmethod
    def k(self) -> int:
        """The place in a run at which an action succeeds."""

    def interactions(self) -> dict[str, dict[str, float]]:
        """Actions A and B, each of which succeeds or fails."""
        return {action: {"success": self._success(), "failure": -1} for action in ("A", "B")}

    def _success(self) -> float:
        """The valence of a success."""
        return 1

    def begin(self, world: Batch) -> None:
        """Keep each organism's last action, and the length of its present run."""
        world.last = np.full(world.size, _NO_ACTION, np.int32)
        world.run = np.zeros(world.size, np.int32)
        begin_chain(world)

    def enact(self, world: Batch, action: Ints) -> Ints:
        """Whether each action is the k-th of its run."""
        k = self._in_force(world.trial).k
        if k != self._in_force(world.trial - 1).k:  # mastery is of the present length
            begin_chain(world)
        outcome = _count_run(world.last, world.run, action, k)
        extend_chain(world.chain, outcome == _SUCCESS, world.trial, k)
        return outcome

    def results(self, world: Batch) -> dict[str, Array]:
        """When each organism mastered the task."""
        return {"mastered_at": mastered_at(world, self._in_force(world.trial).k)}

    def averages(self, world: Batch) -> dict[str, Array]:
        """Whether each organism has mastered the task."""
        return {"mastered": mastered_at(world, self._in_force(world.trial).k) >= 0}


@compiled
def _count_run(last: Ints, run: Ints, action: Ints, k: int) -> Ints:
    """Lengthen or restart each organism's run, and return its outcome."""
    outcome = np.empty(action.size, np.int32)
    for i in range(action.size):
        run[i] = run[i] + 1 if action[i] == last[i] else 1
        last[i] = action[i]
        outcome[i] = _SUCCESS if run[i] == k else _FAILURE
    return outcome


class AB(RunTask):
    """An action earns +1 when it differs from the one before, and −1 otherwise."""

    name = "ab"
    independent = trusted = True

    @property
    def k(self) -> int:
        """The first action of a run succeeds."""
        return 1


class AABB(RunTask):
    """An action earns +1 when it is exactly the second of a run, and −1 otherwise."""

    name = "aabb"
    independent = trusted = True

    @property
    def k(self) -> int:
        """The second action of a run succeeds."""
        return 2


class RunPhase(EmbodiedPhase):
    """What holds from cycle `after` + 1 on. What it leaves out stays as it was."""

    length: int | None = parameter(None, "The new length of a rewarded run.", low=1, high=1_000)
    success: float | None = parameter(None, "The new reward of a success.", live=True)


class Runs(RunTask, PhasedTask):
    """An action earns `success` when it is exactly number `length` of a run, and −1 otherwise."""

    name = "runs"
    independent = trusted = True
    length: int = parameter(3, "The length k of a rewarded run.", low=1, high=1_000, usual=(1, 8))
    success: float | None = parameter(
        None,
        "The reward of a success. By default k − 1, so that the best mean is 0, or 1 if k is 1.",
        live=True,
    )
    phases: list[RunPhase] = parameter(
        [], "Later runs: tables with `after` and the keys that change.", optional=True
    )

    @property
    def k(self) -> int:
        """Action number `length` of a run succeeds."""
        return self.length

    def _success(self) -> float:
        if self.success is None:
            return max(self.length - 1, 1)
        return self.success

    def _latest_length(self, trial: int) -> tuple[int, int]:
        """The length on a trial, and the last cycle that had another, or 0."""
        starts = self._timetable.common_starts(trial - 1)
        changes = [at for at in starts if self._in_force(at).k != self._in_force(at + 1).k]
        return self._in_force(trial).k, max(changes, default=0)
