"""Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

RARE_COLLECTIONS = (5_000, 100, 100)
_may_freeze = ContextVar("may_freeze", default=False)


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
        if _may_freeze.get():
            gc.freeze()


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """A harvest makes millions of objects and few cycles. At its usual pace, the collector takes much of the time."""
    usual = gc.get_threshold()
    is_first = usual != RARE_COLLECTIONS  # Otherwise another thread set it, and that thread puts it back.
    # Unfreezing is all or nothing, so it would undo what the calling program has frozen.
    freezes = is_first and not gc.get_freeze_count()
    before = _may_freeze.set(freezes)
    gc.set_threshold(*RARE_COLLECTIONS)
    try:
        yield
    finally:
        _may_freeze.reset(before)
        if is_first:
            gc.set_threshold(*usual)
        if freezes:
            gc.unfreeze()
