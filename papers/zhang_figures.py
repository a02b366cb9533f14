"""Zhang's three figures, and the mean step, in simulated populations."""

import numpy as np
import pandas as pd

from .. import theory
from ..agents import ProbabilityRule
from ..core.arrays import Floats
from ..model import Bandit, Scenario
from ..studies.reproduction.claim import SIGMAS, Chart, Claim, Series, holds, share_text
from ..studies.reproduction.experiments import Experiments
from ..studies.results.result import Result
from ..studies.simulation import result_of
from .zhang_setting import START, TASK, THETA, by_action

# Our reading of Fig. 3's "most" and "a few", as the least share of the population for each.
_MOST = 0.75
_A_FEW = 0.01
# Our reading of Fig. 2's "reached", as a share of the way from the first reward to the best.
_NEARLY_THERE = 0.9
# An action has dropped out when its mean probability is below this.
_DROPPED_OUT = 0.05


def _fig2_population(experiments: Experiments) -> Result:
    """The experiment of Fig. 2, with many more learners."""
    rule = experiments.operator(rate=1, start=START)
    return result_of(experiments.run(TASK, rule, size=50_000, trials=200, tracked=3))


def mean_step(experiments: Experiments) -> Claim:
    """Eq. 5, against the first trial of a very large population."""
    size = 1_000_000
    model = experiments.run(TASK, experiments.operator(rate=1, start=START), size=size, trials=1)
    table = model.population_table()
    step = by_action(table, "p")[:, -1] - START
    error = by_action(table, "sd")[:, -1] / np.sqrt(size)
    expected = theory.ensemble_step(START, THETA)
    sides = [Series("Eq. 5", THETA, expected, "dashed"), Series("Simulated", THETA, step, "dots")]
    return Claim(
        claim="Each organism strengthens whatever it did, yet on average an action moves by how "
        "far its reward is from the mean reward (Eq. 5).",
        published="the formula of Eq. 5, with no numbers",
        measured=f"the mean steps of A, B and C are {_listed(step)} ± {error.max():.0e}, where we "
        f"work out {_listed(expected)} from the formula",
        verdict=holds((abs(step - expected) < SIGMAS * error).all()),
        figure=Chart("The action's mean reward θ", "Mean step", sides),
        note="The paper prints Eq. 7, another form of this step, without the rate.",
    )


def _listed(steps: Floats) -> str:
    return ", ".join(f"{step:.5f}" for step in steps)


def fig1(experiments: Experiments) -> Claim:
    """Fig. 1: which way each action moves in one trial."""
    size = 200_000
    setting = Scenario.load("zhang-fig1")
    pictured = setting.groups[0].rule
    assert isinstance(pictured, ProbabilityRule)
    rule = experiments.operator(rate=1, start=pictured.start)
    result = result_of(experiments.run(setting.task, rule, size=size, trials=1))

    before, after = by_action(result.population, "p").T
    _trials, law = next(setting.task.spans(0, 1))
    rose = after > before
    above_average = law.means > theory.expected_reward(before, law.means)
    agree = rose == above_average
    return Claim(
        claim="Of six actions, those that pay above the average Θ rise and the others fall "
        "(Fig. 1).",
        published="all six",
        measured=f"{agree.sum()} of 6, over {size:,} organisms",
        verdict=holds(agree.all()),
        figure=(result, "bars"),
        note="The paper gives no values for this figure, so these are ours.",
    )


def fig2(experiments: Experiments) -> Claim:
    """Fig. 2: what the learners earn in the end."""
    result = experiments.shared(_fig2_population)
    earned = theory.expected_reward(by_action(result.organisms, "p"), THETA)
    at_first = theory.expected_reward(START, THETA)
    near_best = at_first + _NEARLY_THERE * (THETA.max() - at_first)
    has_arrived = earned >= near_best
    return Claim(
        claim="Learners that start by favouring the worst action come to earn the best reward in "
        "about 200 trials (Fig. 2).",
        published="in three pictured runs, Θ reaches 0.05",
        measured=f"{share_text(has_arrived)} have Θ of at least {near_best:.4f} at trial 200; the "
        f"median is {np.median(earned):.4f} and the mean {earned.mean():.4f}",
        verdict=holds(has_arrived.mean() > 1 / 2),
        figure=(result, "paths"),
        note=f"Θ only ever nears 0.05. We count a learner that has come {_NEARLY_THERE:.0%} of the "
        f"way from its first {at_first:.3f}, and take the three runs to stand for most learners. "
        "The rest are slower, and some never get there.",
    )


