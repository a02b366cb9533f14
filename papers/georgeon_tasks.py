"""The claims of Georgeon, Casado and Matignon (2015) about the tasks AB and AABB themselves."""

from itertools import product

import numpy as np

from ..agents import Fixed
from ..core import Batch, Rule, Task, streams
from ..core.arrays import Floats, Ints
from ..model import AABB, AB, POMDP
from ..studies.reproduction.claim import SIGMAS, Chart, Claim, Series, holds
from ..studies.reproduction.experiments import Experiments

# What the first cycles pay depends on the state in which a task starts.
_OPENING_CYCLES = 2


def _claim_of_best_without_memory(
    experiments: Experiments, task: Task, *, claim: str, best: float
) -> Claim:
    """A claim that no fixed probability of A earns more than `best` a cycle, and one earns that."""
    chances = np.linspace(0, 1, 11)
    cycles = 200
    rules: dict[str, Rule] = {f"{p:.1f}": Fixed(start=[p, 1 - p]) for p in chances}
    model = experiments.run(task, rules, size=2_000, trials=_OPENING_CYCLES, every=1_000)
    opening_reward = model.organisms_table()["total_reward"]
    model.run(cycles)
    organisms = model.organisms_table()

    per_cycle = (organisms["total_reward"] - opening_reward) / cycles
    by_policy = per_cycle.groupby(organisms["group"])
    earned = by_policy.mean()
    error = by_policy.sem().max()
    dots = Series("Simulated", chances, earned, "dots")
    return Claim(
        claim=claim,
        published="no policy without memory is optimal",
        measured=f"at best {earned.max():.3f} ± {error:.3f} a cycle, with p(A) = {earned.idxmax()}",
        verdict=holds(abs(earned.max() - best) < SIGMAS * error),
        figure=Chart("Probability of A", "Reward for a cycle", [dots]),
    )


def memoryless_ab(experiments: Experiments) -> Claim:
    """Policies without memory on AB."""
    claim = "Without memory, the best on AB is a coin toss, which earns 0 of a possible 1."
    return _claim_of_best_without_memory(experiments, AB(), claim=claim, best=0)


def memoryless_aabb(experiments: Experiments) -> Claim:
    """Policies without memory on AABB."""
    claim = "Without memory, the best on AABB is −0.5, where 0 is possible."
    return _claim_of_best_without_memory(experiments, AABB(), claim=claim, best=-0.5)


def _rewards(experiments: Experiments, task: Task, actions: Ints) -> Floats:
    """What a task pays for sequences of actions. Both have shape (cycles, sequences)."""
    world = Batch(streams.keys(experiments.seed, 0, actions.shape[1]), task.repertoire())
    task.begin(world)
    rewards = []
    for action in actions:
        _outcome, reward = task.respond(world, action)
        rewards.append(reward)
    return np.array(rewards)


def equivalence(experiments: Experiments) -> Claim:
    """Each task as a program and as a POMDP, on every short sequence of actions."""
    cycles = 12
    sequences = list(product((0, 1), repeat=cycles))
    actions = np.array(sequences, np.int32).T.copy()
    lines = []
    for program in (AB(), AABB()):
        pomdp = POMDP(preset=program.name)
        paid_alike = _rewards(experiments, program, actions) == _rewards(
            experiments, pomdp, actions
        )
        lines.append(Series(program.name.upper(), range(1, cycles + 1), paid_alike.mean(axis=1)))
    agreement = min(line.y[_OPENING_CYCLES:].min() for line in lines)
    return Claim(
        claim="AB and AABB can be written as POMDPs or as embodied programs, to the same effect.",
        published="both models represent both tasks",
        measured=f"from cycle {_OPENING_CYCLES + 1} on they pay alike on {agreement:.0%} of all "
        f"{len(sequences):,} sequences of {cycles} actions",
        verdict=holds(agreement == 1),
        figure=Chart("Cycle", "Share of sequences paid alike", lines),
        note="They can differ on the first two cycles, since a POMDP has to start in some state.",
    )


CLAIMS = (memoryless_ab, memoryless_aabb, equivalence)
