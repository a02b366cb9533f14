"""The terms of a formula, for a reader who does not know formulaic's names for them."""

import re
from collections.abc import Mapping
from typing import Any

from ..inference.hierarchical.formula import INTERCEPT, factors_in

_SPREAD = re.compile(r"sd\((?P<column>.*)\)", re.DOTALL)
_CATEGORY = re.compile(
    r"""(?: C\( \s* (?P<wrapped>`[^`]+`|[^,)]+) .*? \) | (?P<plain>[^\[]+) )
    \[ (?:T\.)? (?P<level>.*) \]""",
    re.VERBOSE | re.DOTALL,
)


def is_spread(term: str) -> bool:
    """Whether a term is a standard deviation between subjects."""
    return _SPREAD.fullmatch(term) is not None


def is_effect(term: str) -> bool:
    """Whether a term is a difference, which could be 0."""
    return term != INTERCEPT and not is_spread(term)


def in_words(term: str) -> str:
    """A term in words, such as "phase = 2 × sex = f" for `C(phase)[T.2]:C(sex)[T.f]`."""
    if spread := _SPREAD.fullmatch(term):
        column = spread["column"]
        return "Spread of subjects" if column == INTERCEPT else f"Spread of {in_words(column)}"
    return " × ".join(map(_factor_in_words, factors_in(term)))


def baseline_in_words(posterior: Mapping[str, Any]) -> str:
    """The baseline of a fit's `info["posterior"]`, such as "sex = f, age = 34.2 (its mean)"."""
    levels = [f"{column} = {level}" for column, level in posterior["baseline"].items()]
    means = [f"{name} = {mean:.4g} (its mean)" for name, mean in posterior.get("means", {}).items()]
    return ", ".join(levels + means)


def _factor_in_words(factor: str) -> str:
    category = _CATEGORY.fullmatch(factor)
    if not category:
        return factor
    column = category["wrapped"] or category["plain"]
    return f"{column.strip('` ')} = {category['level']}"
