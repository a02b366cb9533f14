"""A mixture of habit and planning."""

from collections.abc import Mapping

import numpy as np

from ...core import Batch, InputError, Repertoire, Rule, Trait, limits, parameter, step
from ...core.arrays import Array, Floats, Ints, inlined
from ...core.softmax import fill_softmax
from ...core.stimuli import NOTHING, StimulusHandling
from .softmax import inverse_temperature

# The rows of `tallies`, for a stimulus and an action.
_VISITS = 0
_ENDINGS = 1  # the visits that ended an episode
_REWARDS = 2  # the sum over the other visits
_KNOWN = 3  # how many different stimuli those led to


class Hybrid(Rule):
    """p ∝ exp(beta · (weight · planned + (1 − weight) · q + stickiness · again)).

    q is learned by SARSA(λ) for each whole stimulus, with no discount and replacing traces. The
    planned value of (s, a) is the mean, over its visits, of the reward plus the present max q of
    the stimulus that followed. A visit that ended the episode counts as q(s, a), and so does having
    none. `again` is 1 for what opened the last episode. It learns its transitions and has one beta,
    so it suits any task, and is not the published model of the two-step task. That is `daw`.
    """

    name = "hybrid"
    independent = trusted = True
    lapse = 0.0
    rate: Trait = parameter(0.5, "The learning rate.", low=0, high=1, live=True, scale="log")
    beta: Trait = inverse_temperature()
    weight: Trait = parameter(0.5, "The share of planning in a choice.", low=0, high=1, live=True)
    trace: Trait = parameter(
        1.0, "λ: how much of a surprise goes back one more choice.", low=0, high=1, live=True
    )
    stickiness: Trait = parameter(
        0.0, "The pull to open an episode as the last one.", usual=(-1, 1), live=True, unit="spread"
    )
    initial: Trait = parameter(0.0, "Every q at first.", fitted=False, unit="reward", optional=True)

    def check(self, repertoire: Repertoire, traits: Mapping[str, Floats]) -> None:
        """Refuse a task on which the counts would be too many."""
        n_stimuli = len(repertoire.stimuli)
        if n_stimuli**2 * len(repertoire.actions) > limits.TABLE_CELLS:
            raise InputError(
                f"hybrid counts where each action of {n_stimuli:,} stimuli leads, which takes more "
                f"than {limits.TABLE_CELLS:,} values for each organism. Use a-learning.",
                "rule",
            )

    def bytes_per_organism(self, repertoire: Repertoire) -> float:
        """The size of one organism's tables."""
        n_stimuli = max(len(repertoire.stimuli), 1)
        return 8.0 * n_stimuli * len(repertoire.actions) * (n_stimuli + 7)

    def begin(self, batch: Batch) -> None:
        """Start with every q at `initial`, and nothing counted."""
        n_stimuli = max(len(batch.repertoire.stimuli), 1)
        pairs = (n_stimuli, batch.n_actions)
        size = batch.size
        batch.q = np.zeros((*pairs, size))
        if self.has_trait("initial"):
            batch.q += batch.initial
        batch.tallies = np.zeros((*pairs, 4, size))
        # The stimuli that each pair has led to, in the order met, and how often.
        batch.led_to = np.zeros((*pairs, n_stimuli, size), np.int32)
        batch.times = np.zeros((*pairs, n_stimuli, size), np.int32)
        # Each stimulus and action with a trace is listed too, to be found fast.
        batch.traces = np.zeros((*pairs, size))
        batch.traced = np.zeros((n_stimuli * batch.n_actions, 2, size), np.int32)
        batch.n_traced = np.zeros(size, np.int32)
        # The last trial's reward less its q, while its step waits for the next action.
        batch.waits = np.zeros(size, bool)
        batch.surprise_so_far = np.zeros(size)
        # What opened this episode and the last, as stimulus × actions + action.
        batch.opener = np.full(size, NOTHING, np.int32)
        batch.last_opener = np.full(size, NOTHING, np.int32)

    @step
    @staticmethod
    def probabilities(
        q: Floats,
        tallies: Floats,
        led_to: Ints,
        times: Ints,
        last_opener: Ints,
        stimulus_index: Ints,
        beta: Floats,
        weight: Floats,
        stickiness: Floats,
        _exponents: Floats,
        probabilities: Floats,
        scratch: Floats,
    ) -> None:
        """The softmax of the mixture."""
        mixture = np.empty_like(probabilities)
        n_actions = len(mixture)
        for a in range(n_actions):
            for i in range(len(stimulus_index)):
                s = stimulus_index[i]
                planned = _planned(q, tallies, led_to, times, s, a, i)
                again = last_opener[i] == s * n_actions + a
                mixed = weight[i] * planned + (1 - weight[i]) * q[s, a, i]
                mixture[a, i] = mixed + stickiness[i] * again
        fill_softmax(mixture, beta, _exponents, probabilities, scratch[0])

    @step
    @staticmethod
    def learn(
        q: Floats,
        tallies: Floats,
        led_to: Ints,
        times: Ints,
        traces: Floats,
        traced: Ints,
        n_traced: Ints,
        waits: Array,
        surprise_so_far: Floats,
        opener: Ints,
        last_opener: Ints,
        stimulus_index: Ints,
        next_stimulus_index: Ints,
        episode_ends: Array,
        rate: Floats,
        trace: Floats,
        action: Ints,
        reward: Floats,
    ) -> None:
        """Take the last trial's step, now that this action is known, and this one's at an end."""
        n_actions = q.shape[1]
        for i in range(len(action)):
            s, a = stimulus_index[i], action[i]
            if waits[i]:
                change = rate[i] * (surprise_so_far[i] + q[s, a, i])
                n_traced[i] = _credit(q, traces, traced, n_traced[i], change, trace[i], i)
            else:
                opener[i] = s * n_actions + a

            if traces[s, a, i] == 0:
                traced[n_traced[i], 0, i] = s
                traced[n_traced[i], 1, i] = a
                n_traced[i] += 1
            traces[s, a, i] = 1.0
            _count(tallies, led_to, times, s, a, reward[i], next_stimulus_index[i], i)

            waits[i] = not episode_ends[i]
            surprise_so_far[i] = reward[i] - q[s, a, i]
            if episode_ends[i]:
                # An episode that is cut off has no next action, so the best stands for it.
                later = (
                    0.0
                    if next_stimulus_index[i] == NOTHING
                    else _best(q, next_stimulus_index[i], i)
                )
                change = rate[i] * (surprise_so_far[i] + later)
                n_traced[i] = _credit(q, traces, traced, n_traced[i], change, 0.0, i)
                last_opener[i] = opener[i]

    def stimulus_handling(self) -> StimulusHandling:
        return StimulusHandling(copied=(), takes_observations=True, weighs_all_actions=True)

    def learned_values(self, batch: Batch) -> dict[str, Floats]:
        return {"value": batch.q[batch.stimulus_index, :, np.arange(batch.size)].T}


