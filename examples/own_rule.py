"""A rule in plain NumPy. With `--plugin examples/own_rule.py`, a scenario can name it."""

import numpy as np

from thorndike.core import Rule, Trait, parameter
from thorndike.model import Bandit, Group, Population, check_rule


class Pursuit(Rule):
    """Probabilities move toward the action with the best running mean reward."""

    name = "pursuit"
    rate: Trait = parameter(0.05, "How fast values and probabilities move.", low=0, high=1)

    def begin(self, batch):
        batch.value = np.ones((batch.n_actions, batch.size))
        batch.p = batch.value / batch.n_actions

    def probabilities(self, batch):
        return batch.p

    def learn(self, batch, action, outcome, reward):
        batch.value += batch.rate * batch.one_hot(action) * (reward - batch.value)
        batch.p += batch.rate * (batch.one_hot(batch.value.argmax(axis=0)) - batch.p)


if __name__ == "__main__":
    check_rule(Pursuit())
    model = Population(Bandit(probabilities=[0.3, 0.8, 0.5]), [Group(Pursuit(), size=500)], rng=1)
    model.run(300)
    print(model.population_table()[["trial", "p_A", "p_B", "p_C"]].tail(1))
