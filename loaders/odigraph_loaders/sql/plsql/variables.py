"""Finding what a name stands for, and reading and assigning variables."""

import re
from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.contents import NONE, Content, Origins, conformed, either, through, whole_tables
from odigraph_loaders.sql.plsql.effects import Uses
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.scopes import Entity, Layout, Package, Scope, Slot
from odigraph_loaders.sql.plsql.symbols import is_symbolic
from odigraph_loaders.sql.plsql.texts import NULL_TEXT, Hole
from odigraph_loaders.trace import MARKER, Access, Origin, Table, TracedFlow

_AROUND_MARKERS = re.compile(f"({MARKER.pattern})", MARKER.flags)
_SUBSCRIPT_METHODS = ("FIRST", "LAST", "NEXT", "PRIOR")
COLLECTION_METHODS = ("COUNT", "LIMIT", "EXISTS", *_SUBSCRIPT_METHODS)


def resolve(path: Path, frame: Frame, scope: Scope, link: str | None = None) -> tuple[Entity, int] | None:
    """The entity that the path starts with, and how many parts name it."""
    if not link and (found := scope.find(path)):
        return found
    if path[0].startswith(":"):
        # Teradata and Snowflake put a colon before a local variable.
        return scope.find((path[0][1:], *path[1:])) if scope.home.session.dialect.name != "oracle" else None
    # The longest name comes first, since a schema may be called as a routine is.
    for entity, length in reversed(list(scope.home.library.find(path, link, scope))):
        if not isinstance(entity, Package):
            return entity, length
        if length < len(path) and (member := frame.runtime.members(entity).entities.get(path[length].upper())):
            return member, length + 1
    return None


def select(content: Content, fields: Sequence[str]) -> Content:
    """Follows field names and the methods of collections."""
    for name in fields:
        if content.position(name) is None and name.upper() in COLLECTION_METHODS:
            return Content(content.keys if name.upper() in _SUBSCRIPT_METHODS else NONE, content.shaping)
        content = content.field(name)
    return content


def read_field(content: Content, fields: Sequence[str], frame: Frame, line: int) -> Content:
    """A record of an unknown type has its query's names, which need not be those that the code uses."""
    for depth, name in enumerate(fields):
        row = select(content, fields[:depth])
        if row.ordered and row.position(name) is None and name.upper() not in COLLECTION_METHODS:
            return _by_table(row, frame, line)
    return select(content, fields)


def pasted(text: str, frame: Frame) -> Content:
    """A string or a word, in which ODI may paste the values that markers stand for."""
    inputs = frame.home.session.inputs
    pieces: list[str | Hole] = list(_AROUND_MARKERS.split(text)) if inputs else [text]
    for position in range(1, len(pieces), 2):
        word = str(pieces[position]).upper()
        if word in inputs:
            pieces[position] = Hole(inputs[word].label, inputs[word].origins, word)
    (whole,) = possible = texts.literal(*pieces)
    origins = NONE.union(*(hole.origins for hole in texts.holes(possible)))
    return Content(origins if len(whole.pieces) == 1 else through(origins), texts=possible)


def reports_marker_as_code(text: str, frame: Frame, line: int) -> bool:
    found = list(texts.holes(pasted(text, frame).texts or ()))
    for hole in found:
        frame.gap(Reason.UNRESOLVED_VARIABLE, f"{hole.label} is pasted into code, and has no known value.", line)
        frame.effects.events.append(Uses(frozenset(), frozenset({hole.marker or ""})))
    return bool(found)


