"""What subjects chose and earned, ready for a likelihood."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core import InputError, limits
from ...core.arrays import Array, Floats, Ints
from .sheets import folded, read_sheet

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "."}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*([.,]\d+)?")


@dataclass(frozen=True, eq=False)
class Choices:
    """Trials, sorted into sequences. A sequence is one block of one subject.

    Attributes:
        trials: `subject`, `block`, `trial` (in its block), `row` (in the file), `choice`, `reward`.
        bounds: Where each sequence begins in `trials`, and where the last one ends.
        owner: Each sequence's subject.
        offered: Whether each action was on offer, with shape (trials, actions). No rows means all.
        skipped: The number of missed trials.
    """

    subjects: tuple[str, ...]
    actions: tuple[str, ...]
    trials: pd.DataFrame
    bounds: Array
    owner: Array
    action: Ints
    reward: Floats
    offered: Array
    skipped: int

    @cached_property
    def subject(self) -> Array:
        """Each trial's subject."""
        return np.repeat(self.owner, np.diff(self.bounds))

    def by_subject(self, values: Array) -> Floats:
        return np.asarray(np.bincount(self.subject, values, len(self.subjects)), np.float64)

    def options(self) -> Array:
        """How many actions were on offer on each trial."""
        return (
            self.offered.sum(axis=1)
            if len(self.offered)
            else np.full(len(self.action), len(self.actions))
        )

    def __str__(self) -> str:
        counts = np.bincount(self.subject)
        return (
            f"{len(self.subjects):,} subjects, {counts.sum():,} trials ({counts.min():,} to "
            f"{counts.max():,} each) in {len(self.owner):,} blocks. "
            f"Actions: {', '.join(self.actions)}. "
            f"Rewards from {self.reward.min():g} to {self.reward.max():g}. "
            f"Skipped {self.skipped:,} rows with no choice or no reward."
        )


def read_choices(
    source: str | Path | pd.DataFrame,
    subject: str,
    choice: str,
    reward: str,
    block: str | None = None,
    offered: Sequence[str] = (),
    missing: Sequence[Any] = (),
    actions: Sequence[str] = (),
) -> Choices:
    """Read a table with one row for each trial, in order within each subject.

    Args:
        source: A DataFrame, or a CSV, tab-separated, xlsx or Parquet file.
        subject: The column that says who chose.
        choice: The column of what they chose.
        reward: The column of what they got.
        block: A column in which each value has learning of its own, from scratch.
        offered: Columns that each name an action that was on offer.
        missing: More choices that stand for a missed trial.
        actions: All the actions, in order. By default, those in the table, sorted.
    """
    wanted = [subject, choice, reward, *([block] if block else []), *offered]
    sheet = read_sheet(source, wanted)
    heading = (
        sheet.cells[[choice, reward]].apply(lambda c: _each(c, folded))
        == [folded(choice), folded(reward)]
    ).all(axis=1)
    cells = sheet.cells[(sheet.cells != "").any(axis=1) & ~heading]
    missed = _each(cells[choice], _key).isin(_MISSING | set(map(_key, missing)))
    missed |= _each(cells[reward], folded).isin(_MISSING)
    if (cells := cells[~missed]).empty:
        raise InputError(f"no row has both a '{choice}' and a '{reward}'.")
    who, subjects = _subjects(cells[subject])
    blocks = _each(_filled(cells[block]), _key) if block else pd.Series("", cells.index)
    sequence = pd.factorize(who * len(cells) + pd.factorize(blocks)[0])[0]
    order = np.lexsort((sequence, who))
    cells, who, sequence = cells.iloc[order], who[order], sequence[order]
    bounds = np.r_[0, np.flatnonzero(np.diff(sequence)) + 1, len(cells)]
    actions, action, on_offer = _actions(cells[choice], [cells[name] for name in offered], actions)
    rewards = _rewards(cells[reward], sheet.separator)
    trials = pd.DataFrame(
        {"subject": cells[subject].to_numpy(), "block": cells[block].to_numpy() if block else ""}
        | {"trial": np.arange(len(cells)) - np.repeat(bounds[:-1], np.diff(bounds)) + 1}
        | {"row": cells.index, "choice": np.array(actions)[action], "reward": rewards}
    )
    owner = who[bounds[:-1]]
    return Choices(
        subjects, actions, trials, bounds, owner, action, rewards, on_offer, int(missed.sum())
    )


