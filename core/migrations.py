"""All that lets the pickles of earlier releases load: moved classes, and upgrades of state.

Classes are named here as text, and are imported only when a pickle asks for them.
"""

import re
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType, NoneType
from typing import Any, TypeVar

from .errors import name_taken

State = dict[str, Any]
Part = TypeVar("Part")
Upgrade = Callable[[State], State]

# Up to version 0.2, a pickle named each class by its module. Each row is a module as a release had
# it, the module that holds its classes now, and their names. "Old=New" was renamed.
_MOVED = [
    ("agents.agent_rule", "agents.agent_rule", "Host=AgentAdapter AgentMind=AgentAdapter"),
    ("agents.aspiration", "agents.operant.aspiration", "Aspiration"),
    ("agents.bayesian", "agents.operant.bayesian", "Bayesian"),
    ("agents.delta", "agents.operant.delta", "Delta"),
    ("agents.fixed", "agents.operant.fixed", "Fixed"),
    ("agents.history_q", "agents.sequence.history_q", "HistoryQ rank_sum"),
    ("agents.linear_operator", "agents.operant.linear_operator", "LinearOperator"),
    ("agents.probability_rule", "agents.operant.probability_rule", "ProbabilityRule"),
    ("agents.q_learning", "agents.sequence.q_learning", "QLearning"),
    ("agents.reward_comparison", "agents.operant.reward_comparison", "RewardComparison"),
    ("agents.reward_penalty", "agents.operant.reward_penalty", "RewardPenalty"),
    ("agents.roth_erev", "agents.operant.roth_erev", "RothErev"),
    ("agents.schema", "agents.sequence.schema", "Schema SchemaMind=SchemaLearner"),
    ("agents.schema_memory", "agents.sequence.schema_memory", "Act SchemaMemory"),
    (
        "agents.schema_planner",
        "agents.sequence.schema_planner",
        "PlannerMind=PlannerLearner SchemaPlanner",
    ),
    ("agents.sequence.schema", "agents.sequence.schema", "SchemaMind=SchemaLearner"),
    (
        "agents.sequence.schema_planner",
        "agents.sequence.schema_planner",
        "PlannerMind=PlannerLearner",
    ),
    ("agents.win_stay_lose_shift", "agents.operant.win_stay_lose_shift", "WinStayLoseShift"),
    ("agents.world_model.mind", "agents.world_model.learner", "WorldMind=WorldModelLearner"),
    ("model.arena", "model.cohorts.arena", "Arena"),
    ("model.bayes_path", "model.cohorts.bayes_path", "BayesPath"),
    ("model.cohort", "model.cohorts.cohort", "Cohort"),
    ("model.departures", "model.manual_changes", "Departures=ManualChanges HandChange"),
    ("model.engine.arena", "model.cohorts.arena", "Arena"),
    ("model.engine.bayes_path", "model.cohorts.bayes_path", "BayesPath"),
    ("model.engine.cohort", "model.cohorts.cohort", "Cohort Newborns"),
    ("model.engine.history", "engine.history", "Tally TrialBlock"),
    ("model.engine.tile", "engine.tile", "Tile"),
    ("model.recording", "model.records.record", "Record"),
    ("model.recording", "model.records.recorder", "Recorder _Collector _attribute _measure"),
    ("model.scenario", "model.scenario.scenario", "Scenario"),
    ("model.scenario_model", "model.scenario.scenario_model", "ScenarioModel"),
    ("model.settings", "model.scenario.settings", "Change"),
    ("model.tasks.schedule_phases", "model.tasks.schedule_phases", "Plan=ScheduleTables"),
    ("model.tile", "engine.history", "TrialBlock"),
    ("model.tile", "engine.tile", "Tile"),
    ("studies.choices.choices", "data.choices", "Choices"),
    ("studies.choices.layout", "data.layout", "Layout"),
    ("studies.choices.origin", "data.origin", "Origin"),
    ("studies.choices.shown", "data.shown", "Shown"),
    ("studies.fitting.choices", "data.choices", "Choices"),
    ("studies.result", "studies.results.result", "Result"),
]

RENAMED = dict(name.split("=") for *_, names in _MOVED for name in names.split() if "=" in name)
"""The present name of each class that had another."""


def keep_importable(package: str) -> None:
    """Let a pickle find the classes of a top-level package at the addresses that releases had."""
    for old_module, _, _ in _MOVED:
        if f"thorndike.{old_module}".startswith(f"{package}."):
            module = _module_or_placeholder(f"thorndike.{old_module}")
            vars(module)["__getattr__"] = partial(_moved_class, old_module)


def _module_or_placeholder(name: str) -> ModuleType:
    if name not in sys.modules:
        parent = _module_or_placeholder(name.rpartition(".")[0])
        exists = PathFinder.find_spec(name, parent.__path__) is not None
        sys.modules[name] = import_module(name) if exists else ModuleType(name)
        if not exists:
            sys.modules[name].__path__ = []  # so that it can be a parent
    return sys.modules[name]


def _moved_class(old_module: str, old_name: str) -> Any:
    for old, new, names in _MOVED:
        for name in names.split() if old == old_module else ():
            if name.split("=")[0] == old_name:
                return _find(new, name.split("=")[-1])
    raise AttributeError(f"module 'thorndike.{old_module}' has no attribute '{old_name}'")


def _find(module: str, name: str) -> Any:
    return getattr(import_module(f"thorndike.{module}"), name)


