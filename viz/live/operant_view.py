"""Panels for organisms that have action probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.arrays import Floats
from ...model import Continuum, Game
from ...model.records.measures import ABSORBED
from ...theory import game_flow, replicator_flow
from ..curves import leading
from ..simplex import lattice
from ..style import COLOURS, FAINT, INK, colour
from .scene import Layer, Panel, key
from .watch import MOST_DOTS, Watch

_CORNERS = np.array([[1, 0.5, 0], [0, np.sqrt(3) / 2, 0]])
_PICKED, _BAYES, _PREDICTED = COLOURS[4], COLOURS[8], COLOURS[2]
_GROUP_COLOURS = [COLOURS[0], COLOURS[1], COLOURS[5], COLOURS[3], COLOURS[6], COLOURS[7]]


def group_colour(index: int) -> str:
    return _GROUP_COLOURS[index % len(_GROUP_COLOURS)]


def operant_panels(watch: Watch) -> list[Panel]:
    count = len(watch.model.actions)
    if isinstance(watch.model.task, Continuum):
        return [
            _density(watch, watch.model.task),
            _landscape(watch, watch.model.task),
            _theta(watch),
        ]
    views: dict[int, Callable[[Watch], Panel]] = {2: _line, 3: _simplex}
    panels = [views.get(count, _strips)(watch), _probabilities(watch), _absorbed(watch)]
    return panels[:2] + [_theta(watch)] * watch.has("expected_reward") + panels[2:]


def _dots(watch: Watch, place: Callable[[Any, Floats], Any], most: int = MOST_DOTS) -> list[Layer]:
    """Every group's organisms. `place` maps their numbers and probabilities to x and y."""
    layers = []
    for index, cohort in enumerate(watch.model.cohorts):
        if cohort.size and cohort.rule.has_probabilities():
            numbers, p = watch.sample(cohort, most)
            x, y = place(numbers, p)
            size = 3.5 if watch.size <= 300 else 2 if watch.size <= 3_000 else 1.2
            numbers = np.resize(numbers, np.size(x))
            layers.append(
                Layer(
                    "dots",
                    np.ravel(x),
                    np.ravel(y),
                    group_colour(index),
                    size,
                    cohort.name,
                    numbers,
                )
            )
    return layers


def _title(watch: Watch, text: str, most: int = MOST_DOTS) -> str:
    return text if watch.size <= most else f"{text}: a sample of {most:,} of {watch.size:,}"


def _flow(watch: Watch, p: Floats) -> Floats:
    """The mean flow at some points, scaled so that the fastest is 1."""
    task = watch.model.task
    law = task.law(watch.model.trial - watch.model.born_at + 1)
    flow = 0 * p if law is None else replicator_flow(p, law.means)
    if isinstance(task, Game) and not task.second_payoffs:
        flow = game_flow(p, task.payoffs)
    return np.asarray(flow / max(np.abs(flow).max(), 1e-12))


def _arrows(tails: Any, steps: Any) -> Layer:
    """Arrows as one broken line. Points and steps are complex numbers."""
    tips, barb = tails + steps, 0.35 * steps * np.exp(2.7j)
    other = 0.35 * steps * np.exp(-2.7j)
    line = np.array(
        [tails, tips, tips + barb, tips, tips + other, tips * complex(np.nan, np.nan)]
    ).T.ravel()
    return Layer("line", line.real, line.imag, FAINT, 1)


def _simplex(watch: Watch) -> Panel:
    def line(kind: Any, p: Any, shade: str, size: float, label: str = "") -> Layer:
        x, y = _CORNERS @ p
        return Layer(kind, x, y, shade, size, label)

    points, plane = lattice(14), _CORNERS[0] + 1j * _CORNERS[1]
    layers = [_arrows(plane @ points, 0.055 * plane @ _flow(watch, points))]
    layers += [
        line("line", np.eye(3)[:, [0, 1, 2, 0]], INK, 1),
        *_dots(watch, lambda _, p: _CORNERS @ p),
    ]
    if watch.group in watch.predictions:
        layers.append(
            line("dotted", watch.predictions[watch.group][1], _PREDICTED, 3, "Predicted mean")
        )
    if watch.has(f"bayes_{watch.model.actions[0]}"):
        bayes = watch.by_action("bayes")
        layers += [
            line("dashed", bayes, _BAYES, 2, "Bayes"),
            line("dots", bayes[:, -1:], _BAYES, 5),
        ]
    mean, path = watch.by_action("p"), watch.path()
    layers += [
        line("line", path, _PICKED, 1),
        line("ring", path[:, -1:], _PICKED, 7, f"Organism {watch.number}"),
    ]
    layers += [line("line", mean, INK, 2.5, "Mean"), line("dots", mean[:, -1:], INK, 5)]
    for action, x, y in zip(
        watch.model.actions, (0.98, 0.5, 0.02), (-0.04, 0.905, -0.04), strict=True
    ):
        layers.append(Layer("text", [x], [y], label=action))
    return Panel(
        _title(watch, "Organisms on the simplex"),
        layers,
        x=(-0.06, 1.06),
        y=(-0.08, 0.95),
        plain=True,
    )


def _scatter(numbers: Any) -> Any:
    """A place in [0, 1) for each organism, the same on every frame."""
    return numbers * 0.6180339887 % 1


