"""Zhang's claims about the ensemble equation, checked against its numerical solution."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import theory
from ...core.arrays import Floats
from .claim import Chart, Claim, Lab, Series, holds

START, THETA = np.array([0.1, 0.3, 0.6]), np.array([0.05, 0.03, 0.02])
_TIMES = np.linspace(0, 200, 401)


def _solve(theta: Callable[[float], Any], start: Floats = START) -> Floats:
    """Eq. 9 by SciPy's solver, which knows nothing of the closed form."""
    from scipy.integrate import solve_ivp  # slow to import

    def flow(t: float, p: Floats) -> Floats:
        return theory.replicator_flow(p, theta(t))

    return np.asarray(solve_ivp(flow, (0, 200), start, t_eval=_TIMES, rtol=1e-11, atol=1e-13).y)


def _agreement(claim: str, published: str, label: str, solved: Floats, formula: Floats) -> Claim:
    """Two sides that should be equal. `formula` is at every 20th time."""
    gap = np.abs(solved[..., ::20] - formula).max() / np.abs(formula).max()
    sides = [
        Series("Solving Eq. 9", _TIMES, solved),
        Series("Formula", _TIMES[::20], formula, "dots"),
    ]
    measured = f"equal to {gap:.0e} of their size"
    return Claim(claim, published, measured, holds(gap < 1e-4), Chart("Time t", label, sides))


def proposition(lab: Lab) -> Claim:
    def theta(t: float) -> Floats:
        return np.asarray(THETA + 0.03 * np.sin(t / 15 + 2 * np.arange(3)))

    phi = np.array([theory.accumulated_reward(theta, t) for t in _TIMES[::20]]).T
    return _agreement(
        "Bayes' formula, with accumulated reward as the log-likelihood, solves the ensemble "
        "equation even when rewards change (Proposition 1).",
        "Eq. 10 solves Eq. 9",
        "Action probability",
        _solve(theta),
        theory.posterior(START, phi),
    )


def corollary(lab: Lab) -> Claim:
    return _agreement(
        "The evidence ψ can be read back from where the probabilities have got to (Corollary 2).",
        "ψ and p(t) determine each other",
        "ψ",
        theory.psi_between(START, _solve(lambda _: THETA)),
        theory.psi(START, np.outer(THETA, _TIMES[::20])),
    )


def partition_function(lab: Lab) -> Claim:
    before, now, after = (
        theory.log_partition(START, np.outer(THETA, _TIMES[::20] + dt)) for dt in (-0.1, 0, 0.1)
    )
    path = _solve(lambda _: THETA)
    return _agreement(
        "The partition function Z yields the expected reward Θ and its variance σ.",
        "Θ and σ are the first two derivatives of log Z",
        "Θ (above) and 100 σ (below)",
        np.array([theory.expected_reward(path, THETA), 100 * theory.reward_variance(path, THETA)]),
        np.array([(after - before) / 0.2, 100 * (after - 2 * now + before) / 0.01]),
    )


def affine_invariance(lab: Lab) -> Claim:
    return _agreement(
        "Adding a constant to all rewards leaves the ensemble's path alone, and scaling them only "
        "scales time.",
        "θ → aθ + b changes nothing but the clock",
        "Action probability under 0.5 θ + 0.2",
        _solve(lambda _: 0.5 * THETA + 0.2),
        theory.stationary_posterior(START, THETA, 0.5 * _TIMES[::20]),
    )


def divergence(lab: Lab) -> Claim:
    k = theory.divergence(START, _solve(lambda _: THETA))
    least = [np.diff(k[1:], n).min() for n in range(3)]
    return Claim(
        "The ensemble moves ever further from its start, and ever faster, by the Kullback–Leibler "
        "divergence K.",
        "K > 0, rising and convex",
        "least K {:.1e}, least rise {:.1e}, least curvature {:.1e}".format(*least),
        holds(min(least) > 0),
        Chart("Time t", "K(p(0), p(t))", [Series("Solving Eq. 9", _TIMES, k)]),
    )


CLAIMS = (proposition, corollary, partition_function, affine_invariance, divergence)
