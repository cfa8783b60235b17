"""Keeps Python's garbage collector from going over millions of live values again and again."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_before: list[tuple[int, int, int]] = []


@contextmanager
def rarer_collections() -> Iterator[None]:
    """It looks at each value once, and soon, while a dead syntax tree is still in the processor's cache.

    The setting is the whole process's, so of blocks that overlap in threads, the last to end restores it.
    """
    with _lock:
        _before.append(gc.get_threshold())
        gc.set_threshold(2000, 100_000)
    try:
        yield
    finally:
        with _lock:
            gc.set_threshold(*_before.pop())
