"""Harvested code as jobs: one for each routine, so that calling one implicates no other."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from odigraph_loaders.names import StoredCode
from odigraph_loaders.sql.plsql.effects import Effects, RunTimeAction
from odigraph_loaders.sql.plsql.engine import Engine
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.library import harvested, routine_id, routines_of
from odigraph_loaders.sql.plsql.routines import resting_value
from odigraph_loaders.sql.plsql.scopes import DeclaredPackage, PlsqlScope
from odigraph_loaders.sql.session import RoomToRecurse
from odigraph_loaders.trace import Call, Trace


class RoutineTrace(NamedTuple):
    """Overloads share a job. The trace's lines count in `code`."""

    job: str
    member: str | None
    """The member is None for a stand-alone routine, a trigger, and a package's initialisation."""
    code: str
    trace: Trace
    line: int
    """This is where `code` starts in the unit's text."""


def routine_traces(code: StoredCode) -> list[RoutineTrace]:
    with RoomToRecurse():
        return list(_traces(code))


def _traces(code: StoredCode) -> Iterator[RoutineTrace]:
    home, engine, lines = harvested(code), Engine(), code.text.split("\n")

    def effects_of(work: Callable[[Frame], object], text: str) -> Effects:
        frame = Frame(engine, PlsqlScope(home), resting_value)
        with engine.attempt(frame, None, text):
            work(frame)
        return frame.effects.compiled(1) if home.session.dialect.name == "oracle" else frame.effects

    for unit in list(home.library.untraced):
        shared = effects_of(partial(engine.run_unit, unit), code.text)
        shared = shared.inferred() if code.is_disputed else shared
        has_shared = shared.to_trace() != Trace()
        routines = routines_of(unit)
        if has_shared or not (routines or isinstance(unit, DeclaredPackage)):
            yield RoutineTrace(routine_id(code), None, code.text, shared.to_trace(), 1)
        for routine in routines:
            first, last = routine.node.line, routine.node.last_line
            text = "\n".join(lines[first - 1 : last])
            effects = effects_of(partial(engine.run_alone, routine), text).relined(partial(_within, first, last))
            if has_shared:
                effects.events.insert(0, RunTimeAction(Call(routine_id(code))))
            member = routine.node.name[-1] if isinstance(unit, DeclaredPackage) else None
            yield RoutineTrace(routine_id(code, member), member, text, effects.to_trace(), first)


def _within(first: int, last: int, line: int | None) -> int | None:
    return line - first + 1 if line and first <= line <= last else None
