"""Answers that take a scan of the whole graph, kept until a harvest replaces it."""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Generic, TypeVar

from odigraph.assessment.analysis import assess
from odigraph.assessment.answer import Assessment
from odigraph.assessment.settings import Settings
from odigraph.queries.gaps import RankedGap, gaps
from odigraph.queries.overview import Overview, overview
from odigraph.stores.protocol import Snapshot
from odigraph_loaders.sql.portability import translate

_Answer = TypeVar("_Answer")


class _Last(Generic[_Answer]):
    def __init__(self) -> None:
        self._lock = Lock()
        self._kept: tuple[object, _Answer] | None = None

    def get(self, key: object, work_out: Callable[[], _Answer]) -> _Answer:
        # Held while it works, so that those who ask meanwhile wait for this answer and do not repeat the scan.
        with self._lock:
            if self._kept is None or self._kept[0] != key:
                self._kept = key, work_out()
            return self._kept[1]


class KeptSurveys:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._overview = _Last[Overview]()
        self._gaps = _Last[Sequence[RankedGap]]()
        self._assessment = _Last[Assessment]()
        self._narrowed = _Last[Assessment]()

    def overview(self, snapshot: Snapshot) -> Overview:
        return self._overview.get(snapshot.info, lambda: overview(snapshot))

    def gaps(self, snapshot: Snapshot) -> Sequence[RankedGap]:
        return self._gaps.get(snapshot.info, lambda: gaps(snapshot))

    def assessment(self, snapshot: Snapshot, target: str | None) -> Assessment:
        last = self._assessment if target is None else self._narrowed
        return last.get((snapshot.info, target), lambda: assess(snapshot, translate, self._settings, target))
