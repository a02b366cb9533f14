"""A whole run of the sampler: it warms up, and then draws until its diagnostics pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Floats
from ..fit_warnings import FitWarning
from .diagnostics import LEAST_ESS, MOST_R_HAT, ConvergenceTest, Diagnostics
from .hierarchy import Draws, Hierarchy
from .sampler import Sampler

CHAINS = 8
MOST_KEPT = 1_000  # draws of a chain. Past that, every second one is dropped.
FEWEST_DRAWS = 8  # of a chain, from which diagnostics can be worked out

_WINDOWS = (50, 50, 100, 200)  # sweeps of warm-up, after each of which the proposals are learned
_LAST_TUNING = 50
_FIRST_TEST = 400  # draws of a chain
_GROWTH = (1.15, 1.6)  # the least and the most, from one test to the next
_UNSETTLED = 1.1  # an R-hat that says that the warm-up was too short


class Progress(NamedTuple):
    """How far a rule's chains have got. The diagnostics are those of the last test, if any."""

    rule: str
    is_warming_up: bool
    draws: int
    r_hat: float | None
    ess_bulk: float | None


@dataclass(frozen=True, eq=False)
class Chains:
    """The draws that were kept, and how good they are.

    Attributes:
        draws: The draws, with the chain and the draw as first axes.
        quantities: What is reported of them, by name, with the same first axes.
        diagnostics: R-hat and the effective sample size of each quantity.
        warm_up: The number of each chain's sweeps of warm-up.
        sweeps: The number of its sweeps after that, before any thinning.
        was_interrupted: Ctrl-C ended the run.
    """

    draws: Draws
    quantities: dict[str, Floats]
    diagnostics: dict[str, Diagnostics]
    warm_up: int
    sweeps: int
    was_interrupted: bool

    @property
    def has_converged(self) -> bool:
        """Whether the warm-up is over, and every number passes."""
        return self.sweeps > 0 and bool(self.worst.passed)

    @property
    def worst(self) -> Diagnostics:
        """The greatest R-hat and the least effective size."""
        return Diagnostics.worst_of(self.diagnostics.values())

    @property
    def warnings(self) -> dict[FitWarning, Array | bool]:
        """A warning for every row of a table if the chains have not converged, and else none."""
        if self.has_converged:
            return {}
        cause = "were interrupted" if self.was_interrupted else "reached their limit"
        when = f"after {self.sweeps:,} draws each" if self.sweeps else "while warming up"
        faults = []
        if not self.worst.r_hat <= MOST_R_HAT:
            faults.append(f"R-hat is up to {self.worst.r_hat:.4f}, above {MOST_R_HAT}")
        if not self.worst.ess_bulk >= LEAST_ESS:
            faults.append(f"the bulk ESS is down to {self.worst.ess_bulk:.1f}, under {LEAST_ESS}")
        detail = f" ({', and '.join(faults)})" if faults else ""
        return {FitWarning.of("not_converged", cause=cause, when=when, diagnostics=detail): True}


class _ThinnedDraws:
    """Evenly spaced draws, in bounded memory."""

    def __init__(self) -> None:
        self.sweeps = 0
        self.kept: list[Draws] = []
        self._spacing = 1

    def add(self, draws: Draws) -> None:
        if self.sweeps % self._spacing == 0:
            self.kept.append(draws)
        self.sweeps += 1
        if len(self.kept) > MOST_KEPT:
            self.kept = self.kept[::2]
            self._spacing *= 2

    def draws(self) -> Draws:
        return Draws(*(np.stack(each, axis=1) for each in zip(*self.kept, strict=True)))


def run_chains(
    hierarchy: Hierarchy,
    seed: int,
    max_draws: int,
    threads: int | None,
    report: Callable[[Progress], None],
) -> Chains:
    """Sample until the diagnostics pass, each chain has `max_draws`, or `report` interrupts.

    Raises:
        KeyboardInterrupt: It came before there was anything to keep.
    """
    run = _Run(hierarchy, seed, threads, report)
    try:
        return run.until_converged(max_draws)
    except KeyboardInterrupt:
        if not run.use_last_full_window():
            raise
        return run.ended(was_interrupted=True)


class _Run:
    def __init__(
        self,
        hierarchy: Hierarchy,
        seed: int,
        threads: int | None,
        report: Callable[[Progress], None],
    ) -> None:
        self._hierarchy = hierarchy
        self._sampler = Sampler(hierarchy, CHAINS, np.random.default_rng(seed), threads)
        self._report = report
        self._kept = self._kept_before = _ThinnedDraws()
        self._is_warming_up = True
        self._all_sweeps = 0
        self._last_test: tuple[float, float] | tuple[None, None] = None, None

    def until_converged(self, max_draws: int) -> Chains:
        for window in _WINDOWS:
            self._sweep_anew(window)
            self._adapt()
        self._sweep_anew(_LAST_TUNING)
        convergence = ConvergenceTest()
        wanted = min(_FIRST_TEST, max_draws)
        self._sweep_anew(wanted, is_warming_up=False)
        while True:
            found = convergence.first_failure(self._hierarchy.quantities(self._kept.draws()))
            if isinstance(found, dict):
                return self.ended(found)
            if wanted == max_draws:
                return self.ended()
            self._last_test = float(found.r_hat), float(found.ess_bulk)
            if found.r_hat > _UNSETTLED and self._all_sweeps < max_draws / 4:
                wanted *= 2
                self._adapt()
                self._sweep_anew(_LAST_TUNING)
                self._sweep_anew(wanted, is_warming_up=False)
            else:
                wanted = min(int(wanted * np.clip(found.shortfall, *_GROWTH)), max_draws)
                self._sweep_until(wanted)

    def use_last_full_window(self) -> bool:
        """Keep the last window with enough draws to describe. Returns whether there is one."""
        if len(self._kept.kept) < FEWEST_DRAWS:
            self._kept, self._is_warming_up = self._kept_before, True
        return len(self._kept.kept) >= FEWEST_DRAWS

    def ended(
        self, diagnostics: dict[str, Diagnostics] | None = None, was_interrupted: bool = False
    ) -> Chains:
        draws = self._kept.draws()
        quantities = self._hierarchy.quantities(draws)
        found = diagnostics or {name: Diagnostics.of(each) for name, each in quantities.items()}
        sweeps = 0 if self._is_warming_up else self._kept.sweeps
        return Chains(draws, quantities, found, self._all_sweeps - sweeps, sweeps, was_interrupted)

    def _adapt(self) -> None:
        """Fit the proposals to the window's draws, leaving out its first quarter as burn-in."""
        settled = slice(len(self._kept.kept) // 4, None)
        self._sampler.adapt(self._kept.draws().at((slice(None), settled)).pooled())

    def _sweep_anew(self, sweeps: int, is_warming_up: bool = True) -> None:
        self._kept_before, self._kept = self._kept, _ThinnedDraws()
        self._is_warming_up = is_warming_up
        self._sweep_until(sweeps)

    def _sweep_until(self, sweeps: int) -> None:
        label = self._hierarchy.space.label
        while self._kept.sweeps < sweeps:
            self._sampler.sweep(tuning=self._is_warming_up)
            self._kept.add(self._sampler.now)
            self._all_sweeps += 1
            done = self._all_sweeps if self._is_warming_up else self._kept.sweeps
            self._report(Progress(label, self._is_warming_up, done, *self._last_test))
