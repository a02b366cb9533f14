import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from thorndike.agents import Aspiration, Delta, RewardPenalty, RothErev, WinStayLoseShift
from thorndike.core import Repertoire, streams
from thorndike.studies import simulate

START = [0.1, 0.3, 0.6]


def after(rule, *events):
    repertoire = Repertoire(tuple("ABC"), rewards=(0, 4))
    batch = rule.newborn(streams.keys(1, 0, 1), repertoire, rule.draw_traits(1, 1))
    for action, reward in events:
        rule.learn(batch, np.int32([action]), np.int32([0]), np.float64([reward]))
    return rule.probabilities(batch)[:, 0]


@pytest.mark.parametrize(
    ("rule", "events", "expected"),
    [
        (RewardPenalty(rate=0.2, start=START), [(0, 1)], [0.28, 0.24, 0.48]),
        (RewardPenalty(rate=0.5, start=START), [(2, 0)], [0.25, 0.45, 0.3]),
        (Aspiration(rate=0.6, aspiration=1, start=START), [(0, 2)], [0.28, 0.24, 0.48]),
        (Aspiration(rate=0.6, aspiration=1, start=START), [(2, 0)], [0.13, 0.39, 0.48]),
        (Aspiration(rate=0.6, aspiration=1, start=[1, 0, 0]), [(0, 0)], [0.8, 0.1, 0.1]),
        (
            Delta(rate=0.5, beta=np.log(2), initial=0),
            [(0, 2), (0, 3), (1, 2)],
            [4 / 7, 2 / 7, 1 / 7],
        ),
        (RothErev(strength=10, start=START), [(0, 4), (1, 6)], [0.25, 0.45, 0.3]),
        (WinStayLoseShift(stay=0.8), [(1, 1)], [0.1, 0.8, 0.1]),
        (WinStayLoseShift(shift=0.6), [(1, 0)], [0.3, 0.4, 0.3]),
    ],
)
def test_updates_by_hand(rule, events, expected):
    assert_allclose(after(rule, *events), expected)


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-50, 50)), max_size=60))
def test_probabilities_stay_on_the_simplex(events):
    for rule in (
        RewardPenalty(rate=1),
        Aspiration(rate=1),
        Delta(beta=1e4),
        RothErev(),
        WinStayLoseShift(),
    ):
        p = after(rule, *events)
        assert p.min() >= 0
        assert p.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.slow
def test_probability_matching():
    late = (
        simulate("probability-matching")
        .population.query("trial > 200")
        .groupby("group")["p_A"]
        .mean()
    )
    assert late[["reward-penalty", "win-stay-lose-shift"]].tolist() == pytest.approx(
        [0.7, 0.7], abs=0.004
    )
