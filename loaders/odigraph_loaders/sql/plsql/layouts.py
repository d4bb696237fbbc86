"""Declared types: which fields a record has, and in which order."""

from collections.abc import Sequence

from odigraph.model import Operation
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql.contents import NULL, Content, Field, record
from odigraph_loaders.sql.plsql.effects import Anchor
from odigraph_loaders.sql.plsql.expressions import open_cursor
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.routes import select
from odigraph_loaders.sql.plsql.scopes import Cursor, Layout, Scope, Slot, Type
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


def layout_of(declared: tree.TypeName | Type | None, frame: Frame, scope: Scope) -> Layout:
    if declared is None:
        return Layout()
    if isinstance(declared, Type):
        if declared.layout is None:
            declared.layout = Layout()  # A type may refer to itself.
            declared.layout = _defined(declared, frame)
        return declared.layout
    path = declared.path
    if not declared.anchor and (family := _FAMILIES.get(".".join(path).upper())):
        return Layout(family=family)
    entity, length = resolve(path, frame, scope) or (None, 0)
    if isinstance(entity, Type):
        return layout_of(entity, frame, scope)
    if isinstance(entity, Slot) and declared.anchor:
        return entity.layout if length == len(path) else Layout(select(entity.layout.empty, path[length:]))
    if isinstance(entity, Cursor):
        mark = frame.effects.mark
        row = open_cursor(entity, (), frame)
        frame.effects.cut(mark)
        return Layout(record((field.name, NULL) for field in row.fields or ()) if row.ordered else NULL)
    if declared.anchor == "ROWTYPE":
        columns = _anchored(path, None, frame, scope)
        empty = record((column, NULL) for column in columns) if columns else NULL
        return Layout(empty, table=scope.table(path).table)
    if declared.anchor and len(path) > 1:
        _anchored(path[:-1], path[-1], frame, scope)
    return Layout()


def _anchored(path: Path, column: str | None, frame: Frame, scope: Scope) -> Sequence[str] | None:
    if MARKER.search(".".join(path)):
        return None
    columns = scope.table(path).columns
    # An undescribed name before %TYPE may as well be a package as a table.
    if columns or (column is None and scope.home.session.dialect.name == "oracle"):
        frame.effects.events.append(Anchor(scope.access(path, Operation.SELECT, None, [column] if column else [])))
    return columns


def _defined(declared: Type, frame: Frame) -> Layout:
    node, scope = declared.node, declared.scope
    base, name = layout_of(node.base, frame, scope), node.name[-1].upper()
    if node.fields is None:
        return Layout(base.empty, True, name, base.table, base.object_type) if node.is_collection else base
    own = tuple(Field(field.name, layout_of(field.type, frame, scope).empty) for field in node.fields)
    return Layout(Content(fields=(base.empty.fields or ()) + own, ordered=True), family=name, object_type=declared)


def unknown(empty: Content) -> Content:
    """A value of the same type that is not known to be NULL."""
    return empty._replace(texts=None, fields=empty.fields and tuple(Field(n, unknown(c)) for n, c in empty.fields))
