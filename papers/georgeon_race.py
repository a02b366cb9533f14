"""The claims of Georgeon, Casado and Matignon (2015) about how fast learners master AABB."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..agents import HistoryQ, QLearning, Schema, SchemaPlanner
from ..model import AABB
from ..studies.reproduction.claim import NEARLY_ALL, Claim, holds, share_text
from ..studies.reproduction.experiments import Experiments
from ..studies.results.result import Result
from ..studies.simulation import result_of

# Long enough for the staged Q-learner, which is optimal from cycle 820.
_CYCLES = 840
# The paper's sequence learner needs fewer cycles than this.
_QUICK = 20
# A learner is far slower than the planner if its median is more than this many times as long.
_FAR_SLOWER = 5


class _Quartiles(NamedTuple):
    """The cycles by which a quarter, half and three quarters of a group have mastered the task."""

    lower: float
    median: float
    upper: float

    def __str__(self) -> str:
        return f"{self.median:.0f} (quartiles {self.lower:.0f} to {self.upper:.0f})"


def _all_learners(experiments: Experiments) -> Result:
    """Every kind of learner on AABB."""
    rules = {
        "schema-planner": SchemaPlanner(),
        "schema": Schema(),
        "history-q": HistoryQ(),
        "q-learning on AOTs": QLearning(rate=1),
        "q-learning on OATs": QLearning(rate=1, trajectory="oat"),
    }
    return result_of(experiments.run(AABB(), rules, size=200, trials=_CYCLES, every=_CYCLES))


def _cycles_to_master(experiments: Experiments, group: str) -> pd.Series:
    """When each of a group mastered the task. It is infinite for one that never did."""
    organisms = experiments.shared(_all_learners).organisms
    return organisms.loc[organisms["group"] == group, "mastered_at"].fillna(np.inf)


def _quartiles(experiments: Experiments, group: str) -> _Quartiles:
    """A group's quartiles. They are not interpolated, since some times may be infinite."""
    return _Quartiles(
        *np.percentile(_cycles_to_master(experiments, group), [25, 50, 75], method="lower")
    )


def _claim_of_quick_mastery(
    experiments: Experiments, group: str, *, claim: str, note: str
) -> Claim:
    """A claim that a group is as quick on AABB as the paper's sequence learner."""
    quick = _cycles_to_master(experiments, group) < _QUICK
    return Claim(
        claim=claim,
        published=f"under {_QUICK} cycles",
        measured=f"{share_text(quick)} in under {_QUICK}",
        verdict=holds(quick.mean() >= NEARLY_ALL),
        figure=(experiments.shared(_all_learners), "mastery"),
        note=note,
    )


def published_mechanism(experiments: Experiments) -> Claim:
    """The speed of the schema mechanism that the paper cites."""
    return _claim_of_quick_mastery(
        experiments,
        "schema",
        claim="The authors' constructivist mechanism masters AABB in under 20 cycles.",
        note="The paper cites that agent without describing it. This is our reading of the "
        "mechanism as published by Georgeon and Ritter (2012), and it needs hundreds of cycles or "
        "more.",
    )


def own_planner(experiments: Experiments) -> Claim:
    """The speed of our own planner."""
    return _claim_of_quick_mastery(
        experiments,
        "schema-planner",
        claim="A sequence learner can master AABB in under 20 cycles (shown with our own planner).",
        note="This is met by our own planner, which is not the authors' algorithm. It was tuned on "
        "these tasks and is told an aspiration.",
    )


def race(experiments: Experiments) -> Claim:
    """Q-learning at its quickest, against the planner."""
    planner = _quartiles(experiments, "schema-planner")
    on_aots = _quartiles(experiments, "q-learning on AOTs")
    on_oats = _quartiles(experiments, "q-learning on OATs")
    staged = _quartiles(experiments, "history-q")
    return Claim(
        claim="Q-learning is far slower than sequence learning on AABB, as Q-values take time to "
        "learn.",
        published="820 cycles against under 20",
        measured=f"median cycles: planner {planner}; greedy Q-learning {on_aots} on AOTs and "
        f"{on_oats} on OATs; the staged learner {staged}",
        verdict=holds(min(on_aots.median, on_oats.median) > _FAR_SLOWER * planner.median),
        figure=(experiments.shared(_all_learners), "mastery"),
        note="The 820 comes from the exploration schedule. Told the order, and with rate 1, greedy "
        f"Q-learning needs about {on_aots.median:.0f} cycles on AOTs and about "
        f"{on_oats.median:.0f} on OATs. Five times the planner's median would count as far slower.",
    )


CLAIMS = (published_mechanism, own_planner, race)
