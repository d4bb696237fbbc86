"""Finding what a name stands for, and reading and assigning variables."""

import re
from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.contents import NONE, Content, conformed, either_keys, through, whole_tables
from odigraph_loaders.sql.plsql.effects import NodeUses
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.library import find_stored
from odigraph_loaders.sql.plsql.routes import (
    COLLECTION_METHODS,
    Route,
    Subscripts,
    route_of,
    select,
    subscript,
    updated,
)
from odigraph_loaders.sql.plsql.scopes import (
    DeclaredPackage,
    DeclaredType,
    Entity,
    PlsqlScope,
    TypeLayout,
    VariableSlot,
)
from odigraph_loaders.sql.plsql.symbols import is_symbolic
from odigraph_loaders.sql.plsql.texts import UnknownPiece
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import MARKER, Access, Table, TracedFlow, ValueOrigin

_AROUND_MARKERS = re.compile(f"({MARKER.pattern})", MARKER.flags)


def resolve(path: Path, frame: Frame, scope: PlsqlScope, link: str | None = None) -> tuple[Entity, int] | None:
    """Returns the entity that the path starts with, and how many parts name it."""
    if not link and (found := scope.find(path)):
        return found
    if path[0].startswith(":"):
        # Teradata and Snowflake put a colon before a local variable.
        return scope.find((path[0][1:], *path[1:])) if scope.home.session.dialect.name != "oracle" else None
    # The longest name comes first, since a schema may be called as a routine is.
    for definitions, length in find_stored(path, link, scope):
        if meanings := [meaning for each in definitions if (meaning := _within(each, path, length, frame))]:
            # The routines of rival definitions are all followed, as overloads that cannot be told apart are.
            routines = [routine for entity, _ in meanings if isinstance(entity, list) for routine in entity]
            return routines or meanings[0][0], meanings[0][1]
    return None


def _within(unit: Entity, path: Path, length: int, frame: Frame) -> tuple[Entity, int] | None:
    """Returns the member that the path goes on to name, or else the unit itself. A package alone means nothing."""
    owner = unit.body if isinstance(unit, DeclaredType) else unit
    members = frame.runtime.members(owner).entities if isinstance(owner, DeclaredPackage) and length < len(path) else {}
    if members and (member := members.get(path[length].upper())):
        return member, length + 1
    return None if isinstance(unit, DeclaredPackage) else (unit, length)


def subscripts_of(name: tree.DottedName, frame: Frame, scope: PlsqlScope) -> Subscripts:
    is_oracle = scope.home.session.dialect.name == "oracle"
    found = []
    for part in name.parts:
        own = [subscript(frame.runtime.evaluate(argument.value, frame, scope)) for argument in part.arguments or ()]
        # Elsewhere, several may be the bounds of a slice.
        found.append(own if is_oracle or len(own) < 2 else [each._replace(keys=()) for each in own])
    return found


def read_part(content: Content, route: Route, frame: Frame, line: int) -> Content:
    """A record of an unknown type has its query's names, which need not be those that the code uses."""
    for step in route:
        if isinstance(step, str) and content.position(step) is None:
            if step.upper() in COLLECTION_METHODS:
                return select(content, (step,))
            if content.ordered:
                return _by_table(content, frame, line)
        content = select(content, (step,))
    return content


def pasted(text: str, frame: Frame) -> Content:
    """Evaluates a string or a word, in which ODI may paste the values that markers stand for."""
    inputs = frame.home.session.inputs
    pieces: list[str | UnknownPiece] = list(_AROUND_MARKERS.split(text)) if inputs else [text]
    for position in range(1, len(pieces), 2):
        word = str(pieces[position]).upper()
        if word in inputs:
            pieces[position] = UnknownPiece(inputs[word].label, inputs[word].origins, word)
    (whole,) = possible = texts.literal(*pieces)
    origins = NONE.union(*(hole.origins for hole in texts.holes(possible)))
    return Content(origins if len(whole.pieces) == 1 else through(origins), texts=possible)


def reports_marker_as_code(text: str, frame: Frame, line: int) -> bool:
    found = list(texts.holes(pasted(text, frame).texts or ()))
    for hole in found:
        frame.gap(Reason.UNRESOLVED_VARIABLE, f"{hole.label} is pasted into code, and has no known value.", line)
        frame.effects.events.append(NodeUses(frozenset(), frozenset({hole.marker or ""})))
    return bool(found)


def assign(
    path: Path,
    content: Content,
    frame: Frame,
    scope: PlsqlScope,
    line: int,
    *,
    subscripts: Subscripts = (),
    source: str | None = None,
) -> None:
    slot, length = resolve(path, frame, scope) or (None, 0)
    if slot is None and path[0][0] in ":@":
        slot, length = scope.home.library.variables.setdefault(path[0].upper(), VariableSlot()), 1
    if not isinstance(slot, VariableSlot):
        if content.all_origins and not reports_marker_as_code(".".join(path), frame, line):
            detail = f"A value is assigned to {'.'.join(path)}, whose declaration was not found."
            frame.gap(Reason.UNKNOWN_ROUTINE, detail, line)
        if len(path) > 1 or slot is not None:
            return
        slot, length = frame.local(scope, path[0]), 1
    content, route = content.depending_on(frame.conditions), route_of(path, subscripts, length)
    if slot.row_of:
        row = Content().with_field(path[length], content) if length < len(path) else content
        write_row(slot.row_of, row, frame, line, source)
    elif not route:
        frame.write(slot, conformed(content, slot.layout.empty))
    else:
        old = frame.read(slot)
        if slot in frame.swept:
            new = updated(old.inner(), path[length:], content).unplaced()
            frame.write(slot, new._replace(keys=either_keys(old.keys, (NONE, *new.keys))))
            return
        if slot.layout.table and not slot.layout.empty.ordered and old.ordered and length < len(path):
            # The fields have the names of a query's columns, which need not be those of the table.
            old = old if old.position(path[length]) is not None else _by_table(old, frame, line)
        frame.write(slot, updated(old, route, content))


def write_row(table: Table, row: Content, frame: Frame, line: int, source: str | None) -> None:
    """What a trigger puts into its new row, or code into a row's LOB, goes into the table."""
    for column, content in row.fields or ():
        if column and content.origins != {ValueOrigin(table, column)}:
            frame.effects.flows.extend(
                TracedFlow(origin, table, column, line, source) for origin in content.all_origins
            )
            write = Access(table, Operation.UPDATE, line, frozenset({column}))
            frame.effects.events.append(write)
            frame.shape_writes([write], content.all_shaping)


def received(targets: Sequence[Path], row: Content, frame: Frame, scope: PlsqlScope, line: int) -> list[Content]:
    """Returns what each target of an INTO receives."""
    width = len(row.fields or ()) if row.ordered else None
    if len(targets) > 1:
        if width == len(targets):
            return row.columns()
    else:
        slot, length = resolve(targets[0], frame, scope) or (None, 0)
        layout = slot.layout if isinstance(slot, VariableSlot) else TypeLayout()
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
