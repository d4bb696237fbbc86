"""The values of procedural expressions."""

from collections.abc import Sequence
from functools import partial

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.plsql import built_ins, session_state, texts
from odigraph_loaders.sql.plsql.calls import Method, call, call_method, is_users_function, method_of, report_absent
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, any_of, computed, conformed
from odigraph_loaders.sql.plsql.effects import CodeRun
from odigraph_loaders.sql.plsql.embedded import run_sql
from odigraph_loaders.sql.plsql.frames import CHARACTERS_PER_STEP, Frame, PassedArgument
from odigraph_loaders.sql.plsql.routes import COLLECTION_METHODS, route_of, select, subscript
from odigraph_loaders.sql.plsql.scopes import DeclaredCursor, DeclaredType, PlsqlScope, VariableSlot
from odigraph_loaders.sql.plsql.variables import pasted, read_part, resolve, subscripts_of
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import MARKER, Trace

_FAMILIES = {
    **dict.fromkeys(["TO_NUMBER", "LENGTH", "COUNT", "SQLCODE"], "number"),
    **dict.fromkeys(["TO_CHAR", "UPPER", "LOWER", "SUBSTR", "TRIM", "SQLERRM", "USER"], "text"),
    **dict.fromkeys(["TO_DATE", "TO_TIMESTAMP", "SYSDATE", "SYSTIMESTAMP", "ADD_MONTHS", "LAST_DAY"], "date"),
    **dict.fromkeys(["TRUE", "FALSE"], "boolean"),
}


def evaluate(expression: tree.Expression, frame: Frame, scope: PlsqlScope) -> Content:
    match expression:
        case tree.Constant():
            content = pasted(expression.text, frame)
            if content.origins:
                frame.named.append(content)
            return content
        case tree.DottedName():
            content = _named(expression, frame, scope)
            # A built-in's result has no formula, and its arguments have been named.
            if content.notes.all or expression.parts[-1].arguments is None:
                frame.named.append(content)
            return content
        case tree.CaseExpression():
            return _choice(expression, None, frame, scope)
        case tree.Sql():
            row = run_sql(expression, frame, scope)
            frame.named.append(row)
            return row.at(0) if len(row.fields or ()) == 1 else row
        case tree.OperatorChain():
            return _operation(expression, frame, scope)


def _choice(choice: tree.CaseExpression, fork: object, frame: Frame, scope: PlsqlScope) -> Content:
    """The texts of choices with one `fork` only meet where they took the same way."""
    conditions = [evaluate(condition, frame, scope) for condition in choice.conditions]
    results = [evaluate(result, frame, scope) for result in choice.results]
    if fork:
        results = [each.retexted(partial(texts.forked, fork=fork, way=way)) for way, each in enumerate(results)]
    return built_ins.chosen(conditions, results)


def _wording(expression: tree.Expression) -> object:
    """Returns a key that is equal for two expressions that are written alike."""
    match expression:
        case tree.Constant():
            return expression.text
        case tree.DottedName():
            return tuple(
                (name, tuple(_wording(each.value) for each in given or ())) for name, given in expression.parts
            )
        case tree.OperatorChain():
            return expression.operators, tuple(map(_wording, expression.operands))
    return expression