def assign(
    path: Path,
    content: Content,
    frame: Frame,
    scope: Scope,
    line: int,
    *,
    keys: Origins | None = None,
    source: str | None = None,
) -> None:
    """With `keys`, the origins of its subscripts, it is one element that changes and the others stay."""
    slot, length = resolve(path, frame, scope) or (None, 0)
    if slot is None and path[0][0] in ":@":
        slot, length = scope.home.library.variables.setdefault(path[0].upper(), Slot()), 1
    if not isinstance(slot, Slot):
        if content.all_origins and not reports_marker_as_code(".".join(path), frame, line):
            detail = f"A value is assigned to {'.'.join(path)}, whose declaration was not found."
            frame.gap(Reason.UNKNOWN_ROUTINE, detail, line)
        if len(path) > 1 or slot is not None:
            return
        slot, length = frame.local(scope, path[0]), 1
    content = content._replace(origins=content.origins | frame.conditions)
    if slot.row_of:
        row = Content().with_field(path[length], content) if length < len(path) else content
        _write_row(slot.row_of, row, frame, line, source)
    elif length == len(path) and keys is None:
        frame.write(slot, conformed(content, slot.layout.empty))
    else:
        is_element = keys is not None and slot not in frame.swept
        updated = _updated(old := frame.read(slot), path[length:], content, is_element=is_element)
        frame.write(slot, updated._replace(keys=old.keys | updated.keys | (keys or NONE)))


def _write_row(table: Table, row: Content, frame: Frame, line: int, source: str | None) -> None:
    """What a trigger puts into its new row goes into the table."""
    for column, content in row.fields or ():
        if column and content.origins != {Origin(table, column)}:
            frame.effects.flows.extend(
                TracedFlow(origin, table, column, line, source) for origin in content.all_origins
            )
            write = Access(table, Operation.UPDATE, line, frozenset({column}))
            frame.effects.events.append(write)
            frame.shape_writes([write], content.all_shaping)


def _updated(old: Content, fields: Sequence[str], content: Content, *, is_element: bool) -> Content:
    if fields:
        position = old.position(fields[0])
        inner = old.field(fields[0]) if position is None else (old.fields or ())[position].content
        if position is None and old.texts == NULL_TEXT:
            inner = inner._replace(texts=NULL_TEXT)
        return old.with_field(fields[0], _updated(inner, fields[1:], content, is_element=is_element))
    content = conformed(content, old) if content.fields is not None else content
    # An empty collection has no element whose text could be NULL.
    return either(_without_null(old, content), content) if is_element else content


def _without_null(old: Content, content: Content) -> Content:
    if old.texts == NULL_TEXT:
        return old._replace(texts=content.texts)
    if old.fields and content.fields and len(old.fields) == len(content.fields):
        pairs = zip(old.fields, content.fields, strict=True)
        return old._replace(fields=tuple(a._replace(content=_without_null(a.content, b.content)) for a, b in pairs))
    return old


def received(targets: Sequence[Path], row: Content, frame: Frame, scope: Scope, line: int) -> list[Content]:
    """What each target of an INTO receives."""
    width = len(row.fields or ()) if row.ordered else None
    if len(targets) > 1:
        if width == len(targets):
            return row.columns()
    else:
        slot, length = resolve(targets[0], frame, scope) or (None, 0)
        layout = slot.layout if isinstance(slot, Slot) else Layout()
        declared = select(layout.empty, targets[0][length:])
        wanted = len(declared.fields or ()) if declared.ordered else None
        if width == 1 and (wanted != 1 or row.at(0).fields):
            return [row.at(0)]
        # A record of an unknown type takes the query's names, unless a star stands for another table's.
        is_other_row = layout.table and any(star.table != layout.table for star in whole_tables(row.origins))
        if wanted == width if wanted else (layout.is_collection or not layout.family) and not is_other_row:
            return [row]
    return [_by_table(row, frame, line)] * len(targets)


def _by_table(row: Content, frame: Frame, line: int) -> Content:
    """Positions are unknown, so no column can be named."""
    if row.fields or not all(map(is_symbolic, row.origins)):
        frame.gap(Reason.UNKNOWN_COLUMNS, "Which column goes into which variable is not known.", line)
    origins = through(origin._replace(column=None) for origin in row.all_origins)
    return Content(origins, row.all_shaping)