@inlined
def _best(q: Floats, s: int, i: int) -> float:
    best: float = q[s, 0, i]
    for a in range(1, q.shape[1]):
        best = max(best, q[s, a, i])
    return best


@inlined
def _planned(
    q: Floats, tallies: Floats, led_to: Ints, times: Ints, s: int, a: int, i: int
) -> float:
    visits = tallies[s, a, _VISITS, i]
    if visits == tallies[s, a, _ENDINGS, i]:
        return float(q[s, a, i])
    total = tallies[s, a, _ENDINGS, i] * q[s, a, i] + tallies[s, a, _REWARDS, i]
    for n in range(int(tallies[s, a, _KNOWN, i])):
        total += times[s, a, n, i] * _best(q, led_to[s, a, n, i], i)
    return float(total / visits)


@inlined
def _count(
    tallies: Floats, led_to: Ints, times: Ints, s: int, a: int, reward: float, then: int, i: int
) -> None:
    """Note where a visit led."""
    tallies[s, a, _VISITS, i] += 1
    if then == NOTHING:
        tallies[s, a, _ENDINGS, i] += 1
        return
    tallies[s, a, _REWARDS, i] += reward
    known = int(tallies[s, a, _KNOWN, i])
    n = 0
    while n < known and led_to[s, a, n, i] != then:
        n += 1
    led_to[s, a, n, i] = then
    times[s, a, n, i] += 1
    tallies[s, a, _KNOWN, i] = max(known, n + 1)


@inlined
def _credit(
    q: Floats, traces: Floats, traced: Ints, count: int, change: float, decay: float, i: int
) -> int:
    """q += change · trace, and then let the traces decay. Returns how many are left."""
    left = 0
    for n in range(count):
        s, a = traced[n, 0, i], traced[n, 1, i]
        q[s, a, i] += change * traces[s, a, i]
        traces[s, a, i] *= decay
        traced[left, 0, i] = s
        traced[left, 1, i] = a
        left += traces[s, a, i] > 0
    return left
