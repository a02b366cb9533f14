"""Freeing the memory of finished models before another large one is made.

A Mesa model and its agents refer to each other, so only Python's cycle collector frees them. That
counts objects, not bytes, and would let many large populations pile up in a sweep or a loop.
"""

import gc
import weakref

_LEAST_BYTES_NOTED = 1e6  # the collector keeps up with smaller models by itself
_MOST_BYTES_WAITING = 100e6  # a full collection takes too long to be worth less

_uncollected: list[tuple[weakref.ref[object], float]] = []


def reclaim_before(model: object, size: float) -> None:
    """Collect earlier models if they may hold much memory, and note this one's size in bytes."""
    if size < _LEAST_BYTES_NOTED:
        return
    waiting = [(earlier, held) for earlier, held in _uncollected if earlier() is not None]
    if sum(held for _, held in waiting) > _MOST_BYTES_WAITING:
        gc.collect()
        waiting = []
    _uncollected[:] = [*waiting, (weakref.ref(model), size)]
