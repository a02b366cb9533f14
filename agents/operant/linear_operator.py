"""The Law of Effect."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
import pydantic

from ...core import Batch, InputError, Repertoire, Trait, parameter
from ...core.arrays import Floats, Ints
from ...core.stimuli import StimulusHandling
from ...core.traits import is_function
from .episode_credit import EPISODE_MEMORY, LEARN_FROM_EPISODE, begin_episode_memory
from .law_of_effect import reinforce
from .probability_rule import ProbabilityRule
from .reward_range import RangedRule


def _lower(word: Any) -> str:
    return str(word).lower()


class LinearOperator(RangedRule, ProbabilityRule):
    """A rewarded action grows more likely: p += rate · r · (e_i − p). Zhang (2009), Eq. 3.

    The step `rate · r` is clipped to [0, 1], and clipped steps are counted. From Python, `rate`
    may be a function of one organism's p (the paper's footnote 3).

    With `credit = "episode"` it learns only at an episode's end. Then the last action chosen at
    each stimulus is reinforced by all that was earned from then on. That is our own extension.
    """

    name = "linear-operator"
    trusted = True
    unreported = EPISODE_MEMORY
    rate: Trait = parameter(
        0.1, "The learning rate ε.", low=0, usual=(0, 1), live=True, scale="log", unit="1/reward"
    )
    credit: Annotated[Literal["trial", "episode"], pydantic.BeforeValidator(_lower)] = parameter(
        "trial", "What a reward reinforces: its own trial's action, or all those of its episode."
    )

    @property
    def compiled(self) -> bool:  # type: ignore[override]
        """It is, unless the rate is a function."""
        return not is_function(self.rate)

    def learn(self, batch: Batch, action: Ints, outcome: Ints, reward: Floats) -> None:
        """Apply Eq. 3."""
        if not self.compiled and is_function(self.rate):
            batch.rate = self._rates_at(batch.p)
        reinforce(batch, action, batch.rate * self.scaled(reward))

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse rewards below 0, and steps above 1."""
        super().check(repertoire, traits)
        self.require_steps_within_1(repertoire, traits["rate"])
        if self._credits_episodes:
            self._check_episodes(repertoire)

    def begin(self, batch: Batch) -> None:
        """Set `batch.p` from `start`."""
        super().begin(batch)
        if self._credits_episodes and batch.repertoire.stimuli:
            begin_episode_memory(batch)

    @property
    def _credits_episodes(self) -> bool:
        return self.credit == "episode"

    def _check_episodes(self, repertoire: Repertoire) -> None:
        kind = type(self)
        is_plain = kind.learn is LinearOperator.learn and kind.scaled is RangedRule.scaled
        if repertoire.stimuli and (is_function(self.rate) or not is_plain):
            problem = "cannot go with a rate that is a function, or with a subclass's own learning."
            raise InputError(f'"episode" {problem}', "credit")
        if not repertoire.episodes_end:
            raise InputError('"episode" would learn nothing, since this task has none.', "credit")

    def stimulus_handling(self) -> StimulusHandling:
        if not self._credits_episodes:
            return StimulusHandling()
        return StimulusHandling(copied=("p",), learn=LEARN_FROM_EPISODE, takes_observations=True)

    def to_data(self) -> dict[str, Any]:
        """Without a `credit` at its default, so that stored scenarios and sweeps read the same."""
        data = super().to_data()
        if self.credit == self.parameters()["credit"].default:
            del data["credit"]
        return data

    def bayes_rate(self, batch: Batch) -> Floats | None:
        """The rate for the task's own rewards, unless it is a function."""
        low, high = self.reward_range or (0, 1)
        return None if is_function(self.rate) else batch.rate / (high - low)

    def trait_from_function(self, name: str, size: int) -> Floats:
        """Zeros, since `learn` works out the rates on each trial."""
        return np.zeros(size)

    def _rates_at(self, p: Floats) -> Floats:
        rates = np.fromiter(map(self.rate, p.T.copy()), np.float64, p.shape[1])
        if not (np.isfinite(rates) & (rates >= 0)).all():
            raise InputError("the function must return a finite number of 0 or more.", "rate")
        return rates
