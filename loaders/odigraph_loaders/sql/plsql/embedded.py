"""SQL inside procedural code: the statement tracer asks here about all that is not a column."""

import re
from collections.abc import Sequence
from functools import cached_property

from odigraph.logic.form import LoadMode
from odigraph.model import Operation, Subtype
from odigraph.names import dotted
from odigraph.sql_spelling import code_only
from odigraph_loaders.sql.host import (
    Host,
    HostArgument,
    HostValue,
    Index,
    NamedRow,
    Path,
    StatementResult,
    VariableReference,
)
from odigraph_loaders.sql.loads import NO_TABLE, PendingLoad
from odigraph_loaders.sql.notes import Note, WriteNotes
from odigraph_loaders.sql.plsql import built_ins, session_state
from odigraph_loaders.sql.plsql.calls import call, call_method, is_users_function, method_of, report_absent
from odigraph_loaders.sql.plsql.contents import (
    NONE,
    NULL,
    Content,
    RecordField,
    any_of,
    from_result,
    from_value,
    through,
)
from odigraph_loaders.sql.plsql.effects import Effects
from odigraph_loaders.sql.plsql.formulas import received_as, with_notes
from odigraph_loaders.sql.plsql.frames import CHARACTERS_PER_STEP, Frame, PassedArgument
from odigraph_loaders.sql.plsql.literal_rows import with_built_sql, with_literals
from odigraph_loaders.sql.plsql.routes import Subscript, Subscripts, route_of, select, subscript
from odigraph_loaders.sql.plsql.scopes import DeclaredCursor, DeclaredType, PlsqlScope, VariableSlot
from odigraph_loaders.sql.plsql.symbols import Binding, new_symbol
from odigraph_loaders.sql.plsql.variables import assign, pasted, read_part, received, resolve
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import OutputColumn, Trace, ValueOrigin

_CURSOR = ("CURSOR",)
_FOR_UPDATE = re.compile(r"\bfor\s++update\b", re.IGNORECASE)


def run_statement(statement: tree.Sql, frame: Frame, scope: PlsqlScope) -> None:
    """Runs SQL that stands by itself, rather than as the query of a cursor or a loop."""
    if scope.home.session.dialect.name in ("oracle", "tsql", "db2"):
        run_sql(statement, frame, scope, returns_rows=True)
        return
    # The other databases look a table up only when the statement runs.
    mark = frame.effects.mark
    run_sql(statement, frame, scope, returns_rows=True)
    frame.effects.extend(frame.effects.cut(mark).catchable())


