"""The dilemma on a Mesa grid. Give a number to change the population's size."""

import math
import random
import sys

from mesa.discrete_space import OrthogonalVonNeumannGrid

from thorndike.agents import Aspiration
from thorndike.model import Game, Group, Population
from thorndike.studies import result_of
from thorndike.viz import plot_grid

SIZE = int(sys.argv[1]) if sys.argv[1:] else 2500

side = math.isqrt(SIZE)
grid = OrthogonalVonNeumannGrid((side, side), torus=True, random=random.Random(1))
game = Game(actions=["cooperate", "defect"], payoffs=[[3, 0], [4, 1]], matching=grid)
model = Population(game, [Group(Aspiration(rate=0.9, aspiration=2), side**2)], rng=1)
model.run(400)
result = result_of(model)
print("Mean chance of cooperating:", result.organisms["p_cooperate"].mean().round(3))
plot_grid(result).figure.savefig("grid_cooperation.png")
