"""Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARE_COLLECTIONS = (5_000, 100, 100)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A large answer is millions of objects without cycles, and searching them for cycles takes a third of the time."""
    if not gc.isenabled():  # Another thread paused it, and that thread resumes it.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def making_long_lived() -> Iterator[None]:
    """What the block makes is not searched for cycles until `collecting_rarely` ends, if that surrounds it."""
    with collector_paused():
        yield
        if gc.get_threshold() == RARE_COLLECTIONS:
            gc.freeze()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """A harvest makes millions of objects and few cycles. At its usual pace, the collector takes much of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(*RARE_COLLECTIONS)
    try:
        yield
    finally:
        if usual != RARE_COLLECTIONS:  # Otherwise another thread set it, and that thread puts it back.
            gc.set_threshold(*usual)
            gc.unfreeze()
