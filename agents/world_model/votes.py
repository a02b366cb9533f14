"""A link's true outcome, as judged by the outcomes that the organism was told.

Each link keeps its leading outcome and its lead, as in Boyer and Moore's vote. With two outcomes
that loses nothing. Links that echo one another share a vote.
"""

import math

from ...core.arrays import Array, Floats, compiled, inlined
from .automaton import LEAD, NEXT, OUTCOME, UNKNOWN
from .beliefs import CERTAIN, MOST_LEAD, Beliefs

_LEAST_CHANCE = 1e-12


@inlined
def chance_of_outcome(is_leading: bool, chance_of_leading: float, n_outcomes: int) -> float:
    """The other outcomes share what is left evenly."""
    if n_outcomes == 1:
        return 1.0
    return chance_of_leading if is_leading else (1 - chance_of_leading) / (n_outcomes - 1)


@inlined
def _ballot(machine: Array, state: int, action: int, echoes: Array) -> tuple[int, int]:
    """The state and the action of the link that holds another's vote."""
    step = echoes[action, 0]
    there = state if step == UNKNOWN else int(machine[state, step, NEXT])
    return (state, action) if there == UNKNOWN else (there, int(echoes[action, 1]))


@inlined
def chance_by_vote(
    machine: Array,
    interaction: tuple[int, int, int],
    beliefs: Beliefs,
    by_lead: Floats,
    is_free: bool,
    n_outcomes: int,
) -> float:
    """The chance of an outcome, given its state and action. Only a free machine has echoes."""
    state, action, outcome = interaction
    there, source = _ballot(machine, state, action, beliefs.echoes) if is_free else (state, action)
    lead = machine[there, source, LEAD]
    if not lead:
        return float(beliefs.shares[action, outcome])
    meant = outcome if source == action else beliefs.to_source[action, outcome]
    is_leading = machine[there, source, OUTCOME] == meant
    return chance_of_outcome(is_leading, by_lead[action, lead], n_outcomes)


@inlined
def vote(
    machine: Array, state: int, action: int, told: int, beliefs: Beliefs, is_free: bool
) -> None:
    """Count an outcome. One that laws were applied to is only confirmed or doubted."""
    is_pinned = is_free and beliefs.telling[action]
    there, source, meant = state, action, told
    if is_free and not is_pinned:
        there, source = _ballot(machine, state, action, beliefs.echoes)
        meant = told if source == action else int(beliefs.to_source[action, told])
    lead = machine[there, source, LEAD]
    if lead == 0 and not is_pinned:
        machine[there, source, OUTCOME] = meant
    if lead != CERTAIN:
        step = 1 if machine[there, source, OUTCOME] == meant else -1
        machine[there, source, LEAD] = min(max(lead + step, 0), MOST_LEAD)
    if source != action:
        leading = machine[there, source, OUTCOME]
        machine[state, action, OUTCOME] = beliefs.from_source[action, leading]
        machine[state, action, LEAD] = min(machine[there, source, LEAD], MOST_LEAD)


@compiled
def pin(machine: Array, size: int, state: int, action: int, beliefs: Beliefs) -> float:
    """Make the votes agree with the outcomes of an action that laws were applied to.

    Returns:
        The log chance of those outcomes by the votes, but for that in `state`, which is counted.
    """
    score = 0.0
    for each in range(size):
        there, source = _ballot(machine, each, action, beliefs.echoes)
        if source == action or machine[each, action, NEXT] == UNKNOWN:
            continue
        meant = beliefs.to_source[action, machine[each, action, OUTCOME]]
        lead = machine[there, source, LEAD]
        if each != state and lead:
            is_leading = machine[there, source, OUTCOME] == meant
            chance = chance_of_outcome(is_leading, beliefs.right[action, lead], 2)
            score += math.log(max(chance, _LEAST_CHANCE))
        machine[there, source, OUTCOME] = meant
        machine[there, source, LEAD] = CERTAIN
    return score
