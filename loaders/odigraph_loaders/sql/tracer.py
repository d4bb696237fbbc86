"""Traces whole scripts, and remembers what one run has created."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from types import MappingProxyType

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.names import NameResolver, ObjectName
from odigraph_loaders.resolving.places import file_table
from odigraph_loaders.sql.host import StatementResult
from odigraph_loaders.sql.plsql import interpreter
from odigraph_loaders.sql.plsql.contents import Content, from_result
from odigraph_loaders.sql.plsql.effects import Effects, no_effects
from odigraph_loaders.sql.plsql.embedded import run_statement
from odigraph_loaders.sql.plsql.engine import Engine, of_outermost
from odigraph_loaders.sql.plsql.files import flow_to_file
from odigraph_loaders.sql.plsql.frames import Frame, Values
from odigraph_loaders.sql.plsql.library import routines_of
from odigraph_loaders.sql.plsql.routines import resting_value
from odigraph_loaders.sql.plsql.scopes import CodeContext, CodeLibrary, PlsqlScope, VariableSlot
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client, login_schema
from odigraph_loaders.sql.script.splitter import pieces
from odigraph_loaders.sql.session import RoomToRecurse, Session
from odigraph_loaders.trace import Access, Gap, Input, Table, Trace

MAX_CREATION_DEPTH = 5
"""Routines that create routines are followed to this depth."""

_NO_INPUTS: Mapping[str, Input] = MappingProxyType({})
_LOGIN = ObjectName("")
_DML = re.compile(r"(?:select|with|insert|update|delete|merge|truncate|commit)\b", re.IGNORECASE)
_INCLUDES = "The script runs {}, which is not traced with it."


@dataclass(slots=True)
class _Database:
    session: Session
    library: CodeLibrary = field(default_factory=CodeLibrary)
    values: Values = field(default_factory=dict)
    """The package variables and binds that this run has assigned."""
    current: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    """The schema and catalog that each login has switched to."""


class Tracer:
    """Traces the scripts of one run in turn. Each sees the tables, synonyms and code that the earlier ones created."""

    def __init__(self) -> None:
        self._databases: dict[tuple[str, str], _Database] = {}
        self.has_changed = False
        """Whether the last text may have changed how a later one is traced. Most DML does not."""

    def trace(self, text: str, dialect: str, names: NameResolver, inputs: Mapping[str, Input] = _NO_INPUTS) -> Trace:
        """Any text ends as flows or as gaps. The keys of `inputs` are markers, and bind names without their colon."""
        login = names.table(_LOGIN).table
        key = dialect, login.database
        if key not in self._databases:
            self._databases[key] = _Database(Session(names, dialect))
        database = self._databases[key]
        session, objects = database.session, database.session.objects
        client, script = Client(inputs=dict(inputs)), _Script(database, text)
        session.inputs, objects.names = client.inputs, names
        objects.schema, objects.catalog = database.current.get(login.schema, (None, None))
        changes, is_dml = objects.changes, True
        with RoomToRecurse():
            for piece in pieces(text, session.dialect, client):
                for statement in piece.body:
                    script.run(statement)
                    is_dml = is_dml and isinstance(statement, tree.Sql) and _DML.match(statement.text) is not None
            trace = script.finish()
        database.current[login.schema] = objects.schema, objects.catalog
        # Even a query may call a function that the run has created, or set a variable.
        has_code = bool(database.library.entities or database.library.variables or database.values)
        self.has_changed = has_code or not is_dml or objects.changes != changes
        return trace

    def synonyms(self) -> dict[tuple[str, ObjectName], ObjectName | None]:
        """Returns the synonyms that the run has left, by database and name.

        None is a target that only a run can tell.
        """
        return {
            (database, name): target
            for (_, database), state in self._databases.items()
            for objects in [state.session.objects]
            for name, target in {**objects.synonyms, **dict.fromkeys(objects.run_time_synonyms)}.items()
        }


class _Script:
    """The effects of one text, gathered statement by statement."""

    def __init__(self, database: _Database, text: str) -> None:
        self._database, self._text = database, text
        self._scope = PlsqlScope(CodeContext(database.session, database.library), entities=database.library.variables)
        self._engine = Engine()
        self._effects = no_effects()
        self._spool: Table | None = None
        self._blocks = 0

    def run(self, statement: tree.Statement) -> None:
        """Plain SQL goes straight to the statement tracer. Only procedural code needs the interpreter."""
        if isinstance(statement, tree.Directive):
            self._obey(statement)
            return
        frame = Frame(self._engine, self._scope, self._read)
        with self._engine.attempt(frame, None, self._text):
            if isinstance(statement, tree.Sql):
                run_statement(statement, frame, self._scope)
                self._spool_results(frame, statement.line)
            else:
                interpreter.run((statement,), frame, self._scope)
                frame.land("return", None)
                frame.effects.flows[:] = dict.fromkeys(frame.effects.flows)
            if frame.values:
                self._database.values |= {slot: own for slot, own in frame.values.items() if slot not in frame.locals}
        effects = frame.effects
        if isinstance(statement, tree.Block) and self._database.session.dialect.name == "oracle":
            self._blocks += 1
            effects = effects.compiled(self._blocks)
        self._effects.extend(effects)

    def finish(self) -> Trace:
        untraced = self._database.library.untraced
        for _ in range(MAX_CREATION_DEPTH if untraced else 0):
            self._trace_stored_code()
        if untraced:
            untraced.clear()
            detail = f"Stored code creates stored code more than {MAX_CREATION_DEPTH} levels deep."
            self._effects.events.append(Gap(Reason.TOO_LARGE, detail, None))
        return self._effects.to_trace()

    def _read(self, slot: VariableSlot) -> Content:
        return self._database.values.get(slot) or resting_value(slot)

    def _attempt(self, work: Callable[[Frame], object], line: int | None = None) -> Effects:
        frame = Frame(self._engine, self._scope, self._read)
        with self._engine.attempt(frame, line, self._text):
            work(frame)
        return frame.effects

    def _spool_results(self, frame: Frame, line: int) -> None:
        """After `SPOOL out.csv`, the result of each query goes into that file."""
        if self._spool:
            for result in [event for event in frame.effects.events if isinstance(event, StatementResult)]:
                flow_to_file(self._spool, from_result(result), frame, line)
                frame.effects.events.append(Access(self._spool, Operation.INSERT, line))

    def _obey(self, directive: tree.Directive) -> None:
        session = self._database.session
        if directive.kind == "connect":
            session.objects.schema = login_schema(directive.argument, session.dialect)
        elif directive.kind == "spool":
            self._spool = file_table(directive.argument) if directive.argument else None
        else:
            self._effects.events.append(Gap(Reason.SCRIPT, _INCLUDES.format(directive.argument), directive.line))

    def _trace_stored_code(self) -> None:
        """Stored code counts even if nothing calls it. It is traced last, since it may name what is created later."""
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
    """Returns the file that the gap of an @file command names, in lower case and without its folder and suffix."""
    before, after = _INCLUDES.split("{}")
    if not gap.detail.startswith(before) or gap.reason is not Reason.SCRIPT:
        return None
    return PureWindowsPath(gap.detail.removeprefix(before).removesuffix(after)).stem.lower()
