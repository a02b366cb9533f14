"""Eq. 10 for a group whose organisms may differ in their starts and rates."""

from collections.abc import Iterator

import numpy as np

from ... import theory
from ...core import Task, streams
from ...core.arrays import Array, Floats
from ...model import Scenario
from ...theory.finite_rate import Forecast
from .intervals import intervals_of
from .sampling import Sample


def bayesian_path(scenario: Scenario, index: int, sample: Sample, trials: Array) -> Floats:
    """The mean of each organism's own Eq. 10, with shape (actions, trials)."""
    means = []
    for phi in _evidence(scenario, index, sample, trials):
        if phi.shape[1] == 1:
            means.append(theory.mean_posterior(sample.starts, phi[:, 0], rates=np.ones(1)))
        else:
            means.append(theory.posterior(sample.starts, phi).mean(axis=1))
    return np.array(means).T


def exact_bayesians(scenario: Scenario, index: int, sample: Sample, trials: Array) -> Forecast:
    """The mean and spread of Bayesians with sure rewards, each of which is its own Eq. 10."""
    means = []
    sds = []
    for phi in _evidence(scenario, index, sample, trials):
        posteriors = theory.posterior(sample.starts, phi)
        means.append(posteriors.mean(axis=1))
        sds.append(posteriors.std(axis=1))
    return Forecast(np.array(means).T, np.array(sds).T, np.zeros(len(trials)), "exact")


def bayes_rates(settings: Scenario, index: int, sample: Sample) -> Floats | None:
    """Each organism's ε in Eq. 10, or one if all are alike. None if the rule has no Eq. 10."""
    rule = settings.groups[index].rule
    keys = streams.keys(0, 0, len(sample.places))
    organisms = rule.newborn(keys, settings.task.repertoire(), sample.traits(rule))
    rates = rule.bayes_rate(organisms)
    if rates is not None and (rates == rates[0]).all():
        return rates[:1]
    return rates


def _evidence(scenario: Scenario, index: int, sample: Sample, trials: Array) -> Iterator[Floats]:
    """φ after each of some rising trials, with shape (actions, organisms) or (actions, 1).

    It is carried through changes in place of p, so that a p too small for a float can come back.
    """
    phi = np.zeros((len(sample.starts), 1))
    if trials[0] == 0:
        yield phi
    for interval in intervals_of(scenario, trials[-1]):
        task = interval.scenario.task
        rates = bayes_rates(interval.scenario, index, sample)
        assert rates is not None
        done = interval.after
        for trial in trials[(trials > interval.after) & (trials <= interval.end)]:
            phi = phi + _summed_rewards(task, done, trial, len(phi)) * rates
            done = trial
            yield phi
        phi = phi + _summed_rewards(task, done, interval.end, len(phi)) * rates


def _summed_rewards(task: Task, done: int, last: int, n_actions: int) -> Floats:
    """Each action's mean reward, summed over the trials after `done` up to `last`, as a column."""
    rewards = np.zeros(n_actions)
    for count, law in task.spans(done, last):
        rewards += count * law.means
    return rewards[:, None]