def run_sql(statement: tree.Sql, frame: Frame, scope: PlsqlScope, *, returns_rows: bool = False) -> Content:
    """Gives a query's row. With `returns_rows`, a query without INTO is the script's result."""
    frame.runtime.spend(len(statement.text) // CHARACTERS_PER_STEP)
    session, host, trace = scope.home.session, _Variables(frame, scope, statement.line), Trace()
    objects, current_schema = session.objects, session.objects.schema
    if scope.schema:
        objects.schema = scope.schema
    try:
        result = session.statement(statement.text, trace, statement.line, host)
    finally:
        if scope.schema:
            objects.schema = current_schema
    if host.objects:
        trace.flows = Effects(trace.flows, []).bound(host.binding).flows
    frame.effects.add_trace(trace)
    frame.shape_writes(trace.accesses, host.shaping)
    for written in host.written:
        if frame.loop_rules or frame.tests:
            written = written._replace(rules=[*written.rules, *frame.loop_rules, *frame.tests])
        frame.effects.events.append(PendingLoad(written.table, statement.text, statement.line, written, host.routine))
    if not (result.outputs or result.shaping or result.into):
        return Content(shaping=host.shaping)
    if host.shaping:
        result = result._replace(shaping=result.shaping | host.shaping)
    if returns_rows and not result.into:
        frame.effects.extend(Effects([], [result]).bound(host.binding) if host.objects else Effects([], [result]))
        if len(host.outputs) == len(result.outputs):
            columns = {each.name or f"C{at + 1}": [host.outputs[at]] for at, each in enumerate(result.outputs)}
            written = WriteNotes(NO_TABLE, LoadMode.APPEND, columns, host.rules)
            frame.effects.events.append(
                PendingLoad(written.table, statement.text, statement.line, written, host.routine)
            )
        return Content()
    row = host.row(result)
    if _locks_rows(statement, trace, session.dialect.name):
        frame.locked |= {each for each in row.all_origins if each.column and each.subtype is Subtype.IDENTITY}
    if not trace.accesses:
        row = with_literals(row, statement, frame, scope)
    else:
        row = with_built_sql(row, statement, frame, scope)
    row = with_notes(row, host.outputs, host.rules, host.depth)
    if result.into:
        for rule in host.rules:
            rule.remark = f"In the query that gives {', '.join('.'.join(each.path) for each in result.into)}"
        contents = received([target.path for target in result.into], row, frame, scope, statement.line)
        subscripts = list(map(host.subscripts, result.into))
        for target, content, own in zip(result.into, contents, subscripts, strict=True):
            assign(target.path, received_as(content, target.path), frame, scope, statement.line, subscripts=own)
    return row


def _locks_rows(statement: tree.Sql, trace: Trace, dialect: str) -> bool:
    writes = any(access.operation is not Operation.SELECT for access in trace.accesses)
    text = statement.text
    return writes or ("UPDATE" in text.upper() and _FOR_UPDATE.search(code_only(text, dialect)) is not None)


class _Variables(Host):
    def __init__(self, frame: Frame, scope: PlsqlScope, line: int) -> None:
        self._frame, self._scope, self._line = frame, scope, line
        self.shaping = NONE
        """What chose the rows behind the values that the statement used."""
        self.objects: dict[ValueOrigin, Content] = {}
        """A column holds one set of origins, so a symbol carries each constructed object through the statement."""
        code = scope.home.harvested
        self.routine = frame.routine if scope.home is frame.home else code and dotted(code.schema, code.name)
        self.fixed_line = frame.fixed_line
        self.depth = 0
        self.written: Sequence[WriteNotes] = ()
        self.outputs: Sequence[Note] = ()
        self.rules: Sequence[Note] = ()

    @cached_property
    def binding(self) -> Binding:
        return Binding(partial=True)

    def take(self, written: Sequence[WriteNotes], outputs: Sequence[Note], rules: Sequence[Note]) -> None:
        self.written, self.outputs, self.rules = written, outputs, rules

    def knows(self, path: Path) -> bool:
        is_plain = len(path) == 1 and built_ins.is_harmless(path) and not built_ins.is_list_constructor(path)
        return not is_plain or path == _CURSOR or session_state.is_read_by(path) or self._scope.find(path) is not None

    def variable(self, path: Path) -> HostValue | None:
        return self.element(VariableReference(path))

    def element(self, reference: VariableReference) -> HostValue | None:
        entity, length = resolve(reference.path, self._frame, self._scope) or (None, 0)
        if isinstance(entity, DeclaredCursor):
            entity = entity.row
        if entity is None and reference.indexes and session_state.is_read_by(reference.path):
            return self._kept_by_session(reference)
        if not isinstance(entity, VariableSlot) or method_of(entity, reference.path[length:], self._frame):
            return None
        route = route_of(reference.path, self.subscripts(reference), length)
        content = read_part(self._frame.read(entity), route, self._frame, self._line)
        value, table = self._used(content), entity.layout.table
        if table and content.fields and not content.ordered and content.origins <= {ValueOrigin(table, None)}:
            named = zip(content.fields, content.columns(), strict=True)
            return value._replace(
                row=NamedRow(table, tuple(OutputColumn(f.name, each.all_origins) for f, each in named))
            )
        return value

    def is_unset(self, path: Path) -> bool:
        slot, _ = resolve(path, self._frame, self._scope) or (None, 0)
        return isinstance(slot, VariableSlot) and self._frame.read(slot) == NULL

    def _kept_by_session(self, call: VariableReference) -> HostValue | None:
        """Returns None where an argument may hold columns, which then flow as those of any built-in do."""
        if not all(isinstance(index, str) or (index and self.variable(index)) for index in call.indexes[-1]):
            return None
        return self._used(session_state.read(call.path, self.subscripts(call)[-1], self._frame))

    def assign(self, path: Path, value: HostValue) -> None:
        before = self.variable(path) or HostValue()
        assign(path, Content(before.origins | value.origins), self._frame, self._scope, self._line)

    def subscripts(self, reference: VariableReference) -> Subscripts:
        return [list(map(self._subscript, indexes)) for indexes in reference.indexes]

    def _subscript(self, index: Index) -> Subscript:
        if isinstance(index, str):
            return subscript(pasted(index, self._frame))
        slot, length = (index and resolve(index, self._frame, self._scope)) or (None, 0)
        return (
            subscript(select(self._frame.read(slot), index[length:])) if isinstance(slot, VariableSlot) else Subscript()
        )

    def call(self, path: Path, arguments: Sequence[HostArgument] | None, line: int) -> HostValue | None:
        frame, scope, is_call, arguments = self._frame, self._scope, arguments is not None, arguments or ()
        entity, length = resolve(path, frame, scope) or (None, 0)
        if entity is None:
            if path == _CURSOR and len(arguments) == 1:
                return self._carried(self._content(arguments[0].value))
            if built_ins.is_list_constructor(path):
                return self._used(any_of(self._content(value) for _, value in arguments))
            if is_call and is_users_function(path, scope):
                report_absent(path, frame, line)
            return None
        if isinstance(entity, DeclaredType) and not arguments:
            return None
        passed = [PassedArgument(name, self._content(value)) for name, value in arguments]
        if isinstance(entity, VariableSlot) and (method := method_of(entity, path[length:], frame)):
            owner = PassedArgument(None, frame.read(entity).unplaced())
            return self._carried(call_method(method, path, [owner, *passed], frame, scope, line))
        result = call(entity, path, passed, frame, scope, line)
        return None if result is None else self._carried(select(result, path[length:]))

    def _carried(self, result: Content) -> HostValue:
        value = self._used(result)
        if result.fields is None:
            return value
        (symbol,) = self.binding.bind(new_symbol(), "$", through(result.all_origins))
        self.objects[symbol] = result
        return value._replace(origins=frozenset({symbol}))

    def _used(self, content: Content) -> HostValue:
        self.shaping |= content.all_shaping
        self.depth = max([self.depth, *(note.depth for note in content.notes.all)])
        return content.as_value()

    def _content(self, value: HostValue) -> Content:
        found = [self.objects.get(origin._replace(subtype=Subtype.IDENTITY)) for origin in value.origins]
        if found and None not in found:
            return any_of(filter(None, found))
        return from_value(value).mapped(self.binding.applied) if self.objects else from_value(value)

    def row(self, result: StatementResult) -> Content:
        row = from_result(result)
        if not self.objects:
            return row
        fields = tuple(RecordField(output.name, self._content(HostValue(output.origins))) for output in result.outputs)
        return row._replace(fields=fields, shaping=self.binding.applied(row.shaping))
