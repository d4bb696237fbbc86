"""Tracks what Oracle undoes when a PL/SQL block fails: every change of rows since the last COMMIT or DDL."""

import re
from functools import lru_cache
from typing import NamedTuple

from odigraph.impact.outcomes import ClearedDatasets, OpenChange
from odigraph.model import Operation, UseEdge, WriteEdge
from odigraph.programs import Action

_COMMIT = re.compile(r"(?<![\w$#.])commit(?![\w$#])", re.IGNORECASE)
_HANDLER = re.compile(r"\bexception\s+when\b", re.IGNORECASE)
_RAISE = re.compile(r"\braise", re.IGNORECASE)


class _Commits(NamedTuple):
    lines: tuple[int, ...]
    in_handler: bool
    """One follows EXCEPTION and comes before a RAISE, so it may keep what the error would undo."""


_NO_COMMITS = _Commits((), False)


class Transaction:
    """The open changes of a run. The graph has no COMMITs, so they are looked for in the step's code."""

    def __init__(self, code: str) -> None:
        """A transaction spans one task, since ODI commits a task as it ends."""
        self.open: dict[str, OpenChange] = {}
        self.has_committed = False
        self._commits = _commits_in(code) if code and _COMMIT.search(code) else _NO_COMMITS
        self._line: float = 0

    def reach(self, action: Action | None) -> None:
        """Commits if there is a COMMIT on the way to this action, or without one to the end of the code."""
        if not self._commits.lines:
            return
        if isinstance(action, UseEdge):
            line = self._line
        else:
            line = float("inf") if action is None else action.line or self._line
        if any(min(self._line, line) <= at <= max(self._line, line) for at in self._commits.lines):
            self.commit()
        self._line = line if action else 0

    def commit(self) -> None:
        self.open, self.has_committed = {}, True

    def write(self, write: WriteEdge, cleared: ClearedDatasets) -> None:
        """`cleared` is as it was before the write."""
        operation = write.operation
        if operation.loads or operation is Operation.DELETE:
            self.open.setdefault(write.target, OpenChange(write, cleared.get(write.target)))
        else:
            self.commit()

    def join(self, changes: dict[str, OpenChange], cleared: ClearedDatasets) -> None:
        """A routine's or a trigger's open changes become its caller's."""
        for dataset, (write, clearing) in changes.items():
            self.open.setdefault(dataset, OpenChange(write, clearing or cleared.get(dataset)))

    def roll_back(self, cleared: ClearedDatasets) -> ClearedDatasets:
        if self._commits.in_handler:
            self.commit()
        kept = {dataset: clearing for dataset, clearing in cleared.items() if dataset not in self.open}
        return kept | {dataset: clearing for dataset, (_, clearing) in self.open.items() if clearing}


@lru_cache(maxsize=1024)
def _commits_in(code: str) -> _Commits:
    from odigraph.sql_spelling import code_only  # Few questions meet a COMMIT, and its patterns take long to compile.

    code = code_only(code)
    lines = tuple(number for number, line in enumerate(code.split("\n"), 1) if _COMMIT.search(line))
    handler = _HANDLER.search(code) if lines else None
    commit = handler and _COMMIT.search(code, handler.end())
    return _Commits(lines, bool(commit and _RAISE.search(code, commit.end())))
