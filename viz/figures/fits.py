"""Fitted rules against the choices that they were fitted to."""

from collections.abc import Callable
from functools import partial
from urllib.parse import quote

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...core import InputError
from ...core.errors import unknown
from ...studies import Result
from ...studies.fitting.best_actions import BEST_ACTION
from ..style import INK, axes_or_new, colour, figure_of, legend_beside, legend_label, panels, styled
from .effects import effects_figure, is_untrusted, subjects_figure

LEARNING_CURVE = "learning-curve"

_CURVE_POINTS = 50  # about this many stretches of trials make a learning curve
_SUBJECT_STRETCH = 5  # trials, at least: one subject's single choices are only 0 or 1
_RARE = 5  # a stretch with under a fifth of the fullest one's trials is too noisy to show
_SUBJECTS_SHOWN = 3  # beside the panel of all subjects


@styled
def plot_fit(result: Result, subject: str | None = None, ax: Axes | None = None) -> Axes:
    """The observed learning curve against each fitted rule's, for all subjects or for one.

    It follows the best action, where the fit was told that by `correct`, `pays` or a task.
    Otherwise it follows the first action on offer. Trials with no choice to make or no one best
    action are left out, and so are unscored ones and those that under a fifth of the blocks reach.

    Args:
        result: The result of `fit`.
        subject: A subject's name. By default, all subjects together.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        InputError: The subject is unknown.
    """
    ax = axes_or_new(ax)
    table = result.regressors
    table = table.assign(trial=table.get("trial_in_block", table["trial"]))
    if subject is not None:
        table = table[table["subject"] == subject]
        if table.empty:
            raise InputError(unknown("subject", subject, result.fits["subject"].unique()))
    shortest = 1 if subject is None else _SUBJECT_STRETCH
    stretch = max(shortest, table["trial"].max() // _CURVE_POINTS)
    for n, (rule, trials) in enumerate(table.groupby("rule", sort=False)):
        curve = _learning_curve(trials, stretch)
        if n == 0:
            ax.plot(curve["trial"], curve["observed"], "o", ms=3, color=INK, label="Observed")
        doubt = "\n (not converged)" if is_untrusted(result, str(rule)) else ""
        ax.plot(curve["trial"], curve["p"], color=colour(n), label=legend_label(rule) + doubt)
    ax.set(xlabel="Trial", ylabel=f"Share choosing {followed_action(result)}", ylim=(-0.02, 1.02))
    ax.set_title("All subjects" if subject is None else f"Subject {subject}")
    legend_beside(ax)
    return ax


def followed_action(result: Result) -> str:
    """The action that a fit's learning curve follows, in words."""
    table = result.regressors
    if BEST_ACTION in table:
        return "the best action"
    first = _probabilities(table).iloc[:, 0]
    return str(first.name) if first.all() else "the first action on offer"


def _probabilities(trials: pd.DataFrame) -> pd.DataFrame:
    """A column for each action. A fit gives exactly 0 only to those that were not on offer."""
    return trials.filter(regex="^p_").rename(columns=lambda name: name.removeprefix("p_"))


def _learning_curve(trials: pd.DataFrame, stretch: int) -> pd.DataFrame:
    """For each stretch of trials, how often the followed action was chosen, and its chance."""
    p = _probabilities(trials)
    offered = p.to_numpy() != 0
    followed = offered.argmax(axis=1)
    if BEST_ACTION in trials:
        followed = p.columns.get_indexer(trials[BEST_ACTION])
    free_trials = trials.assign(
        observed=p.columns.get_indexer(trials["choice"]) == followed,
        p=p.to_numpy()[np.arange(len(p)), followed],
    )[(offered.sum(axis=1) > 1) & (followed >= 0) & trials.get("scored", True)]
    stretches = free_trials.groupby((free_trials["trial"].to_numpy() - 1) // stretch)
    common = stretches.size() > stretches.size().max() / _RARE
    return stretches[["trial", "observed", "p"]].mean()[common]


def fit_figures(result: Result) -> dict[str, Figure]:
    """The figures of `fit`."""
    return {name: draw() for name, draw in fit_drawers(result).items()}


def fit_drawers(result: Result) -> dict[str, Callable[[], Figure]]:
    """What draws each figure, by name. A posterior has two more for each rule."""
    drawers: dict[str, Callable[[], Figure]] = {LEARNING_CURVE: partial(_curves_figure, result)}
    for rule in result.info["rules"] if "posterior" in result.info else ():
        drawers[figure_name("effects", rule)] = partial(effects_figure, result, rule)
        drawers[figure_name("subjects", rule)] = partial(subjects_figure, result, rule)
    return drawers


def figure_name(kind: str, rule: str) -> str:
    """The name of one rule's figure, which is safe as a file's name."""
    return f"{kind}-{quote(rule, safe='+ ')}"


def _curves_figure(result: Result) -> Figure:
    """All subjects together, and the first few alone."""
    subjects = [None, *result.fits["subject"].unique()[:_SUBJECTS_SHOWN]]
    axes = panels(len(subjects), width=5.5, across=2)
    for ax, subject in zip(axes, subjects, strict=True):
        plot_fit(result, subject, ax)
    return figure_of(axes[0])
