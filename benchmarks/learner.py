"""`Learner` beside a delta rule that is written by hand in a Mesa agent."""

import math
from functools import partial

import mesa
import psutil
from timing import best_seconds, processor, report

from thorndike.agents import Delta, Learner, Learners

ACTIONS = ["A", "B", "C"]
PAYS = {"A": 1.0, "B": 0.5, "C": 0.0}
RATE = 0.2
BETA = 3.0
RULE = Delta(rate=RATE, beta=BETA)
AGENTS = 10_000
LIVING = 1_000
LITTER = 100
BIRTHS = 1_000_000


class ByHand(mesa.Agent):
    def __init__(self, model):
        super().__init__(model)
        self.values = [0.5] * len(ACTIONS)

    def step(self):
        weights = [math.exp(BETA * value) for value in self.values]
        k = self.random.choices(range(len(ACTIONS)), weights)[0]
        self.values[k] += RATE * (PAYS[ACTIONS[k]] - self.values[k])


class WithLearner(mesa.Agent):
    def __init__(self, model, parent=None, mutation=None):
        super().__init__(model)
        if parent:
            self.learner = parent.learner.offspring(self, mutation)
        else:
            self.learner = Learner(self, RULE, ACTIONS)

    def step(self):
        self.learner.learn(PAYS[self.learner.choose()])


def agents_of(kind, count):
    model = mesa.Model(rng=1)
    kind.create_agents(model, count)
    return model.agents


def step_all(learners):
    learners.learn([PAYS[action] for action in learners.choose()])


def speed():
    by_hand, one_by_one, at_once = (
        agents_of(kind, AGENTS) for kind in (ByHand, WithLearner, WithLearner)
    )
    learners = Learners(at_once)
    sides = {
        "By hand": lambda: by_hand.do("step"),
        "A Learner for each": lambda: one_by_one.do("step"),
        "Learners, in one call": lambda: step_all(learners),
    }
    seconds = best_seconds(sides, repeats=20)
    figures = {name: 1e6 * value / AGENTS for name, value in seconds.items()}
    report(f"{AGENTS:,} agents: one choose and learn", figures, "µs", "By hand")


def births():
    """Each time includes Mesa's own making of the agent."""
    parent = WithLearner(mesa.Model(rng=1))
    makers = {
        "By hand": ByHand,
        "A new Learner": WithLearner,
        "An offspring": lambda model: WithLearner(model, parent),
        "An offspring, with a mutation": lambda model: WithLearner(model, parent, {"rate": 0.02}),
    }

    def litter(make, trials):
        model = mesa.Model(rng=1)
        for _ in range(LITTER):
            agent = make(model)
            for _ in range(trials):
                agent.step()

    for trials, title in enumerate(["A birth", "A birth and the first trial"]):
        sides = {name: partial(litter, make, trials) for name, make in makers.items()}
        seconds = best_seconds(sides, repeats=50)
        figures = {name: 1e6 * value / LITTER for name, value in seconds.items()}
        report(title, figures, "µs", "By hand")


def memory():
    """A tenth of the agents die and are replaced on each step."""
    agents = agents_of(WithLearner, LIVING)
    learners = Learners(agents)
    process = psutil.Process()
    print(f"\n{LIVING:,} agents: the process's memory")
    for born in range(0, BIRTHS + 1, LIVING // 10):
        step_all(learners)
        for parent in list(agents)[: LIVING // 10]:
            WithLearner(parent.model, parent)
            parent.remove()
        if born % (BIRTHS // 5) == 0:
            print(f"  after {born:>9,} births {process.memory_info().rss / 1e6:>8.1f} MB")


if __name__ == "__main__":
    print(processor())
    speed()
    births()
    memory()
