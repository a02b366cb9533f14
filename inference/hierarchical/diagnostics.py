"""Whether chains can be trusted, by ArviZ's rank-normalised R-hat and bulk effective size."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array, Floats

MOST_R_HAT = 1.01
LEAST_ESS = 400


class Diagnostics(NamedTuple):
    """R-hat and the bulk effective sample size, for each number of a quantity."""

    r_hat: Floats
    ess_bulk: Floats

    @classmethod
    def of(cls, draws: Floats) -> "Diagnostics":
        """The diagnostics of draws whose first two axes are the chain and the draw."""
        from arviz_stats.base import array_stats  # slow to import

        with np.errstate(all="ignore"):  # a chain that never moved has NaN, which fails
            r_hat = array_stats.rhat(draws, chain_axis=0, draw_axis=1)
            ess_bulk = array_stats.ess(draws, chain_axis=0, draw_axis=1)
        return cls(np.nan_to_num(r_hat, nan=np.inf, posinf=np.inf), np.nan_to_num(ess_bulk))

    @classmethod
    def worst_of(cls, several: Iterable["Diagnostics"]) -> "Diagnostics":
        """The greatest R-hat and the least effective size among them all."""
        r_hats, sizes = zip(*several, strict=True)
        r_hat = max(each.max(initial=1) for each in r_hats)
        return cls(np.array(r_hat), np.array(min(each.min(initial=np.inf) for each in sizes)))

    @property
    def passed(self) -> Array:
        """Whether each meets both standards."""
        return np.asarray((self.r_hat <= MOST_R_HAT) & (self.ess_bulk >= LEAST_ESS))

    @property
    def shortfall(self) -> Floats:
        """About how many times as many draws each needs, since R-hat − 1 falls as 1 / draws."""
        by_r_hat = (self.r_hat - 1) / (MOST_R_HAT - 1)
        return np.asarray(np.maximum(by_r_hat, LEAST_ESS / np.maximum(self.ess_bulk, 1)))


class ConvergenceTest:
    """Tests a growing run again and again. What did worst before goes first, which saves time."""

    _RETESTED = 8

    def __init__(self) -> None:
        self._worst_before: dict[str, Array] = {}

    def first_failure(
        self, quantities: Mapping[str, Floats]
    ) -> Diagnostics | dict[str, Diagnostics]:
        """The worst figures of the first test that fails, or else each quantity's own."""
        for name, places in self._worst_before.items():
            draws = quantities[name]
            retested = Diagnostics.of(draws.reshape(*draws.shape[:2], -1)[..., places])
            if not retested.passed.all():
                return Diagnostics.worst_of([retested])
        found = {}
        for name, draws in quantities.items():
            found[name] = Diagnostics.of(draws)
            self._worst_before[name] = np.argsort(-found[name].shortfall.ravel())[: self._RETESTED]
            if not found[name].passed.all():
                return Diagnostics.worst_of(found.values())
        return found