def _operation(operation: tree.OperatorChain, frame: Frame, scope: PlsqlScope) -> Content:
    # In `'(a' || CASE WHEN c THEN ', b' END || ') VALUES (1' || CASE WHEN c THEN ', 2' END`, both go the same way.
    operands = [
        _choice(each, (operation, *map(_wording, each.conditions)), frame, scope)
        if isinstance(each, tree.CaseExpression) and each.conditions
        else evaluate(each, frame, scope)
        for each in operation.operands
    ]
    operators = set(operation.operators)
    if "MULTISET" in operators:
        return any_of(operand.unplaced() for operand in (operands[:1] if "EXCEPT" in operators else operands))
    concatenates = operators == {"||"}
    if operators == {"+"} and scope.home.session.dialect.name == "tsql":
        strings = (piece for operand in operands for text in operand.texts or () for piece in text.pieces)
        concatenates = any(isinstance(piece, str) and not piece.isdecimal() for piece in strings)
    if not concatenates or all(operand.texts is None for operand in operands):
        return computed(operands)
    parts = zip(operation.operands, operands, strict=True)
    possible = texts.concatenated(content.as_texts(label(node)) for node, content in parts)
    frame.runtime.spend(sum(len(text.pieces) for text in possible) // CHARACTERS_PER_STEP)
    return computed(operands, possible)


def label(expression: tree.Expression) -> str:
    """Returns what a gap calls the expression. It never quotes a string, which could hold a secret."""
    return ".".join(expression.path) if isinstance(expression, tree.DottedName) else "an expression"


def _named(name: tree.DottedName, frame: Frame, scope: PlsqlScope) -> Content:
    path = name.path
    entity, length = resolve(path, frame, scope, name.link) or (None, len(path))
    if isinstance(entity, VariableSlot) and (method := method_of(entity, path[length:], frame)):
        return _called_on(name, method, frame, scope)
    if isinstance(entity, VariableSlot):
        content = frame.read(entity)
        route = route_of(path, subscripts_of(name, frame, scope), length)
        last = name.parts[-1]
        if length < len(path) and last.arguments is not None and _is_method(content, path[length:]):
            return _method_result(name, select(content, route[: route.index(path[length])]), frame, scope)
        content = _element(read_part(content, route, frame, name.line), name.parts[length - 1], scope)
        return _as_one_value(content, name, entity)
    if isinstance(entity, DeclaredCursor):
        return open_cursor(entity, passed(name.parts[length - 1].arguments, frame, scope), frame)
    if entity is None:
        return _undeclared(name, frame, scope)
    if isinstance(entity, tree.ErrorCode):
        return UNKNOWN
    if isinstance(entity, DeclaredType) and length < len(path):
        entity = None
    arguments = passed(name.parts[length - 1].arguments or name.parts[-1].arguments, frame, scope)
    result = call(entity, path, arguments, frame, scope, name.line)
    return computed([argument.content for argument in arguments]) if result is None else select(result, path[length:])


def _called_on(name: tree.DottedName, method: Method, frame: Frame, scope: PlsqlScope) -> Content:
    owner = tree.CallArgument(None, tree.DottedName(name.parts[:-1], name.line))
    arguments = passed((owner, *(name.parts[-1].arguments or ())), frame, scope)
    return call_method(method, name.path, arguments, frame, scope, name.line)


def _element(content: Content, part: tree.NamePart, scope: PlsqlScope) -> Content:
    """A literal subscript picks its own text, and lists that one loop counter walks together stay in step."""
    match part.arguments:
        case None:
            return content
        case (tree.CallArgument(value=tree.Constant(text=subscript)),):
            return content.retexted(partial(texts.at_place, subscript=subscript))
        case (tree.CallArgument(value=tree.DottedName(parts=(tree.NamePart(name, None),))),):
            counter, _ = scope.find((name,)) or (None, 0)
            if isinstance(counter, VariableSlot) and counter.is_constant:
                return content.retexted(partial(texts.indexed_by, counter=counter))
    return content.retexted(partial(texts.at_place, subscript=None))


def _as_one_value(content: Content, name: tree.DottedName, slot: VariableSlot) -> Content:
    """A variable that may hold several texts holds the same one wherever a statement uses it."""
    if content.texts is None or len(content.texts) < 2:
        return content
    values = (argument.value for part in name.parts for argument in part.arguments or ())
    where = tuple(
        v.path if isinstance(v, tree.DottedName) else v.text if isinstance(v, tree.Constant) else v for v in values
    )
    fork = slot, name.path[-1], where, texts.unforked(content.texts)
    return content._replace(texts=frozenset(t._replace(choices=t.choices | {(fork, t.pieces)}) for t in content.texts))


def _is_method(content: Content, fields: Sequence[str]) -> bool:
    return fields[-1].upper() not in COLLECTION_METHODS and select(content, fields[:-1]).position(fields[-1]) is None


def _method_result(name: tree.DottedName, owner: Content, frame: Frame, scope: PlsqlScope) -> Content:
    if name.path[-1].upper() not in built_ins.BUILT_IN_METHODS:
        frame.gap(Reason.UNSUPPORTED, f"The method call {label(name)} is not followed.", name.line)
    return computed([owner, *(argument.content for argument in passed(name.parts[-1].arguments, frame, scope))])


def _kept_by_session(name: tree.DottedName, frame: Frame, scope: PlsqlScope) -> Content | None:
    if not session_state.is_read_by(name.path):
        return None
    arguments = subscripts_of(name, frame, scope)[-1]
    content = session_state.read(name.path, arguments, frame)
    is_schema = [key.upper() for each in arguments for key in each.keys] == ["USERENV", "CURRENT_SCHEMA"]
    return content._replace(texts=texts.literal(texts.OWN_SCHEMA)) if is_schema else content


def _undeclared(name: tree.DottedName, frame: Frame, scope: PlsqlScope) -> Content:
    path, inputs = name.path, frame.home.session.inputs
    if path[0].startswith(":") and (bind := inputs.get(path[0][1:].upper())):
        return Content(
            bind.origins, texts=texts.literal(texts.UnknownPiece(bind.label, bind.origins, path[0][1:].upper()))
        )
    if (kept := _kept_by_session(name, frame, scope)) is not None:
        return kept
    if len(path) == 1 and name.parts[0].arguments is None:
        if MARKER.fullmatch(path[0]):
            return pasted(path[0], frame)
        if path == ("USER",):
            return Content(texts=texts.literal(texts.OWN_SCHEMA))
        if is_users_function(path, scope) and not built_ins.is_keyword(path[0], scope.home.session.dialect):
            report_absent(path, frame, name.line)
        return UNKNOWN
    called = next((index for index, part in enumerate(name.parts) if part.arguments is not None), None)
    if called is None:
        # A sequence, or else a constant or function of a package that is not known.
        if path[-1].upper() in ("NEXTVAL", "CURRVAL"):
            scope.home.session.expression(".".join(f'"{part}"' for part in path), used := Trace(), name.line)
            frame.effects.add_trace(used)
        elif is_users_function(path, scope) and path[0][0] not in ":@" and path[0] != "SELF":
            report_absent(path, frame, name.line)
        return UNKNOWN
    function = path[: called + 1]
    arguments = [item for part in name.parts for item in passed(part.arguments, frame, scope)]
    if (result := frame.runtime.supplied(name, arguments, frame, scope)) is not None:
        return result
    if is_users_function(function, scope):
        report_absent(function, frame, name.line)
    if function[-1].upper() == "CONVERT" and scope.home.session.dialect.name == "tsql":
        function, arguments = ("CAST",), arguments[1:]
    return built_ins.function_result(function, [argument.content for argument in arguments])


def passed(arguments: Sequence[tree.CallArgument] | None, frame: Frame, scope: PlsqlScope) -> list[PassedArgument]:
    items = []
    for name, value, _, key in arguments or ():
        variable = value if isinstance(value, tree.DottedName) else None
        place = subscript(evaluate(key, frame, scope)) if key else None
        items.append(PassedArgument(name, evaluate(value, frame, scope), _family(value, frame, scope), variable, place))
    return items


def _family(expression: tree.Expression, frame: Frame, scope: PlsqlScope) -> str | None:
    match expression:
        case tree.Constant() if expression.text:
            return "number" if expression.is_number else "text"
        case tree.OperatorChain() if expression.operators:
            return {"||": "text", "*": "number", "/": "number"}.get(expression.operators[0])
        case tree.DottedName():
            entity, length = scope.find(expression.path) or (None, 0)
            if isinstance(entity, VariableSlot) and length == len(expression.parts):
                return None if expression.parts[-1].arguments else entity.layout.family
            return None if entity else _FAMILIES.get(built_ins.plain_name(expression.path))
    return None


def open_cursor(cursor: DeclaredCursor, arguments: Sequence[PassedArgument], frame: Frame) -> Content:
    """Its query is traced on each opening, with what its parameters and variables hold by then."""
    scope = frame.scope_for(cursor, cursor.scope, cursor.node.name)
    by_name = {argument.name.upper(): argument for argument in arguments if argument.name}
    for position, parameter in enumerate(cursor.node.parameters):
        argument = by_name.get(parameter.name.upper())
        if argument is None and position < len(arguments) and not arguments[position].name:
            argument = arguments[position]
        content = argument.content if argument else evaluate(parameter.default or tree.NULL, frame, cursor.scope)
        frame.write(frame.local(scope, parameter.name), content)
    frame.effects.events.append(CodeRun(cursor))
    mark = frame.effects.mark
    if scope.home is frame.home:
        row = run_sql(cursor.node.query, frame, scope)
    else:
        with scope.home.afresh():
            row = run_sql(cursor.node.query, frame, scope)
        frame.effects.extend(frame.effects.cut(mark).relined(lambda _: None))
    return conformed(row, frame.runtime.layout(cursor.node.returns, frame, cursor.scope).empty)
