"""Reversal to a criterion. Give a number to change the population's size."""

import sys

from thorndike.agents import Delta
from thorndike.model import Group, Population, Schedules
from thorndike.studies import result_of
from thorndike.viz import plot_criterion

SIZE = int(sys.argv[1]) if sys.argv[1:] else 500

criterion = {"right": 17, "of": 20}
reversed_ = {"schedules": ["EXT", "FR 1"], "criterion": criterion}
task = Schedules(schedules=["FR 1", "EXT"], criterion=criterion, phases=[reversed_])
model = Population(task, [Group(Delta(rate=0.06, beta=4), SIZE)], rng=1)
model.run(300)
result = result_of(model)
print(result.organisms.filter(like="criterion").median())
plot_criterion(result).figure.savefig("reversal.png")
