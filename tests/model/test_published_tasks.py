"""The drifting bandit, the Iowa task, set sizes and a game's noise, against their closed forms."""

import numpy as np
import pytest

from thorndike.agents import Fixed
from thorndike.core import InputError
from thorndike.model import DriftingBandit, Game, Group, Iowa, Population, Record, SetSizes


def trials_of(task, rule=None, size=200, trials=200):
    model = Population(task, [Group(rule or Fixed(), size)], 1, record=Record(organisms=size))
    model.run(trials)
    return model.trials_table()


def test_the_means_walk_as_an_autoregression():
    means = DriftingBandit().means_until(50_000) - 50
    steps = means[1:] - 0.9836 * means[:-1]
    assert steps.std() == pytest.approx(2.8, rel=0.01)
    assert abs(np.corrcoef(steps[1:].ravel(), steps[:-1].ravel())[0, 1]) < 0.01
    assert np.abs(np.corrcoef(steps.T) - np.eye(4)).max() < 0.02
    np.testing.assert_array_equal(means[:10], DriftingBandit().means_until(10) - 50)
    assert not np.allclose(means[:10], DriftingBandit(walk=2).means_until(10) - 50)


def test_a_reward_is_normal_about_its_trials_mean():
    task = DriftingBandit()
    trials = trials_of(task)
    noise = (
        trials["reward"] - task.means_until(200)[trials["trial"] - 1, trials["action"].cat.codes]
    )
    assert (noise.mean(), noise.std()) == pytest.approx((0, 4), abs=0.08)


def test_the_iowa_decks():
    by_deck = trials_of(Iowa(), size=1_000).groupby("action", observed=True)
    assert by_deck["reward"].mean().tolist() == pytest.approx([-0.25, -0.25, 0.25, 0.25], abs=0.06)
    assert by_deck["reward"].max().tolist() == [1, 1, 0.5, 0.5]
    assert by_deck["reward"].min().tolist() == [-1.5, -11.5, 0, -2]


def test_each_round_shows_each_of_its_blocks_stimuli_once():
    trials = trials_of(SetSizes(sizes=[2, 3], rounds=4), size=30, trials=20)
    for _, own in trials.groupby("organism"):
        shown = own["stimulus"].tolist()
        assert own["set_size"].tolist() == [2] * 8 + [3] * 12
        for start in range(8, 20, 3):
            assert sorted(shown[start : start + 3]) == [f"block 2 item {n}" for n in (1, 2, 3)]
    paid = trials[trials["reward"] == 1].groupby("stimulus", observed=True)["action"].nunique()
    assert paid.tolist() == [1] * 5
    assert trials.query("trial == 9")["stimulus"].nunique() == 3


@pytest.mark.parametrize("matching", ["pairs", "random"])
def test_a_slip_changes_both_players_payoffs(matching):
    game = Game(payoffs=[[3, 0], [5, 1]], noise=0.1, matching=matching)
    trials = trials_of(game, Fixed(start=[1, 0]))
    shares = trials["reward"].value_counts(normalize=True)
    assert set(trials["action"]) == {"A"}
    assert shares[[3, 0, 5, 1]].tolist() == pytest.approx([0.81, 0.09, 0.09, 0.01], abs=0.01)
    assert game.mean_table[0, 0, 0] == pytest.approx(3 * 0.81 + 5 * 0.09 + 0.01)


@pytest.mark.parametrize(("task", "key"), [(Iowa, "gains"), (SetSizes, "sizes")])
def test_an_empty_list_is_refused(task, key):
    with pytest.raises(InputError, match="needs at least one"):
        task(**{key: []})
