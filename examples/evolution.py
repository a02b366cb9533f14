"""The learning rate evolves to suit the world. Give a number to change the population's size."""

import sys

from matplotlib import pyplot as plt

from thorndike.model import Scenario
from thorndike.studies import simulate
from thorndike.viz import plot_generations

SIZE = int(sys.argv[1]) if sys.argv[1:] else 1000

figure, axes = plt.subplots(1, 2, figsize=(10, 3.5), sharey=True, layout="constrained")
for world, ax in zip(("stable", "changing"), axes, strict=True):
    result = simulate(Scenario.load(f"evolution-{world}", {"groups.0.size": SIZE}))
    print(world, "world, median rate:", result.generations["rate_q50"].iloc[-1].round(2))
    plot_generations(result, "rate", ax).set_title(f"A {world} world")
figure.savefig("evolution.png")
