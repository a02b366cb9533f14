"""One browser's model, and the thread that plays it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from ... import theory
from ...core import InputError, limits
from ...model import Scenario, ScenarioModel
from ...model.scenario.settings import Setting, settings_of
from ...studies.prediction.predict import TRUSTED, GroupTheory
from ...studies.results.table_files import csv_text
from .embodied_view import STRIP
from .scene import as_svg
from .views import frame_of, panels_of
from .watch import Watch

FASTEST = 1_000  # trials a frame
_FRAME = 1 / 40  # seconds, at least
_ROWS = 500  # of history that are kept, or up to twice as many
_GENERATIONS = 5_000  # the latest are kept
_PREDICTED = 5_000  # trials, at most


def _work(scenario: Scenario) -> int:
    return sum(g.size * (1_000 if g.rule.per_organism else 1) for g in scenario.groups)


def require_watchable(scenario: Scenario) -> None:
    if _work(scenario) > limits.LIVE_ORGANISMS:
        raise InputError(
            f"the page plays up to {limits.LIVE_ORGANISMS:,} organisms, and a thousandth as many "
            "that learn in Python. Lower the groups' size, or use `thorndike run`."
        )
    for _, stage in scenario.stages:
        stage.check_rules()


class Session:
    """A method that raises `InputError` leaves the run as it was.

    Attributes:
        base: The scenario that Reset starts, with every edit so far.
        show: Called with each frame.
        report: Called with the message of an error that stopped play.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.show: Callable[[dict[str, Any]], None] = lambda _: None
        self.report: Callable[[str], None] = lambda _: None
        self.speed, self.playing, self.closed = 1, False, False
        self.drawn = threading.Event()
        self._lock, self._predictor = threading.RLock(), ThreadPoolExecutor(1)
        self._player: threading.Thread | None = None
        self._details_due = 0.0
        self.load(scenario)

    def load(self, scenario: Scenario) -> None:
        """Start a scenario, paused at trial 0. Evolution starts at a generation in five frames."""
        self._start(scenario)
        self.speed = min(-(-scenario.trials // 5), FASTEST) if scenario.evolution else 1

    def _start(self, scenario: Scenario) -> None:
        scenario = scenario.seeded()
        require_watchable(scenario)
        model = ScenarioModel(scenario)
        model.record = model.record.replace(every=limits.TRIALS)  # one row for each frame
        self.pause()
        with self._lock:
            self.base, self.model, self.watch = scenario, model, Watch(model)
            self._predict()
            self.draw()

    def reset(self) -> None:
        self._start(self.base)

    def settings(self) -> dict[str, Setting]:
        """Live keys as they stand in the run, and the others as Reset will take them."""
        now = settings_of(self.model.task, self.model.groups)
        planned = settings_of(self.base.task, self.base.groups)
        return {k: now[k] if s.declared.live and k in now else s for k, s in planned.items()}

    def edit(self, key: str, value: Any, live: bool) -> None:
        base = Scenario.load(self.base, {key: value})
        if live:
            with self._lock:
                self.model.change({key: value})
                self.watch.predictions.clear()
                self._predict()
                self.draw()
        self.base = base

    def pick(self, number: int) -> None:
        with self._lock:
            self.watch.pick(number)
            self._predict()
            self.draw()

    def step(self) -> None:
        with self._lock:
            self._advance(1)
            self.draw()

    def play(self) -> None:
        self.pause()
        self.playing = True
        self._player = threading.Thread(target=self._play, daemon=True)
        self._player.start()

    def pause(self) -> None:
        self.playing = False
        self.drawn.set()
        if self._player:
            self._player.join()
            self._player = None
            self.draw()

    def close(self) -> None:
        self.playing, self.closed = False, True
        self._predictor.shutdown(wait=False, cancel_futures=True)

    def draw(self, details: bool = True) -> None:
        with self._lock:
            if not self.closed:
                self.show(frame_of(self.watch, details))

    def _advance(self, trials: int) -> None:
        self.model.run(trials)
        self.model.recorder.thin(_ROWS, STRIP)
        del self.model.past_generations[: -_GENERATIONS * len(self.model.groups)]

    def _play(self) -> None:
        try:
            while self.playing:
                begun = time.monotonic()
                self._play_frame()
                time.sleep(max(0.002, begun + _FRAME - time.monotonic()))
                # A browser that has gone, or fallen behind, is given no more work.
                while self.playing and not self.drawn.wait(0.1):
                    pass
        except Exception as error:
            self.playing = False
            self.report(str(error))

    def _play_frame(self) -> None:
        left, slice_ = self.speed, max(1, 10_000_000 // _work(self.model.stage))
        while left and self.playing:  # in slices, so that Pause and the controls answer promptly
            with self._lock:
                self._advance(count := min(left, slice_))
            left -= count
        begun = time.monotonic()
        details = begun >= self._details_due
        self.drawn.clear()
        self.draw(details)
        if details:  # reading a large memory is slow, so it gets a tenth of the time
            self._details_due = begun + 10 * (time.monotonic() - begun)

    def _predict(self) -> None:
        """Work out the watched group's finite-rate prediction, away from the page's threads."""
        watch, scenario, group = self.watch, self.model.settings, self.watch.group
        last = min(max(scenario.trials, 2 * self.model.trial), _PREDICTED)
        if group not in watch.predictions and scenario.task.law(1) and not scenario.evolution:
            self._predictor.submit(self._predict_now, watch, scenario, group, last)

    def _predict_now(self, watch: Watch, scenario: Scenario, group: int, last: int) -> None:
        if watch is not self.watch or scenario is not self.model.settings:
            return
        known = GroupTheory(scenario.replace(trials=last), group)
        if isinstance(known.stretches, str):
            return
        # A small group's own starts, so that the prediction begins where its mean does.
        paths = self.model.recorder.paths[group]
        whole = paths and paths[0][2].shape[1] == known.size
        trials = np.unique(np.linspace(0, last, 200).astype(int))
        found = theory.forecast(paths[0][2] if whole else known.starts(), known.stretches, trials)
        trusted = found.error <= TRUSTED
        with self._lock:
            if watch is self.watch and scenario is self.model.settings and trusted.any():
                watch.predictions[group] = trials[trusted], found.mean[:, trusted]
                self.draw()

    def data(self) -> str:
        with self._lock:
            return csv_text(self.model.population_table())

    def figure(self) -> bytes:
        with self._lock:
            panels = panels_of(self.watch)
        return as_svg(panels)

    def scenario(self) -> str:
        """The scenario that repeats the run up to now, with its changes."""
        with self._lock:
            return Scenario.of(self.model).to_toml()
