"""All that is measured of a study, in the same way for the real one and for each replicate."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...core import InputError
from ...core.arrays import Floats
from ...core.errors import within
from ...core.values import require_distinct
from .behaviour import Behaviour, Responses, Schedule
from .choice_statistics import Habits, Reward, Stays, TrialsToCriterion
from .criterion import USUAL_CRITERION, Criterion
from .curves import Curves
from .measures import Levels, Measure, Statistic
from .observed_design import ObservedDesign
from .ratings import rating_measures
from .replicated import OwnMeasure, OwnStatistics, OwnTable
from .splits import Split
from .steps import comparable_times
from .time_statistics import Times


class SummaryStatistics:
    """The statistics of a posterior predictive check: of the whole table, and then of each level.

    Args:
        design: The real table, and what answers its choices.
        criterion: That of `trials to criterion`. By default one that ended the phases, the task's,
            or 17/20.
        by: The columns that split the table.
        own: A user's statistics.

    Attributes:
        real: The real study.
        table: Writes a study in the real table's columns.
        split: The levels, if the table is split.
        statistics: What `measure` gives, in order.
        is_best_by_luck: Whether the best action is only the one whose draw was highest on its row.
        met: The trial of each phase on which the real subject met the criterion, or infinity.
        ends_at_criterion: Whether meeting the criterion ends each phase.
    """

    def __init__(
        self,
        design: ObservedDesign,
        criterion: Criterion | None,
        by: Sequence[str] = (),
        own: OwnStatistics | None = None,
    ) -> None:
        choices = design.choices
        schedule = self.schedule = Schedule.of(choices, design.best(), design.by_phase)
        responses = Responses(
            choices.action, choices.reward, rt=comparable_times(choices), response=choices.response
        )
        real = self.real = Behaviour(schedule, responses)
        self.table = OwnTable(real)
        self.is_best_by_luck = design.has_drawn_payoffs and not schedule.phases.are_known
        self._settle_criterion(design, criterion)
        require_distinct(list(by), "column")
        with within("`by=`"):
            self.split = Split(by, real, design.task) if by else None

        self._of_whole = list(self._measures(Curves(real), own))
        self._of_levels = self._of_whole if self.split else []
        if (
            self.split
            and choices.response is None
            and choices.shown
            and len(choices.shown.names) > 1
            and not choices.shown.leads_on
        ):
            curves = Curves(real, self.split.levels_in(real).of_row)
            self._of_levels = list(self._measures(curves, own))
        self.statistics = [each for measure in self._of_whole for each in measure.statistics]
        for name in map(str, own or ()):
            if sum(name in (each.statistic, each.kind) for each in self.statistics) > 1:
                raise InputError(f"'{name}' is built in. Give another name.", "`statistics=`")
        self.statistics += self._statistics_of_levels()

    def measure(self, study: Behaviour) -> Floats:
        """Each statistic of one study. It is NaN if no trial bears on it."""
        return np.concatenate([m.measure(study, each).ravel() for m, each in self._parts(study)])

    def standard_errors(self) -> Floats:
        """The standard error of each real statistic over subjects, or NaN."""
        parts = self._parts(self.real)
        return np.concatenate([m.standard_errors(self.real, each).ravel() for m, each in parts])

    def tolerances(self, observed: Floats) -> Floats:
        """The greatest difference from each of the real statistics that is of no account."""
        pairs = [
            (measure.tolerance, measure.relative_tolerance)
            for measure, levels in self._parts(self.real)
            for _ in range(levels.size * len(measure.statistics))
        ]
        absolute, relative = np.transpose(pairs)
        return np.asarray(absolute + relative * observed)

    def _parts(self, study: Behaviour) -> Iterator[tuple[Measure, Levels]]:
        whole = Levels(np.zeros(len(study.responses.action), int), 1)
        yield from ((measure, whole) for measure in self._of_whole)
        if self.split:
            levels = self.split.levels_in(study)
            yield from ((measure, levels) for measure in self._of_levels)

    def _measures(self, curves: Curves, own: OwnStatistics | None) -> Iterator[Measure]:
        choices = self.schedule.choices
        if choices.response is not None:
            yield from rating_measures(self.real)
            yield from [OwnMeasure(own, self.table)] if own else []
            return
        yield Reward(choices)
        yield Habits()
        if self._knows_right:
            yield TrialsToCriterion(self.real, self.criterion)
        if self.schedule.has_two_steps:
            yield Stays()
        if own:
            yield OwnMeasure(own, self.table)
        yield curves
        if choices.rt is not None:
            yield Times(self.real, curves)

    def _statistics_of_levels(self) -> list[Statistic]:
        return [
            each._replace(statistic=f"{each.statistic}, {level}", level=level)
            for measure in self._of_levels
            for level in (self.split.names if self.split else ())
            for each in measure.statistics
        ]

    def _settle_criterion(self, design: ObservedDesign, given: Criterion | None) -> None:
        """Find the criterion, when each real phase met it, and which phases it ended."""
        choices, phases = design.choices, self.schedule.phases
        if given and choices.response is not None:
            raise InputError("is for choices, and these are ratings.", "`criterion=`")
        has_episodes = bool(choices.shown and choices.shown.leads_on)
        is_win_right = len(np.unique(choices.reward)) == 2 and not has_episodes
        is_win_right &= choices.response is None
        knows_best = self.schedule.best is not None
        self._knows_right = not self.is_best_by_luck and (knows_best or is_win_right)
        can_end = self._knows_right and not has_episodes
        is_success, counts = self.real.is_success, self.real.can_end_phase
        if can_end and not given:
            given = Criterion.that_ended(phases, is_success, counts)
            given = given or Criterion.of_task(design.by_phase)
        self.criterion = given or USUAL_CRITERION
        self.met = self.criterion.met_in(phases, is_success, counts)
        self.ends_at_criterion = self.criterion.ended(self.met, phases) & can_end
        if design.task:  # whose clock makes the reversals, so that no criterion can move them
            self.ends_at_criterion &= phases.ends_block
