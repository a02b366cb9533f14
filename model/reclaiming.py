"""Freeing the memory of finished models before another one takes much more.

A Mesa model and its agents refer to each other, so only Python's cycle collector frees them. That
counts objects, not bytes, and would let many large populations pile up in a sweep or a loop.
"""

import gc
import weakref

_LEAST_BYTES_NOTED = 1e6  # the collector keeps up with smaller models by itself
_MOST_BYTES_WAITING = 100e6  # a full collection takes too long to be worth less

# Models and their bytes. Those that outlive a collection are dropped, so each costs only one.
_uncollected: list[tuple[weakref.ref[object], float]] = []


def reclaim_before(model: object, added: float) -> None:
    """Collect other models if they may hold much memory, and note the bytes that this one adds."""
    if added < _LEAST_BYTES_NOTED:
        return
    own = added + sum(held for noted, held in _uncollected if noted() is model)
    alive = [(noted, held) for noted, held in _uncollected if noted() is not None]
    others = [(noted, held) for noted, held in alive if noted() is not model]
    if sum(held for _, held in others) > _MOST_BYTES_WAITING:
        gc.collect()
        others = []
    _uncollected[:] = [*others, (weakref.ref(model), own)]
