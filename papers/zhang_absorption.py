"""Zhang's claims about where learners end (Section 2.5)."""

import numpy as np

from .. import theory
from ..core.arrays import Array, Floats
from ..studies.reproduction.claim import (
    SIGMAS,
    Chart,
    Claim,
    Series,
    claim_of_no_gap,
    holds,
    share_text,
)
from ..studies.reproduction.experiments import Experiments
from .zhang_setting import MIDWAY, RATES, START, TASK, THETA, by_action, trials_until

# These runs are long, so they leave out the slowest rate.
_RATES = RATES[:-1]
_SIZE = 20_000
# The time t by which learning is over.
_LONG_AFTER = 1_500
# A learner is absorbed when an action is more probable than this.
_SURE = 0.99
# The share of learners that counts as all.
_ALL = 0.999
# The uncertainty of the grid that `theory.absorption_map` uses.
_GRID_ERROR = 3e-4
_POINTS_IN_CHART = 400


def _final_probabilities(experiments: Experiments) -> list[Floats]:
    """For each rate, the probabilities long after the start, with shape (actions, organisms)."""
    by_rate = []
    for rate in _RATES:
        rule = experiments.operator(rate=rate, start=START)
        trials = trials_until(_LONG_AFTER, rate)
        model = experiments.run(TASK, rule, size=_SIZE, trials=trials, every=trials)
        by_rate.append(by_action(model.organisms_table(), "p"))
    return by_rate


def _wrongly_absorbed(p: Floats) -> Array:
    """Which organisms have lost the best action, A."""
    return np.asarray(p[0] < 0.5)


def all_are_absorbed(experiments: Experiments) -> Claim:
    """Where learners end at the paper's own rate."""
    p = experiments.shared(_final_probabilities)[0]
    absorbed = p.max(axis=0) > _SURE
    wrong = _wrongly_absorbed(p)
    # The standard error of a count is its square root.
    some_are_wrong = wrong.sum() > SIGMAS**2
    ranked = np.sort(p[0])[:: _SIZE // _POINTS_IN_CHART]
    line = Series("Simulated", np.linspace(0, 1, _POINTS_IN_CHART), ranked)
    return Claim(
        claim="Every learner ends up sure of one action, and for some it is the wrong one.",
        published="all are absorbed, some by B or C",
        measured=f"{absorbed.mean():.2%} absorbed by trial {_LONG_AFTER:,}, "
        f"and {share_text(wrong)} wrongly",
        verdict=holds(absorbed.mean() > _ALL and some_are_wrong),
        figure=Chart("Organisms, ranked", "Final probability of A", [line]),
    )


def wrong_absorption(experiments: Experiments) -> Claim:
    """The share that ends on a wrong action, at each rate."""
    wrong = np.array(
        [_wrongly_absorbed(p).mean() for p in experiments.shared(_final_probabilities)]
    )
    # With one organism's worth added, since a share of 0 is not certain.
    variance = wrong * (1 - wrong) + 1 / _SIZE
    return claim_of_no_gap(
        claim="The chance of ending on a wrong action can be made as small as one likes.",
        published="it goes to 0 with the rate",
        quantity="Share wrongly absorbed",
        rates=_RATES,
        gaps=wrong,
        errors=np.sqrt(variance / _SIZE),
    )


def gamma_is_conserved(experiments: Experiments) -> Claim:
    """Γ at the start, against Γ after many mean steps."""
    drifts = []
    for rate in _RATES:
        p = START
        for _ in range(trials_until(MIDWAY, rate)):
            p = p + theory.ensemble_step(p, THETA, rate)
        stretch = theory.Stretch(TASK.law(1), rate)
        gamma = theory.absorption_map(np.column_stack([START, p]), stretch)
        before, after = gamma[0]
        drifts.append(after - before)
    return claim_of_no_gap(
        claim="The mean step leaves the chance Γ of each ending almost unchanged.",
        published="the drift of Γ goes to 0 with the rate",
        quantity=f"Drift of Γ for A along the mean path to t = {MIDWAY}",
        rates=_RATES,
        gaps=np.array(drifts),
        errors=_GRID_ERROR,
        note="Γ comes from the grid method, and the uncertainty is that of the grid.",
    )


CLAIMS = (all_are_absorbed, wrong_absorption, gamma_is_conserved)
