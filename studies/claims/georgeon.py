"""The claims of Georgeon, Casado and Matignon (2015)."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...agents import Fixed, HistoryQ, QLearning, Schema, SchemaPlanner
from ...core import Batch, Rule, Task, streams
from ...model import AABB, AB, POMDP
from ..simulation import result_of
from .claim import SIGMAS, Chart, Claim, Lab, Series, holds, share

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


def _staged(lab: Lab) -> Any:
    return lab.run(AABB(), HistoryQ(), 400, 840, every=20, tracked=30)


def _optimal(claim: str, published: str, model: Any, cycle: int, note: str = "") -> Claim:
    result = result_of(model)
    optimal = result.organisms["mastered_at"] <= cycle
    measured = f"{share(optimal)} are optimal from cycle {cycle}"
    return Claim(
        claim, published, measured, holds(optimal.mean() >= 0.9), (result, "rolling-reward"), note
    )


def ab_at_order_1(lab: Lab) -> Claim:
    model = lab.run(AB(), HistoryQ(stages=1), 400, 240, every=20, tracked=30)
    return _optimal("Remembering one interaction is enough to master AB.", "order 1", model, 220)


def fig5(lab: Lab) -> Claim:
    return _optimal(
        "Q-learning on growing histories masters AABB in its third stage (Fig. 5).",
        "optimal from step 820",
        lab.shared(_staged),
        820,
        "The figure of 820 comes from the exploration schedule, which forces random actions until "
        "cycle 800. The paper gives no ambiguity score, so ours is a reconstruction. A claim about "
        "all runs counts as reproduced if it holds for 90% of them.",
    )


def oats(lab: Lab) -> Claim:
    model = lab.run(POMDP(preset="aabb"), HistoryQ(), 400, 840, every=20, tracked=30)
    return _optimal(
        "The same learner does as well on the POMDP, with OATs.", "similar results", model, 820
    )


def _table_1(lab: Lab) -> pd.DataFrame:
    q = pd.concat(lab.shared(_staged).agents.get("memory")).groupby("trajectory")
    rows = []
    for short, published in _TABLE_1.items():
        ours = q.get_group(short.replace("1", ":success").replace("2", ":failure"))
        for column, value in zip(("q_A", "q_B"), published, strict=True):
            rows.append((value, ours[column].mean(), ours[column].sem()))
    return pd.DataFrame(rows, columns=["published", "ours", "error"])


def _entries(claim: str, table: pd.DataFrame, note: str) -> Claim:
    ends = [table["published"].min(), table["published"].max()]
    dots = Series("Entries", table["published"], table["ours"], "dots")
    return Claim(
        claim,
        f"from {ends[0]:.2f} to {ends[1]:.2f}",
        f"from {table['ours'].min():.2f} to {table['ours'].max():.2f} ± {table['error'].max():.2f}",
        holds(((table["ours"] - table["published"]).abs() < 0.1).all()),
        Chart(
            "Published Q-value", "Our mean Q-value", [dots, Series("Equal", ends, ends, "dashed")]
        ),
        f"An entry counts as reproduced within 0.1. {note}",
    )


def table_1_large(lab: Lab) -> Claim:
    return _entries(
        "Repeating an action just after a switch is worth about 0.5 (Table 1's four large values).",
        lab.shared(_table_1).query("published > 0"),
        "Their limit is 1 / 1.9 = 0.526.",
    )


def table_1_rest(lab: Lab) -> Claim:
    return _entries(
        "The other sixteen Q-values are small and negative (the rest of Table 1).",
        lab.shared(_table_1).query("published < 0"),
        "These values have not converged, so they depend on details that the paper leaves out.",
    )


def _memoryless(lab: Lab, task: Task, claim: str, limit: float) -> Claim:
    chances = np.linspace(0, 1, 11)
    rules: dict[str, Rule] = {f"{p:.1f}": Fixed(start=[p, 1 - p]) for p in chances}
    model = lab.run(task, rules, 2_000, 2, every=1_000)
    before = model.organisms_table()["total_reward"]
    model.run(200)
    table = model.organisms_table()
    earned = ((table["total_reward"] - before) / 200).groupby(table["group"])
    best, error = earned.mean().max(), earned.sem().max()
    return Claim(
        claim,
        "no policy without memory is optimal",
        f"at best {best:.3f} ± {error:.3f} a cycle, with p(A) = {earned.mean().idxmax()}",
        holds(abs(best - limit) < SIGMAS * error),
        Chart(
            "Probability of A",
            "Reward for a cycle",
            [Series("Simulated", chances, earned.mean(), "dots")],
        ),
    )


def memoryless_ab(lab: Lab) -> Claim:
    return _memoryless(
        lab,
        AB(),
        "Without memory, the best on AB is a coin toss, which earns 0 of a possible 1.",
        0,
    )


def memoryless_aabb(lab: Lab) -> Claim:
    return _memoryless(
        lab, AABB(), "Without memory, the best on AABB is −0.5, where 0 is possible.", -0.5
    )


def equivalence(lab: Lab) -> Claim:
    actions = np.array(list(product((0, 1), repeat=12)), np.int32).T.copy()

    def rewards(task: Task) -> Any:
        world = Batch(streams.keys(lab.seed, 0, actions.shape[1]), task.repertoire())
        task.begin(world)
        return np.array([task.respond(world, action)[1] for action in actions])

    same = {
        t.name: (rewards(t) == rewards(POMDP(preset=t.name))).mean(axis=1) for t in (AB(), AABB())
    }
    agreement = min(each[2:].min() for each in same.values())
    lines = [Series(name.upper(), range(1, 13), each) for name, each in same.items()]
    return Claim(
        "AB and AABB can be written as POMDPs or as embodied programs, to the same effect.",
        "both models represent both tasks",
        f"from cycle 3 on they pay alike on {agreement:.0%} of all 4,096 sequences of 12 actions",
        holds(agreement == 1),
        Chart("Cycle", "Share of sequences paid alike", lines),
        "They can differ on the first two cycles, since a POMDP has to start in some state.",
    )


def _race(lab: Lab) -> Any:
    rules = {
        "schema-planner": SchemaPlanner(),
        "schema": Schema(),
        "history-q": HistoryQ(),
        "q-learning on AOTs": QLearning(rate=1),
        "q-learning on OATs": QLearning(rate=1, trajectory="oat"),
    }
    return result_of(lab.run(AABB(), rules, 200, 840, every=840))


def _times(lab: Lab, group: str) -> Any:
    organisms = lab.shared(_race).organisms
    return organisms.loc[organisms["group"] == group, "mastered_at"].fillna(np.inf)


def _under_20(lab: Lab, group: str, claim: str, note: str) -> Claim:
    quick = _times(lab, group) < 20
    figure = lab.shared(_race), "mastery"
    return Claim(
        claim,
        "under 20 cycles",
        f"{share(quick)} in under 20",
        holds(quick.mean() >= 0.9),
        figure,
        note,
    )


def published_mechanism(lab: Lab) -> Claim:
    return _under_20(
        lab,
        "schema",
        "The authors' constructivist mechanism masters AABB in under 20 cycles.",
        "The paper cites that agent without describing it. This is our reading of the mechanism "
        "as published by Georgeon and Ritter (2012), and it needs hundreds of cycles or more.",
    )


def own_planner(lab: Lab) -> Claim:
    return _under_20(
        lab,
        "schema-planner",
        "A sequence learner can master AABB in under 20 cycles (shown with our own planner).",
        "This is met by our own planner, which is not the authors' algorithm. It was tuned on "
        "these tasks and is told an aspiration.",
    )


def race(lab: Lab) -> Claim:
    groups = "schema-planner", "q-learning on AOTs", "q-learning on OATs", "history-q"
    planner, aot, oat, staged = (
        np.percentile(_times(lab, g), [50, 25, 75], method="lower") for g in groups
    )

    def cycles(quartiles: Any) -> str:
        return "{:.0f} (quartiles {:.0f} to {:.0f})".format(*quartiles)

    return Claim(
        "Q-learning is far slower than sequence learning on AABB, as Q-values take time to learn.",
        "820 cycles against under 20",
        f"median cycles: planner {cycles(planner)}; greedy Q-learning {cycles(aot)} on AOTs and "
        f"{cycles(oat)} on OATs; the staged learner {cycles(staged)}",
        holds(min(aot[0], oat[0]) > 5 * planner[0]),
        (lab.shared(_race), "mastery"),
        f"The 820 comes from the exploration schedule. Told the order, and with rate 1, greedy "
        f"Q-learning needs about {aot[0]:.0f} cycles on AOTs and about {oat[0]:.0f} on OATs. "
        "Five times the planner's median would count as far slower.",
    )


CLAIMS = (
    *(memoryless_ab, memoryless_aabb, equivalence, ab_at_order_1, fig5, oats),
    *(table_1_large, table_1_rest, published_mechanism, own_planner, race),
)
