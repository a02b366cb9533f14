"""A hypothesis about the world: a machine in which a state and an action settle what follows.

A machine is a table of shape (states, actions, 4), with a link for each state and action.

A law is a sequence of interactions that leads back to where it began, such as turning left and
then right. It has shape (steps, 2), with an action and an outcome for each step, and is padded
with `UNKNOWN`. Laws fill in links that were never tried, as in Todd and Coxeter's (1936)
enumeration of cosets.

A short law binds: once its first step has come about, the rest can be done. A long one, such as
going round a square, is held to only where all of its steps but one are known to come about.
"""

from ...core.arrays import Array, compiled, inlined

# A link's columns: the state that it leads to, the one from which that action leads here, the
# outcome, and by how many meetings that outcome is ahead of the others.
NEXT, PREVIOUS, OUTCOME, LEAD = range(4)
LINK_COLUMNS = 4
UNKNOWN = -1
ANY = -1  # in a law, in place of an outcome
CLASH = -2  # in place of a state or a size, where a machine would break a law

LONGEST_BINDING = 6
LONGEST_LAW = 8


@inlined
def add_state(machine: Array, size: int) -> int:
    """Make state number `size` one of which nothing is known, and return the new size."""
    for action in range(machine.shape[1]):
        machine[size, action, NEXT] = machine[size, action, PREVIOUS] = UNKNOWN
        machine[size, action, OUTCOME] = UNKNOWN
        machine[size, action, LEAD] = 0
    return size + 1


@inlined
def begins_with(law: Array, action: int, outcome: int) -> bool:
    """Whether an interaction is the first step of a law."""
    return bool(law[0, 0] == action and (law[0, 1] == ANY or law[0, 1] == outcome))


@inlined
def _length(law: Array) -> int:
    length = 0
    while length < LONGEST_LAW and law[length, 0] != UNKNOWN:
        length += 1
    return length


@inlined
def _binds(law: Array) -> bool:
    return bool(law[LONGEST_BINDING, 0] == UNKNOWN)


@inlined
def _forward(machine: Array, state: int, law: Array, end: int) -> tuple[int, int]:
    """Follow a law from a state as far as its links are known: the state reached, and the step."""
    for step in range(end):
        action, outcome = law[step, 0], law[step, 1]
        if machine[state, action, NEXT] == UNKNOWN:
            return state, step
        if outcome != ANY and machine[state, action, OUTCOME] != outcome:
            return CLASH, step
        state = int(machine[state, action, NEXT])
    return state, end


@inlined
def _backward(machine: Array, state: int, law: Array, first: int) -> tuple[int, int]:
    """Follow a law back from its end, to step `first` at most: the state, and the step."""
    for step in range(_length(law), first, -1):
        action, outcome = law[step - 1, 0], law[step - 1, 1]
        earlier = int(machine[state, action, PREVIOUS])
        if earlier == UNKNOWN:
            return state, step
        if outcome != ANY and machine[earlier, action, OUTCOME] != outcome:
            return CLASH, step
        state = earlier
    return state, first


@inlined
def implied_state(machine: Array, state: int, action: int, outcome: int, laws: Array) -> int:
    """Where an untried interaction must lead, by the laws, or `UNKNOWN`."""
    for number in range(len(laws)):
        if begins_with(laws[number], action, outcome):
            reached, step = _backward(machine, state, laws[number], 1)
            if step == 1:
                return reached
    return UNKNOWN


@inlined
def _link(machine: Array, state: int, action: int, outcome: int, to: int, undone: Array) -> bool:
    """Add a link, unless it leads a second way to a state by an action that can be undone."""
    if to != state:
        if undone[action] and machine[to, action, PREVIOUS] != UNKNOWN:
            return False
        machine[to, action, PREVIOUS] = state
    machine[state, action, NEXT] = to
    if outcome != ANY:
        machine[state, action, OUTCOME] = outcome
    return True


@compiled
def extend(
    machine: Array,
    size: int,
    link: tuple[int, int, int, int],
    laws: Array,
    undone: Array,
    pending: Array,
) -> int:
    """Add a link and all that follows from it by the laws. Return the new size, or `CLASH`.

    Args:
        machine: It is spoilt by a clash.
        size: Its number of states.
        link: The state, action, outcome and next state. That is a new one if it equals `size`.
        laws: Each, from every step at which it may begin.
        undone: Whether each action is part of a law with several steps.
        pending: Room for a state and an action of each link.
    """
    state, action, outcome, to = link
    if to == size:
        size = add_state(machine, size)
    if not _deduce(machine, link, laws, undone, pending):
        return CLASH
    for number in range(len(laws)):
        law = laws[number]
        if size != CLASH and begins_with(law, action, outcome) and _binds(law):
            size = _complete(machine, size, state, law, laws, undone, pending)
    # A law that needs no certain outcome holds at the next state too, before it is tried there.
    for number in range(len(laws)):
        law = laws[number]
        holds_there = law[0, 1] == ANY and 2 < _length(law) <= LONGEST_BINDING
        if size != CLASH and to != state and holds_there:
            size = _complete(machine, size, to, law, laws, undone, pending)
    return size


@compiled
def _complete(
    machine: Array, size: int, state: int, law: Array, laws: Array, undone: Array, pending: Array
) -> int:
    """Add states and links until a law leads from a state back to it."""
    while True:
        ahead, step = _forward(machine, state, law, _length(law))
        behind, later_step = _backward(machine, state, law, step)
        if ahead == CLASH or behind == CLASH:
            return CLASH
        if step == later_step:
            return size if ahead == behind else CLASH
        link = (ahead, int(law[step, 0]), int(law[step, 1]), behind)
        if step + 1 < later_step:
            if size == len(machine):
                return CLASH
            # A step that needs a certain outcome comes last, so that it joins known ground.
            if law[step, 1] == ANY:
                link = (ahead, int(law[step, 0]), ANY, size)
            else:
                link = (size, int(law[later_step - 1, 0]), int(law[later_step - 1, 1]), behind)
            size = add_state(machine, size)
        if not _deduce(machine, link, laws, undone, pending):
            return CLASH


@compiled
def _deduce(
    machine: Array, link: tuple[int, int, int, int], laws: Array, undone: Array, pending: Array
) -> bool:
    """Add a link, and each that is then the only one missing from a law. False at a clash."""
    state, action, outcome, to = link
    if not _link(machine, state, action, outcome, to, undone):
        return False
    pending[0, 0], pending[0, 1] = state, action
    n_pending = 1
    while n_pending:
        n_pending -= 1
        state, action = int(pending[n_pending, 0]), int(pending[n_pending, 1])
        for number in range(len(laws)):
            law = laws[number]
            if not begins_with(law, action, machine[state, action, OUTCOME]):
                continue
            ahead, step = _forward(machine, state, law, _length(law))
            behind, later_step = _backward(machine, state, law, step)
            if ahead == CLASH or behind == CLASH:
                if _binds(law):
                    return False
            elif step == later_step and ahead != behind:
                return False
            elif step + 1 == later_step:
                if not _link(machine, ahead, law[step, 0], law[step, 1], behind, undone):
                    return False
                pending[n_pending, 0], pending[n_pending, 1] = ahead, law[step, 0]
                n_pending += 1
    return True
