"""All that differs between the versions of Mesa, and the few things it has no public way to do.

| Mesa | Its clock | `batch_run` |
| --- | --- | --- |
| 3.3 | `steps` | Drops a model's last row |
| 3.4 | `steps` and `time` | Drops it too, and gives each model its `rng` |
| 3.5 | Both, and each step is an event in a list | Gives each model its `rng` |
| 4 | `time`, and each step is an event in a list | There is none |
"""

import inspect
import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import mesa

_VERSION = tuple(int(part) for part in mesa.__version__.split(".")[:2])

HAS_STEPS = _VERSION < (4, 0)
HAS_TIME = _VERSION >= (3, 4)
HAS_EVENTS = _VERSION >= (3, 5)
HAS_RANDOMIZER = _VERSION < (4, 0)
BATCH_RUN_DROPS_LAST_ROW = _VERSION < (3, 5)
BATCH_RUN_SETS_RNG = _VERSION >= (3, 4)

_STEP_PRIORITY = mesa.time.Priority.HIGH if HAS_EVENTS else None


def now(model: Any) -> Any:
    """The time on a model's clock, under which a `DataCollector` files its agents' rows."""
    return model.time if HAS_EVENTS else model.steps


def quiet_steps(model: Any, most: int) -> int:
    """How many of the next `most` steps nobody waits for, with an event or by observing `time`."""
    if not HAS_EVENTS:
        return most
    if any(name == "time" and handlers for (name, _), handlers in model.subscribers.items()):
        return 0
    # One of the two is the next step. If that is the later one, no step is quiet.
    events = _next_events(model, 2)
    if not any(_could_be_next_step(model, event) for event in events):
        return 0
    if len(events) == 1 or events[1].time > model.time + most:
        return most
    return max(0, math.ceil(float(events[1].time - model.time)) - 1)


def skip_steps(model: Any, steps: int) -> None:
    """Move the clock over some quiet steps, without taking them."""
    if HAS_EVENTS:
        next_step = model._event_list.pop_event()
        next_step.time += steps
        model._event_list.add_event(next_step)
    if HAS_TIME:
        model.time += steps
    if HAS_STEPS:
        model.steps += steps


def will_step_again(model: Any) -> bool:
    """Where steps are events, one that raises an error never schedules the next."""
    if not HAS_EVENTS:
        return True
    events = _next_events(model, len(model._event_list))
    return any(_could_be_next_step(model, event) for event in events)


def _could_be_next_step(model: Any, event: Any) -> bool:
    return bool(event.priority == _STEP_PRIORITY and event.time <= model.time + 1)


def _next_events(model: Any, most: int) -> list[Any]:
    """The events that come first. Mesa's own `peek_ahead` would read all of them."""
    events = []
    with suppress(IndexError):
        for _ in range(most):
            events.append(model._event_list.pop_event())
    for event in events:
        model._event_list.add_event(event)
    return events


def let_go_of(model: Any) -> None:
    """Up to 3.4.0, Mesa counts agents in a table on the class, which keeps every model alive."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)


def set_next_id(model: Any, unique_id: int) -> None:
    """After 3.4.0, a model numbers each agent that it registers. Before, an agent has its id."""
    model.agent_id_counter = unique_id


def first_rng_state(model: Any) -> Any:
    """What a model's seed made of its generator, whatever has been drawn since."""
    return model._rng if HAS_RANDOMIZER else model.scenario.initial_rng_state


def keep_counting_ids(model: Any) -> None:
    """Up to 3.4.0, a model that is unpickled numbers its agents from 1 again. Mend that."""
    if model in getattr(mesa.Agent, "_ids", ()) and "_id_keeper" not in vars(model):
        model._id_keeper = _IdKeeper(model)


class _IdKeeper:
    """Is pickled with a model, and carries Mesa's count of its agents."""

    def __init__(self, model: Any, next_id: int | None = None) -> None:
        self.model = model
        if next_id is not None and hasattr(mesa.Agent, "_ids"):
            mesa.Agent._ids[model] = itertools.count(next_id)

    def __reduce__(self) -> tuple[Any, ...]:
        next_id = next(mesa.Agent._ids[self.model])
        mesa.Agent._ids[self.model] = itertools.count(next_id)
        return _IdKeeper, (self.model, next_id)


def series_of(collector: Any) -> list[list[Any]]:
    """The lists in which a `DataCollector` has one item for each collection."""
    times = [collector._collection_steps] if HAS_EVENTS else []
    return [*collector.model_vars.values(), *times]


def take_back(collector: Any, times: Sequence[float]) -> None:
    """Drop the latest collections of a `DataCollector`, which were made at these times."""
    for series in series_of(collector):
        del series[max(0, len(series) - len(times)) :]
    for time in times:
        collector._agent_records.pop(time, None)
        collector._agenttype_records.pop(time, None)


def batch_iteration() -> tuple[int, dict[str, Any]]:
    """The iteration of `batch_run` that is making a model, from 0, and the model's keywords."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != "mesa.batchrunner":
        frame = frame.f_back
    names = frame.f_locals if frame else {}
    return names.get("iteration", 0), dict(names.get("kwargs", {}))
