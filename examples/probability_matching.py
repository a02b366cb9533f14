"""Which rules match probabilities? Give a number to change the population's size."""

import sys

from matplotlib import pyplot as plt

from thorndike.agents import LinearOperator, RewardPenalty
from thorndike.model import Bandit, Group, Population
from thorndike.studies import result_of
from thorndike.viz import plot_mean

SIZE = int(sys.argv[1]) if sys.argv[1:] else 1000

rules = RewardPenalty(rate=0.05), LinearOperator(rate=0.05)
model = Population(Bandit(probabilities=[0.7, 0.3]), [Group(rule, SIZE) for rule in rules], rng=1)
model.run(500)
result = result_of(model)
print(result.organisms.groupby("group")["p_A"].mean())

figure, axes = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
for rule, ax in zip(rules, axes, strict=True):
    plot_mean(result, rule.name, ax)
figure.savefig("probability_matching.png")
