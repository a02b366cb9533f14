"""The planner's memory: a prefix tree that counts the sequences that have occurred.

A node is a row of `tree`, and stands for its parent's sequence and one more interaction. An
interaction is numbered action × outcomes + outcome. A `context` lists the nodes of the last
0, 1, 2, … interactions, with `NONE` for a sequence that is not in memory.
"""

import numpy as np

from ...core.arrays import Ints, compiled

# The columns of a node. Pickled trees and the compiled searches rely on these numbers.
INTERACTION = 0  # the last of the sequence
WEIGHT = 1  # how often the sequence has occurred
PARENT = 2
FIRST_CHILD = 3
NEXT_SIBLING = 4

ROOT = 0  # the node of the empty sequence
NONE = -1  # in place of a node or an interaction


def empty_tree() -> Ints:
    """A tree that holds only the empty sequence."""
    tree = np.full((1, NEXT_SIBLING + 1), NONE, np.int32)
    tree[ROOT, WEIGHT] = 0
    return tree


def empty_context(depth: int) -> Ints:
    """The context at birth, for sequences of up to `depth` interactions."""
    return np.array([ROOT] + [NONE] * depth, np.int32)


@compiled
def count(tree: Ints, size: int, context: Ints, interaction: int) -> int:
    """Add 1 to every sequence that ends with this interaction, and move `context` past it.

    Returns the tree's new size.
    """
    # The longest goes first, so that each entry of the context is read before it is replaced.
    for length in range(len(context) - 2, -1, -1):
        parent = context[length]
        node = _child(tree, parent, interaction)
        if node != NONE:
            tree[node, WEIGHT] += 1
        elif parent != NONE:
            node = size
            size += 1
            _attach(tree, node, parent, interaction, 1)
        context[length + 1] = node
    return size


@compiled
def forget(tree: Ints, size: int, context: Ints, keep: int) -> int:
    """Keep the `keep` heaviest sequences, and of equals the shortest.

    The nodes and `context` are renumbered to close the gaps. Returns the tree's new size.
    """
    length = np.zeros(size, np.int64)
    for node in range(1, size):
        length[node] = length[tree[node, PARENT]] + 1
    # One unit of weight outweighs any difference in length.
    worth = tree[:size, WEIGHT].astype(np.int64) * len(context) - length
    kept = np.zeros(size, np.bool_)
    kept[np.argsort(-worth, kind="mergesort")[:keep]] = True

    renumbered = np.full(size + 1, NONE, np.int32)  # the extra entry, at -1, keeps NONE as NONE
    renumbered[ROOT] = ROOT
    tree[ROOT, FIRST_CHILD] = NONE
    new_size = 1
    for node in range(1, size):
        parent = renumbered[tree[node, PARENT]]
        if kept[node] and parent != NONE:
            _attach(tree, new_size, parent, tree[node, INTERACTION], tree[node, WEIGHT])
            renumbered[node] = new_size
            new_size += 1
    for n in range(len(context)):
        context[n] = renumbered[context[n]]
    return new_size


@compiled
def _child(tree: Ints, node: int, interaction: int) -> int:
    """The node of this node's sequence followed by the interaction, or `NONE`."""
    child: int = tree[node, FIRST_CHILD] if node >= 0 else NONE
    while child >= 0 and tree[child, INTERACTION] != interaction:
        child = tree[child, NEXT_SIBLING]
    return child


@compiled
def _attach(tree: Ints, node: int, parent: int, interaction: int, weight: int) -> None:
    """Write a childless node, and make it its parent's first child."""
    tree[node, INTERACTION] = interaction
    tree[node, WEIGHT] = weight
    tree[node, PARENT] = parent
    tree[node, FIRST_CHILD] = NONE
    tree[node, NEXT_SIBLING] = tree[parent, FIRST_CHILD]
    tree[parent, FIRST_CHILD] = node
