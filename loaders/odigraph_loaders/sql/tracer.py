"""Traces whole scripts, and remembers what one run has created."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import PureWindowsPath
from types import MappingProxyType

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.names import Names, ObjectName
from odigraph_loaders.resolving.places import file_table
from odigraph_loaders.sql.host import Result
from odigraph_loaders.sql.plsql.contents import Content, from_result
from odigraph_loaders.sql.plsql.effects import Effects, no_effects
from odigraph_loaders.sql.plsql.engine import Engine, of_outermost
from odigraph_loaders.sql.plsql.files import flow_to_file
from odigraph_loaders.sql.plsql.frames import Frame, Values
from odigraph_loaders.sql.plsql.library import routines_of
from odigraph_loaders.sql.plsql.routines import resting_value
from odigraph_loaders.sql.plsql.scopes import Home, Library, Scope, Slot
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client, login_schema
from odigraph_loaders.sql.script.splitter import split
from odigraph_loaders.sql.session import Session, room_to_recurse
from odigraph_loaders.trace import Access, Gap, Input, Table, Trace

MAX_CREATION_DEPTH = 5
"""Of routines that create routines."""

_NO_INPUTS: Mapping[str, Input] = MappingProxyType({})
_INCLUDES = "The script runs {}, which is not traced with it."


@dataclass(slots=True)
class _Database:
    session: Session
    library: Library = field(default_factory=Library)
    values: Values = field(default_factory=dict)
    """The package variables and binds that this run has assigned."""
    current: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    """The schema and catalog that each login has switched to."""


class Tracer:
    def __init__(self) -> None:
        self._databases: dict[tuple[str, str], _Database] = {}

    def trace(self, text: str, dialect: str, names: Names, inputs: Mapping[str, Input] = _NO_INPUTS) -> Trace:
        """Any text ends as flows or as gaps. The keys of `inputs` are markers, and bind names without their colon."""
        login = names.table(ObjectName("")).table
        key = dialect, login.database
        if key not in self._databases:
            self._databases[key] = _Database(Session(names, dialect))
        database = self._databases[key]
        objects = database.session.objects
        objects.names = names
        objects.schema, objects.catalog = database.current.get(login.schema, (None, None))
        trace = _Script(database, text, inputs).trace()
        database.current[login.schema] = objects.schema, objects.catalog
        return trace

    def synonyms(self) -> dict[tuple[str, ObjectName], ObjectName | None]:
        """Those that the run has left standing, by database and name. None is a target that only a run can tell."""
        return {
            (database, name): target
            for (_, database), state in self._databases.items()
            for objects in [state.session.objects]
            for name, target in {**objects.synonyms, **dict.fromkeys(objects.run_time_synonyms)}.items()
        }


class _Script:
    def __init__(self, database: _Database, text: str, inputs: Mapping[str, Input]) -> None:
        self._database, self._text = database, text
        self._client = Client(inputs=dict(inputs))
        self._scope = Scope(Home(database.session, database.library), entities=database.library.variables)
        self._engine = Engine()
        self._effects = no_effects()
        self._spool: Table | None = None

    def trace(self) -> Trace:
        session = self._database.session
        session.inputs = self._client.inputs
        blocks = count(1)
        with room_to_recurse():
            for statement in split(self._text, session.dialect, self._client):
                if isinstance(statement, tree.Directive):
                    self._obey(statement)
                else:
                    effects = self._attempt(partial(self._run, statement))
                    is_compiled = isinstance(statement, tree.Block) and session.dialect.name == "oracle"
                    self._effects.extend(effects.compiled(next(blocks)) if is_compiled else effects)
            for _ in range(MAX_CREATION_DEPTH):
                if self._database.library.untraced:
                    self._trace_stored_code()
            if self._database.library.untraced:
                self._database.library.untraced.clear()
                detail = f"Stored code creates stored code more than {MAX_CREATION_DEPTH} levels deep."
                self._effects.events.append(Gap(Reason.TOO_LARGE, detail, None))
        return self._effects.to_trace()

    def _read(self, slot: Slot) -> Content:
        return self._database.values.get(slot) or resting_value(slot)

    def _attempt(self, work: Callable[[Frame], object], line: int | None = None) -> Effects:
        return self._engine.attempt(work, Frame(self._engine, self._scope, self._read), line, self._text)

    def _run(self, statement: tree.Statement, frame: Frame) -> None:
        self._engine.run((statement,), frame, self._scope)
        frame.land("return", None)
        self._database.values |= {slot: content for slot, content in frame.values.items() if slot not in frame.locals}
        if not isinstance(statement, tree.Sql):
            frame.effects.flows[:] = dict.fromkeys(frame.effects.flows)
        elif self._spool:
            for result in [event for event in frame.effects.events if isinstance(event, Result)]:
                flow_to_file(self._spool, from_result(result), frame, statement.line)
                frame.effects.events.append(Access(self._spool, Operation.INSERT, statement.line))

    def _obey(self, directive: tree.Directive) -> None:
        session = self._database.session
        if directive.kind == "connect":
            session.objects.schema = login_schema(directive.argument, session.dialect)
        elif directive.kind == "spool":
            self._spool = file_table(directive.argument) if directive.argument else None
        else:
            self._effects.events.append(Gap(Reason.SCRIPT, _INCLUDES.format(directive.argument), directive.line))

    def _trace_stored_code(self) -> None:
        """It counts whether or not it is called. It comes last, since it may name what is created after it."""
        units = list(self._database.library.untraced)
        self._database.library.untraced.clear()
        for unit in units:
            self._effects.extend(self._attempt(partial(self._engine.run_unit, unit)))
        ran = self._effects.ran()
        uncalled = (routine for unit in units for routine in routines_of(unit) if routine not in ran)
        own = {
            routine: self._attempt(partial(self._engine.run_alone, routine), routine.node.line) for routine in uncalled
        }
        self._effects.extend(of_outermost(own))


def included_file(gap: Gap) -> str | None:
    """For the gap of an @file command, that file's name in lower case, without its folder and suffix."""
    before, after = _INCLUDES.split("{}")
    if not gap.detail.startswith(before) or gap.reason is not Reason.SCRIPT:
        return None
    return PureWindowsPath(gap.detail.removeprefix(before).removesuffix(after)).stem.lower()
