"""A plain Mesa agent, side by side with a built-in rule."""

import mesa

from thorndike.agents import LinearOperator
from thorndike.model import Bandit, Group, Population, check_rule


class Impatient(mesa.Agent):
    """Keeps to its action until that has failed three times running."""

    def __init__(self, model):
        super().__init__(model)
        self.favourite, self.failures = self.random.choice(model.actions), 0

    def choose(self):
        return self.favourite

    def learn(self, action, outcome, reward):
        self.failures = 0 if reward else self.failures + 1
        if self.failures == 3:
            self.favourite, self.failures = self.random.choice(self.model.actions), 0


if __name__ == "__main__":
    check_rule(Impatient)
    groups = [Group(Impatient, size=100), Group(LinearOperator(rate=0.05), size=100)]
    model = Population(Bandit(probabilities=[0.8, 0.3]), groups, rng=1)
    model.run(200)
    print(model.organisms_table().groupby("group")["total_reward"].mean())
