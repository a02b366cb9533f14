"""The matching law over seven ratios. Give a number to change the population's size."""

import sys

from thorndike.model import Scenario
from thorndike.studies import matching_law, sweep
from thorndike.viz import plot_matching

SIZE = int(sys.argv[1]) if sys.argv[1:] else 200

summary = sweep(Scenario.load("matching", {"groups.0.size": SIZE}), workers=1)
print(matching_law(summary).round(3))
plot_matching(summary).figure.savefig("matching.png")