def fig3(experiments: Experiments) -> Claim:
    """Fig. 3: which action each of an evenly spread population comes to favour."""
    rule = experiments.operator(rate=1, start="uniform")
    result = result_of(experiments.run(TASK, rule, size=20_000, trials=150, every=30, tracked=100))
    favourite = by_action(result.organisms, "p").argmax(axis=0)
    at_a, at_b, at_c = np.bincount(favourite, minlength=len(THETA)) / favourite.size
    return Claim(
        claim="A population spread over the simplex gathers at the best action A, and a few stick "
        "at B (Fig. 3).",
        published="most near A at trial 150, a few near B",
        measured=f"{share_text(favourite == 0)} favour A, {at_b:.1%} B and {at_c:.1%} C",
        verdict=holds(at_a > _MOST and at_b > max(at_c, _A_FEW)),
        figure=(result, "snapshots"),
    )


def _claim_of_steady_rise(population: pd.DataFrame, *, claim: str, note: str = "") -> Claim:
    """A claim that the expected reward in a population table rises on every trial."""
    expected = population["expected_reward"].to_numpy()
    rises = np.diff(expected)
    return Claim(
        claim=claim,
        published="ΔΘ > 0 on every trial",
        measured=f"rose on {(rises > 0).sum()} of {len(rises)} trials, "
        f"by at least {rises.min():.1e}",
        verdict=holds((rises > 0).all()),
        figure=Chart("Trial", "Mean Θ", [Series("Simulated", population["trial"], expected)]),
        note=note,
    )


def rise_of_theta(experiments: Experiments) -> Claim:
    """Eq. 6, in the population of Fig. 2."""
    return _claim_of_steady_rise(
        experiments.shared(_fig2_population).population,
        claim="The population's expected reward Θ never stops rising (Eq. 6).",
    )


def absolute_expediency(experiments: Experiments) -> Claim:
    """Eq. 6, with a rate that depends on the probabilities."""
    rule = experiments.operator(rate=lambda p: 0.5 + p[2], start=START)
    return _claim_of_steady_rise(
        experiments.run(TASK, rule, size=20_000, trials=30).population_table(),
        claim="Θ rises on every trial even when the rate depends on p (absolute expediency).",
        note="Here the rate is 0.5 plus the probability of C.",
    )


def dropping_out(experiments: Experiments) -> Claim:
    """When each of five inferior actions drops out."""
    theta = np.array([0.06, 0.05, 0.04, 0.03, 0.02, 0.01])
    every = 8
    rule = experiments.operator(rate=0.25)
    model = experiments.run(Bandit(means=theta), rule, size=10_000, trials=1_600, every=every)
    table = model.population_table()
    p = by_action(table, "p")
    # An action that never drops out gets row 0, and so trial 0.
    first_row_out = (p[1:] < _DROPPED_OUT).argmax(axis=1)
    worst_first = table["trial"].to_numpy()[first_row_out][::-1]
    lines = [Series(f"θ = {reward}", table["trial"], p[k]) for k, reward in enumerate(theta)]
    return Claim(
        claim="Actions drop out one by one, from the worst upward.",
        published="in order of reward",
        measured=f"from the worst upward, mean p falls below {_DROPPED_OUT} at trials "
        f"{worst_first.tolist()} (± {every})",
        verdict=holds(worst_first.min() > 0 and (np.diff(worst_first) > 0).all()),
        figure=Chart("Trial", "Mean action probability", lines),
    )


CLAIMS = (mean_step, fig1, fig2, fig3, rise_of_theta, absolute_expediency, dropping_out)
