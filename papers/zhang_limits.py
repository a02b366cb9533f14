"""Zhang's claims that learners follow the ensemble's path as the rate goes to 0."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import theory
from ..core import Rule, Task
from ..core.arrays import Floats
from ..model import Bandit, Continuum
from ..studies.reproduction.claim import Chart, Claim, Series, claim_of_no_gap, holds
from ..studies.reproduction.experiments import Experiments
from .zhang_setting import MIDWAY, RATES, REWARD_SD, START, TASK, THETA, trials_until

# Enough organisms that the gap at the smallest rate stands well clear of the noise.
_SIZE = 60_000
# How far from 1 the power of the rate may be, for a gap that is in proportion to it.
_POWER_TOLERANCE = 0.2


class Means(NamedTuple):
    """The mean probability of A at each of `RATES`, and its standard error."""

    mean: Floats
    error: Floats


def means_midway(experiments: Experiments, task: Task, rule: Callable[..., Rule]) -> Means:
    """Where populations with this class of rule have got to at the time `MIDWAY`."""
    means = []
    sds = []
    for rate in RATES:
        trials = trials_until(MIDWAY, rate)
        model = experiments.run(
            task, rule(rate=rate, start=START), size=_SIZE, trials=trials, every=trials
        )
        last = model.population_table().iloc[-1]
        means.append(last["p_A"])
        sds.append(last["sd_A"])
    return Means(np.array(means), np.array(sds) / np.sqrt(_SIZE))


def operators_midway(experiments: Experiments) -> Means:
    """The experiment that several claims share: linear operators on the paper's task."""
    return means_midway(experiments, TASK, experiments.operator)


def _gaps_to_bayes(operators: Means) -> Floats:
    """How far the mean probability of A is above Eq. 10, at each rate."""
    bayes = theory.stationary_posterior(START, THETA, MIDWAY)
    return np.asarray(operators.mean - bayes[0])


def population_is_bayesian(experiments: Experiments) -> Claim:
    """The paper's main claim: the gap between a population's mean and Eq. 10."""
    operators = experiments.shared(operators_midway)
    return claim_of_no_gap(
        claim="A population that follows the Law of Effect moves as a Bayesian would.",
        published="the mean follows Eq. 10 when the rate is small",
        quantity=f"Gap to Eq. 10 at t = {MIDWAY}",
        rates=RATES,
        gaps=_gaps_to_bayes(operators),
        errors=operators.error,
        note="The paper's own simulations use rate 1, where the gap is plain to see.",
    )


def gap_against_rate(experiments: Experiments) -> Claim:
    """The slope of the gap to Eq. 10 against the rate, on logarithmic axes."""
    operators = experiments.shared(operators_midway)
    gaps = _gaps_to_bayes(operators)
    weights = abs(gaps) / operators.error  # 1 / the standard error of each log gap
    line, covariance = np.polyfit(np.log(RATES), np.log(abs(gaps)), 1, w=weights, cov="unscaled")
    power = line[0]
    power_error = np.sqrt(covariance[0, 0])
    dots = Series("Measured", RATES, gaps, "dots")
    in_proportion = Series("In proportion", [0, 1], [0, gaps[-2] / RATES[-2]], "dashed")
    return Claim(
        claim="The population's distance from the ensemble equation shrinks in proportion to the "
        "rate.",
        published="gap ∝ rate",
        measured=f"gap ∝ rate to the power {power:.2f} ± {power_error:.2f}",
        verdict=holds(abs(power - 1) < _POWER_TOLERANCE),
        figure=Chart("Rate", f"Gap to Eq. 10 at t = {MIDWAY}", [dots, in_proportion]),
        note=f"A power within {_POWER_TOLERANCE} of 1 counts, since terms of higher order bend the "
        "line near rate 1.",
    )


def shifted_rewards(experiments: Experiments) -> Claim:
    """The change in a population's mean when a constant is added to every reward."""
    shift = 0.02
    shifted = means_midway(
        experiments, Bandit(means=THETA + shift, sd=REWARD_SD), experiments.operator
    )
    usual = experiments.shared(operators_midway)
    return claim_of_no_gap(
        claim="Adding a constant to all rewards leaves a real population's mean alone too.",
        published="stated for the ensemble equation",
        quantity=f"Change in mean p of A from adding {shift}",
        rates=RATES,
        gaps=shifted.mean - usual.mean,
        errors=np.hypot(shifted.error, usual.error),
        note="Larger rewards make larger steps, and so more diffusion.",
    )


def continuum(experiments: Experiments) -> Claim:
    """The gap to Eq. 14 at the best action of a continuum, which is named 0.5."""
    task = Continuum(points=21, baseline=0.01)
    rates = (1, 1 / 4, 1 / 16)
    size = 10_000
    gaps = []
    errors = []
    for rate in rates:
        trials = trials_until(MIDWAY, rate)
        model = experiments.run(
            task, experiments.operator(rate=rate), size=size, trials=trials, every=trials
        )
        last = model.population_table().iloc[-1]
        gaps.append(last["p_0.5"] - last["bayes_0.5"])
        errors.append(last["sd_0.5"] / np.sqrt(size))
    return claim_of_no_gap(
        claim="A population also moves as a Bayesian would when its actions lie on a continuum, "
        "such as the force of a press (Eq. 14).",
        published="the formula of Eq. 14, with no simulation",
        quantity=f"Mean p of the best action less Eq. 14's, at t = {MIDWAY}",
        rates=rates,
        gaps=np.array(gaps),
        errors=np.array(errors),
        note=f"The task is ours: {task.points} evenly spaced actions stand for the continuum, and "
        "the middle one pays best.",
    )


def one_slow_learner(experiments: Experiments) -> Claim:
    """How far single learners stray from Eq. 10, up to t = 200."""
    rates = (1, 1 / 8, 1 / 64)
    size = 300
    gaps = []
    errors = []
    for rate in rates:
        rule = experiments.operator(rate=rate, start=START)
        trials = trials_until(200, rate)
        every = trials_until(5, rate)
        model = experiments.run(TASK, rule, size=size, trials=trials, every=every, tracked=size)
        paths = model.paths_table()
        bayes = theory.stationary_posterior(START, THETA, paths["trial"].to_numpy() * rate)
        distance = (paths["p_A"] - bayes[0]).abs()
        furthest = distance.groupby(paths["organism"]).max()
        gaps.append(furthest.mean())
        errors.append(furthest.sem())
    return claim_of_no_gap(
        claim="One learner, if slow enough, follows the ensemble's path by itself.",
        published="its path converges to Eq. 10",
        quantity="A learner's furthest distance from Eq. 10",
        rates=rates,
        gaps=np.array(gaps),
        errors=np.array(errors),
    )


# The claims about a population's mean. `one_slow_learner` comes later in the report.
CLAIMS = (population_is_bayesian, gap_against_rate, shifted_rewards, continuum)
