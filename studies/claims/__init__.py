"""Every checkable claim of both papers, measured afresh."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from ...core import streams
from ..results.result import Result
from . import georgeon, zhang_equations, zhang_figures, zhang_limits
from .claim import Claim, Lab

_ZHANG = (*zhang_figures.CLAIMS, *zhang_equations.CLAIMS, *zhang_limits.CLAIMS)
CHECKS = [("Zhang 2009", check) for check in _ZHANG] + [
    ("Georgeon, Casado and Matignon 2015", check) for check in georgeon.CLAIMS
]


@dataclass(repr=False)
class Reproduction(Result):
    """The table `claims`, and each row's claim with its figure."""

    evidence: list[Claim] = field(default_factory=list)


def reproduce(
    seed: int | None = None, progress: Callable[[int], None] | None = None
) -> Reproduction:
    """Check both papers. `progress` is called with 1 after each claim."""
    lab, claims = Lab(streams.fresh_seed() if seed is None else seed), []
    for _, check in CHECKS:
        claims.append(check(lab))
        if progress:
            progress(1)
    columns = ("claim", "published", "measured", "verdict", "note")
    table = pd.DataFrame(
        {"paper": paper} | {column: getattr(claim, column) for column in columns}
        for (paper, _), claim in zip(CHECKS, claims, strict=True)
    )
    return Reproduction({"claims": table}, {"command": "reproduce", "seed": lab.seed}, None, claims)
