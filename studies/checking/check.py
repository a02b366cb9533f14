"""Whether the fitted rules behave like the subjects."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ...core import limits, streams
from ...core.arguments import checked
from ...core.values import whole_number
from ...data.reading import TaskLike
from ...engine.seeds import Seed, as_seed
from ..results.result import Result
from .behaviour import Behaviour
from .criterion import Criterion
from .criterion_phases import CriterionPhases
from .fitted import FitLike, Fitted, FittedRule, TableLike
from .notes import notes_on, notes_on_own
from .observed_design import ObservedDesign
from .replicated import OwnStatistics, replicated_table
from .simulator import Simulator
from .statistics import SummaryStatistics
from .verdicts import judged, verdict_on

REPLICATES = 1_000

_FEWEST_REPLICATES = 100
_ROWS_AT_ONCE = 2_000_000  # of all the replicates that are played together
_MOST_KEPT = 10  # of each rule's replicates, in `replicated`
_CELLS_KEPT = 20_000_000  # of that table, which has fewer replicates if it must
_BYTES_PER_STATISTIC = 50  # of one replicate, with working copies
_PICKS, _SIMULATE = range(2)  # the streams below a seed


@checked
def check(
    fit: FitLike,
    *,
    correct: str | None = None,
    pays: Mapping[str, str] | None = None,
    noise: float | None = None,
    task: TaskLike | None = None,
    data: TableLike | None = None,
    by: str | Sequence[str] | None = None,
    statistics: OwnStatistics | None = None,
    criterion: tuple[int, int] | Mapping[str, int] | None = None,
    replicates: int = REPLICATES,
    seed: Seed | None = None,
    progress: Callable[[int], None] | None = None,
) -> Result:
    """A posterior predictive check: simulate the fitted subjects, and compare with the real ones.

    They choose for themselves, with the table's lengths, blocks, offers and stimuli. Each replicate
    of a posterior uses one of its draws. Give one of `correct`, `pays` and `task`, unless the fit
    had one, every action always paid the same, or the fit is of ratings.

    Args:
        fit: The result of `fit`, or its folder.
        correct: A column that names the right action, or says whether the choice was right.
        pays: For each action or side, the column of what it would have paid, or of its chance of
            paying 1.
        noise: Says that the columns of `pays` are means, about which a payoff is normal with this
            standard deviation.
        task: The task that each block was, or a scenario that has it.
        data: The table, if the fit cannot find it: it has moved, or was a DataFrame.
        by: Columns of the table or of its participants. Every statistic is also given for each
            combination of their values.
        statistics: More statistics, by name. Each is a function that gives one number for a
            DataFrame in the table's own columns, which is the real study or a replicate.
        criterion: So many right of the last so many, for trials to criterion. It is a pair, or
            {"right": 17, "of": 20} as in a scenario. By default it is the one on which the real
            phases stop, or else the task's own, or else 17 of 20.
        replicates: How often the whole study is simulated.
        seed: By default one is drawn and recorded.
        progress: Called with the number of replicates that have just been played, for each rule.

    Returns:
        The tables `checks` and `replicated`, which has the trials of the first replicates.
        `info["verdicts"]` says what is flagged of each rule, and `info["notes"]` how the check was
        made and what it held fixed.

    Raises:
        InputError: The table is not to be had, nothing says what an unchosen action would have
            paid, or what says so contradicts the table. Or a column of `by` follows from the
            choices.
    """
    replicates = whole_number(replicates, "replicates", _FEWEST_REPLICATES, limits.REPLICATES)
    seed = as_seed(seed)
    goal = None if criterion is None else Criterion.checked(criterion)
    columns = [by] if isinstance(by, str) else list(map(str, by or ()))
    fitted = Fitted.of(fit, data)
    design = ObservedDesign.of(fitted, correct, pays, task, noise)
    summary = SummaryStatistics(design, goal, columns, statistics)
    observed = summary.measure(summary.real)
    n_kept = np.clip(_CELLS_KEPT // (summary.table.cells * len(fitted.rules)), 1, _MOST_KEPT)
    limits.require_memory(
        _BYTES_PER_STATISTIC * replicates * len(observed), "Lower the replicates, or split less."
    )

    tables, kept = {}, {}
    for label, rule in fitted.rules.items():
        simulated = np.empty((replicates, len(observed)))
        for n, study in enumerate(_studies(rule, design, summary, replicates, seed, progress)):
            simulated[n] = summary.measure(study)
            if n < n_kept:
                kept[label, n] = summary.table.of(study)
        tables[label] = judged(label, summary, observed, simulated)
    checks = pd.concat(tables.values(), ignore_index=True)
    curves = "higher payoff" if summary.is_best_by_luck else "best action"
    if summary.schedule.best is None:
        curves = "reward" if fitted.choices.response is None else "rating"
    info = {
        "command": "check",
        "seed": seed,
        "replicates": replicates,
        **design.options,
        **({"by": columns, "levels": summary.split.names} if summary.split else {}),
        "criterion": summary.criterion._asdict(),
        "method": fitted.method,
        "data": str(fitted.choices),
        "curves": curves,
        "verdicts": [verdict_on(label, table) for label, table in tables.items()],
        "notes": [
            *notes_on(fitted, design, summary, replicates),
            *notes_on_own(statistics or (), checks),
        ],
    }
    replicated = replicated_table(kept)
    return Result({"checks": checks, "replicated": replicated}, info, fit_checked=fitted.result)


def _studies(
    rule: FittedRule,
    design: ObservedDesign,
    summary: SummaryStatistics,
    replicates: int,
    seed: int,
    progress: Callable[[int], None] | None,
) -> Iterator[Behaviour]:
    """Each replicate in turn. They are simulated a chunk at a time."""
    simulator = design.simulator(rule)
    criterion_phases = None
    if isinstance(simulator, Simulator) and summary.ends_at_criterion.any():
        criterion_phases = CriterionPhases(simulator, summary)
    rows = criterion_phases.most_rows if criterion_phases else len(design.choices.action)
    at_once = max(_ROWS_AT_ONCE // rows, 1)
    picks = rule.picks(replicates, streams.derive_seed(seed, _PICKS))
    simulation_seed = streams.derive_seed(seed, _SIMULATE)
    for first in range(0, replicates, at_once):
        chunk = range(replicates)[first : first + at_once]
        traits = rule.traits(picks[chunk])
        if criterion_phases:
            yield from criterion_phases.studies(traits, chunk, simulation_seed)
        else:
            trials = simulator.simulate(traits, chunk, simulation_seed)
            yield from (summary.schedule.played(trials.of(n)) for n in range(len(chunk)))
        if progress:
            progress(len(chunk))
