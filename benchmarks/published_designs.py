"""Each published model on its own task, with subjects whose parameters are spread over a range."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from thorndike.core import RULES
from thorndike.model import Bandit, Group, Population, Record, Scenario, TwoStep
from thorndike.studies import read_choices


class Design(NamedTuple):
    """A rule as `fit` names it, its task, and the values of its free and its fixed parameters."""

    rule: str
    task: Any
    trials: int
    ranges: dict[str, tuple[float, float]]
    fixed: dict[str, float]


def task_of(scenario):
    return Scenario.load(scenario).task


REVERSALS = Bandit(
    probabilities=[0.8, 0.2],
    phases=[
        {"after": 40 * n, "probabilities": [[0.8, 0.2], [0.2, 0.8]][n % 2]} for n in (1, 2, 3, 4)
    ],
)
DELTA = {"rate": (0.1, 0.7), "beta": (2, 8)}
DESIGNS = [
    Design("delta+bias", REVERSALS, 200, DELTA | {"bias": (-1.5, 1.5)}, {}),
    Design(
        "delta+counterfactual_rate",
        REVERSALS,
        200,
        DELTA | {"counterfactual_rate": (0.02, 0.7)},
        {},
    ),
    Design(
        "pearce-hall",
        REVERSALS,
        200,
        {"rate": (0.1, 0.9), "attention_rate": (0.05, 0.9), "beta": (2, 8)},
        {},
    ),
    Design(
        "kalman",
        task_of("drifting-bandit"),
        300,
        {"beta": (0.05, 0.3), "drift": (1, 20), "bonus": (-0.2, 0.3)},
        {"noise": 16, "variance": 16, "initial": 50, "decay": 0.98},
    ),
    Design(
        "rlwm",
        task_of("set-sizes"),
        720,
        {
            "rate": (0.01, 0.1),
            "reliance": (0.6, 1),
            "capacity": (2, 5),
            "decay": (0.05, 0.4),
            "loss_weight": (0.1, 0.9),
        },
        {"lapse": 0.0},
    ),
    Design(
        "go-no-go",
        task_of("go-no-go"),
        240,
        {"rate": (0.05, 0.5), "beta": (2, 8), "go_bias": (-0.5, 1.5), "pavlovian": (0, 1)},
        {},
    ),
    Design(
        "pvl-delta",
        task_of("iowa"),
        100,
        {"rate": (0.05, 0.5), "beta": (0.5, 4), "curvature": (0.1, 1), "loss_aversion": (0.3, 3)},
        {},
    ),
    Design(
        "orl",
        task_of("iowa"),
        100,
        {
            "rate": (0.05, 0.5),
            "loss_rate": (0.02, 0.3),
            "frequency_weight": (0, 3),
            "perseveration": (-2, 3),
            "decay": (0.1, 0.8),
        },
        {"beta": 1},
    ),
    Design(
        "daw",
        TwoStep(),
        402,
        {
            "rate": (0.2, 0.8),
            "trace": (0.1, 0.9),
            "beta_mb": (0, 8),
            "beta_mf": (0, 6),
            "beta_second": (2, 8),
            "stickiness": (0, 1.5),
        },
        {},
    ),
]


def simulated(design, size):
    """The subjects' trials, and their true parameters."""
    rng = np.random.default_rng(1)
    truth = pd.DataFrame({name: rng.uniform(*ends, size) for name, ends in design.ranges.items()})
    fixed = {name: value for name, value in design.fixed.items() if name != "lapse"}
    rule = RULES[design.rule.partition("+")[0]](**truth.to_dict("list"), **fixed)
    record = Record(every=design.trials, organisms=size)
    model = Population(design.task, [Group(rule, size)], 1, record=record)
    if not rule.full_feedback:
        model.run(design.trials)
        return model.trials_table(), truth
    payoffs = []
    for _ in range(design.trials):
        model.step()
        tile = model.cohorts[0].tiles[0]
        payoffs.append(design.task.every_reward(tile.world))
    trials = model.trials_table()
    for action, paid in zip(model.actions, np.transpose(payoffs, (1, 2, 0)), strict=True):
        trials[action] = trials["reward"].where(trials["action"] == action, paid.ravel())
    return trials, truth


def as_choices(trials):
    """The trials for `fit`, and its `pays` if they have forgone payoffs."""
    options = {name: name for name in ("stimulus", "episode") if name in trials}
    if "set_size" in trials:  # each block has new stimuli, and so is learned from scratch
        trials = trials.assign(block=trials["stimulus"].str.split().str[1])
        options |= {"block": "block", "inputs": {"set_size": "set_size"}}
    actions = list(trials["action"].cat.categories)
    choices = read_choices(trials, "organism", "action", "reward", actions=actions, **options)
    return choices, {action: action for action in actions if action in trials}


def rows_by_subject(trials):
    """The trials as the plain loops take them."""
    names = [action for action in trials["action"].cat.categories if action in trials]
    table = trials.assign(
        action=trials["action"].cat.codes, payoffs=trials[names].to_numpy().tolist()
    )
    return [
        [SimpleNamespace(**row) for row in own.to_dict("records")]
        for _, own in table.groupby("organism")
    ]
