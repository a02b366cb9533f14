"""A task in plain NumPy, with its own figure and live panel.

With `--plugin examples/own_task.py`, a scenario can name it.
"""

import numpy as np

from thorndike.agents import LinearOperator
from thorndike.core import Repertoire, Task, parameter
from thorndike.model import Group, Population, check_task
from thorndike.studies import result_of
from thorndike.viz import Layer, Panel, figure_for, figures_of, view_for


class Regrowth(Task):
    """Two patches of food. A visit eats half of one, and both grow back."""

    name = "regrowth"
    growth: list[float] = parameter([0.3, 0.1], "How fast each grows back.", low=0, high=1)

    def repertoire(self):
        return Repertoire(actions=("near", "far"), outcomes=("fed",), rewards=(0, 1))

    def begin(self, world):
        world.food = np.ones((2, world.size))

    def respond(self, world, action):
        eaten = world.food * world.one_hot(action) / 2
        world.food += np.c_[self.growth] * (1 - world.food) - eaten
        return 0, eaten.sum(axis=0)

    def averages(self, world):
        return {"food_near": world.food[0], "food_far": world.food[1]}


@figure_for(Regrowth, "food")
def plot_food(result, ax):
    """The mean food in each patch, for each group."""
    for group, rows in result.population.groupby("group"):
        ax.plot(rows["trial"], rows["food_near"], label=f"{group}: near")
        ax.plot(rows["trial"], rows["food_far"], label=f"{group}: far")
    ax.set(xlabel="Trial", ylabel="Mean food", ylim=(0, 1))
    ax.legend()


@view_for(Regrowth)
def food(watch):
    """A dot for each organism, at the food that its two patches hold now."""
    near, far = watch.task_state("food")
    dots = Layer("dots", near, far, colour="#0072B2", size=3)
    return Panel("Food now", [dots], xlabel="Near", ylabel="Far", x=(0, 1), y=(0, 1))


if __name__ == "__main__":
    check_task(Regrowth())
    model = Population(Regrowth(), [Group(LinearOperator(rate=0.05), size=500)], rng=1)
    model.run(1000)
    print(model.population_table()[["trial", "p_near", "p_far"]].tail(1))
    figures_of(result_of(model))["food"].savefig("food.png")
