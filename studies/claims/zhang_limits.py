"""Zhang's claims that hold, if at all, as the rate goes to 0."""

from typing import Any

import numpy as np

from ... import theory
from ...agents import RewardComparison
from ...core import Rule, Task, streams
from ...model import Bandit, Continuum, Group, Scenario
from ..fitting.recovery import recover
from ..simulation import result_of
from .claim import SIGMAS, Chart, Claim, Lab, Series, by_rate, holds, share, vanishes
from .zhang_equations import START, THETA
from .zhang_figures import TASK, measure

RATES = (1, 1 / 2, 1 / 4, 1 / 8)
_SIZE = 60_000


def _at_time_100(lab: Lab, task: Task, rules: list[Rule]) -> tuple[Any, Any]:
    """Mean p of A at t = trials × rate = 100 for each of RATES, and its standard error."""
    lengths = [round(100 / rate) for rate in RATES]
    runs = (lab.run(task, rule, _SIZE, n, n) for rule, n in zip(rules, lengths, strict=True))
    mean, sd = np.array([run.population_table().iloc[-1][["p_A", "sd_A"]] for run in runs], float).T
    return mean, sd / np.sqrt(_SIZE)


def operators(lab: Lab) -> tuple[Any, Any]:
    return _at_time_100(lab, TASK, [lab.operator(rate=rate, start=START) for rate in RATES])


def _limit(
    claim: str,
    published: str,
    what: str,
    gaps: Any,
    errors: Any,
    rates: Any = RATES,
    note: str = "",
) -> Claim:
    none = Series("None", [0, max(rates)], [0, 0], "dashed")
    chart = Chart("Rate", what, [Series("Measured", rates, gaps, "dots"), none])
    measured = f"{what[0].lower()}{what[1:]}: {by_rate(gaps, rates, errors)}"
    return Claim(claim, published, measured, vanishes(gaps, errors), chart, note)


def population_is_bayesian(lab: Lab) -> Claim:
    mean, error = lab.shared(operators)
    return _limit(
        "A population that follows the Law of Effect moves as a Bayesian would.",
        "the mean follows Eq. 10 when the rate is small",
        "Gap to Eq. 10 at t = 100",
        mean - theory.stationary_posterior(START, THETA, 100)[0],
        error,
        note="The paper's own simulations use rate 1, where the gap is plain to see.",
    )


def gap_against_rate(lab: Lab) -> Claim:
    mean, error = lab.shared(operators)
    gaps = mean - theory.stationary_posterior(START, THETA, 100)[0]
    power, covariance = np.polyfit(
        np.log(RATES), np.log(abs(gaps)), 1, w=abs(gaps) / error, cov="unscaled"
    )
    line = Series("In proportion", [0, 1], [0, gaps[-2] / RATES[-2]], "dashed")
    return Claim(
        "The population's distance from the ensemble equation shrinks in proportion to the rate.",
        "gap ∝ rate",
        f"gap ∝ rate to the power {power[0]:.2f} ± {np.sqrt(covariance[0, 0]):.2f}",
        holds(abs(power[0] - 1) < 0.2),
        Chart("Rate", "Gap to Eq. 10 at t = 100", [Series("Measured", RATES, gaps, "dots"), line]),
        "A power within 0.2 of 1 counts, since terms of higher order bend the line near rate 1.",
    )


def shifted_rewards(lab: Lab) -> Claim:
    rules: list[Rule] = [lab.operator(rate=rate, start=START) for rate in RATES]
    shifted, error = _at_time_100(lab, Bandit(means=THETA + 0.02, sd=0.006), rules)
    mean, other_error = lab.shared(operators)
    return _limit(
        "Adding a constant to all rewards leaves a real population's mean alone too.",
        "stated for the ensemble equation",
        "Change in mean p of A from adding 0.02",
        shifted - mean,
        np.hypot(error, other_error),
        note="Larger rewards make larger steps, and so more diffusion.",
    )


def likeness(lab: Lab) -> Claim:
    rules: list[Rule] = [RewardComparison(rate=rate, start=START) for rate in RATES]
    (compared, error), (mean, other_error) = _at_time_100(lab, TASK, rules), lab.shared(operators)
    return _limit(
        "Learners that compare a reward with an average behave like linear operators.",
        "the same effects when the rate is small",
        "Difference in mean p of A at t = 100",
        compared - mean,
        np.hypot(error, other_error),
        note="The paper gives no formula for reward comparison, so ours is a reconstruction.",
    )


