"""The claims of Georgeon, Casado and Matignon (2015) about Q-learning on growing histories."""

import pandas as pd

from ..agents import HistoryQ
from ..core import Task
from ..model import AABB, AB, POMDP, Population
from ..studies.reproduction.claim import NEARLY_ALL, Chart, Claim, Series, holds, share_text
from ..studies.reproduction.experiments import Experiments
from ..studies.simulation import result_of

# The cycles from which the learner is optimal: with one stage on AB, and with three on AABB.
_OPTIMAL_ON_AB = 220
_OPTIMAL_ON_AABB = 820
# A run goes on this much longer, to show that it stays so.
_CYCLES_TO_CONFIRM = 20

# Table 1, where o1 is a success and o2 a failure: each trajectory's Q-values for A and for B.
_TABLE_1 = {
    "A2 A2": (-0.23, -0.22),
    "B1 A2": (0.51, -0.10),
    "B2 A2": (0.44, -0.09),
    "A1 B2": (-0.13, 0.50),
    "A2 B2": (-0.08, 0.44),
    "B1 B2": (-0.27, -0.29),
    "B2 B2": (-0.21, -0.20),
    "B2 B1": (-0.41, -0.45),
    "A1 A2": (-0.31, -0.29),
    "A2 A1": (-0.47, -0.41),
}
_Q_TOLERANCE = 0.1


def _run_past(experiments: Experiments, task: Task, rule: HistoryQ, cycle: int) -> Population:
    """A population that has run a little past the cycle from which it should be optimal."""
    return experiments.run(
        task, rule, size=400, trials=cycle + _CYCLES_TO_CONFIRM, every=20, tracked=30
    )


def _fig5_population(experiments: Experiments) -> Population:
    """The experiment of Fig. 5 and Table 1."""
    return _run_past(experiments, AABB(), HistoryQ(), _OPTIMAL_ON_AABB)


def _claim_of_mastery(
    model: Population, cycle: int, *, claim: str, published: str, note: str = ""
) -> Claim:
    """A claim that a population's learners are optimal from some cycle on."""
    result = result_of(model)
    optimal = result.organisms["mastered_at"] <= cycle
    return Claim(
        claim=claim,
        published=published,
        measured=f"{share_text(optimal)} are optimal from cycle {cycle}",
        verdict=holds(optimal.mean() >= NEARLY_ALL),
        figure=(result, "rolling-reward"),
        note=note,
    )


def ab_at_order_1(experiments: Experiments) -> Claim:
    """The learner's first stage alone, on AB."""
    return _claim_of_mastery(
        _run_past(experiments, AB(), HistoryQ(stages=1), _OPTIMAL_ON_AB),
        _OPTIMAL_ON_AB,
        claim="Remembering one interaction is enough to master AB.",
        published="order 1",
    )


def fig5(experiments: Experiments) -> Claim:
    """Fig. 5: all three stages, on AABB."""
    return _claim_of_mastery(
        experiments.shared(_fig5_population),
        _OPTIMAL_ON_AABB,
        claim="Q-learning on growing histories masters AABB in its third stage (Fig. 5).",
        published="optimal from step 820",
        note="The figure of 820 comes from the exploration schedule, which forces random actions "
        "until cycle 800. The paper gives no ambiguity score, so ours is a reconstruction. A claim "
        f"about all runs counts as reproduced if it holds for {NEARLY_ALL:.0%} of them.",
    )


def oats(experiments: Experiments) -> Claim:
    """Staged Q-learning on the POMDP, with observation-action trajectories (OATs)."""
    return _claim_of_mastery(
        _run_past(experiments, POMDP(preset="aabb"), HistoryQ(), _OPTIMAL_ON_AABB),
        _OPTIMAL_ON_AABB,
        claim="The same learner does as well on the POMDP, with OATs.",
        published="similar results",
    )


def _table_1(experiments: Experiments) -> pd.DataFrame:
    """Each entry of Table 1: the published Q-value, our mean, and its standard error."""
    memories = pd.concat(experiments.shared(_fig5_population).agents.get("memory"))
    by_trajectory = memories.groupby("trajectory")
    rows = []
    for shorthand, q_values in _TABLE_1.items():
        trajectory = shorthand.replace("1", ":success").replace("2", ":failure")
        ours = by_trajectory.get_group(trajectory)
        for column, published in zip(("q_A", "q_B"), q_values, strict=True):
            rows.append((published, ours[column].mean(), ours[column].sem()))
    return pd.DataFrame(rows, columns=["published", "ours", "error"])


def _claim_of_entries(entries: pd.DataFrame, *, claim: str, note: str) -> Claim:
    """A claim that we get these entries of Table 1."""
    published = entries["published"]
    ours = entries["ours"]
    ends = [published.min(), published.max()]
    dots = Series("Entries", published, ours, "dots")
    equal = Series("Equal", ends, ends, "dashed")
    return Claim(
        claim=claim,
        published=f"from {published.min():.2f} to {published.max():.2f}",
        measured=f"from {ours.min():.2f} to {ours.max():.2f} ± {entries['error'].max():.2f}",
        verdict=holds(((ours - published).abs() < _Q_TOLERANCE).all()),
        figure=Chart("Published Q-value", "Our mean Q-value", [dots, equal]),
        note=f"An entry counts as reproduced within {_Q_TOLERANCE}. {note}",
    )


def table_1_large(experiments: Experiments) -> Claim:
    """Table 1's positive entries."""
    return _claim_of_entries(
        experiments.shared(_table_1).query("published > 0"),
        claim="Repeating an action just after a switch is worth about 0.5 (Table 1's four large "
        "values).",
        note="Their limit is 1 / 1.9 = 0.526.",
    )


def table_1_rest(experiments: Experiments) -> Claim:
    """Table 1's negative entries."""
    return _claim_of_entries(
        experiments.shared(_table_1).query("published < 0"),
        claim="The other sixteen Q-values are small and negative (the rest of Table 1).",
        note="These values have not converged, so they depend on details that the paper leaves "
        "out.",
    )


CLAIMS = (ab_at_order_1, fig5, oats, table_1_large, table_1_rest)
