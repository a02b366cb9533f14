"""Reasons not to trust a subject's estimates: the `warning` column of fits.csv."""

from dataclasses import replace

import numpy as np

from ...core.arrays import Array, Floats
from ...core.registry import is_built_in
from ..choices.choices import Choices
from .likelihood import losses
from .optimum import Optimum
from .space import Space

_ON_BOUND = 1e-6  # as a share of the cube's side
_FLAT = 0.95  # an interval that spans this share of the bounds says nothing
_ROUNDING = 1e-9

_OUTCOME_DOUBTS = {
    "assumed": "the rule reads outcomes, which were assumed from the rewards (give --outcome)",
    "sorted": "the rule reads outcomes by number, and their order was assumed (give --task)",
}


def warnings_of(space: Space, choices: Choices, best: Optimum, nll: Floats) -> list[str]:
    """Each subject's warnings, joined by semicolons."""
    by_chance = choices.by_subject(np.log(choices.options()))
    doubts = {"the fit is no better than chance": nll + len(space.bounds) >= by_chance - _ROUNDING}
    lows, highs = map(space.values, best.intervals())
    for (name, (low, high)), share in zip(space.bounds.items(), best.unit.T, strict=True):
        doubts[f"{name} is on its bound"] = np.minimum(share, 1 - share) < _ON_BOUND
        doubts[f"the likelihood is flat in {name}"] = highs[name] - lows[name] > _FLAT * (
            high - low
        )
    if choices.outcome_basis in _OUTCOME_DOUBTS and not is_built_in(type(space.rule)):
        doubts[_OUTCOME_DOUBTS[choices.outcome_basis]] = _rests_on_outcomes(space, choices)
    return [
        "; ".join(doubt for doubt, raised in doubts.items() if raised[subject])
        for subject in range(len(nll))
    ]


def _rests_on_outcomes(space: Space, choices: Choices) -> Array:
    """Whether each subject's likelihood changes with what was assumed of the outcomes."""
    names = choices.repertoire.outcomes
    other_choices = replace(choices, outcome=(choices.outcome + 1) % len(names))
    other_space = space
    if choices.outcome_basis == "sorted":  # each keeps its name, under another number
        renumbered = replace(space.repertoire, outcomes=names[-1:] + names[:-1])
        other_space = replace(space, repertoire=renumbered)
    everyone = np.arange(len(choices.subjects))
    # Not at the estimates, which may well have switched the misleading outcomes off.
    inside = np.full((len(everyone), len(space.bounds)), 0.6)
    as_assumed = losses(space, choices, everyone, inside)
    otherwise = losses(other_space, other_choices, everyone, inside)
    return np.asarray(~np.isclose(as_assumed, otherwise, rtol=_ROUNDING))