# The attributes that a `Population` had up to version 0.2, and their names in its parts.
_PARTS = {
    "Clock": {
        "_stopped_by_hand": "stopped_by_hand",
        "_clock_may_lag": "may_lag",
        "_fault": "fault",
    },
    "Roster": {
        "_unborn": "unmade",
        "_next_number": "next_number",
        "_has_agents": "has_agents",
        "_has_leavers": "has_leavers",
        "_age_without_organisms": "age_without_organisms",
        "_players_space": "space",
    },
    "Generations": {"_reset_seed": "seed", "_founders": "founders"},
}
# Those that it still has, by their present names.
_OLD_NAMES = {"_manual_changes": "_departures", "_groups_stepped_alone": "_can_step_alone"}


def with_old_attributes(part: Part, model: object) -> Part:
    """A new part of a model, with any attributes that its pickle had on the model itself.

    This is no upgrade of state, since a subclass's own `__setstate__` would bypass that.
    """
    for old, new in _PARTS[type(part).__name__].items():
        if old in vars(model):
            value = vars(model).pop(old)
            if old == "_founders":  # version 0.1 had plain pairs
                value = [_find("model.cohorts.cohort", "Newborns")(*each) for each in value]
            setattr(part, new, value)
    return part


def under_old_name(model: object, name: str, default: Part) -> Part:
    """What a model's pickle had for an attribute that has been renamed, or else the default."""
    value: Part = vars(model).pop(_OLD_NAMES[name], default)
    return value


def drop_old_total_reward(organism: object) -> None:
    """In an old pickle, a `total_reward` set by hand is on the organism, and hides its tally's."""
    vars(organism).pop("total_reward", None)


def _batch_1(state: State) -> State:
    context = _find("core.context", "Context")(
        key=state.pop("key"),
        repertoire=state.pop("repertoire"),
        trial=state.pop("trial"),
        events=state.pop("events"),
    )
    del state["size"], state["n_actions"]
    return {"context": context, "state": state}


_RENAMED_ON_BATCH = {
    "_stimulus": "stimulus_index",
    "_next_stimulus": "next_stimulus_index",
    "_ends": "episode_ends",
    "_unit_conformity": "conformity",
}


def _batch_2(stored: State) -> State:
    def renamed(name: str) -> str:
        return re.sub("^_bank_", "_stored_", _RENAMED_ON_BATCH.get(name, name))

    state = {renamed(name): value for name, value in stored["state"].items()}
    if len(state) < len(stored["state"]):
        raise name_taken(min(stored["state"].keys() & _RENAMED_ON_BATCH.values()))
    if "_born_with" in state:
        state["_born_with"] = frozenset(map(renamed, state["_born_with"]))
    context: State = stored["context"].__dict__
    for name in ("group", "model"):
        if (value := context.pop(name, None)) is not None:
            state.setdefault(name, value)
    return stored | {"state": state}


def _with_defaults(**makers: Callable[[], Any]) -> Upgrade:
    """The upgrade of a class that has gained some fields, each of which is made afresh."""
    return lambda state: {name: make() for name, make in makers.items()} | state


def _renamed(old: str, new: str) -> Upgrade:
    """The upgrade of a class in which a field has a new name."""
    return lambda state: {new if name == old else name: value for name, value in state.items()}


def _tile_1(state: State) -> State:
    ledger = state.pop("ledger")
    # The last action and reward are now written in place, and a rule may hold the same arrays.
    latest = ledger.action.copy(), ledger.reward.copy()
    tally = _find("engine.history", "Tally")
    return state | {"tally": tally(ledger.number, ledger.trials, ledger.total, *latest)}


def _cohort_1(state: State) -> State:
    state["bayes"] = state.pop("_bayes")
    state["entangled"] = isinstance(state["rule"], _find("agents", "AgentRule"))
    saved = _moved_class("model.cohort", "Cohort")._saved
    return {name: state[name] for name in (*saved, "entangled") if name in state}


def _arena_1(state: State) -> State:
    return {"world": state["world"]}


def _recorder_1(state: State) -> State:
    snapshot = _find("model.records.recorder", "Snapshot")
    return state | {"paths": [[snapshot(*each) for each in path] for path in state["paths"]]}


def _choices_1(state: State) -> State:
    rewards = state["reward"]
    outcomes = _find("data.outcomes", "assumed_outcomes")(rewards)
    make = _find("core.repertoire", "Repertoire")
    repertoire = make(state.pop("actions"), outcomes.names, (rewards.min(), rewards.max()))
    return state | {"repertoire": repertoire, "outcome": outcomes.met, "outcome_basis": "assumed"}


def _choices_2(state: State) -> State:
    """`trial` counted from 1 in each block, as `trial_in_block` does now."""
    trials = state["trials"]
    return state | {"trials": trials.assign(trial_in_block=trials["trial"])}


def _schedules_3(state: State) -> State:
    """Its tables were cached as `plan`, and are worked out afresh."""
    return state | {"__dict__": {k: v for k, v in state["__dict__"].items() if k != "plan"}}


# By the name of a class and the version of its stored state, what gives the next version.
UPGRADES: dict[tuple[str, int], Upgrade] = {
    ("Batch", 1): _batch_1,
    ("Tile", 1): _tile_1,
    ("Cohort", 1): _cohort_1,
    ("Arena", 1): _arena_1,
    ("Recorder", 1): _recorder_1,
    ("Choices", 1): _choices_1,
    ("AgentAdapter", 2): _with_defaults(sets=NoneType, own_set=int),
    ("Batch", 2): _batch_2,
    ("BayesPath", 2): _with_defaults(earlier=NoneType),
    ("Choices", 2): _choices_2,
    ("Cohort", 2): _with_defaults(leaving=set, departed=dict),
    ("Learner", 2): _renamed("_life", "_status"),
    ("Recorder", 2): _with_defaults(by_stimulus=dict),
    ("Cohort", 3): _renamed("entangled", "interdependent"),
    ("Schedules", 3): _schedules_3,
}
