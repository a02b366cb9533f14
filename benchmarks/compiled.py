"""A user's rules with `compiled = True`: beside the built-in, and beside their own NumPy."""

from functools import partial

import numpy as np
from timing import best_seconds, processor, report

from thorndike.agents import Delta
from thorndike.core import Rule, Trait, parameter, softmax
from thorndike.model import Bandit, Group, Population, Record

SIZE = 50_000
TRIALS = 100


class MyDelta(Rule):
    compiled = True
    rate: Trait = parameter(0.1, "The learning rate.")
    beta: Trait = parameter(5.0, "The inverse temperature.")

    def begin(self, batch):
        batch.value = np.full((batch.n_actions, batch.size), 0.5)

    def probabilities(self, batch):
        return softmax(batch.value, batch.beta)

    def learn(self, batch, action, outcome, reward):
        batch.value += batch.rate * batch.one_hot(action) * (reward - batch.value)


class OwnSoftmax(MyDelta):
    compiled = True

    def probabilities(self, batch):
        weights = np.exp(batch.beta * (batch.value - batch.value.max(axis=0)))
        return weights / weights.sum(axis=0)


class Kalman(Rule):
    compiled = True
    beta: Trait = parameter(5.0, "The inverse temperature.")
    bonus: Trait = parameter(0.5, "The pull of uncertainty.")
    stickiness: Trait = parameter(0.2, "The pull of the last choice.")
    noise: Trait = parameter(0.25, "The variance of a reward.")
    drift: Trait = parameter(0.01, "The variance that a trial adds.")

    def begin(self, batch):
        batch.mean = np.full((batch.n_actions, batch.size), 0.5)
        batch.variance = np.ones_like(batch.mean)
        batch.last = np.zeros_like(batch.mean)

    def probabilities(self, batch):
        pull = batch.bonus * np.sqrt(batch.variance) + batch.stickiness * batch.last
        exponents = batch.beta * batch.mean + pull
        weights = np.exp(exponents - exponents.max(axis=0))
        return weights / weights.sum(axis=0)

    def learn(self, batch, action, outcome, reward):
        batch.last = batch.one_hot(action)
        gain = batch.last * batch.variance / (batch.variance + batch.noise)
        batch.mean += gain * (reward - batch.mean)
        batch.variance += batch.drift - gain * batch.variance


def in_numpy(kind):
    """The same rule, in tiles that fit the cache."""
    return type(kind.__name__, (kind,), {"compiled": False, "independent": True})()


def compare(title, n_actions, rules):
    task = Bandit(probabilities=np.linspace(0.2, 0.8, n_actions))
    record = Record(every=TRIALS)
    models = {
        name: Population(task, [Group(r, SIZE)], 1, record=record) for name, r in rules.items()
    }
    seconds = best_seconds({name: partial(model.run, TRIALS, 1) for name, model in models.items()})
    figures = {name: 1e9 * each / SIZE / TRIALS for name, each in seconds.items()}
    report(f"{title}, {n_actions} actions: one organism's trial", figures, "ns", next(iter(rules)))


if __name__ == "__main__":
    print(processor())
    for n_actions in (3, 20):
        deltas = {
            "Built-in": Delta(),
            "A user's, with `softmax`": MyDelta(),
            "A user's, with np.exp": OwnSoftmax(),
            "The same, not compiled": in_numpy(OwnSoftmax),
        }
        compare("The delta rule", n_actions, deltas)
    compare("A Kalman filter", 4, {"Compiled": Kalman(), "Not compiled": in_numpy(Kalman)})
