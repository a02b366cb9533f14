"""The mean step of a rule's own `learn`, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from thorndike import theory
from thorndike.agents import Bayesian, Delta, LinearOperator
from thorndike.core import Repertoire, RewardLaw, streams
from thorndike.theory.averaging import cases_of, take_mean_step

MEANS = np.array([0.7, 0.4, 0.2])
STARTS = np.array([[0.1, 0.3, 0.6], [0.5, 0.5, 0.0], [0.9, 0.04, 0.06]])


def after_mean_step(rule, law, size=3):
    repertoire = Repertoire(("A", "B", "C"), ("unpaid", "paid") if law.binary else ("paid",))
    batch = rule.newborn(streams.keys(0, 0, size), repertoire, rule.draw_traits(size, 0))
    take_mean_step(rule, batch, cases_of(rule, batch, law))
    return batch


def mean_above_0(mean, sd):
    return sd * stats.norm.pdf(mean / sd) + mean * stats.norm.cdf(mean / sd)


@pytest.mark.parametrize(
    "law", [RewardLaw.normal(MEANS), RewardLaw.bernoulli(MEANS), RewardLaw.normal(MEANS, 0.02)]
)
def test_the_average_of_the_linear_operator_is_eq_5(law):
    rates = np.array([0.01, 0.3, 0.9])
    batch = after_mean_step(LinearOperator(rate=rates.tolist(), start=STARTS.tolist()), law)
    for organism, (p, rate) in enumerate(zip(STARTS, rates, strict=True)):
        step = batch.p[:, organism] - p
        assert_allclose(step, rate * p * (MEANS - p @ MEANS), atol=1e-14)
        assert_allclose(step, theory.ensemble_step(p, MEANS, rate), atol=1e-14)


def test_clipped_steps_are_averaged_as_clipped():
    sds = np.array([1.0, 0.5, 0.0001])
    p = STARTS[0]
    batch = after_mean_step(LinearOperator(rate=0.8, start=p.tolist()), RewardLaw(MEANS, sds))
    sizes = mean_above_0(0.8 * MEANS, 0.8 * sds) - mean_above_0(0.8 * MEANS - 1, 0.8 * sds)
    assert_allclose(batch.p[:, 0] - p, p * (sizes - p @ sizes), atol=3e-6)


@pytest.mark.parametrize(("size", "tolerance"), [(3, 1e-6), (5_000, 4e-5)])
def test_the_kink_of_a_loss_rate(size, tolerance):
    initial = np.linspace(-0.5, 1.5, size)
    rule = Delta(rate=0.2, loss_rate=0.05, initial=initial.tolist())
    batch = after_mean_step(rule, RewardLaw.normal(MEANS, 0.5), size)
    error = MEANS[:, None] - initial
    step = 0.2 * mean_above_0(error, 0.5) - 0.05 * mean_above_0(-error, 0.5)
    assert_allclose(batch.value, initial + step / 3, rtol=0, atol=tolerance)


def test_full_feedback_is_averaged_over_every_set_of_payoffs():
    batch = after_mean_step(Bayesian(rate=2, start=STARTS.tolist()), RewardLaw.bernoulli(MEANS))
    expected = 0
    for payoffs in np.ndindex(2, 2, 2):
        weights = STARTS * np.exp(2 * np.array(payoffs))
        chance = np.where(payoffs, MEANS, 1 - MEANS).prod()
        expected += chance * weights / weights.sum(axis=1, keepdims=True)
    assert_allclose(batch.p.T, expected)
    assert batch.log_p[2, 1] == -np.inf


def test_full_feedback_with_normal_rewards():
    rule = Bayesian(rate=1, start=[0.5, 0.5, 0])
    batch = after_mean_step(rule, RewardLaw.normal(MEANS, [1, 0.5, 2]), size=1)
    expected = stats.norm(0.3, np.sqrt(1.25)).expect(special.expit)
    assert batch.p[0, 0] == pytest.approx(expected, abs=1e-5)
