"""Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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
