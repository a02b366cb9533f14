"""The linear operator's `credit = "episode"`: Eq. 3 for every link of a chain, at its end."""

import numpy as np

from ...core import Batch
from ...core.arrays import TINY, Array, Floats, Ints, compiled
from ...core.steps import Step
from ...core.stimuli import NOTHING
from . import law_of_effect
from .reward_range import RangedRule

EPISODE_MEMORY = ("_last_action", "_earned_before", "_met", "_n_met", "_earned")

clipped = compiled(law_of_effect.clipped)
_moved = compiled(law_of_effect.moved)


@compiled
def moved(p: float, size: float, is_chosen: bool) -> float:
    """One probability after a step, or 0 if it is about to become a subnormal number."""
    after = _moved(p, size, 1.0 if is_chosen else 0.0)
    return after if after > TINY else 0.0


def begin_episode_memory(batch: Batch) -> None:
    """Make room for what happens within an episode."""
    # With three axes, the compiled loop does not copy a long table.
    by_stimulus = (1, len(batch.repertoire.stimuli), batch.size)
    batch._last_action = np.full(by_stimulus, NOTHING, np.int32)
    batch._earned_before = np.zeros(by_stimulus)  # in the episode, before that action
    batch._met = np.zeros(by_stimulus, np.int32)  # the episode's stimuli, in order
    batch._n_met = np.zeros(batch.size, np.int32)
    batch._earned = np.zeros(batch.size)


def _learn_from_episode(
    p: Floats,
    _stored_p: Floats,
    _last_action: Ints,
    _earned_before: Floats,
    _met: Ints,
    _n_met: Ints,
    _earned: Floats,
    stimulus_index: Ints,
    episode_ends: Array,
    rate: Floats,
    low: float,
    high: float,
    action: Ints,
    reward: Floats,
    scratch: Floats,
) -> int:
    """Note the trial. At an episode's end, reinforce the last action at each of its stimuli."""
    n_clipped = 0
    for i in range(len(action)):
        present = stimulus_index[i]
        if not episode_ends[i]:
            if _last_action[0, present, i] == NOTHING:
                _met[0, _n_met[i], i] = present
                _n_met[i] += 1
            _last_action[0, present, i] = action[i]
            _earned_before[0, present, i] = _earned[i]
            _earned[i] += reward[i]
        elif _n_met[i]:
            for n in range(_n_met[i]):
                s = _met[0, n, i]
                done = _last_action[0, s, i]
                _last_action[0, s, i] = NOTHING
                if s == present:  # the last action there is this trial's
                    continue
                since = _earned[i] - _earned_before[0, s, i] + reward[i]
                wanted = rate[i] * ((since - low) / (high - low))
                size = clipped(wanted)
                n_clipped += size != wanted
                for k in range(len(p)):
                    _stored_p[k, s, i] = moved(_stored_p[k, s, i], size, done == k)
            _n_met[i] = 0
            _earned[i] = 0.0

    # The episode's last action is reinforced as on a bandit.
    sizes = scratch[0]
    for i in range(len(action)):
        wanted = rate[i] * episode_ends[i] * ((reward[i] - low) / (high - low))
        sizes[i] = clipped(wanted)
        n_clipped += sizes[i] != wanted
    for k in range(len(p)):
        for i in range(len(action)):
            p[k, i] = moved(p[k, i], sizes[i], action[i] == np.int32(k))
    return n_clipped


def _ends_of_range(rule: RangedRule, batch: Batch) -> dict[str, float]:
    low, high = rule.reward_range or (0.0, 1.0)
    return {"low": low, "high": high}


LEARN_FROM_EPISODE = Step(_learn_from_episode, _ends_of_range, counts=law_of_effect.CLIPPED)
