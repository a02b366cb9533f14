"""The trial cycle: rules choose, the task responds, and rules learn.

Stepping one organism, running a population, a game and the likelihood of recorded choices all go
through `play`. They differ only in who is in the scene, and in who chooses and who responds.

Where a scene's rule and task are made of compiled steps, `play` hands those same steps to one
compiled loop. The result is the same, to the last bit.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from ...agents.operant.probability_rule import is_made_of_steps
from ...agents.operant.softmax import exponents_if_tiny
from ...core import Batch, Rule, Task, copying, guards
from ...core.arrays import Array, Floats, Ints
from ...core.batch import context_of
from ...core.registry import is_built_in
from ...core.sight import sight_of
from ...core.steps import Step
from ...core.streams import fill_categorical
from . import watching
from .compiled_loop import Call, CompiledTrial
from .history import WRITE, Scribe
from .watching import Sequel

EVERYONE = slice(None)


class Interactions(NamedTuple):
    """What some organisms did and got on one trial."""

    action: Ints
    outcome: Ints
    reward: Floats

    def of(self, columns: slice) -> "Interactions":
        """Those of some of the organisms."""
        if columns is EVERYONE:
            return self
        return Interactions(self.action[columns], self.outcome[columns], self.reward[columns])


class Response(NamedTuple):
    """A task's answer to one trial's actions.

    Attributes:
        truth: What happened, which is what the records keep.
        told: What the organisms perceive, which is what they learn from.
        payoffs: What every action would have paid, if a rule needs that.
        sequel: What follows, if a rule is shown stimuli.
    """

    truth: Interactions
    told: Interactions
    payoffs: Floats | None
    sequel: Sequel | None


class Script(NamedTuple):
    """The calls by which a table of real trials takes part in each choice.

    Attributes:
        prompts: Tell the organisms of the trial, before their rule is asked.
        limit: Changes the rule's own `probabilities`, before any copying.
        chooser: Gives their `action` from their `probabilities`, in place of the rule's `choose`.
    """

    prompts: Sequence[Call]
    limit: Call | None
    chooser: Call


class Players:
    """A batch of organisms that follow one rule.

    Args:
        rule: The rule.
        batch: Their traits and state.
        columns: Their place in the world.
        scribe: Writes down what truly happens to them.
        script: Takes part in each choice.
    """

    def __init__(
        self,
        rule: Rule,
        batch: Batch,
        columns: slice = EVERYONE,
        scribe: Scribe | None = None,
        script: Script | None = None,
    ) -> None:
        self.rule = rule
        self.batch = batch
        self.columns = columns
        self.scribe = scribe
        self.script = script
        self.can_copy = copying.can_copy(batch)
        choose_of = guards.choose_with_copying if self.can_copy else guards.choose_of
        self._choose_by_rule = choose_of(rule)
        self.learn = guards.learn_of(rule)
        self.sight = sight_of(rule, batch)
        if scribe:
            scribe.notes_stimuli = self.sight is not None

    def show(self, stimulus: Ints) -> None:
        """Show them their part of a world's stimuli."""
        assert self.sight
        if not np.array_equal(self.batch._stimulus, stimulus[self.columns]):
            self.sight.show(stimulus[self.columns])

    def choose(self) -> Ints:
        """Their actions on the trial under way."""
        if not self.script:
            return self._choose_by_rule(self.batch)
        action = np.zeros(context_of(self.batch).size, np.int32)
        self.script.chooser.run(**self._buffers_for_choice(), action=action)
        return action

    def probabilities(self) -> Floats:
        """The chance of each action on the trial under way, with any copying."""
        return self._buffers_for_choice()["probabilities"]

    def _buffers_for_choice(self) -> dict[str, Floats]:
        script = self.script
        for prompt in script.prompts if script else ():
            prompt.run()
        p = guards.probabilities(self.rule, self.batch)
        buffers = {"probabilities": p}
        if script:
            buffers["_exponents"] = exponents_if_tiny(self.rule, self.batch, p)
        if script and script.limit:
            buffers["probabilities"] = np.array(p, np.float64, order="C")  # p may be the state
            script.limit.run(**buffers)
        if self.can_copy:
            buffers["probabilities"] = copying.with_copying(self.batch, buffers["probabilities"])
        return buffers


