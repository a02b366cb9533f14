"""The linear operator and the delta rule as a Mesa user would write them, with Python lists."""

import math
from typing import Any

import mesa


class Learner(mesa.Agent):
    def __init__(self, model: "Ordinary") -> None:
        super().__init__(model)
        self.p = [1 / len(model.chances)] * len(model.chances)
        self.reward = 0.0

    def step(self) -> None:
        model = self.model
        action = self.random.choices(range(len(self.p)), self.p)[0]
        self.reward = float(self.random.random() < model.chances[action])
        step = model.rate * self.reward
        self.p = [p + step * ((k == action) - p) for k, p in enumerate(self.p)]


def mean_p(model: "Ordinary", action: int) -> float:
    return sum(agent.p[action] for agent in model.agents) / len(model.agents)


class Ordinary(mesa.Model):
    def __init__(
        self, size: int, rate: float = 0.01, collect: bool = False, run_seed: int = 1, **_: Any
    ) -> None:
        super().__init__(rng=run_seed)
        self.chances, self.rate, self.collect = [0.8, 0.5, 0.2], rate, collect
        Learner.create_agents(self, size)
        reporters = {f"p_{k}": [mean_p, [self, k]] for k in range(3)}
        self.datacollector = mesa.DataCollector(reporters)
        self.datacollector.collect(self)

    def step(self) -> None:
        self.agents.do("step")
        if self.collect:
            self.datacollector.collect(self)


class DeltaLearner(mesa.Agent):
    def __init__(self, model: "OrdinaryDelta") -> None:
        super().__init__(model)
        self.values = [0.5] * len(model.chances)

    def step(self) -> None:
        model = self.model
        weights = [math.exp(model.beta * value) for value in self.values]
        action = self.random.choices(range(len(weights)), weights)[0]
        reward = float(self.random.random() < model.chances[action])
        self.values[action] += model.rate * (reward - self.values[action])


class OrdinaryDelta(mesa.Model):
    def __init__(self, size: int, rate: float) -> None:
        super().__init__(rng=1)
        self.chances, self.rate, self.beta = [0.8, 0.5, 0.2], rate, 5.0
        DeltaLearner.create_agents(self, size)

    def step(self) -> None:
        self.agents.do("step")
