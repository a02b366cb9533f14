"""Zhang's claims about the ensemble equation, checked against its numerical solution."""

from collections.abc import Callable

import numpy as np

from .. import theory
from ..core.arrays import Floats
from ..studies.reproduction.claim import Chart, Claim, Series, holds
from ..studies.reproduction.experiments import Experiments
from .zhang_setting import START, THETA

_TIMES = np.linspace(0, 200, 401)
# A formula is compared with the solution at only some times, so that its dots show on the line.
_DOT_EVERY = 20
_DOT_TIMES = _TIMES[::_DOT_EVERY]
# Two sides are equal if they differ by less than this share of their size.
_TOLERANCE = 1e-4


def _solve(theta: Callable[[float], Floats] = lambda _time: THETA) -> Floats:
    """Eq. 9 by SciPy's solver, which knows nothing of the closed form: shape (actions, times)."""
    from scipy.integrate import solve_ivp  # slow to import

    def flow(time: float, p: Floats) -> Floats:
        return theory.replicator_flow(p, theta(time))

    solved = solve_ivp(flow, (0, _TIMES[-1]), START, t_eval=_TIMES, rtol=1e-11, atol=1e-13)
    return np.asarray(solved.y)


def _claim_of_agreement(
    *, claim: str, published: str, quantity: str, solved: Floats, formula: Floats
) -> Claim:
    """A claim that two sides are equal. `solved` is at all times, and `formula` at the dots."""
    gap = np.abs(solved[..., ::_DOT_EVERY] - formula).max() / np.abs(formula).max()
    line = Series("Solving Eq. 9", _TIMES, solved)
    dots = Series("Formula", _DOT_TIMES, formula, "dots")
    return Claim(
        claim=claim,
        published=published,
        measured=f"equal to {gap:.0e} of their size",
        verdict=holds(gap < _TOLERANCE),
        figure=Chart("Time t", quantity, [line, dots]),
    )


def proposition(experiments: Experiments) -> Claim:
    """Proposition 1, with rewards that swing out of step with each other."""

    def theta(time: float) -> Floats:
        phases = time / 15 + 2 * np.arange(len(THETA))
        return np.asarray(THETA + 0.03 * np.sin(phases))

    phi = np.array([theory.accumulated_reward(theta, time) for time in _DOT_TIMES]).T
    return _claim_of_agreement(
        claim="Bayes' formula, with accumulated reward as the log-likelihood, solves the ensemble "
        "equation even when rewards change (Proposition 1).",
        published="Eq. 10 solves Eq. 9",
        quantity="Action probability",
        solved=_solve(theta),
        formula=theory.posterior(START, phi),
    )


def corollary(experiments: Experiments) -> Claim:
    """Corollary 2: ψ read from the path, against ψ from the rewards."""
    return _claim_of_agreement(
        claim="The evidence ψ can be read back from where the probabilities have got to "
        "(Corollary 2).",
        published="ψ and p(t) determine each other",
        quantity="ψ",
        solved=theory.psi_between(START, _solve()),
        formula=theory.psi(START, np.outer(THETA, _DOT_TIMES)),
    )


def partition_function(experiments: Experiments) -> Claim:
    """Θ and σ along the path, against central differences of log Z."""

    def log_z(times: Floats) -> Floats:
        return theory.log_partition(START, np.outer(THETA, times))

    step = 0.1
    before = log_z(_DOT_TIMES - step)
    now = log_z(_DOT_TIMES)
    after = log_z(_DOT_TIMES + step)
    slope = (after - before) / (2 * step)
    curvature = (after - 2 * now + before) / step**2

    path = _solve()
    expected = theory.expected_reward(path, THETA)
    variance = theory.reward_variance(path, THETA)
    magnified = 100  # so that σ shows on the axis of Θ
    return _claim_of_agreement(
        claim="The partition function Z yields the expected reward Θ and its variance σ.",
        published="Θ and σ are the first two derivatives of log Z",
        quantity=f"Θ (above) and {magnified} σ (below)",
        solved=np.array([expected, magnified * variance]),
        formula=np.array([slope, magnified * curvature]),
    )


def affine_invariance(experiments: Experiments) -> Claim:
    """The path under scaled and shifted rewards, against the usual path on a slower clock."""
    scale = 0.5
    shift = 0.2
    return _claim_of_agreement(
        claim="Adding a constant to all rewards leaves the ensemble's path alone, and scaling them "
        "only scales time.",
        published="θ → aθ + b changes nothing but the clock",
        quantity=f"Action probability under {scale} θ + {shift}",
        solved=_solve(lambda _time: scale * THETA + shift),
        formula=theory.stationary_posterior(START, THETA, scale * _DOT_TIMES),
    )


def divergence(experiments: Experiments) -> Claim:
    """The divergence from the start, and its first two differences."""
    from_start = theory.divergence(START, _solve())
    later = from_start[1:]  # at the start it is 0
    least = later.min()
    least_rise = np.diff(later).min()
    least_curvature = np.diff(later, n=2).min()
    return Claim(
        claim="The ensemble moves ever further from its start, and ever faster, by the "
        "Kullback–Leibler divergence K.",
        published="K > 0, rising and convex",
        measured=f"least K {least:.1e}, least rise {least_rise:.1e}, "
        f"least curvature {least_curvature:.1e}",
        verdict=holds(min(least, least_rise, least_curvature) > 0),
        figure=Chart("Time t", "K(p(0), p(t))", [Series("Solving Eq. 9", _TIMES, from_start)]),
    )


CLAIMS = (proposition, corollary, partition_function, affine_invariance, divergence)
