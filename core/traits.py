"""Traits: parameters that can differ between the organisms of a group."""

from typing import Annotated, Any

import numpy as np
import pydantic

from .arrays import Floats
from .errors import InputError, unknown
from .parameters import Declared, Parameter, one_or_many, parameter

_SHAPES = {
    "uniform": ("low", "high"),
    "loguniform": ("low", "high"),
    "normal": ("mean", "sd"),
    "beta": ("a", "b"),
}


class Distribution(Declared):
    """A distribution as a scenario writes it: `{distribution = "uniform", low = 0, high = 1}`."""

    distribution: str = parameter(..., "uniform, loguniform, normal or beta.")
    low: float | None = parameter(None, "The lower end of a uniform or loguniform distribution.")
    high: float | None = parameter(None, "Its upper end.")
    mean: float | None = parameter(None, "The mean of a normal distribution.")
    sd: float | None = parameter(None, "Its standard deviation.")
    a: float | None = parameter(None, "The first shape of a beta distribution.")
    b: float | None = parameter(None, "Its second shape.")

    def model_post_init(self, _: Any) -> None:
        if (shapes := _SHAPES.get(self.distribution.lower())) is None:
            raise InputError(unknown("distribution", self.distribution, _SHAPES))
        if set(self.to_data()) != {"distribution", *shapes}:
            raise InputError(f"a {self.distribution} distribution takes {' and '.join(shapes)}.")
        if np.isnan(self.frozen().support()[0]):
            raise InputError(
                "low must be below high (and above 0 for loguniform), and sd, a and b above 0."
            )

    def frozen(self) -> Any:
        """The same distribution as SciPy's."""
        from scipy import stats  # slow to import, and most runs have no distribution

        kind = self.distribution.lower()
        first, second = (getattr(self, shape) for shape in _SHAPES[kind])
        if kind == "uniform":
            return stats.uniform(first, second - first)
        return getattr(stats, "norm" if kind == "normal" else kind)(first, second)


def _as_trait(value: Any) -> Any:
    if isinstance(value, dict):
        return Distribution(**value)
    if isinstance(value, Distribution) or hasattr(value, "ppf") or callable(value):
        return value
    return one_or_many(value)


TRAIT = pydantic.PlainValidator(_as_trait)

Trait = Annotated[Any, TRAIT]
"""A number, a list with one for each organism, a `Distribution`, or a frozen SciPy one."""


def trait_values(value: Any, declared: Parameter, quantiles: Floats) -> Floats:
    """A trait's value for each organism. A distribution is cut off at the declared range."""
    size = len(quantiles)
    if isinstance(value, float | int):
        return np.full(size, float(value))
    if isinstance(value, list):
        return np.array(value)
    law = value.frozen() if isinstance(value, Distribution) else value
    lowest, highest = law.cdf(np.nextafter(declared.low, -np.inf)), law.cdf(declared.high)
    if not highest - lowest > 1e-9:
        raise InputError(f"must be {declared.range}, and this distribution lies outside that.")
    drawn = law.ppf(np.clip(lowest + quantiles * (highest - lowest), 1e-16, 1 - 1e-16))
    return np.asarray(np.clip(drawn, declared.low, declared.high), dtype=np.float64)
