"""Checking all the claims, and the table of their verdicts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from ...core import streams
from ..results.result import Result
from . import (
    georgeon_q_learning,
    georgeon_race,
    georgeon_tasks,
    zhang_absorption,
    zhang_equations,
    zhang_figures,
    zhang_likeness,
    zhang_limits,
)
from .claim import Claim
from .lab import Lab


class Check(NamedTuple):
    """A paper, and the function that measures one of its claims."""

    paper: str
    measure: Callable[[Lab], Claim]


# The order of the report. A run's seed follows from its place, so a new claim goes at the end.
_ZHANG = (
    *zhang_figures.CLAIMS,
    *zhang_equations.CLAIMS,
    *zhang_limits.CLAIMS,
    *zhang_absorption.CLAIMS,
    zhang_limits.one_slow_learner,
    *zhang_likeness.CLAIMS,
)
_GEORGEON = (*georgeon_tasks.CLAIMS, *georgeon_q_learning.CLAIMS, *georgeon_race.CLAIMS)
CHECKS = [
    *(Check("Zhang 2009", measure) for measure in _ZHANG),
    *(Check("Georgeon, Casado and Matignon 2015", measure) for measure in _GEORGEON),
]


@dataclass(repr=False)
class Reproduction(Result):
    """A result with the table `claims`.

    Attributes:
        evidence: Each row's claim, with its figure.
    """

    evidence: list[Claim] = field(default_factory=list)


def reproduce(
    seed: int | None = None, progress: Callable[[int], None] | None = None
) -> Reproduction:
    """Measure every checkable claim of Zhang (2009) and of Georgeon, Casado and Matignon (2015).

    Args:
        seed: By default, one is drawn and recorded in the result's `info`.
        progress: Called with 1 after each claim.

    Returns:
        A result whose table `claims` has a row for each claim: the `paper`, the `claim`, what was
        `published`, what was `measured`, a `note`, and the `verdict`, which is "reproduced", "in
        the limit" or "not reproduced". Its `evidence` holds each row's figure, as data.
    """
    lab = Lab(streams.fresh_seed() if seed is None else seed)
    claims = []
    rows = []
    for check in CHECKS:
        claim = check.measure(lab)
        claims.append(claim)
        rows.append(
            {
                "paper": check.paper,
                "claim": claim.claim,
                "published": claim.published,
                "measured": claim.measured,
                "verdict": claim.verdict,
                "note": claim.note,
            }
        )
        if progress:
            progress(1)
    info = {"command": "reproduce", "seed": lab.seed}
    return Reproduction({"claims": pd.DataFrame(rows)}, info, evidence=claims)
