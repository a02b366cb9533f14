import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from thorndike import theory

P, THETA = np.array([0.1, 0.3, 0.6]), np.array([0.05, 0.03, 0.02])


def solve(flow, start, end):
    return solve_ivp(flow, (0, end), start, rtol=1e-11, atol=1e-13).y[:, -1]


def test_the_ensemble_step_is_the_mean_of_eq_3():
    steps = [P[i] * 0.5 * THETA[i] * (np.eye(3)[i] - P) for i in range(3)]
    assert_allclose(theory.ensemble_step(P, THETA, 0.5), sum(steps))


def test_eq_7_and_the_log_odds_form_are_the_same_step():
    others = theory.reward_of_others(P, THETA)
    assert others[0] == pytest.approx((0.3 * 0.03 + 0.6 * 0.02) / 0.9)
    assert_allclose(theory.ensemble_step(P, THETA), P * (1 - P) * (THETA - others))
    assert_allclose(theory.log_odds_flow(P, THETA) * P * (1 - P), theory.replicator_flow(P, THETA))


def test_the_expected_reward_rises_by_rate_times_variance():
    assert theory.expected_reward(P, THETA) == pytest.approx(0.026)
    rise = theory.expected_reward(P + theory.ensemble_step(P, THETA, 0.5), THETA) - 0.026
    assert rise == pytest.approx(0.5 * theory.reward_variance(P, THETA))


def test_eq_11_has_the_reference_values_and_solves_the_ode():
    path = theory.stationary_posterior(P, THETA, [30, 100, 150, 200])
    assert_allclose(path[0], [0.1966, 0.5866, 0.8224, 0.9347], atol=5e-5)
    assert_allclose(path[:, 2], solve(lambda t, p: theory.replicator_flow(p, THETA), P, 150))


def test_eq_10_solves_the_ode_with_changing_rewards():
    def theta(t):
        return THETA + 0.02 * np.sin(t / 10 + np.arange(3))

    solved = solve(lambda t, p: theory.replicator_flow(p, theta(t)), P, 80)
    assert_allclose(theory.posterior(P, theory.accumulated_reward(theta, 80)), solved)


def test_the_continuum_solution_solves_eq_14():
    x = np.linspace(0, 2, 81)
    theta, start = np.sin(3 * x), x / 2
    solved = solve(lambda t, p: p * (theta - np.trapezoid(p * theta, x)), start, 3)
    assert_allclose(theory.continuum_posterior(x, start, 3 * theta), solved, atol=1e-8)


def test_nothing_overflows_and_zero_stays_zero():
    assert theory.stationary_posterior([0, 0.5, 0.5], THETA, 1e9).tolist() == [0, 1, 0]
    mean = theory.mean_posterior(np.c_[[0, 0.5, 0.5]], THETA * 1e9, np.ones(1))
    assert mean.tolist() == [0, 1, 0]


def test_the_partition_function_generates_theta_and_sigma():
    before, now, after = (theory.log_partition(P, THETA * t) for t in (49.9, 50, 50.1))
    p = theory.stationary_posterior(P, THETA, 50)
    assert (after - before) / 0.2 == pytest.approx(theory.expected_reward(p, THETA))
    assert (after - 2 * now + before) / 0.01 == pytest.approx(
        theory.reward_variance(p, THETA), 1e-4
    )


def test_bayes_update_by_hand():
    assert_allclose(theory.bayes_update([0.5, 0.5], [3, 1]), [0.75, 0.25])


def test_psi_and_the_later_probabilities_determine_each_other():
    psi, later = theory.psi(P, THETA * 70), theory.stationary_posterior(P, THETA, 70)
    assert P @ psi == pytest.approx(0, abs=1e-14)
    assert_allclose(theory.posterior(P, psi), later)
    assert_allclose(theory.psi_between(P, later), psi)


def test_the_divergence_rises_at_the_gain_in_expected_reward():
    path = theory.stationary_posterior(P, THETA, [59.9, 60, 60.1])
    before, _, after = theory.divergence(P, path)
    gain = theory.expected_reward(path[:, 1], THETA) - theory.expected_reward(P, THETA)
    assert (after - before) / 0.2 == pytest.approx(gain, rel=1e-5)


def test_the_mean_posterior_is_the_mean_of_each_organisms_own():
    priors = np.random.default_rng(1).dirichlet(np.ones(3), 50).T
    for rates in (np.array([0.7]), np.linspace(0, 1, 50)):
        each = theory.posterior(priors, np.outer(THETA * 90, rates))
        assert_allclose(theory.mean_posterior(priors, THETA * 90, rates), each.mean(axis=1))
