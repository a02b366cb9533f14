"""Organisms that stand for a group of unlimited size.

What a group lists for each organism stays together: the third start goes with the third rate.
What it draws is independent of that. A drawn trait keeps its quantile through changes, as in a run.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...agents.operant.probability_rule import has_start
from ...core import Batch, Rule
from ...core.arrays import Array, Floats
from ...core.rule import optional_traits_given
from ...core.traits import is_function, trait_values
from ...model import Scenario
from ...theory.starts import uniform_spacings
from .intervals import rules_of

# The points that stand for what is drawn, in an even sample,
_EVEN_POINTS = 2**14
# unless there are so many actions that their probabilities would be more than this many numbers.
_MOST_CELLS = 2**24


class Sample(NamedTuple):
    """Some organisms of a group.

    Attributes:
        starts: The first probabilities, with shape (actions, organisms).
        places: Each one's place in the group's lists.
        n_listed: The length of those lists, or 1 if there are none.
        quantiles: For each trait that is drawn, each one's quantile of its distribution.
    """

    starts: Floats
    places: Array
    n_listed: int
    quantiles: dict[str, Floats]

    def traits(self, rule: Rule) -> dict[str, Floats]:
        """The sample's traits and starts under a rule, as `Rule.newborn` takes them."""
        as_listed = rule.draw_traits(self.n_listed, 0)
        traits = {name: values[..., self.places] for name, values in as_listed.items()}
        for name, quantiles in self.quantiles.items():
            value = getattr(rule, name)
            if _is_drawn(value):
                traits[name] = trait_values(value, rule.parameters()[name], quantiles)
        if has_start(rule):  # another rule's `start` may be a trait of its own
            traits["start"] = self.starts
        return traits

    def retune(self, batch: Batch, old: Rule, rule: Rule) -> None:
        """Give the sample's batch the traits that are new in a rule, as a change in a run does."""
        traits = self.traits(rule)
        for name in rule.traits():
            if name not in old.traits() or getattr(rule, name) != getattr(old, name):
                setattr(batch, name, traits[name])

    def repeated(self, count: int) -> "Sample":
        """The sample with so many of each organism."""
        quantiles = {name: values.repeat(count) for name, values in self.quantiles.items()}
        starts = self.starts.repeat(count, axis=1)
        return Sample(starts, self.places.repeat(count), self.n_listed, quantiles)


class GroupSampler:
    """Samples of one group's starts and traits, at random or by quasi-Monte Carlo.

    Args:
        scenario: The scenario, whose changes may alter the traits.
        index: The group's place in the scenario.
        starts: Each organism's first probabilities, in place of those of the rule.

    Attributes:
        given_starts: One start or one for each organism, as columns. None if they are drawn.
        drawn_traits: The names of the traits that come from a distribution at some time.
        n_listed: The group's size if anything is listed for each organism, and else 1.
    """

    def __init__(self, scenario: Scenario, index: int, starts: Floats | None = None) -> None:
        rules = rules_of(scenario, index)
        self.n_actions = len(scenario.task.repertoire().actions)
        self.given_starts = _given_starts(rules[0], self.n_actions) if starts is None else starts
        # The last rule has any optional trait that a change adds.
        values = {name: [getattr(rule, name) for rule in rules] for name in rules[-1].traits()}
        if "conformity" in optional_traits_given(rules[0]):
            del values["conformity"]  # it is idle, since nothing is predicted of those who copy
        self.drawn_traits = [name for name in values if any(map(_is_drawn, values[name]))]
        lists_traits = any(isinstance(value, list) for each in values.values() for value in each)
        lists_starts = self.given_starts is not None and self.given_starts.shape[1] > 1
        self.n_listed = scenario.groups[index].size if lists_traits or lists_starts else 1

    @property
    def n_draws(self) -> int:
        """How many random numbers make one organism."""
        n_cuts = self.n_actions - 1 if self.given_starts is None else 0
        return n_cuts + len(self.drawn_traits)

    def even_sample(self, n_points: int = _EVEN_POINTS) -> Sample:
        """Each listed organism equally often, with its draws spread evenly by a Sobol sequence."""
        if not self.n_draws:
            return self._sample(np.arange(self.n_listed), np.empty((0, self.n_listed)))
        from scipy.stats import qmc  # slow to import

        wanted = min(n_points, _MOST_CELLS / self.n_actions)
        # The sequence is even within each run of a power of 2 points, so each organism gets one.
        copies = 2 ** max(math.ceil(math.log2(wanted / self.n_listed)), 0)
        places = np.repeat(np.arange(self.n_listed), copies)
        points = qmc.Sobol(self.n_draws, rng=0).random_base2(math.ceil(math.log2(len(places))))
        return self._sample(places, points[: len(places)].T)

    def random_sample(self, count: int, rng: np.random.Generator) -> Sample:
        """Organisms that are independent of each other, as a standard error needs."""
        places = rng.integers(self.n_listed, size=count)
        return self._sample(places, rng.random((self.n_draws, count)))

    def _sample(self, places: Array, draws: Floats) -> Sample:
        """The organisms with these places in the lists, and these numbers between 0 and 1."""
        n_cuts = self.n_draws - len(self.drawn_traits)
        if self.given_starts is None:
            starts = uniform_spacings(draws[:n_cuts])
        else:
            starts = self.given_starts[:, places % self.given_starts.shape[1]]
        quantiles = dict(zip(self.drawn_traits, draws[n_cuts:], strict=True))
        return Sample(starts, places, self.n_listed, quantiles)


def _given_starts(rule: Rule, n_actions: int) -> Floats | None:
    """The starts that a rule states, with shape (actions, starts), or None if it draws them."""
    start = rule.start if has_start(rule) else "equal"
    if start == "uniform":
        return None
    rows = np.ones((1, n_actions)) if start == "equal" else np.atleast_2d(start)
    return np.asarray(rows.T / rows.sum(axis=1))


def _is_drawn(value: Any) -> bool:
    """Whether a trait is given as a distribution."""
    return not (value is None or isinstance(value, float | int | list) or is_function(value))
