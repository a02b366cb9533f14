"""Zhang's claims that reward comparison is hard to tell from the linear operator."""

import numpy as np

from ..agents import RewardComparison
from ..core import streams
from ..model import Group, Scenario
from ..studies.recovery.recover import recover
from ..studies.reproduction.claim import Claim, claim_of_no_gap
from ..studies.reproduction.experiments import Experiments
from .zhang_limits import means_midway, operators_midway
from .zhang_setting import MIDWAY, RATES, START, TASK

_SUBJECTS_OF_EACH_RULE = 150
# How often a guess between the two rules is right.
_CHANCE = 0.5


def likeness(experiments: Experiments) -> Claim:
    """The difference between populations of reward comparers and of linear operators."""
    comparers = means_midway(experiments, TASK, RewardComparison)
    operators = experiments.shared(operators_midway)
    return claim_of_no_gap(
        claim="Learners that compare a reward with an average behave like linear operators.",
        published="the same effects when the rate is small",
        quantity=f"Difference in mean p of A at t = {MIDWAY}",
        rates=RATES,
        gaps=comparers.mean - operators.mean,
        errors=np.hypot(comparers.error, operators.error),
        note="The paper gives no formula for reward comparison, so ours is a reconstruction.",
    )


def _share_told_apart(experiments: Experiments, rate: float, trials: int) -> float:
    """The share of simulated subjects for whom their true rule has the better BIC."""
    rules = [experiments.operator(rate=rate, start=START), RewardComparison(rate=rate, start=START)]
    groups = [Group(rule, _SUBJECTS_OF_EACH_RULE) for rule in rules]
    seed = streams.derive_seed(experiments.seed, 0, trials)
    design = Scenario(seed=seed, trials=trials, task=TASK, groups=groups)
    confusion = recover(design, rules, fix={"baseline_rate": 0.1}).confusion
    return float(confusion.query("simulated == fitted")["share"].mean())


def hard_to_tell_apart(experiments: Experiments) -> Claim:
    """How much better than chance a fit names the rule that made the choices."""
    rates = (1, 1 / 4, 1 / 16, 1 / 64)
    trials = 200
    right = np.array([_share_told_apart(experiments, rate, trials) for rate in rates])
    right_given_time = _share_told_apart(experiments, rate=1 / 4, trials=800)
    subjects = 2 * _SUBJECTS_OF_EACH_RULE
    return claim_of_no_gap(
        claim="By fitting one subject's choices, the two kinds of learner can hardly be told "
        "apart.",
        published="difficult, and impossible as the rate goes to 0",
        quantity=f"Right verdicts beyond chance, from {trials} trials",
        rates=rates,
        gaps=right - _CHANCE,
        errors=np.sqrt(_CHANCE * (1 - _CHANCE) / subjects),
        note="That is for an experiment of fixed length, in which slow learners learn little. One "
        "that lasts as long as they need still tells them apart: at rate 1/4, 800 trials give "
        f"{right_given_time:.0%} right verdicts.",
    )


CLAIMS = (likeness, hard_to_tell_apart)
