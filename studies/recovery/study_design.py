"""What `recover` and `power` take from a fit that is given in place of a scenario."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.arrays import Floats
from ...inference.rewards import Rewards
from ...inference.variants import Variant, settings_by_variant
from ...model import Scenario
from ..fitting.fitted_scenario import STAND_IN
from ..payoffs.units import pays_in_other_units
from ..results.folders import make_readable
from ..results.manifest import MANIFEST, read_manifest
from ..results.result import Result, load_result
from .simulated_groups import pilot_of

# Subjects who had on average a smaller share of the scenario's trials are not like its subjects.
_LEAST_SHARE_OF_TRIALS = 0.8


@dataclass(frozen=True)
class StudyDesign:
    """A scenario to simulate subjects from, with the fit that wrote it.

    Attributes:
        scenario: The task and the subjects.
        fit: The fit, or None if the scenario is the user's own.
        changed: The scenario's top-level keys, such as "task", that the user has set since.
    """

    scenario: Scenario
    fit: Result | None
    changed: frozenset[str]

    def changing(self, **keys: Any) -> "StudyDesign":
        """The design with other values for some of its scenario's keys."""
        return replace(self, scenario=self.scenario.replace(**keys), changed=self.changed | {*keys})

    def require_like_the_study(self, other_ways: str = "") -> None:
        """Refuse a fit's scenario that differs from its study in task, rewards or length."""
        if self.fit is None:
            return
        if "task" not in self.changed and _has_stand_in_task(self.fit):
            raise InputError(
                "the fit's scenario has only a stand-in task, since the fit had no `task=` with "
                f"its table's stimuli, offers and units. Give your task with "
                f"`set={{'task': TASK}}`.{other_ways}"
            )
        had, gets = self.fit.fits["n_trials"].mean(), self.scenario.trials
        if had < _LEAST_SHARE_OF_TRIALS * gets and "trials" not in self.changed:
            raise InputError(
                f"the fit's subjects had {had:,.0f} trials on average, and its scenario gives each "
                f"{gets:,}. Say how many to simulate, with `set={{'trials': N}}`.{other_ways}"
            )
        if not self.scenario.task.together:
            _require_same_units(self.fit.regressors["reward"].to_numpy(), self.scenario)


def _has_stand_in_task(fit: Result) -> bool:
    """Whether the fit made up its scenario's task, and the user has not edited it since."""
    if not fit.info["stand_in_task"]:
        return False
    as_saved = Scenario(**fit.info["scenario"]) if "scenario" in fit.info else fit.scenario
    return as_saved.task.to_data() == fit.scenario.task.to_data()


def _require_same_units(of_table: Floats, scenario: Scenario) -> None:
    """The fit's estimates, bounds and fixed values are in the units of its table's rewards."""
    of_task = pilot_of(scenario, None).reward
    if pays_in_other_units(scenario.task, scenario.trials, of_table, of_task):
        table, task = Rewards.of(of_table), Rewards.of(of_task)
        raise InputError(
            f"the task pays from {task.low:g} to {task.high:g}, but the fit's values are for its "
            f"table's rewards, from {table.low:g} to {table.high:g}. Give a task that pays those, "
            "or fit again with the rewards recoded by `reward_value=`."
        )


Source = str | Path | Scenario | Result


def fit_behind(source: Source) -> Result | None:
    """The fit that a result or a folder is. None for anything else."""
    if isinstance(source, str | Path) and (Path(source) / MANIFEST).is_file():
        is_fit = read_manifest(Path(source)).get("command") == "fit"
        return load_result(source) if is_fit else None
    return source if isinstance(source, Result) and source.info.get("command") == "fit" else None


def is_fit_of_ratings(source: Source) -> bool:
    """Whether a result or a folder is that of a fit with `response`."""
    fit = fit_behind(source)
    return fit is not None and "response" in fit.info


def design_in(source: Source, keys: Mapping[str, Any]) -> StudyDesign:
    """The design that a result, a scenario or its source stands for, with these dotted keys set."""
    if isinstance(source, str | Path):
        make_readable(Path(source))
    scenario = Scenario.load(source.scenario if isinstance(source, Result) else source, keys)
    changed = frozenset(key.partition(".")[0].lower() for key in keys)
    if "task" in changed and STAND_IN in scenario.title:
        scenario = scenario.replace(title=scenario.title.replace(STAND_IN, ""))
    return StudyDesign(scenario, fit_behind(source), changed)


def settings_as_fitted(
    fit: Result | None,
    variants: Sequence[Variant],
    fix: Mapping[str, Any],
    bound: Mapping[str, Any],
) -> tuple[dict[str, Any], dict[str, Any]]:
    """`fix` and `bound`, with the fit's own for each parameter that neither of them names.

    The lapse is not taken over, since simulated subjects have none.
    """
    all_fixed, all_bounds = dict(fix), dict(bound)
    for variant, own in zip(variants, settings_by_variant(variants, fix, bound), strict=True):
        settings = fit.info["rules"].get(variant.label, {}) if fit else {}
        named = {*own[0], *own[1], "lapse"}
        for kind, entries in (("fixed", all_fixed), ("bounds", all_bounds)):
            for name, value in settings.get(kind, {}).items():
                if name not in named:
                    entries[f"{variant.label}.{name}"] = value
    return all_fixed, all_bounds
