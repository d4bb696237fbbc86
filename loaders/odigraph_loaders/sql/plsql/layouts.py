"""Declared types: which fields a record has, and in which order."""

from collections.abc import Sequence

from odigraph.model import Operation
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql.contents import NULL, Content, RecordField, record
from odigraph_loaders.sql.plsql.effects import TypeAnchor
from odigraph_loaders.sql.plsql.expressions import open_cursor
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.routes import select
from odigraph_loaders.sql.plsql.scopes import DeclaredCursor, DeclaredType, PlsqlScope, TypeLayout, VariableSlot
from odigraph_loaders.sql.plsql.variables import resolve
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import MARKER

_NUMBERS = "NUMBER NUMERIC DECIMAL INTEGER INT SMALLINT BIGINT FLOAT REAL PLS_INTEGER BINARY_INTEGER BINARY_DOUBLE"
_FAMILIES = {
    **dict.fromkeys(_NUMBERS.split(), "number"),
    **dict.fromkeys(["VARCHAR2", "VARCHAR", "NVARCHAR2", "CHAR", "NCHAR", "CLOB", "STRING", "TEXT"], "text"),
    **dict.fromkeys(["DATE", "TIMESTAMP"], "date"),
    "BOOLEAN": "boolean",
}


def layout_of(declared: tree.TypeName | DeclaredType | None, frame: Frame, scope: PlsqlScope) -> TypeLayout:
    if declared is None:
        return TypeLayout()
    if isinstance(declared, DeclaredType):
        if declared.layout is None:
            declared.layout = TypeLayout()  # A type may refer to itself.
            declared.layout = _defined(declared, frame)
        return declared.layout
    path = declared.path
    if not declared.anchor and (family := _FAMILIES.get(".".join(path).upper())):
        return TypeLayout(family=family)
    entity, length = resolve(path, frame, scope) or (None, 0)
    if isinstance(entity, DeclaredType):
        return layout_of(entity, frame, scope)
    if isinstance(entity, VariableSlot) and declared.anchor:
        return entity.layout if length == len(path) else TypeLayout(select(entity.layout.empty, path[length:]))
    if isinstance(entity, DeclaredCursor):
        mark = frame.effects.mark
        row = open_cursor(entity, (), frame)
        frame.effects.cut(mark)
        return TypeLayout(record((field.name, NULL) for field in row.fields or ()) if row.ordered else NULL)
    if declared.anchor == "ROWTYPE":
        columns = _anchored(path, None, frame, scope)
        empty = record((column, NULL) for column in columns) if columns else NULL
        return TypeLayout(empty, table=scope.table(path).table)
    if declared.anchor and len(path) > 1:
        _anchored(path[:-1], path[-1], frame, scope)
    return TypeLayout()


def _anchored(path: Path, column: str | None, frame: Frame, scope: PlsqlScope) -> Sequence[str] | None:
    if MARKER.search(".".join(path)):
        return None
    columns = scope.table(path).columns
    # An undescribed name before %TYPE may as well be a package as a table.
    if columns or (column is None and scope.home.session.dialect.name == "oracle"):
        frame.effects.events.append(TypeAnchor(scope.access(path, Operation.SELECT, None, [column] if column else [])))
    return columns


def _defined(declared: DeclaredType, frame: Frame) -> TypeLayout:
    node, scope = declared.node, declared.scope
    base, name = layout_of(node.base, frame, scope), node.name[-1].upper()
    if node.fields is None:
        return TypeLayout(base.empty, True, name, base.table, base.object_type) if node.is_collection else base
    own = tuple(RecordField(field.name, layout_of(field.type, frame, scope).empty) for field in node.fields)
    return TypeLayout(Content(fields=(base.empty.fields or ()) + own, ordered=True), family=name, object_type=declared)


def unknown(empty: Content) -> Content:
    """Returns a value of the same type that is not known to be NULL."""
    return empty._replace(
        texts=None, fields=empty.fields and tuple(RecordField(n, unknown(c)) for n, c in empty.fields)
    )
