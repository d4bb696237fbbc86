"""Stored code: what a run has created, and what was harvested."""

from collections.abc import Iterator

from odigraph.ids import node_id
from odigraph.model import Kind
from odigraph_loaders.names import ObjectName, StoredCode
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql.scopes import (
    CodeContext,
    CodeLibrary,
    DeclaredPackage,
    DeclaredRoutine,
    DeclaredTrigger,
    DeclaredType,
    Entity,
    PlsqlScope,
    Unit,
)
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.sql.script.splitter import split
from odigraph_loaders.sql.session import Session
from odigraph_loaders.sql.syntax.source import object_name

Stored = tree.Routine | tree.Package | tree.Type | tree.Trigger | tree.Wrapped


def routine_id(code: StoredCode, member: str | None = None) -> str:
    return node_id(Kind.ROUTINE, code.database, code.schema, code.job_name or code.name, *([member] if member else []))


def signature(routine: tree.Routine) -> tuple[str, ...]:
    """Returns what tells a function's overloads apart, in the databases where each is created on its own."""
    given = (parameter for parameter in routine.parameters if parameter.mode != "out")
    return tuple(".".join(each.type.path) if each.type else each.name for each in given)


def define(node: Stored, home: CodeContext, current_schema: str | None) -> None:
    """Adds a routine, package, type or trigger to the library of its home."""
    name, library = object_name(node.name), home.library
    # Harvested code has names that already know its owner.
    scope = PlsqlScope(home, None if home.harvested else name.schema or current_schema, entities=library.variables)
    schema = scope.schema and scope.schema.upper()
    by_schema = library.entities.setdefault(name.name.upper(), {})
    known = by_schema.get(schema) or by_schema.get(None)
    unit: Unit
    match node:
        case tree.Type():
            by_schema[schema] = DeclaredType(node, scope)
            return
        case tree.Trigger():
            unit = DeclaredTrigger(node, scope)
            if node.table and not node.disabled:
                home.session.objects.intercept(object_name(node.table), node.events)
        case tree.Routine():
            unit = DeclaredRoutine(node, scope, routine_id(home.harvested) if home.harvested else None)
            can_overload = home.session.dialect.name not in ("oracle", "tsql")
            others = known if can_overload and isinstance(known, list) else []
            by_schema[schema] = [*(r for r in others if signature(r.node) != signature(node)), unit]
        case tree.Package():
            unit = DeclaredPackage(name.name, scope)
            if isinstance(known, DeclaredPackage):
                unit.specification, unit.body = known.specification, known.body
                library.untraced.pop(known, None)
            if node.is_body:
                unit.body = node
            else:
                unit.specification = node
            if isinstance(known, DeclaredType):
                known.body = unit
            else:
                by_schema[schema] = unit
        case tree.Wrapped():
            by_schema[schema] = unit = node
    library.untraced[unit] = None


def find_stored(path: Path, link: str | None, scope: PlsqlScope) -> Iterator[tuple[list[Entity], int]]:
    """Yields the definitions of the unit that each number of leading parts names, the longest first."""
    for length in range(min(len(path), 3), 0, -1):
        name = object_name(path[:length], link)
        if (name.schema or "").startswith(("DBMS_", "UTL_")):
            continue  # A routine may share its name with the supplied one that it calls.
        if not link and (entity := scope.home.library.find(name, scope.schema)) is not None:
            yield [entity], length
        elif code := scope.home.session.objects.names.stored_code(name):
            found = (harvested(each).library.find(ObjectName(each.name), None) for each in (code, *code.rivals))
            yield [entity for entity in found if entity is not None], length


def routines_of(unit: Unit) -> list[DeclaredRoutine]:
    """Returns the unit's routines that have a body. A package has none until it has been initialised."""
    members = unit.members.routines() if isinstance(unit, DeclaredPackage) and unit.members else []
    return [routine for routine in ([unit] if isinstance(unit, DeclaredRoutine) else members) if routine.node.body]


def harvested(code: StoredCode) -> CodeContext:
    """Parses a harvested unit, once. Its routines keep their summaries, which every Tracer then shares."""
    home: CodeContext = code.parsed.get(None, lambda: _parsed(code))
    return home


def _parsed(code: StoredCode) -> CodeContext:
    client, session = Client(), Session(code.names, code.dialect)
    session.inputs = client.inputs
    home = CodeContext(session, CodeLibrary(), code)
    for statement in split(code.text, session.dialect, client):
        if isinstance(statement, Stored):
            define(statement, home, None)
    return home