def _line(watch: Watch) -> Panel:
    first = np.linspace(0.04, 0.96, 16)
    layers = [_arrows(first - 0.06j, 0.05 * _flow(watch, np.array([first, 1 - first]))[0])]
    layers += _dots(watch, lambda numbers, p: (p[0], _scatter(numbers)))
    if watch.has(f"bayes_{watch.model.actions[0]}"):
        layers.append(Layer("dashed", [watch.latest("bayes")[0]] * 2, [0, 1], _BAYES, 2, "Bayes"))
    layers.append(Layer("line", [watch.latest("p")[0]] * 2, [0, 1], INK, 2.5, "Mean"))
    now, height = watch.path()[0, -1:], [_scatter(watch.number)]
    layers.append(Layer("ring", now, height, _PICKED, 7, f"Organism {watch.number}"))
    xlabel = f"Probability of {watch.model.actions[0]}"
    return Panel(
        _title(watch, "Organisms"),
        layers,
        xlabel,
        "Spread out to be seen",
        (-0.02, 1.02),
        (-0.12, 1.02),
    )


def _strips(watch: Watch) -> Panel:
    shown, most = leading(watch.latest("p")[:, None]), MOST_DOTS // 10
    columns = np.arange(len(shown))

    def place(numbers: Any, p: Floats) -> Any:
        return columns[:, None] + 0.7 * (_scatter(numbers) - 0.5), p[shown]

    x, y = place(np.array([watch.number]), watch.path()[:, -1:])
    layers = [
        *_dots(watch, place, most),
        Layer("dots", columns, watch.latest("p")[shown], INK, 5, "Mean"),
    ]
    layers.append(Layer("ring", x.ravel(), y.ravel(), _PICKED, 7, f"Organism {watch.number}"))
    names, across = [watch.model.actions[k] for k in shown], (-0.5, len(shown) - 0.5)
    return Panel(
        _title(watch, "Organisms", most),
        layers,
        "Action",
        "Probability",
        across,
        (-0.02, 1.02),
        xticks=names,
    )


def _density(watch: Watch, task: Continuum) -> Panel:
    x, width = task.x, task.x[1] - task.x[0]
    layers = [Layer("line", x, watch.path()[:, -1] / width, _PICKED, 1, f"Organism {watch.number}")]
    if watch.has(f"bayes_{watch.model.actions[0]}"):
        layers.append(
            Layer("dashed", x, watch.latest("bayes") / width, _BAYES, 2, "Bayes (Eq. 14)")
        )
    if (
        watch.group in watch.predictions
        and watch.model.trial <= watch.predictions[watch.group][0][-1]
    ):
        trials, mean = watch.predictions[watch.group]
        now = np.array([np.interp(watch.model.trial, trials, row) for row in mean])
        layers.append(Layer("dotted", x, now / width, _PREDICTED, 3, "Predicted mean"))
    layers.append(Layer("line", x, watch.latest("p") / width, INK, 2.5, "Mean"))
    top = 1.5 * watch.latest("p").max() / width
    return Panel(
        f"Density: {watch.cohort.name}", layers, "Action x", "p(x)", (x[0], x[-1]), (0, top)
    )


def _landscape(watch: Watch, task: Continuum) -> Panel:
    layer = Layer("line", task.x, task.law(watch.model.trial + 1).means, INK, 2)
    return Panel("The task", [layer], "Action x", "Mean reward θ(x)")


def _probabilities(watch: Watch) -> Panel:
    trial, layers, keys = watch.series("trial"), [], []
    has_bayes = watch.has(f"bayes_{watch.model.actions[0]}")
    for n, k in enumerate(leading(watch.latest("p")[:, None])):
        action = watch.model.actions[k]
        layers.append(Layer("line", trial, watch.series(f"p_{action}"), colour(n), 2, action))
        if has_bayes:
            layers.append(Layer("dashed", trial, watch.series(f"bayes_{action}"), colour(n), 1.2))
        if watch.group in watch.predictions:
            trials, mean = watch.predictions[watch.group]
            layers.append(Layer("dotted", trials, mean[k], colour(n), 2))
    keys = [key("dashed", "Bayes")] * has_bayes + [key("dotted", "Predicted")] * (
        watch.group in watch.predictions
    )
    title = f"Action probabilities: {watch.cohort.name}"
    return Panel(title, layers, "Trial", "Mean p", watch.time_range(), (0, 1.02), keys=keys)


def by_group(
    watch: Watch, measure: str, transform: Callable[[Floats], Floats] = np.asarray
) -> list[Layer]:
    """A line for each group that has the measure."""
    trial, cohorts = watch.series("trial"), watch.model.cohorts
    return [
        Layer(
            "line",
            trial,
            transform(watch.series(measure, n)),
            group_colour(n),
            2,
            cohort.name * (len(cohorts) > 1),
        )
        for n, cohort in enumerate(cohorts)
        if watch.has(measure, n)
    ]


def _theta(watch: Watch) -> Panel:
    return Panel(
        "Expected reward", by_group(watch, "expected_reward"), "Trial", "Mean Θ", watch.time_range()
    )


def _absorbed(watch: Watch) -> Panel:
    actions = [watch.model.actions[k] for k in leading(watch.latest("p")[:, None])]
    layers = [
        Layer(
            "line", watch.series("trial"), watch.series(f"absorbed_{action}"), colour(n), 2, action
        )
        for n, action in enumerate(actions)
    ]
    return Panel(
        f"Absorbed (p ≥ {ABSORBED})", layers, "Trial", "Share", watch.time_range(), (-0.02, 1.02)
    )
