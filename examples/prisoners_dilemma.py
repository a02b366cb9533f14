"""Fast learners lock into cooperation. Give a number to change the population's size."""

import sys

from matplotlib import pyplot as plt

from thorndike.agents import Aspiration
from thorndike.model import Game, Group, Population
from thorndike.studies import result_of
from thorndike.viz import plot_replicator

SIZE = int(sys.argv[1]) if sys.argv[1:] else 1000

game = Game(actions=["cooperate", "defect"], payoffs=[[3, 0], [4, 1]], matching="pairs")
figure, axes = plt.subplots(1, 2, figsize=(11, 3.5), layout="constrained")
for rate, ax in zip((0.01, 0.5), axes, strict=True):
    learners = Group(Aspiration(rate=rate, aspiration=2), SIZE, name=f"rate {rate}")
    model = Population(game, [learners], rng=1)
    model.run(2000)
    print(learners.name, "cooperates:", model.organisms_table()["p_cooperate"].mean().round(3))
    plot_replicator(result_of(model), ax=ax)
figure.savefig("prisoners_dilemma.png")
