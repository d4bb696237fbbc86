"""Answers that take a scan of the whole graph, kept until a harvest replaces it."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

from odigraph.model import GraphInfo
from odigraph.queries.gaps import gaps
from odigraph.queries.overview import overview
from odigraph.stores.protocol import Snapshot

_Answer = TypeVar("_Answer")


class _Kept(Generic[_Answer]):
    def __init__(self, question: Callable[[Snapshot], _Answer]) -> None:
        self._question = question
        self._lock = Lock()
        self._last: tuple[GraphInfo, _Answer] | None = None

    def __call__(self, snapshot: Snapshot) -> _Answer:
        # Held while it works, so that those who ask meanwhile wait for this answer and do not repeat the scan.
        with self._lock:
            if self._last is None or self._last[0] != snapshot.info:
                self._last = snapshot.info, self._question(snapshot)
            return self._last[1]


class KeptSurveys:
    def __init__(self) -> None:
        self.overview = _Kept(overview)
        self.gaps = _Kept(gaps)
