"""A claim of a paper, what we measured, and how verdicts are reached."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..results.result import Result

REPRODUCED = "reproduced"
IN_THE_LIMIT = "in the limit"
NOT_REPRODUCED = "not reproduced"

# The standard errors that noise may explain, so that dozens of true claims pass on almost any seed.
SIGMAS = 4
# A claim about all runs counts as reproduced if it holds for this share of them.
NEARLY_ALL = 0.9
# A gap vanishes in the limit if it ends below this share of where it began.
_SHRUNK = 1 / 4


@dataclass(frozen=True)
class Series:
    """Some points of a chart. `y` may have a row for each of several lines."""

    label: str
    x: Any
    y: Any
    style: Literal["line", "dashed", "dots"] = "line"


@dataclass(frozen=True)
class Chart:
    """A figure, as data."""

    xlabel: str
    ylabel: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Claim:
    """One row of claims.csv, with its figure.

    Attributes:
        claim: What the paper claims, in a sentence.
        published: The paper's own figure or words.
        measured: Ours.
        verdict: `REPRODUCED`, `IN_THE_LIMIT` or `NOT_REPRODUCED`.
        figure: A chart, or a result and the name of one of its figures.
        note: What a reader needs to weigh the verdict.
    """

    claim: str
    published: str
    measured: str
    verdict: str
    figure: Chart | tuple[Result, str]
    note: str = ""


def holds(condition: object) -> str:
    """The verdict on a claim that is simply true or false."""
    return REPRODUCED if condition else NOT_REPRODUCED


def vanishes(gaps: ArrayLike, errors: ArrayLike) -> str:
    """The verdict on "no gap", from gaps and their standard errors at ever smaller rates.

    It holds in the limit if the gap never grows, and ends below a quarter of where it began.
    """
    sizes = np.abs(gaps)
    noise = SIGMAS * np.broadcast_to(errors, np.shape(gaps))
    if (sizes <= noise).all():
        return REPRODUCED
    never_grows = (np.diff(sizes) <= noise[1:] + noise[:-1]).all()
    ends_small = sizes[-1] <= _SHRUNK * sizes[0] + noise[-1]
    return IN_THE_LIMIT if never_grows and ends_small else NOT_REPRODUCED


def claim_of_no_gap(
    *,
    claim: str,
    published: str,
    quantity: str,
    rates: Sequence[float],
    gaps: Any,
    errors: Any,
    note: str = "",
) -> Claim:
    """A claim that some quantity is 0, from its gaps to 0 and their errors at falling rates."""
    listed_gaps = ", ".join(f"{gap:.2g}" for gap in gaps)
    listed_rates = ", ".join(f"{rate:.3g}" for rate in rates)
    in_a_sentence = quantity[0].lower() + quantity[1:]
    dots = Series("Measured", rates, gaps, "dots")
    zero = Series("The claim: 0", [0, max(rates)], [0, 0], "dashed")
    return Claim(
        claim=claim,
        published=published,
        measured=f"{in_a_sentence}: {listed_gaps} (± {np.max(errors):.1g}) at rates {listed_rates}",
        verdict=vanishes(gaps, errors),
        figure=Chart("Rate", quantity, [dots, zero]),
        note=note,
    )


def share_text(flags: Any) -> str:
    """The share of flags that are true, with its standard error and their number."""
    share = np.mean(flags)
    error = np.sqrt(share * (1 - share) / len(flags))
    return f"{share:.1%} ± {error:.1%} of {len(flags):,}"
