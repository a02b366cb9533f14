from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from thorndike import theory
from thorndike.core import RewardLaw
from thorndike.theory import Stretch
from thorndike.theory.expansion import expand
from thorndike.theory.steps import mean_steps

START, FIG2 = np.array([0.1, 0.3, 0.6]), RewardLaw.normal([0.05, 0.03, 0.02], 0.006)


def test_the_grid_agrees_with_all_short_histories_weighted_by_probability():
    sizes, first, second = np.array([0.3, 0.2, 0.1]), 0, 0
    for history in product(range(3), repeat=6):
        p, chance = START, 1.0
        for action in history:
            p, chance = p + sizes[action] * (np.eye(3)[action] - p), chance * p[action]
        first, second = first + chance * p, second + chance * p**2
    found = theory.forecast(START, [Stretch(RewardLaw.normal(sizes), 1, 6)], [6])
    assert_allclose(found.mean[:, 0], first, atol=found.error[0])
    assert_allclose(found.sd[:, 0], np.sqrt(second - first**2), atol=found.error[0])
    assert found.error[0] < 1e-4


def test_fig_2_has_the_reference_values():
    found = theory.forecast(START, [Stretch(FIG2, 1, 200)], [30, 100, 150, 200])
    assert_allclose(found.mean[0], [0.1912, 0.5044, 0.6990, 0.8216], atol=0.002)
    assert_allclose(found.sd[0], [0.109, 0.255, 0.274, 0.256], atol=0.002)
    assert_allclose(
        theory.absorption(START, [Stretch(FIG2, 1)]).probability, [0.96, 0.04, 0], atol=0.001
    )


def test_the_whole_distribution_is_one():
    p, weights = theory.distribution(START, [Stretch(FIG2, 1, 150)], side=150)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert p[0] @ weights == pytest.approx(0.6925, abs=0.001)


def test_the_expansion_has_the_reference_gaps():
    means = [
        expand(START[:, None], [Stretch(FIG2, 1 / n, 100 * n)], np.array([100 * n]))[0]
        for n in (1, 2, 4, 8)
    ]
    assert_allclose(np.array(means)[:, 0, 0] - 0.5866, [-0.104, -0.049, -0.024, -0.012], atol=0.001)


@pytest.mark.parametrize(
    ("law", "rate", "start", "gamma"),
    [
        (RewardLaw.normal([0.05, 0.03]), 1, 0.1, 0.9000),
        (RewardLaw.normal([0.2, 0.1]), 1, 0.1, 0.5646),
        (RewardLaw.normal([0.2, 0.1]), 1, 0.5, 0.9891),
        (RewardLaw.normal([0.1, 0.1]), 1, 0.3, 0.3),
        (RewardLaw.bernoulli([0.8, 0.6]), 0.1, 0.5, 0.9484),
        (RewardLaw.normal([0.1, 0]), 1, 0.01, 1),
    ],
)
def test_absorption_with_two_actions(law, rate, start, gamma):
    found = theory.absorption([start, 1 - start], [Stretch(law, rate)])
    assert found.probability == pytest.approx([gamma, 1 - gamma], abs=1e-4)


def test_with_equal_rewards_the_map_of_gamma_is_p_itself():
    points = theory.even_starts(3, 64)
    assert_allclose(
        theory.absorption_map(points, Stretch(RewardLaw.normal([0.1] * 3), 1)), points, atol=1e-6
    )


def test_a_clipped_normal_step_has_its_moments():
    mean, square = Stretch(RewardLaw.normal([0], 0.1), 1).moments()
    assert [mean[0], square[0]] == pytest.approx([0.1 / np.sqrt(2 * np.pi), 0.005], rel=1e-4)


def test_the_expansion_agrees_with_all_short_histories_through_three_stretches():
    sizes = np.array([[0.02, 0.005, 0.01], [0.0, 0.02, 0.01], [0.01, 0.0, 0.02]])
    lengths = [3, 1, 2]
    sizes_on_trial = np.repeat(sizes, lengths, axis=0)
    mean = np.zeros(3)
    mean_square = np.zeros(3)
    for history in product(range(3), repeat=sum(lengths)):
        p = START
        chance = 1.0
        for action, size in zip(history, sizes_on_trial, strict=True):
            chance *= p[action]
            p = p + size[action] * (np.eye(3)[action] - p)
        mean += chance * p
        mean_square += chance * p**2

    stretches = [Stretch(RewardLaw.normal(s), 1, n) for s, n in zip(sizes, lengths, strict=True)]
    found = expand(START[:, None], stretches, np.array([sum(lengths)]))
    assert found.error.max() < 1e-4
    assert (abs(found.mean[:, 0] - mean) < found.error[:, 0]).all()
    assert (abs(found.sd[:, 0] - np.sqrt(mean_square - mean**2)) < found.error[:, 0]).all()


def test_theory_gives_no_number_where_it_has_no_method():
    before = Stretch(RewardLaw.bernoulli([0.6, 0.5, 0.4, 0.3]), 0.03, 50)
    after = Stretch(RewardLaw.bernoulli([0.3, 0.1, 0.4, 0.9]), 0.03, 250)
    ending = theory.absorption([0.25] * 4, [before, after])
    assert ending.method == "none"
    assert np.isnan(ending.probability).all()
    found = theory.forecast([0.25] * 4, [before, after], [10, 300])
    assert found.error[0] < 0.001
    assert found.error[1] == 1
    assert np.isnan([found.mean[:, 1], found.sd[:, 1]]).all()


def test_an_action_at_0_never_comes_back():
    stretch = Stretch(RewardLaw.normal([0.9, 0.2, 0.8, 0.1]), 1, 5)
    found = theory.absorption([0, 0.1, 0, 0.9], [stretch])
    assert found.probability == pytest.approx([0, 0.5646, 0, 0.4354], abs=1e-4)
    assert not theory.forecast([0, 0.1, 0, 0.9], [stretch], [5]).mean[[0, 2]].any()
    assert theory.absorption([0, 0, 0, 1], [stretch]).probability == pytest.approx([0, 0, 0, 1])


@pytest.mark.parametrize("last_rewards", [[0, 1], [0, 0]])
def test_the_grid_does_not_take_organisms_at_rest_for_absorbed(last_rewards):
    first = Stretch(RewardLaw.bernoulli([1, 0]), 0.1, 500)
    last = Stretch(RewardLaw.bernoulli(last_rewards), 0.1, 10)
    assert theory.absorption([0.5, 0.5], [first, last]).method == "none"


@pytest.mark.parametrize(
    "law", [RewardLaw.normal([-0.2, 0.5, 0.9], [0.5, 0, 2]), RewardLaw.bernoulli([0, 0.3, 1])]
)
def test_mean_steps_in_closed_form_agree_with_quadrature(law):
    rates = np.array([0, 0.1, 0.7, 3])
    by_quadrature = [Stretch(law, rate, floor=-0.1).moments().mean for rate in rates]
    assert_allclose(mean_steps(law, rates, -0.1).T, by_quadrature, atol=1e-4)
