"""Finding a sweep's mistakes before its first run."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core import InputError
from ...core.errors import unknown
from ...core.registry import plugin_fault
from ...model import Scenario, ScenarioModel
from .design import Design, Run
from .job import time_series
from .users_code import Components

# Beside one point of each kind, this many are set up to see what columns the summary will have.
_PROBES_FOR_MEASURES = 20


def check(design: Design) -> Components:
    """Refuse a sweep that has a mistake at any point, and return what its points are made of.

    The likeliest points go first, so that a large sweep's mistake is found at once.

    Raises:
        InputError: Naming the point, whatever went wrong there.
    """
    base = design.base.to_data()
    components = Components()
    # One point of each kind, since points of a kind have the same columns.
    examples: dict[object, int] = {}

    def check_point(point: int) -> None:
        with _naming(design, point):
            scenario = _first_run(design, point).scenario(base)
            scenario.check()
            scenario._require_effect(design.keys_at(point))
            components.add(scenario)
            examples.setdefault(_kind_of(scenario), point)

    probes = design.probes()
    for point in probes:
        check_point(point)
    _check_measures(design, [*examples.values(), *probes[:_PROBES_FOR_MEASURES]])
    for point in sorted(set(range(design.points)).difference(probes)):
        check_point(point)
    return components


@contextmanager
def _naming(design: Design, point: int) -> Iterator[None]:
    """Turn any error into a mistake at this point."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError):
            problem = str(error)
        else:
            problem = plugin_fault(error) or f"{type(error).__name__}: {error}"
        place = ", ".join(f"{key} = {value}" for key, value in design.keys_at(point).items())
        raise InputError(f"at the sweep's point {place or 0}: {problem}") from error


def _first_run(design: Design, point: int) -> Run:
    """The first replicate at a point."""
    return design.run(point * design.sweep.replicates)


def _kind_of(scenario: Scenario) -> object:
    """What decides the columns of a scenario's tables."""
    rules = tuple(type(group.rule) for group in scenario.groups)
    repertoire = scenario.task.repertoire()
    return type(scenario.task), repertoire.actions, repertoire.stimuli, rules


def _check_measures(design: Design, points: list[int]) -> None:
    """Refuse a measure that is not a column of numbers at any of these points."""
    measures = design.sweep.measures or []
    columns: dict[str, None] = {}
    for point in dict.fromkeys(points):
        if all(measure in columns for measure in measures):
            return
        with _naming(design, point):
            run = _first_run(design, point)
            table = time_series(ScenarioModel(run.scenario(design.base.to_data())), run)
        columns.update(dict.fromkeys(table.select_dtypes(["number", "bool"])))
    for measure in measures:
        if measure not in columns:
            raise InputError(unknown("measure", measure, columns), "sweep.measures")