class Scene:
    """One world, and the players in it, who have all had `trial` trials.

    With `in_python` it is never compiled: it is too brief for that, or its phases are watched.
    """

    def __init__(
        self,
        task: Task,
        world: Batch,
        players: Sequence[Players],
        trial: int,
        in_python: bool = False,
    ) -> None:
        self.task = task
        self.world = world
        self.players = players
        self.trial = trial
        self._respond = guards.respond_of(task)
        self._perceive = guards.perceive_of(task)
        self._needs_payoffs = any(each.rule.full_feedback for each in players)
        self._seers = [each for each in players if each.sight]
        for each in self._seers:
            each.show(watching.shown_by(world))
        self.compiled = None if in_python else _compiled_trial(self)

    def choose(self) -> Ints:
        """Start the next trial, and get everyone's action."""
        self.trial += 1
        self.world.trial = self.trial
        actions = []
        for players in self.players:
            players.batch.trial = self.trial
            actions.append(players.choose())
        return actions[0] if len(actions) == 1 else np.concatenate(actions)

    def respond(self, action: Ints) -> Response:
        """Let the task answer."""
        for players in self._seers:
            self._note_stimuli(players)
        truth = Interactions(action, *self._respond(self.world, action))
        payoffs = None
        if self._needs_payoffs:
            payoffs = guards.every_reward(self.task, self.world)
            OWN_PAYOFF.kernel(payoffs, action, truth.reward)
        told = Interactions(*self._perceive(self.world, *truth)) if self._perceive else truth
        sequel = watching.sequel_of(self.task, self.world, told.outcome) if self._seers else None
        return Response(truth, told, payoffs, sequel)

    def _note_stimuli(self, players: Players) -> None:
        if players.scribe:
            world = self.world
            phase = vars(world)[watching.phase_name(self.task)]
            noted = watching.shown_by(world), world._episodes, phase
            shown = [values[players.columns] for values in noted]
            block = players.scribe.block
            watching.NOTE.kernel(block.seen, block.first_trial, 0, self.trial, *shown)

    def learn(self, response: Response) -> None:
        """Let each rule learn from what its own organisms were told."""
        endings = context_of(self.world).endings
        for players in self.players:
            batch = players.batch
            if endings:
                context_of(batch).endings = endings.of(players.columns)
            if response.payoffs is not None and players.rule.full_feedback:
                own_payoffs = response.payoffs[: len(batch.repertoire.actions), players.columns]
                batch.payoffs = np.ascontiguousarray(own_payoffs)
            told = response.told.of(players.columns)
            if players.sight and response.sequel:
                upcoming, then, ends = response.sequel.of(players.columns)
                players.sight.learn(players.learn, told, then, ends)
                players.sight.show(upcoming)
            else:
                players.learn(batch, *told)
            if players.scribe:
                players.scribe.write(self.trial, *response.truth.of(players.columns))


def play(scene: Scene, trials: int, lifetimes: Array | None = None) -> None:
    """Run some trials. Everyone chooses before anyone is paid.

    With `lifetimes`, which fall, organisms that have had that many trials may be left out.
    """
    if scene.compiled:
        scene.compiled.run(scene.trial, trials, lifetimes)
        scene.trial += trials
        return
    for _ in range(trials):
        action = scene.choose()
        response = scene.respond(action)
        scene.learn(response)


def _compiled_trial(scene: Scene) -> CompiledTrial | None:
    """The steps of one trial in order, or None if any part of it needs Python."""
    players, *others = scene.players
    rule, batch, task, world = players.rule, players.batch, scene.task, scene.world
    if others or not all_steps(type(rule), type(task), players.script is None):
        return None
    if players.sight and not players.sight.can_be_compiled():
        return None
    kind = type(rule)
    calls = _calls_to_choose(players)
    if players.sight and players.scribe:
        phase = {"phase": (world, watching.phase_name(task))}
        calls.append(Call(watching.NOTE, players.scribe, world, phase))
    calls.append(Call(cast(Step, type(task).respond), task, world))
    if rule.full_feedback:
        calls += [
            Call(cast(Step, type(task).every_reward), task, world),
            Call(OWN_PAYOFF, task, world),
        ]
    if players.scribe:  # before `learn`, which may change its arguments
        calls.append(Call(WRITE, players.scribe, batch))
    learn = Call(cast(Step, kind.learn), rule, batch)
    calls += watching.calls_around(learn, players.sight, world) if players.sight else [learn]
    return CompiledTrial(calls)


def _calls_to_choose(players: Players) -> list[Call]:
    rule, batch = players.rule, players.batch
    own = type(rule).probabilities
    prompts, limit, chooser = players.script or Script((), None, Call(DRAW_ACTION, rule, batch))
    changes = [limit] if limit else []
    if players.can_copy:
        exponent = {"conformity": (batch, copying.conformity_name(batch))}
        changes.append(Call(copying.COPY, rule, batch, exponent))
    if not (changes or isinstance(own, Step)):  # the rule's state is read where it lies
        return [*prompts, chooser._replace(aliases={"probabilities": (batch, "p")})]
    read = Call(own if isinstance(own, Step) else copying.READ_OWN, rule, batch)
    return [*prompts, read, *changes, chooser]


def all_steps(rule: type[Rule], task: type[Task], draws: bool = True) -> bool:
    """Whether a trial of this rule on this task is made of compiled steps alone."""
    return (
        is_made_of_steps(rule, draws)
        # What a user's task returns has to be checked, since compiled code trusts its indices.
        and is_built_in(task)
        and not task.together
        and isinstance(task.respond, Step)
        and (isinstance(task.every_reward, Step) or not rule.full_feedback)
        and task.perceive is Task.perceive
    )


def _draw_action(draw: Floats, probabilities: Floats, action: Ints) -> None:
    fill_categorical(draw, probabilities, 0, action)


def _own_payoff(payoffs: Floats, action: Ints, reward: Floats) -> None:
    """What the chosen action would have paid is what it did pay."""
    for i in range(len(action)):
        payoffs[action[i], i] = reward[i]


DRAW_ACTION = Step(_draw_action)
OWN_PAYOFF = Step(_own_payoff)
