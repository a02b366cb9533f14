"""A `DataCollector` that a user has put in the place of the model's own."""

import warnings
from typing import Any

import mesa

from ...core import mesa_versions


class SharedCollect:
    """Stands in for the collector's `collect`, so that the model and the user never both add a row.

    The model fills the collector, until it sees that the user's own step or event does.

    Attributes:
        by_user: Whether the user's step or event collects.
        times: When the model has collected, since the user last did.
    """

    def __init__(self, collector: Any) -> None:
        self.collector = collector
        self.by_user = False
        self.times: list[float] = []

    def __call__(self, model: Any) -> None:
        """Collect for the user, in the place of the rows that the model added."""
        if model._clock.is_stepping:
            self.by_user = True
            if len(self.times) > 1:
                warnings.warn(
                    "Your own code now fills your DataCollector, so the model has taken back the "
                    f"{len(self.times):,} rows that it added. For a row on each trial, collect "
                    "on every step, or pass your reporters to the model as model_reporters.",
                    stacklevel=2,
                )
            mesa_versions.take_back(self.collector, self.times)
        elif self.times and self.times[-1] == mesa_versions.now(model):
            mesa_versions.take_back(self.collector, self.times[-1:])
        self.times = []
        self._collect(model)
        # A step of the user's own may have stepped the organisms, and not the model.
        if model._clock.has_own_step() and not model.recorder.is_up_to_date():
            model.recorder.collector.collect(model)

    def for_model(self, model: Any) -> None:
        """Collect, unless the user sees to that."""
        if not self.by_user:
            self._collect(model)
            self.times.append(mesa_versions.now(model))

    def _collect(self, model: Any) -> None:
        type(self.collector).collect(self.collector, model)


def share(collector: Any) -> None:
    """From now on, notice when the user collects."""
    if isinstance(collector, mesa.DataCollector) and "collect" not in vars(collector):
        collector.collect = SharedCollect(collector)


def collect_for_user(collector: Any, model: Any) -> None:
    """Add a row to the user's collector, unless the user sees to that."""
    share(collector)
    if isinstance(collector.collect, SharedCollect):
        collector.collect.for_model(model)
    else:
        collector.collect(model)
