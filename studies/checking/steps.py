"""The parts of a trial in which a subject of a table chooses for itself, and is paid."""

import numpy as np

from ...core import step
from ...core.arrays import Array, Floats, Ints, Keys
from ...core.steps import Step
from ...core.streams import uniform_at
from ...inference.replay import RecordedTask, table_of

# The purposes of the draws.
_CHOICE = 0
_PAY = 1


def _choose_freely(
    on_offer: Array,
    counted: Array,
    actions: Ints,
    first_row: Array,
    length: Array,
    lapse: Floats,
    key: Keys,
    trial: int,
    probabilities: Floats,
    action: Ints,
) -> None:
    """Draw each action from the chances that the likelihood scores: the rule's, with the lapse.

    On a row that is not scored, the choice is the table's.
    """
    for i in range(len(first_row)):
        if length[i] < trial:
            break
        row = np.uint64(first_row[i] + trial - 1)
        if not counted[row]:
            action[i] = actions[row]
            continue
        options = 0
        for k in range(len(probabilities)):
            options += on_offer[row, k]
        left = uniform_at(key[i], trial, _CHOICE)
        for k in range(len(probabilities)):
            p = probabilities[k, i] + lapse[i] * (1 / options - probabilities[k, i])
            if left >= 0 and on_offer[row, k] and p > 0:
                action[i] = k
                left -= p


def _line_up_stimuli(
    stimuli: Ints,
    thens: Ints,
    endings: Array,
    first_row: Array,
    length: Array,
    trial: int,
    stimulus: Ints,
    _then: Ints,
    ended: Array,
) -> None:
    """Where this row leads and what the next shows, which are read once the task has answered."""
    for i in range(len(first_row)):
        row = np.uint64(first_row[i] + min(trial, length[i]) - 1)
        _then[i] = thens[row]
        ended[i] = endings[row]
        stimulus[i] = stimuli[np.uint64(first_row[i] + min(trial + 1, length[i]) - 1)]


CHOOSE_FREELY = Step(_choose_freely, table_of)
LINE_UP_STIMULI = Step(_line_up_stimuli, table_of)


class PayingTable(RecordedTask):
    """A task that pays by `Payoffs`, and writes down each trial."""

    independent = trusted = True

    @step(constants=table_of)
    @staticmethod
    def respond(
        start: Floats,
        width: Floats,
        outcomes: Ints,
        rewards: Floats,
        chose: Ints,
        met: Ints,
        got: Floats,
        first_row: Array,
        row_offset: Array,
        length: Array,
        key: Keys,
        trial: int,
        action: Ints,
        outcome: Ints,
        reward: Floats,
    ) -> None:
        """Pay each action. A sequence that has ended gets its last row again, unrecorded."""
        for i in range(len(first_row)):
            row = first_row[i] + min(trial, length[i]) - 1
            luck = uniform_at(key[i], trial, _PAY)
            paid = int(start[row, action[i]] + luck * width[row, action[i]])
            outcome[i] = outcomes[paid]
            reward[i] = rewards[paid]
            if trial <= length[i]:
                chose[row_offset[i] + row] = action[i]
                met[row_offset[i] + row] = outcome[i]
                got[row_offset[i] + row] = reward[i]
