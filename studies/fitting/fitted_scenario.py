"""The scenario that simulates a fit's subjects."""

import re
import warnings
from collections.abc import Iterable, Mapping
from itertools import groupby, islice
from typing import Any

import numpy as np
import pandas as pd

from ...agents import Daw, Delta
from ...core import Rule, Task, limits
from ...core.arrays import Array
from ...core.stimuli import NOTHING, elements_in, elements_of
from ...data.choices import Choices
from ...data.shown import Shown
from ...model import Bandit, Conditioning, Group, Scenario, Society, Stimuli, TwoStep
from ...model.tasks.state_tables import SHOWS
from ..payoffs.units import pays_in_other_units

STAND_IN = ". The task is a stand-in until you replace it"  # in the title


def fitted_scenario(choices: Choices, rules: Mapping[str, Rule]) -> Scenario:
    """A group for each rule, whose traits list the subjects' values, on a task like theirs."""
    title = "The fitted subjects, without their lapses"
    if choices.response is not None:
        title = "The fitted subjects, whose predictions are not made into ratings"
    society = {}
    if choices.seen is not None:
        title += ", in a society that stands in for whom they saw"
        society["society"] = _society_like(choices, choices.seen.sum(axis=1), len(rules))
    task = choices.task
    if task is None or has_stand_in_task(choices):
        task = _stand_in_task(choices, rules.values())
        title += STAND_IN
    if choices.task and _pays_in_other_units(choices.task, choices):
        warnings.warn(
            "The task pays in other units than the table, so the fit's scenario has a stand-in. "
            "To keep the task, recode the rewards with `reward_value=`.",
            stacklevel=1,
        )
    if any(isinstance(rule, Delta) and rule.has_trait("bias") for rule in rules.values()):
        title += f". Keep {_as_name(choices.actions[0])} first, since the bias is toward it"
    return Scenario(
        title=title,
        trials=task.planned_trials() or int(choices.lengths.max()),
        task=task,
        groups=[_group(name, rule, len(choices.subjects)) for name, rule in rules.items()],
        **society,
    )


def has_stand_in_task(choices: Choices) -> bool:
    """Whether no task was given, or it lacks the table's stimuli, offers or units of reward."""
    task = choices.task
    if task is None or not _offers_in_longest_block(choices).all():
        return True
    if choices.shown and not task.repertoire().stimuli:
        return True
    return _pays_in_other_units(task, choices)


def _pays_in_other_units(task: Task, choices: Choices) -> bool:
    return pays_in_other_units(task, int(choices.lengths.max()), choices.reward)


def _offers_in_longest_block(choices: Choices) -> Array:
    return choices.on_offer()[choices.longest_block]


def _stand_in_task(choices: Choices, rules: Iterable[Rule]) -> Task:
    """A task that is made up from the table."""
    if choices.response is not None:
        return _conditioning_like(choices)
    if any(isinstance(rule, Daw) for rule in rules):  # it can face no other
        return TwoStep(actions=list(map(_as_name, choices.actions)))
    offered = _offers_in_longest_block(choices)
    if (offered != offered[0]).any() or (choices.shown and not offered.all()):
        return _bandit_like(choices, np.ones_like(offered[0])).replace(partly_offered=True)
    if choices.shown:
        return _stimuli_like(choices, choices.shown)
    return _bandit_like(choices, offered[0])


def _conditioning_like(choices: Choices) -> Conditioning:
    """The trials of the longest block in their order, as far as one design can hold them."""
    assert choices.shown
    rows = choices.longest_block
    outcomes = np.where(choices.is_test, None, choices.reward)[rows]  # type: ignore[call-overload]
    trials = islice(zip(choices.shown.stimulus[rows], outcomes, strict=True), limits.DESIGN_TRIALS)
    names = {
        cue: cue if re.fullmatch(r"\w[\w.-]*", cue) and cue == _as_name(cue) else f"cue_{n + 1}"
        for n, cue in enumerate(elements_of(choices.shown.names).names)
    }
    phases, met = [], set()
    for (stimulus, outcome), alike in islice(groupby(trials), limits.DESIGN_KINDS):
        cues = [names[cue] for cue in elements_in(choices.shown.names[stimulus])]
        met.update(cues)
        if len(met) > limits.ELEMENTS:
            break
        sign = {None: "?", 0: "-", 1: "+"}.get(outcome) or f"+{outcome}"
        phases.append(f"{len(list(alike))} ({' '.join(cues)}){sign}")
    return Conditioning(designs={"longest": " | ".join(phases)})


