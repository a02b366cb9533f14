"""A task in plain NumPy. With `--plugin examples/own_task.py`, a scenario can name it."""

import numpy as np

from thorndike.agents import LinearOperator
from thorndike.core import Repertoire, Task, parameter
from thorndike.model import Group, Population, check_task


class Patches(Task):
    """Two patches of food. A visit eats half of one, and both grow back."""

    name = "patches"
    growth: list[float] = parameter([0.3, 0.1], "How fast each grows back.", low=0, high=1)

    def repertoire(self):
        return Repertoire(actions=("near", "far"), outcomes=("fed",), rewards=(0, 1))

    def begin(self, world):
        world.food = np.ones((2, world.size))

    def respond(self, world, action):
        eaten = world.food * world.one_hot(action) / 2
        world.food += np.c_[self.growth] * (1 - world.food) - eaten
        return 0, eaten.sum(axis=0)


if __name__ == "__main__":
    check_task(Patches())
    model = Population(Patches(), [Group(LinearOperator(rate=0.05), size=500)], rng=1)
    model.run(1000)
    print(model.population_table()[["trial", "p_near", "p_far"]].tail(1))
