"""An unexpected error in one object costs only that object. It becomes a gap that names the object's file."""

import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from odigraph.errors import OdigraphError
from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.trace import Gap

_NOT_OUR_FAULT = (OdigraphError, OSError, MemoryError)


def failure(error: BaseException) -> str:
    """The error's kind and place. Its own text is left out, since that may quote a secret."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def described(head: Head) -> str:
    """One of ODI's objects, with its file."""
    return f"{head.name} in {head.source.rpartition('/')[2]}"


class contained:
    """Reports an error and goes on. Errors that are meant for the user, and the machine's, still end the harvest."""

    def __init__(self, what: str, report: Callable[[Gap], object], *passed_on: type[Exception]) -> None:
        self._what, self._report, self._passed_on = what, report, passed_on

    def __enter__(self) -> None: ...

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if not isinstance(error, Exception) or isinstance(error, _NOT_OUR_FAULT + self._passed_on):
            return False
        self._report(Gap(Reason.INTERNAL_ERROR, f"odigraph could not read {self._what}: {failure(error)}."))
        return True
