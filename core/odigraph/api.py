"""The Python API: every question, each answered from one whole graph.

A question's code is imported when it is asked, so that a command starts fast.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from odigraph.collector import collector_paused
from odigraph.errors import GraphReplacedError
from odigraph.impact import Change, Impact, impact
from odigraph.model import GraphInfo
from odigraph.queries.gaps import RankedGap, gaps
from odigraph.queries.search import DEFAULT_LIMIT, NameMatch, search
from odigraph.stores.protocol import Snapshot, Store

if TYPE_CHECKING:
    from datetime import datetime

    from odigraph.assessment.answer import Assessment
    from odigraph.assessment.portability import Translate
    from odigraph.assessment.settings import Settings
    from odigraph.diff import Diff
    from odigraph.explain import Explanation
    from odigraph.impact.changes_file import ProposedChange
    from odigraph.impact.ticket import Ticket
    from odigraph.queries.code_search import CodeMatch
    from odigraph.queries.lineage import Level, Lineage, Way
    from odigraph.queries.overview import Overview
    from odigraph.queries.records import FlowRecord
    from odigraph.queries.show import Details
    from odigraph.recovery import Recovery

MAX_ATTEMPTS = 3

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")


class Odigraph:
    """Made by `odigraph.open`. Safe to share between threads, and always answers from the latest harvest."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def ask(
        self,
        question: Callable[Concatenate[Snapshot, _Arguments], _Answer],
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Answer:
        """Call any function of a snapshot. It starts again if a harvest replaces the graph under it."""
        attempts = 0
        while True:
            try:
                with self.store.snapshot() as snapshot, collector_paused():
                    return question(snapshot, *args, **kwargs)
            except GraphReplacedError:
                attempts += 1
                if attempts == MAX_ATTEMPTS:
                    raise

    def impact(
        self,
        names: str | Sequence[str],
        change: Change | str = Change.DROP,
        *,
        to: str | None = None,
        depth: int | None = None,
        limit: int | None = None,
        columns: bool = True,
    ) -> Impact:
        return self.ask(impact, names, change, to=to, depth=depth, limit=limit, columns=columns)

    def ticket(self, changes: Sequence[ProposedChange] | str | os.PathLike[str]) -> Ticket:
        """`changes` is a list, or the path of a TOML file."""
        from odigraph.impact.changes_file import read_changes
        from odigraph.impact.ticket import ticket

        if isinstance(changes, str | os.PathLike):
            return self.ask(ticket, read_changes(Path(changes)), str(changes))
        return self.ask(ticket, changes)

    def recover(
        self,
        job: str | None = None,
        *,
        step: str | None = None,
        session: str | int | None = None,
        now: datetime | None = None,
    ) -> Recovery:
        from odigraph.recovery import recover

        return self.ask(recover, job, step=step, session=session, now=now)

    def lineage(
        self,
        name: str | Sequence[str],
        direction: Way | str = "both",
        *,
        level: Level | str | None = None,
        depth: int | None = None,
        limit: int | None = None,
        indirect: bool = True,
        dormant: bool = False,
    ) -> Lineage:
        """Downstream of a tag, such as `tag:personal`, the answer is a `Register`, which also has `holders`."""
        from odigraph.register import lineage_or_register

        return self.ask(
            lineage_or_register,
            name,
            direction,
            level=level,
            depth=depth,
            limit=limit,
            indirect=indirect,
            dormant=dormant,
        )

    def explain(self, names: str | Sequence[str]) -> Explanation:
        """The derivation of each column, and the source-to-target specification of each table, job or schema."""
        from odigraph.explain import explain

        return self.ask(explain, names)

    def show(self, name: str) -> Details:
        from odigraph.queries.show import show

        return self.ask(show, name)

    def search(self, text: str, kinds: Collection[str] = (), limit: int = DEFAULT_LIMIT) -> list[NameMatch]:
        return self.ask(search, text, kinds, limit)

    def search_code(self, text: str, limit: int = DEFAULT_LIMIT) -> list[CodeMatch]:
        from odigraph.queries.code_search import search_code

        return self.ask(search_code, text, limit)

    def gaps(self) -> list[RankedGap]:
        return self.ask(gaps)

    def overview(self) -> Overview:
        from odigraph.queries.overview import overview

        return self.ask(overview)

    def assess(
        self, target: str | None = None, settings: Settings | None = None, *, translate: Translate | None = None
    ) -> Assessment:
        """`target` narrows it to what must move to deliver one table. The default settings are odigraph.toml's.

        The portability of SQL is assessed only with `translate`, such as `odigraph_loaders.sql.portability.translate`.
        """
        from odigraph.assessment.analysis import assess
        from odigraph.assessment.settings import read_settings
        from odigraph.config import load_config

        return self.ask(assess, translate, settings or read_settings(load_config().assess), target)

    def diff(self, new: Odigraph) -> Diff:
        """What changed from this graph to `new`, and what that breaks there."""
        from odigraph.diff import diff

        return self.ask(lambda before: new.ask(lambda after: diff(before, after)))

    def info(self) -> GraphInfo:
        return self.ask(lambda snapshot: snapshot.info)

    def flows(self) -> Iterator[FlowRecord]:
        """Streamed, so it cannot start again: it raises GraphReplacedError rather than end early."""
        from odigraph.queries.records import flow_records

        with self.store.snapshot() as snapshot:
            yield from flow_records(snapshot, snapshot.scan_flows())

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
