"""The priors of the group: b ~ N(mean, sd) and σ ~ HalfNormal(scale), on the probit scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import InputError, limits
from ...core.arrays import Floats
from ...core.errors import unknown, within
from .design import Design
from .formula import INTERCEPT, without_levels

_ALL_EFFECTS = "effects"
_ALL_SPREADS = "sd"
_NARROWEST, _WIDEST = 1e-3, 1e3


@dataclass(frozen=True, eq=False)
class Priors:
    """The priors of the effects and the spreads. Each array has a row for each free parameter.

    Attributes:
        mean: The prior mean of each b, with a column for each of x.
        sd: The prior standard deviation of each b.
        scale: The scale of each σ's half-normal prior, with a column for each of z.
    """

    mean: Floats
    sd: Floats
    scale: Floats

    @classmethod
    def of(cls, parameters: Sequence[str], design: Design, given: Mapping[str, Any]) -> "Priors":
        """The usual priors, but for those that are given by term or by `parameter.term`.

        A term's name without its levels stands for each of them. A prior for all effects or all
        spreads is for one standard deviation of a number.
        """

        def chosen(parameter: str, kind: str, term: str, size: float, usual: Any) -> Floats:
            names = term, without_levels(term)
            for key in (prefix + name for name in names for prefix in (f"{parameter}.", "")):
                if key in given:
                    return np.asarray(given[key], float)
            for_kind = given.get(f"{parameter}.{kind}", given.get(kind, usual))
            return np.asarray(np.divide(for_kind, size), float)

        normals = [
            [
                chosen(name, term if term == INTERCEPT else _ALL_EFFECTS, term, size, (0, 1))
                for term, size in design.effects.sizes.items()
            ]
            for name in parameters
        ]
        scales = [
            [
                chosen(name, _ALL_SPREADS, spread_term(term), size, 1)
                for term, size in design.varying.sizes.items()
            ]
            for name in parameters
        ]
        mean, sd = np.reshape(normals, (len(parameters), design.x.shape[1], 2)).transpose(2, 0, 1)
        return cls(mean, sd, np.reshape(scales, (len(parameters), design.z.shape[1])))

    def to_data(self, parameters: Sequence[str], design: Design) -> dict[str, Any]:
        """Every prior, as `of` takes them."""
        data: dict[str, Any] = {}
        for row, name in enumerate(parameters):
            for term, mean, sd in zip(design.x, self.mean[row], self.sd[row], strict=True):
                data[f"{name}.{term}"] = [float(mean), float(sd)]
            for term, scale in zip(design.z, self.scale[row], strict=True):
                data[f"{name}.{spread_term(term)}"] = float(scale)
        return data


def spread_term(column: str) -> str:
    """The name in the tables of a column's σ."""
    return f"sd({column})"


def require_valid(given: Mapping[str, Any], parameters: Sequence[str], design: Design) -> None:
    """Refuse a prior that is for nothing, or whose numbers do not suit it."""
    effects = {_ALL_EFFECTS: 1.0, **design.effects.sizes}
    spreads = {_ALL_SPREADS: 1.0, **design.varying.sizes.rename(spread_term)}
    terms = {name: term for term in effects | spreads for name in (term, without_levels(term))}
    terms |= {f"{name}.{key}": term for name in parameters for key, term in terms.items()}
    for key, value in given.items():
        if key not in terms:
            raise InputError(unknown("prior", key, terms))
        with within(f"`prior=` {key}"):
            _require_numbers(value, terms[key] in spreads, (effects | spreads)[terms[key]])


def _require_numbers(value: Any, is_spread: bool, size: float) -> None:
    numbers = np.atleast_1d(value)
    if numbers.dtype.kind not in "iuf" or np.shape(value) != (() if is_spread else (2,)):
        wanted = "one number, its half-normal's scale" if is_spread else "a mean and an sd, as 0:1"
        raise InputError(f"must be {wanted}, not {value!r}.")
    narrowest, widest = _NARROWEST / max(size, 1), _WIDEST / min(size, 1)
    if not (narrowest <= numbers[-1] <= widest and abs(numbers[0]) <= limits.NUMBER):
        raise InputError(f"needs a width from {narrowest:g} to {widest:g}, not {value!r}.")
