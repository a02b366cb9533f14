"""Zhang's three figures, and the mean step, in simulated populations."""

from typing import Any

import numpy as np

from ... import theory
from ...model import Bandit, Scenario
from ..simulation import result_of
from .claim import SIGMAS, Chart, Claim, Lab, Series, holds, share
from .zhang_equations import START, THETA

TASK = Bandit(means=THETA, sd=0.006)


def measure(table: Any, name: str) -> Any:
    """The columns `<name>_<action>` of a table, with shape (actions, rows)."""
    return table.filter(regex=f"^{name}_").to_numpy().T


def fig2_population(lab: Lab) -> Any:
    return result_of(lab.run(TASK, lab.operator(rate=1, start=START), 50_000, 200, tracked=3))


def mean_step(lab: Lab) -> Claim:
    model = lab.run(TASK, lab.operator(rate=1, start=START), 1_000_000, 1)
    after = model.population_table().iloc[[-1]]
    step, error = measure(after, "p")[:, 0] - START, measure(after, "sd")[:, 0] / 1_000
    expected = theory.ensemble_step(START, THETA)
    sides = [Series("Eq. 5", THETA, expected, "dashed"), Series("Simulated", THETA, step, "dots")]
    return Claim(
        "Each organism strengthens whatever it did, yet on average an action moves by how far its "
        "reward is from the mean reward (Eq. 5).",
        f"mean steps {expected.round(5).tolist()}",
        f"{step.round(5).tolist()} ± {error.max():.0e}",
        holds((abs(step - expected) < SIGMAS * error).all()),
        Chart("The action's mean reward θ", "Mean step", sides),
        "The paper prints Eq. 7, another form of this step, without the rate.",
    )


def fig1(lab: Lab) -> Claim:
    setting = Scenario.load("zhang-fig1")
    start = getattr(setting.groups[0].rule, "start", None)
    result = result_of(lab.run(setting.task, lab.operator(rate=1, start=start), 200_000, 1))
    before, after = measure(result.population, "p").T
    theta = next(setting.task.spans(0, 1))[1].means
    agree = (after > before) == (theta > theory.expected_reward(before, theta))
    return Claim(
        "Of six actions, those that pay above the average Θ rise and the others fall (Fig. 1).",
        "all six",
        f"{agree.sum()} of 6, over 200,000 organisms",
        holds(agree.all()),
        (result, "bars"),
        "The paper gives no values for this figure, so these are ours.",
    )


def fig2(lab: Lab) -> Claim:
    result = lab.shared(fig2_population)
    theta = theory.expected_reward(measure(result.organisms, "p"), THETA)
    return Claim(
        "Learners that start by favouring the worst action come to earn the best reward in about "
        "200 trials (Fig. 2).",
        "Θ = 0.05",
        f"mean Θ {theta.mean():.4f} ± {theta.std() / np.sqrt(theta.size):.0e}, "
        f"median {np.median(theta):.4f}",
        holds(round(theta.mean(), 2) == 0.05),
        (result, "paths"),
        "It holds to the one digit that the paper gives. Some learners are still far below.",
    )


def fig3(lab: Lab) -> Claim:
    rule = lab.operator(rate=1, start="uniform")
    result = result_of(lab.run(TASK, rule, 20_000, 150, every=30, tracked=100))
    favourite = measure(result.organisms, "p").argmax(axis=0)
    a, b, c = np.bincount(favourite, minlength=3) / favourite.size
    return Claim(
        "A population spread over the simplex gathers at the best action A, and a few stick at B "
        "(Fig. 3).",
        "most near A at trial 150, a few near B",
        f"{share(favourite == 0)} favour A, {b:.1%} B and {c:.1%} C",
        holds(a > 0.75 and b > max(c, 0.01)),
        (result, "snapshots"),
    )


def _rise(claim: str, table: Any, note: str = "") -> Claim:
    theta = table["expected_reward"].to_numpy()
    return Claim(
        claim,
        "ΔΘ > 0 on every trial",
        f"rose on {(np.diff(theta) > 0).sum()} of {len(theta) - 1} trials, "
        f"by at least {np.diff(theta).min():.1e}",
        holds((np.diff(theta) > 0).all()),
        Chart("Trial", "Mean Θ", [Series("Simulated", table["trial"], theta)]),
        note,
    )


def rise_of_theta(lab: Lab) -> Claim:
    table = lab.shared(fig2_population).population
    return _rise("The population's expected reward Θ never stops rising (Eq. 6).", table)


def absolute_expediency(lab: Lab) -> Claim:
    rule = lab.operator(rate=lambda p: 0.5 + p[2], start=START)
    return _rise(
        "Θ rises on every trial even when the rate depends on p (absolute expediency).",
        lab.run(TASK, rule, 20_000, 30).population_table(),
        "Here the rate is 0.5 plus the probability of C.",
    )


def dropping_out(lab: Lab) -> Claim:
    theta = np.array([0.06, 0.05, 0.04, 0.03, 0.02, 0.01])
    table = lab.run(
        Bandit(means=theta), lab.operator(rate=0.25), 10_000, 1_600, 8
    ).population_table()
    p = measure(table, "p")
    gone = table["trial"].to_numpy()[(p[1:] < 0.05).argmax(axis=1)]
    lines = [Series(f"θ = {reward}", table["trial"], p[k]) for k, reward in enumerate(theta)]
    return Claim(
        "Actions drop out one by one, from the worst upward.",
        "in order of reward",
        f"from the worst upward, mean p falls below 0.05 at trials {gone[::-1].tolist()} (± 8)",
        holds(gone.min() > 0 and (np.diff(gone) < 0).all()),
        Chart("Trial", "Mean action probability", lines),
    )


CLAIMS = (mean_step, fig1, fig2, fig3, rise_of_theta, absolute_expediency, dropping_out)
