import numpy as np
import pytest
from scipy import stats

from thorndike.core import Batch, Repertoire, streams


def batch(size, seed=1):
    return Batch(streams.keys(seed, 0, size), Repertoire(("A", "B")))


def test_keys_are_the_published_splitmix64_sequence():
    assert streams.keys(1234567, 0, 3).tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
    ]


def test_uniform_draws_are_uniform_and_unrelated_across_trials_and_purposes():
    key = streams.keys(1, 0, 200_000)
    draws = np.array([streams.uniform(key, t, purpose) for t in (1, 2) for purpose in (0, 1)])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 1e-3
    assert np.abs(np.corrcoef(draws) - np.eye(4)).max() < 4 / np.sqrt(key.size)


def test_normal_draws_are_normal_into_the_tails():
    z = batch(4_000_000).normal()
    edges = np.r_[-np.inf, np.linspace(-4.2, 4.2, 85), np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * z.size
    assert stats.chisquare(np.histogram(z, edges)[0], expected).pvalue > 1e-3


def test_sampling_follows_the_probabilities_and_never_draws_a_zero():
    p, size = np.array([0.0, 0.2, 0.0, 0.5, 0.3, 0.0]), 100_001
    counts = np.bincount(batch(size).sample(np.tile(p[:, None], size)), minlength=6)
    assert not counts[p == 0].any()
    assert stats.chisquare(counts[p > 0], p[p > 0] * size).pvalue > 1e-3


@pytest.mark.parametrize("length", range(1, 8))
def test_lookup_is_indexing(length):
    table, which = np.arange(length) * 1.5 + 1, np.arange(50, dtype=np.int32) % length
    found = np.empty(len(which))
    streams.fill_lookup(table, which, found)
    assert (found == table[which]).all()
