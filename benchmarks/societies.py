"""A randomly matched game, and evolution, beside ordinary Mesa models of each."""

import math

import mesa
from timing import best_seconds, report

from thorndike.agents import Delta, LinearOperator
from thorndike.model import Bandit, Evolution, Game, Group, Population, Record

PAYOFFS, CHANCES = [[0.3, 0.0], [0.4, 0.1]], [0.7, 0.3]
PLAYERS, ROUNDS = 100_000, 100
SIZE, LIFETIME, GENERATIONS = 300, 1_000, 20


class Player(mesa.Agent):
    def __init__(self, model: mesa.Model) -> None:
        super().__init__(model)
        self.p, self.action = [0.5, 0.5], 0

    def choose(self) -> None:
        self.action = self.random.choices((0, 1), self.p)[0]

    def learn(self, other: "Player") -> None:
        step = 0.1 * PAYOFFS[self.action][other.action]
        self.p = [p + step * ((k == self.action) - p) for k, p in enumerate(self.p)]


class OrdinaryGame(mesa.Model):
    def __init__(self) -> None:
        super().__init__(rng=1)
        Player.create_agents(self, PLAYERS)

    def step(self) -> None:
        self.agents.do("choose")
        players = list(self.agents)
        self.random.shuffle(players)
        for first, second in zip(players[::2], players[1::2], strict=True):
            first.learn(second)
            second.learn(first)


class Forager(mesa.Agent):
    def __init__(self, model: mesa.Model, rate: float) -> None:
        super().__init__(model)
        self.rate, self.values, self.total = rate, [0.5, 0.5], 0.0

    def step(self) -> None:
        action = self.random.choices((0, 1), [math.exp(5 * value) for value in self.values])[0]
        reward = float(self.random.random() < CHANCES[action])
        self.values[action] += self.rate * (reward - self.values[action])
        self.total += reward


class OrdinaryEvolution(mesa.Model):
    def __init__(self) -> None:
        super().__init__(rng=1)
        Forager.create_agents(self, SIZE, 0.1)

    def step(self) -> None:
        """One generation."""
        for _ in range(LIFETIME):
            self.agents.do("step")
        rates = self.random.choices(self.agents.get("rate"), self.agents.get("total"), k=SIZE)
        self.remove_all_agents()
        for rate in rates:
            Forager(self, min(max(self.random.gauss(rate, 0.01), 0), 1))


def compare(title: str, ordinary: mesa.Model, ours: Population, trials: int, steps: int) -> None:
    """Our `trials` do the work of `steps` of the ordinary model."""
    seconds = best_seconds({"Mesa": ordinary.step, "Thorndike": lambda: ours.run(trials, 1)}, 3)
    each = {"Mesa": 1e3 * seconds["Mesa"], "Thorndike": 1e3 * seconds["Thorndike"] / steps}
    report(title, each, "ms", "Thorndike")


if __name__ == "__main__":
    record = Record(every=LIFETIME, organisms=0)
    game = Population(Game(payoffs=PAYOFFS), [Group(LinearOperator(), PLAYERS)], 1, record=record)
    compare(f"One round of a game of {PLAYERS:,}", OrdinaryGame(), game, ROUNDS, ROUNDS)
    lives = {"evolution": Evolution(mutation={"rate": 0.01}), "lifetime": LIFETIME}
    line = Population(
        Bandit(probabilities=CHANCES), [Group(Delta(), SIZE)], 1, record=record, **lives
    )
    title = f"One generation of {SIZE}, of {LIFETIME:,} trials"
    compare(title, OrdinaryEvolution(), line, LIFETIME * GENERATIONS, GENERATIONS)