def _group(name: str, rule: Rule, size: int) -> Group:
    return Group(rule, size) if name == rule.label else Group(rule, size, _as_name(name))


def _society_like(choices: Choices, others: Array, n_groups: int) -> Society:
    """Each subject sees as many of its own group as it ever saw at once, if there are that many.

    A table does not say who those were. They are its band if that works out, and else the
    subjects that follow it, round a ring.
    """
    size = len(choices.subjects)
    most = pd.Series(others).groupby(choices.subject).max().clip(upper=size - 1).tolist()
    if min(most) == max(most) and size % (most[0] + 1) == 0:
        return Society(size=most[0] + 1, seats="in-order")
    edges = [
        (first + subject, first + (subject + ahead) % size)
        for first in range(0, n_groups * size, size)
        for subject in range(size)
        for ahead in range(1, most[subject] + 1)
    ]
    return Society(edges=edges, directed=True, seats="in-order")


def _bandit_like(choices: Choices, is_offered: Array) -> Bandit:
    """These actions pay as they did on average. One that was never chosen pays the overall mean."""
    by_action = pd.Series(choices.reward).groupby(choices.action)
    actions = np.flatnonzero(is_offered)
    means = by_action.mean().reindex(actions, fill_value=choices.reward.mean()).to_numpy()
    names = [_as_name(choices.actions[action]) for action in actions]
    if np.isin(choices.reward, (0, 1)).all():
        return Bandit(actions=names, probabilities=means)
    sds = by_action.std(ddof=0).reindex(actions, fill_value=0).to_numpy()
    return Bandit(actions=names, means=means, sd=sds)


def _stimuli_like(choices: Choices, shown: Shown) -> Stimuli:
    """A state for each stimulus, where each action pays and leads as it did on average.

    Where the stimuli differ between blocks, they are those of the longest.
    """
    in_longest = shown.stimulus[choices.longest_block]
    kept = pd.unique(in_longest)[: limits.TABLE_CELLS // len(choices.actions)]
    state_names = {stimulus: _state_name(shown, stimulus) for stimulus in sorted(kept.tolist())}
    opens = np.roll(shown.ends, 1)
    opens[choices.bounds[:-1]] = True
    columns = {
        "stimulus": shown.stimulus,
        "action": choices.action,
        "reward": choices.reward,
        "then": np.where(np.isin(shown.then, kept), shown.then, NOTHING),
        "opens": opens,
    }
    trials = pd.DataFrame(columns)[np.isin(shown.stimulus, kept)]

    # A state has a key of this name already.
    actions = [f"{name}_" if name.lower() == SHOWS else _as_name(name) for name in choices.actions]
    states: dict[str, dict[str, Any]] = {}
    for stimulus, at_stimulus in trials.groupby("stimulus"):
        state: dict[str, Any] = {SHOWS: elements_in(shown.names[stimulus])}
        for action, name in enumerate(actions):
            visits = at_stimulus[at_stimulus["action"] == action]
            state[name] = _consequence(visits if len(visits) else at_stimulus, state_names)
        states[state_names[stimulus]] = state
    first = _shares(trials.loc[trials["opens"], "stimulus"], state_names)
    task = Stimuli(actions=actions, first=first, states=states)
    if choices.inputs is None:
        return task
    inputs = zip(choices.repertoire.inputs, choices.inputs[choices.longest_block][0], strict=True)
    return task.replace(inputs={name: float(value) for name, value in inputs})


def _consequence(visits: pd.DataFrame, state_names: dict[int, str]) -> dict[str, Any]:
    """An action of a state either ends the episode or does not, so it does as it mostly did."""
    is_paid = visits["reward"] != 0
    does: dict[str, Any] = {}
    if is_paid.any():
        does["reward"] = float(visits.loc[is_paid, "reward"].mean())
        does["chance"] = float(is_paid.mean())
    onward = visits.loc[visits["then"] != NOTHING, "then"]
    if len(onward) > len(visits) / 2:
        does["to"] = _shares(onward, state_names)
    return does


def _shares(stimuli: pd.Series, state_names: dict[int, str]) -> dict[str, float]:
    shares = stimuli.value_counts(normalize=True).sort_index()
    return {state_names[stimulus]: float(share) for stimulus, share in shares.items()}


def _state_name(shown: Shown, stimulus: int) -> str:
    name = shown.names[stimulus]
    return name if _as_name(name) == name else f"stimulus #{stimulus + 1}"


def _as_name(text: str) -> str:
    return "".join(filter(str.isprintable, text))[: limits.NAME_LENGTH]
