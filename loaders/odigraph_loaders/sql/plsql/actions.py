"""The statements that hold no other statements."""

from functools import partial

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.plsql import built_ins
from odigraph_loaders.sql.plsql.calls import call, method_of, report_absent, store
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, computed, either
from odigraph_loaders.sql.plsql.dynamic import execute
from odigraph_loaders.sql.plsql.embedded import run_sql, run_statement
from odigraph_loaders.sql.plsql.expressions import evaluate, label, passed
from odigraph_loaders.sql.plsql.formulas import noted, received_as
from odigraph_loaders.sql.plsql.frames import Frame, PassedArgument
from odigraph_loaders.sql.plsql.routes import Subscript, select
from odigraph_loaders.sql.plsql.scopes import DeclaredCursor, PlsqlScope, VariableSlot
from odigraph_loaders.sql.plsql.supplied import SuppliedCall, call_supplied
from odigraph_loaders.sql.plsql.texts import MAX_TEXTS, PossibleText, SubscriptFork, forked, known
from odigraph_loaders.sql.plsql.variables import assign, received, reports_marker_as_code, resolve, subscripts_of
from odigraph_loaders.sql.script import tree

_MAX_EVIDENCE = 200


def perform(action: tree.Action, frame: Frame, scope: PlsqlScope) -> None:
    frame.named.clear()
    match action:
        case tree.Sql():
            run_statement(action, frame, scope)
        case tree.Assign(target=target):
            content, source = _placed(evaluate(action.value, frame, scope), target), action.source[:_MAX_EVIDENCE]
            content = noted(content, ".".join(target.path), tree.ExpressionText(action.source, target.line), frame)
            subscripts = subscripts_of(target, frame, scope)
            assign(target.path, content, frame, scope, target.line, subscripts=subscripts, source=source)
        case tree.Evaluate():
            evaluate(action.value, frame, scope)
        case tree.Invoke():
            _invoke(action, frame, scope)
        case tree.DynamicSql():
            _fetch_into(action.into, rows_of(action, frame, scope), frame, scope)
        case tree.Yield():
            content = noted(rows_of(action.value, frame, scope), f"{frame.label}()", action.source, frame)
            if action.is_row and len(content.fields or ()) == 1 and scope.home.session.dialect.name != "tsql":
                content = content.at(0)
            content = (content.unplaced() if action.is_row else content).depending_on(frame.conditions)
            frame.result = content if frame.result is None else either(frame.result, content)
        case tree.Open():
            _open(action, frame, scope)
        case tree.Fetch():
            cursor, _ = resolve(action.cursor.path, frame, scope) or (None, 0)
            row = (
                frame.read(cursor.row) if isinstance(cursor, DeclaredCursor) else evaluate(action.cursor, frame, scope)
            )
            if cursor is None and len(action.cursor.parts) == 1:
                frame.gap(
                    Reason.UNKNOWN_ROUTINE, f"The cursor {label(action.cursor)} is not known.", action.cursor.line
                )
            _fetch_into(action.into, row, frame, scope)
        case tree.Untraceable():
            if action.reason is not Reason.UNPARSABLE or not reports_marker_as_code(action.text, frame, action.line):
                frame.gap(action.reason, action.detail, action.line, action.text)


def _placed(content: Content, target: tree.DottedName) -> Content:
    """The texts of `l(2) := ...` remember their subscript."""
    match target.parts[0].arguments:
        case (tree.CallArgument(value=tree.Constant(text=subscript)),):
            return content.retexted(partial(forked, fork=SubscriptFork(target.path[0].upper()), way=subscript))
    return content


def rows_of(source: tree.Rows, frame: Frame, scope: PlsqlScope) -> Content:
    match source:
        case tree.Sql():
            return run_sql(source, frame, scope)
        case tree.NumberRange():
            return _counted(evaluate(source.low, frame, scope), evaluate(source.high, frame, scope))
        case tree.DynamicSql():
            code = evaluate(source.text, frame, scope)
            binds = passed(source.using, frame, scope)
            binds += [PassedArgument(None, UNKNOWN, variable=target) for target in source.returning]
            return execute(code, label(source.text), binds, frame, scope, source.line, key=source)
    return evaluate(source, frame, scope)


