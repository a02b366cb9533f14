"""Mesa's clock, made to count trials."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..core import InputError, mesa_versions
from ..core.saving import Saved
from .cohorts import schedule

# A run returns to Python about this often, so that progress shows and Ctrl-C is heard.
_SECONDS_PER_STEP = 0.3
_MOST_TRIALS_PER_STEP = 5_000
_MOST_GROWTH = 16  # of one step over the last, since a short one is timed roughly


class StepRequest(NamedTuple):
    """What one call of the model's `step` does. Only `run` departs from the defaults.

    Attributes:
        trials: How many trials it runs.
        collects: Whether it ends with a row in the `DataCollector`.
        each: Runs a function on each tile, perhaps on threads.
    """

    trials: int = 1
    collects: bool = True
    each: schedule.Map = map


_ONE_TRIAL = StepRequest()
_NO_TRIAL = StepRequest(trials=0, collects=False)


class Clock(Saved):
    """Keeps a model's `steps` and `time` at one for each trial, even where one step takes many.

    Attributes:
        request: What the model's next step is to do.
        is_stepping: Whether the model is within `step`, `run` or `run_until`.
        stopped_by_hand: Whether the user set `running` to False. A scenario's end does not count.
        may_lag: Whether organisms may have had trials that Mesa has not counted.
        fault: The error that stopped a trial halfway, if any did.
    """

    _saved = ("model", "stopped_by_hand", "may_lag", "fault")
    request = _ONE_TRIAL
    is_stepping = False
    _trials_per_step = 1  # follows the machine's speed, and changes no result

    def __init__(self, model: Any) -> None:
        self.model = model
        self.stopped_by_hand = False
        self.may_lag = True
        self.fault = ""

    def has_own_step(self) -> bool:
        """Whether the model's class has a user's `step`, which must be called on every trial."""
        return not getattr(type(self.model).step, "takes_many_trials", False)

    def require_no_fault(self) -> None:
        """Refuse a model that an error has stopped in the middle of a trial."""
        if self.fault:
            raise InputError(
                f"this model cannot go on, since {self.fault} stopped it in the middle of a "
                "trial. Make a new one."
            )

    @contextmanager
    def stepping(self) -> Iterator[None]:
        """A block that takes Mesa's steps. An error that stops the clock is kept as `fault`."""
        self.require_no_fault()
        was_stepping, self.is_stepping = self.is_stepping, True
        try:
            if self.may_lag and not was_stepping:
                self._catch_up()
            yield
        except BaseException as error:
            if not mesa_versions.will_step_again(self.model):
                self.fault = self.fault or repr(error)
            raise
        finally:
            self.is_stepping = was_stepping

    def trials_for_next_step(self, most: int) -> int:
        """How many of `most` trials one step may take, and neither pass an event nor last long."""
        most = min(most, self._trials_per_step)
        return max(1, mesa_versions.quiet_steps(self.model, most)) if most > 1 else 1

    def take(self, request: StepRequest) -> None:
        """Take one step of Mesa's that does what is requested, and count each of its trials."""
        begun = time.perf_counter()
        self._step(request, ticks=request.trials)
        seconds = max(time.perf_counter() - begun, 1e-9)
        would_fit = int(request.trials * _SECONDS_PER_STEP / seconds)
        most = min(_MOST_GROWTH * self._trials_per_step, _MOST_TRIALS_PER_STEP)
        self._trials_per_step = max(1, min(would_fit, most))

    def _catch_up(self) -> None:
        """Count the trials that organisms have taken by themselves."""
        self.may_lag = False
        if self.has_own_step():  # then a tick is whatever that step does
            return
        lag = self.model.trial - int(mesa_versions.now(self.model))
        while lag > 0:
            ticks = max(1, mesa_versions.quiet_steps(self.model, lag))
            self._step(_NO_TRIAL, ticks)
            lag -= ticks

    def _step(self, request: StepRequest, ticks: int) -> None:
        if ticks > 1:
            mesa_versions.skip_steps(self.model, ticks - 1)
        self.request = request
        try:
            self.model.step()
        finally:
            self.request = _ONE_TRIAL