def _each(column: pd.Series, change: Any) -> pd.Series:
    return column.map({value: change(value) for value in column.unique()})


def _fault(column: pd.Series, wrong: Any, problem: str) -> InputError:
    row = column.index[np.asarray(wrong)].min()
    return InputError(f"row {row}, column '{column.name}': '{column[row]}' {problem}")


def _key(cell: object) -> str:
    """One spelling for a choice, so that Left is left and 1.0 is 1."""
    text = folded(cell)
    return (
        f"{float(text.replace(',', '.')):.15g}" if _NUMBER.fullmatch(text) else text.rstrip(".,;")
    )


def _filled(column: pd.Series) -> pd.Series:
    if (column == "").any():
        raise _fault(column, column == "", "is empty. Fill it in on every row with a choice.")
    return column


def _subjects(column: pd.Series) -> tuple[Array, tuple[str, ...]]:
    who, names = pd.factorize(_filled(column))
    spellings: dict[str, str] = {}
    for name in names:
        if (first := spellings.setdefault(folded(name), name)) != name:
            raise _fault(
                column, column == name, f"may or may not be '{first}'. Spell them alike, or apart."
            )
    return who, tuple(names)


def _actions(
    chosen: pd.Series, offers: list[pd.Series], given: Sequence[str]
) -> tuple[tuple[str, ...], Ints, Array]:
    names = {_key(name): name for name in given}
    for cell in pd.concat([chosen.sort_index(), *offers]).unique():
        if (key := _key(cell)) not in _MISSING:
            names.setdefault(key, key if _NUMBER.fullmatch(key) else " ".join(cell.split()))
    if given and len(names) != len(given):
        raise InputError(
            f"the actions are {', '.join(given)}, but the table has {', '.join(names)}."
        )
    if not 2 <= len(names) <= limits.ACTIONS:
        raise InputError(
            f"column '{chosen.name}' holds {len(names):,} different choices. Fitting needs from "
            f"2 to {limits.ACTIONS:,}."
        )
    keys = sorted(
        names, key=lambda key: (0, float(key), "") if _NUMBER.fullmatch(key) else (1, 0, key)
    )
    keys = list(names) if given else keys
    index = {key: n for n, key in enumerate(keys)}
    action, *offered = (
        _each(c, lambda cell: index.get(_key(cell), -1)).to_numpy(np.int32)
        for c in (chosen, *offers)
    )
    on_offer = np.zeros((len(chosen) * bool(offers), len(keys)), bool)
    for codes in offered:
        on_offer |= codes[:, None] == np.arange(len(keys))
    if offers and not (available := on_offer[np.arange(len(action)), action]).all():
        raise _fault(chosen, ~available, "was not among the actions on offer.")
    return tuple(names[key] for key in keys), action.copy(), on_offer


def _rewards(column: pd.Series, separator: str) -> Floats:
    words = {"true": "1", "false": "0", "yes": "1", "no": "0"}
    text = _each(column, lambda cell: words.get(folded(cell), folded(cell).replace("−", "-")))
    values, decimals, doubtful = text.unique(), set(), []
    for value in values:
        if (grouped := _GROUPED.fullmatch(value)) and not grouped[2] and not grouped[3]:
            doubtful += [value] * ("," in value)  # 1,234 is a thousand, or one and a bit
        elif grouped:
            decimals.add(grouped[3][0] if grouped[3] else {".": ",", ",": "."}.get(grouped[1], ""))
        else:
            decimals |= set(value) & set(".,")
    if not (decimals := decimals - {""}) and doubtful and separator != ";":
        raise _fault(
            column,
            text.isin(doubtful),
            "could have a decimal or a thousands comma. Write it with neither.",
        )
    comma = decimals == {","} or bool(doubtful and not decimals)

    def number(value: str) -> float:
        if (grouped := _GROUPED.fullmatch(value)) and grouped[1] != ".,"[comma]:
            value = value.replace(grouped[1], "")
        value = value.replace(",", ".") if comma else value
        return float(value) if _NUMBER.fullmatch(value) and "," not in value else np.nan

    rewards: Floats = _each(text, number).to_numpy(np.float64, copy=True)
    if not (valid := np.abs(rewards) <= limits.NUMBER).all():
        mixed = " The column mixes decimal points and commas." * (len(decimals) > 1)
        raise _fault(column, ~valid, f"is not a number.{mixed}")
    return rewards