def _counted(low: Content, high: Content) -> Content:
    """A counter is no copy of its bounds. Over a short fixed range, its texts are known."""
    bounds = [*(known(low.texts) or ["", ""]), *(known(high.texts) or ["", ""])]
    if len(bounds) == 2 and all(bound.isdecimal() and len(bound) < 10 for bound in bounds):
        numbers = range(int(bounds[0]), int(bounds[1]) + 1)
        if 0 < len(numbers) <= MAX_TEXTS:
            return Content(texts=frozenset(PossibleText((str(number),)) for number in numbers))
    return Content(shaping=low.all_shaping | high.all_shaping)


def _fetch_into(targets: tuple[tree.DottedName, ...], row: Content, frame: Frame, scope: PlsqlScope) -> None:
    if targets:
        contents = received([target.path for target in targets], row, frame, scope, targets[0].line)
        for target, content in zip(targets, contents, strict=True):
            store(target, received_as(content, target.path), frame, scope)


def _open(statement: tree.Open, frame: Frame, scope: PlsqlScope) -> None:
    name = statement.cursor
    if statement.rows is not None:
        store(name, rows_of(statement.rows, frame, scope), frame, scope)
        return
    cursor, _ = resolve(name.path, frame, scope) or (None, 0)
    row = evaluate(name, frame, scope)
    if isinstance(cursor, DeclaredCursor):
        frame.write(cursor.row, row)


def _invoke(statement: tree.Invoke, frame: Frame, scope: PlsqlScope) -> None:
    name, path = statement.name, statement.name.path
    entity, length = resolve(path, frame, scope, name.link) or (None, 0)
    if isinstance(entity, VariableSlot) and method_of(entity, path[length:], frame):
        evaluate(name, frame, scope)
        return
    arguments = passed(name.parts[-1].arguments, frame, scope)
    if isinstance(entity, VariableSlot):
        _method(name, entity, arguments, frame, scope)
    elif entity is not None:
        was_live = frame.live
        if call(entity, path, arguments, frame, scope, name.line) is None:
            _may_change(arguments, frame, scope)
        if was_live and not frame.live:
            frame.fatal_calls.add(statement)
    elif built_ins.plain_name(path).endswith("SP_RENAME"):
        frame.gap(Reason.UNSUPPORTED, "sp_rename renames an object.", name.line)
    elif call_supplied(SuppliedCall(name, arguments, frame, scope)) is None and not built_ins.is_harmless(path):
        report_absent((*path[:-1], f"{path[-1]}@{name.link}") if name.link else path, frame, name.line)
        _may_change(arguments, frame, scope)


def _may_change(arguments: list[PassedArgument], frame: Frame, scope: PlsqlScope) -> None:
    """Any argument of an unknown procedure may be OUT, so one that was NULL can no longer be taken for empty text."""
    for argument in arguments:
        if argument.variable and known(argument.content.texts) == [""] and scope.find(argument.variable.path):
            store(argument.variable, argument.content._replace(texts=None), frame, scope)


def _method(
    name: tree.DottedName, slot: VariableSlot, arguments: list[PassedArgument], frame: Frame, scope: PlsqlScope
) -> None:
    method, owner = name.path[-1].upper(), name.path[:-1]
    if method == "DELETE" and not arguments and not any(part.arguments for part in name.parts):
        _, length = resolve(owner, frame, scope) or (None, 0)
        assign(owner, select(slot.layout.empty, owner[length:]), frame, scope, name.line)
    elif method == "EXTEND" and len(arguments) > 1:  # It appends copies of an element.
        _add_to(name, evaluate(tree.DottedName(name.parts[:-1], name.line), frame, scope).unplaced(), frame, scope)
    elif method not in ("DELETE", "EXTEND", "TRIM") and owner:
        _add_to(name, computed([argument.content for argument in arguments]), frame, scope)
        if method not in ("PUT", "APPEND"):
            frame.gap(Reason.UNSUPPORTED, f"The method call {label(name)} is not followed.", name.line)


def _add_to(method: tree.DottedName, content: Content, frame: Frame, scope: PlsqlScope) -> None:
    """What the method's owner held stays."""
    *outer, own, _ = subscripts_of(method, frame, scope)
    assign(method.path[:-1], content, frame, scope, method.line, subscripts=[*outer, [*own, Subscript()]])
