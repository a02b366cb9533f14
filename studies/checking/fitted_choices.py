"""The table of a fit, read again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import InputError
from ...data.choices import Choices
from ...data.layout import FILE_ORDER, Layout
from ...data.origin import Origin
from ...data.reading import read_again, read_as
from ...data.table import Source
from ..results.result import Result

_GIVE_IT = "Give the table with `data=FILE`."


def choices_of(result: Result, data: Source | Choices | None) -> Choices:
    """The choices that were fitted: those of `data` if it is given, and else the fit's own.

    Raises:
        InputError: The table is not to be had, or its trials are not those that were fitted.
    """
    if data is None:
        return result.choices or _from_origin(result.info)
    if not isinstance(data, Choices):
        data = read_as(data, _layout_of(result.info), was_accepted=True)
    _require_same_trials(data, result)
    return data


def _from_origin(info: Mapping[str, Any]) -> Choices:
    if "origin" not in info:
        _layout_of(info)
        raise InputError(
            f"this fit was made by an earlier version, which did not record where its table is. "
            f"{_GIVE_IT}"
        )
    origin = Origin.from_data(info["origin"])
    if not origin.files:
        raise InputError(f"this fit was made from a DataFrame, which is not stored. {_GIVE_IT}")
    try:
        origin.source()
    except InputError as error:
        raise InputError(
            f"{error} If it has only moved or gained columns, give it with `data=FILE`."
        ) from None
    return read_again(replace(origin, layout=_layout_of(info)))


def _layout_of(info: Mapping[str, Any]) -> Layout:
    """The fit's options. A fit that named no order of rows has settled on the file's."""
    layout = _recorded_layout(info)
    return replace(layout, trial=layout.trial or (FILE_ORDER,))


def _recorded_layout(info: Mapping[str, Any]) -> Layout:
    if "origin" in info:
        return Origin.from_data(info["origin"]).layout
    if "columns" in info:  # all that the command of format 1 recorded
        return Layout.of(**info["columns"], offered=info["offered"], missing=info["missing"])
    raise InputError(
        "this fit does not record how its table was read, as those of earlier versions do not. "
        "Fit it again, or in Python give data=read_choices(...)."
    )


def _require_same_trials(choices: Choices, result: Result) -> None:
    scored = result.regressors
    scored = scored[scored["rule"] == scored["rule"].iloc[0]]
    problem = "is not the table that was fitted"
    if len(scored) != len(choices.action):
        counts = f"it has {len(choices.action):,} trials, and the fit had {len(scored):,}"
        raise InputError(f"{problem}: {counts}.", "`data=`")
    for name in scored.columns.intersection(["subject", "choice", "reward", "stimulus"]):
        differs = np.asarray(scored[name], object) != np.asarray(choices.trials.get(name), object)
        if differs.any():
            place = choices.place(int(differs.argmax()))
            raise InputError(f"{problem}: the {name} differs at {place}.", "`data=`")
