"""The best action on each trial, from what the user says of the design and never from choices."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...core import InputError
from ...core.arrays import Floats
from ...core.errors import within
from ...data.choices import Choices
from ...data.more_columns import naming_rows
from ..payoffs.correct import right_actions
from ..payoffs.pays import forgone_in_columns, payoffs_in_columns
from ..payoffs.task_means import is_best, means_of

BEST_ACTION = "best_action"  # a column of regressors.parquet


def best_actions(
    choices: Choices, correct: str | None, pays: Mapping[str, str] | None
) -> pd.Categorical | None:
    """The action on offer that pays most on each trial, or nothing where two tie.

    None if neither these columns nor the task of the choices say.

    Raises:
        InputError: Both are given, or a column cannot be read or contradicts the rewards.
    """
    expected = _expected_rewards(choices, correct, pays)
    if expected is None:
        return None
    pays_most = is_best(expected, choices.on_offer())
    best = np.where(pays_most.sum(axis=1) == 1, pays_most.argmax(axis=1), -1)
    return pd.Categorical.from_codes(best, choices.actions) if (best >= 0).any() else None


def _expected_rewards(
    choices: Choices, correct: str | None, pays: Mapping[str, str] | None
) -> Floats | None:
    """Numbers that rank the actions, with shape (trials, actions)."""
    if choices.response is not None:
        if correct is not None or pays:
            raise InputError("`correct=` and `pays=` are for choices, and these are ratings.")
        return None
    layout = choices.origin.layout if choices.origin else None
    if layout and layout.second_choice and (correct is not None or pays):
        raise InputError(
            "`correct=` and `pays=` describe one choice in a row, and these rows have two. Leave "
            "them out, or give each stage a row of its own."
        )
    if pays and layout and not layout.reward:  # they may be given for the reward alone
        with within("`pays=`"), naming_rows(choices):
            is_blank = np.isnan(forgone_in_columns(pays, choices)) & choices.on_offer()
        is_free = choices.scored & (choices.options() > 1)
        pays = None if correct is not None or is_blank[is_free].any() else pays
    if correct is not None and pays and choices.forgone is None:
        raise InputError("give only one of `correct=` and `pays=`.")
    if correct is not None:
        with within("`correct=`"), naming_rows(choices):
            right = right_actions(correct, choices)
        return np.asarray(right[:, None] == np.arange(len(choices.actions)), float)
    if pays:
        with within("`pays=`"), naming_rows(choices):
            return payoffs_in_columns(pays, choices).means
    if choices.task:
        try:
            return means_of(choices.task, choices)
        except InputError as error:  # a task may name the actions, and yet not pay as the table did
            warnings.warn(f"The learning curve follows the first action: {error}", stacklevel=1)
    return None
