"""What a reader must know of how a check was made, and of what it held fixed."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ...data.wording import counted
from .choice_statistics import OF_PAID, STAY, TO_CRITERION
from .curves import BY_PRESENTATION, CURVE
from .fitted import Fitted
from .observed_design import ObservedDesign
from .ratings import MOST_STIMULI, SPREAD
from .statistics import SummaryStatistics
from .time_statistics import RECENCY
from .verdicts import untrusted

_UNEQUAL = 1.5  # the ratio of the longest phase to the shortest, from which a criterion is likely


def notes_on(
    fitted: Fitted, design: ObservedDesign, summary: SummaryStatistics, replicates: int
) -> Iterator[str]:
    """The notes of a check."""
    yield from untrusted(fitted)
    source = "a draw of the posterior" if fitted.method == "posterior" else "the estimates"
    yield f"The study was played again {replicates:,} times, each time with {source}."
    yield from design.words()
    if fitted.choices.response is None:
        yield from _about_best(design, summary)
        yield _about_criterion(summary)
        if any(each.kind.startswith(TO_CRITERION + OF_PAID) for each in summary.statistics):
            yield (
                "The criterion counts paid choices. Where rewards come by chance, give `pays=` or "
                "`correct=` to count choices of the best action."
            )
        yield from _about_lengths(design, summary)
    else:
        yield (
            f"A change is from one rating of a stimulus to its next. The {SPREAD} is the root mean "
            "square of those changes, over √2. Presentations count tests and unrated trials. Up to "
            f"{MOST_STIMULI} stimuli have curves, and as many have means in tests."
        )
    kinds = {each.kind for each in summary.statistics}
    if summary.split:
        yield (
            f"Every statistic is also given for each level of {' × '.join(summary.split.columns)}, "
            "and a flag allows for the greater number of rows. The split must be one that the "
            "design set: under one that follows from what subjects did, a right rule may be "
            "flagged."
        )
    if CURVE + BY_PRESENTATION in kinds:
        yield (
            "A level's curve goes by how often the stimulus has been presented in its phase, "
            "without missed trials, for as long as most stimuli went on being presented."
        )
    if STAY in kinds:
        yield (
            f"A {STAY} is the mean of the subjects' own shares of first choices that repeat the "
            "last. A subject's common transitions are those that it met most."
        )
    if fitted.choices.rt is not None:
        yield (
            "A choice is as easy as the gap between what its two actions have lately paid that "
            f"subject, in an average that gives the last reward a weight of {RECENCY}. Hard, "
            "middling and easy are about thirds of the real choices."
        )
        yield (
            "On any one trial, the model gives both actions the same times. So it cannot explain "
            "errors that are slower or quicker than right choices, but for hard trials having more."
        )


def notes_on_own(names: Iterable[str], checks: pd.DataFrame) -> Iterator[str]:
    """A warning for each of a user's statistics that checked nothing."""
    for name in map(str, names):
        rows = checks[checks["kind"] == name]
        if rows.empty:
            yield f"Take care: '{name}' is left out, since it gave no number."
        elif rows[["low", "high"]].eq(rows["observed"], axis=0).all(axis=None):
            yield (
                f"Take care: '{name}' is the same in the replicates as in the real table. It may "
                "read only columns that are not simulated."
            )


def _about_best(design: ObservedDesign, summary: SummaryStatistics) -> Iterator[str]:
    if summary.schedule.best is None:
        yield f"The {CURVE} is of the mean reward, since no action is known to be best."
    elif summary.is_best_by_luck:
        yield (
            f"The columns look like draws, so the {CURVE} is of choosing the higher payoff of each "
            "row, which need not be the better action, and each block is one phase. With that luck "
            "held fixed, the ranges are narrower than under `task=`, and can show a fault that it "
            "does not. For accuracy and reversals, give columns of chances or of means."
        )
    elif design.by_phase and design.by_phase.timetable.has_earned_phases:
        yield (
            "Each subject earns its own reversals, and its best action follows them. Each block "
            "counts as one phase. For statistics after a reversal, give `correct=` or `pays=`."
        )
    elif not summary.schedule.phases.are_known:
        yield "The best action changes too often to mark reversals, so each block is one phase."
        if "correct" in design.options:
            yield (
                "Take care: `correct=` says that on each row one action was right and the others "
                "wrong. If the column is only a reward that came by chance, give `pays=` or "
                "`task=`."
            )


def _has_criterion(summary: SummaryStatistics) -> bool:
    return any(each.kind.startswith(TO_CRITERION) for each in summary.statistics)


def _about_criterion(summary: SummaryStatistics) -> str:
    lengths = summary.schedule.phases.lengths
    if not _has_criterion(summary):
        if lengths.max() < summary.criterion.of:
            return (
                f"No phase is long enough for {summary.criterion}. For another, give `criterion=`."
            )
        return f"There are no {TO_CRITERION}, since nothing says which choices were right."
    never = "A phase that never meets it counts as its length."
    if not summary.ends_at_criterion.any():
        return f"The criterion is {summary.criterion}. {never}"
    were_met = np.count_nonzero(summary.ends_at_criterion & np.isfinite(summary.met))
    words = (
        f"Of {counted(len(lengths), 'phase')}, {were_met:,} seem to end at the "
        f"criterion, {summary.criterion}. They end for a simulated subject when it meets it "
        f"too, or after {lengths.max():,} trials."
    )
    return f"{words} {never}" if were_met < len(lengths) else words


def _about_lengths(design: ObservedDesign, summary: SummaryStatistics) -> Iterator[str]:
    """A warning where phases that are held at their real lengths may have depended on learning."""
    phases = summary.schedule.phases
    is_held = ~summary.ends_at_criterion
    number = np.arange(len(is_held))
    place = number - np.maximum.accumulate(np.where(phases.is_reversal, 0, number))
    is_judged = is_held & (~phases.is_reversal | ~phases.ends_block)
    lengths = pd.Series(phases.lengths[is_judged]).groupby(place[is_judged])
    if (lengths.max() > _UNEQUAL * lengths.min()).any():
        other_way = "" if design.task else " or `task=`"
        yield (
            "Phases differ in length, and a simulated subject is held to the real one's. If "
            f"another criterion ended them, give it with `criterion=`{other_way}, or a right rule "
            "may be flagged."
        )