def hard_to_tell_apart(lab: Lab) -> Claim:
    def excess(rate: float, trials: int) -> float:
        """How much more often than by chance the true rule has the better BIC."""
        rules = lab.operator(rate=rate, start=START), RewardComparison(rate=rate, start=START)
        groups, seed = (
            [Group(rule, 150) for rule in rules],
            streams.derive_seed(lab.seed, 0, trials),
        )
        design = Scenario(seed=seed, trials=trials, task=TASK, groups=groups)
        confusion = recover(design, rules, fix={"baseline_rate": 0.1}).confusion
        return float(confusion.query("simulated == fitted")["share"].mean() - 0.5)

    rates = 1, 1 / 4, 1 / 16, 1 / 64
    return _limit(
        "By fitting one subject's choices, the two kinds of learner can hardly be told apart.",
        "difficult, and impossible as the rate goes to 0",
        "Right verdicts beyond chance, from 200 trials",
        np.array([excess(rate, 200) for rate in rates]),
        0.5 / np.sqrt(300),
        rates,
        "That is for an experiment of fixed length, in which slow learners learn little. One that "
        f"lasts as long as they need still tells them apart: at rate 1/4, 800 trials give "
        f"{0.5 + excess(1 / 4, 800):.0%} right verdicts.",
    )


def _ends(lab: Lab) -> list[Any]:
    """Each organism's probabilities long after the start, at rates 1, 1/2 and 1/4."""
    rules = [(lab.operator(rate=rate, start=START), round(1_500 / rate)) for rate in RATES[:3]]
    return [measure(lab.run(TASK, rule, 20_000, n, n).organisms_table(), "p") for rule, n in rules]


def all_are_absorbed(lab: Lab) -> Claim:
    p = lab.shared(_ends)[0]
    absorbed, wrong = p.max(axis=0) > 0.99, p[0] < 0.5
    ranked = Series("Organisms", np.linspace(0, 1, 400), np.sort(p[0])[:: p.shape[1] // 400])
    return Claim(
        "Every learner ends up sure of one action, and for some it is the wrong one.",
        "all are absorbed, some by B or C",
        f"{absorbed.mean():.2%} absorbed by trial 1,500, and {share(wrong)} wrongly",
        holds(absorbed.mean() > 0.999 and wrong.sum() > SIGMAS**2),
        Chart("Organisms, ranked", "Final probability of A", [ranked]),
    )


def wrong_absorption(lab: Lab) -> Claim:
    wrong = np.array([(p[0] < 0.5).mean() for p in lab.shared(_ends)])
    return _limit(
        "The chance of ending on a wrong action can be made as small as one likes.",
        "it goes to 0 with the rate",
        "Share wrongly absorbed",
        wrong,
        np.sqrt((wrong * (1 - wrong) + 1 / 20_000) / 20_000),
        RATES[:3],
    )


def gamma_is_conserved(lab: Lab) -> Claim:
    drifts = []
    for rate in RATES[:3]:
        p = START
        for _ in range(round(100 / rate)):
            p = p + theory.ensemble_step(p, THETA, rate)
        before, after = theory.absorption_map(np.c_[START, p], theory.Stretch(TASK.law(1), rate))[0]
        drifts.append(after - before)
    return _limit(
        "The mean step leaves the chance Γ of each ending almost unchanged.",
        "the drift of Γ goes to 0 with the rate",
        "Drift of Γ for A along the mean path to t = 100",
        np.array(drifts),
        3e-4,
        RATES[:3],
        "Γ comes from the grid method, and the uncertainty is that of the grid.",
    )


def one_slow_learner(lab: Lab) -> Claim:
    rates, strays = (1, 1 / 8, 1 / 64), []
    for rate in rates:
        rule = lab.operator(rate=rate, start=START)
        paths = lab.run(TASK, rule, 300, round(200 / rate), round(5 / rate), 300).paths_table()
        bayes = theory.stationary_posterior(START, THETA, paths["trial"].to_numpy() * rate)[0]
        strays.append((paths["p_A"] - bayes).abs().groupby(paths["organism"]).max())
    return _limit(
        "One learner, if slow enough, follows the ensemble's path by itself.",
        "its path converges to Eq. 10",
        "A learner's furthest distance from Eq. 10",
        np.array([each.mean() for each in strays]),
        np.array([each.sem() for each in strays]),
        rates,
    )


def continuum(lab: Lab) -> Claim:
    task, rates, gaps, errors = Continuum(points=21, baseline=0.01), (1, 1 / 4, 1 / 16), [], []
    for rate in rates:
        trials = round(100 / rate)
        last = result_of(lab.run(task, lab.operator(rate=rate), 10_000, trials, trials)).population
        gaps.append(last["p_0.5"].iloc[-1] - last["bayes_0.5"].iloc[-1])
        errors.append(last["sd_0.5"].iloc[-1] / 100)
    return _limit(
        "The same holds on a continuum of actions (Eq. 14).",
        "the mean density follows Eq. 14",
        "Gap to Eq. 14 at the peak, at t = 100",
        np.array(gaps),
        np.array(errors),
        rates,
    )


CLAIMS = (
    *(population_is_bayesian, gap_against_rate, shifted_rewards, continuum, all_are_absorbed),
    *(wrong_absorption, gamma_is_conserved, one_slow_learner, likeness, hard_to_tell_apart),
)
