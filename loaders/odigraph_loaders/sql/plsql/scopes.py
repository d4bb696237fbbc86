"""What the names in procedural code stand for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from odigraph.model import Operation
from odigraph_loaders.names import ObjectName, ResolvedTable, StoredCode
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.objects import SessionObjects
from odigraph_loaders.sql.plsql.contents import NULL, Content
from odigraph_loaders.sql.plsql.effects import Effects, no_effects
from odigraph_loaders.sql.plsql.sinks import Sinks
from odigraph_loaders.sql.plsql.symbols import new_symbol
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.session import Session
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.trace import Access, Table, ValueOrigin


class TypeLayout(NamedTuple):
    """A resolved type."""

    empty: Content = NULL
    """A new variable's content, which gives a record its field names."""
    is_collection: bool = False
    family: str | None = None
    """What tells overloads apart: "number", "text", "date", "boolean" or a declared type's name."""
    table: Table | None = None
    """The table of a %ROWTYPE."""
    object_type: "DeclaredType | None" = None
    """Whose methods it has, or its elements have."""


@dataclass(eq=False, slots=True)
class CodeContext:
    """The session and library that some code runs with. The lines of all code in one context count in one text."""

    session: Session
    library: "CodeLibrary"
    harvested: StoredCode | None = None

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Harvested code is shared by all callers, so one routine must not see what tracing another has shown."""
        objects = self.session.objects
        if self.harvested:
            self.session.objects = SessionObjects(objects.names, self.session.dialect)
        try:
            yield
        finally:
            self.session.objects = objects


@dataclass(eq=False, slots=True)
class VariableSlot:
    """A variable."""

    layout: TypeLayout = field(default_factory=TypeLayout)
    is_constant: bool = False
    package: "DeclaredPackage | None" = None
    row_of: Table | None = None
    """This is set for a trigger's new row: what is assigned to it goes into that table."""
    symbol: Table = field(default_factory=new_symbol)


@dataclass(eq=False, slots=True)
class DeclaredCursor:
    node: tree.Cursor
    scope: "PlsqlScope"
    row: VariableSlot = field(default_factory=VariableSlot)


@dataclass(eq=False, slots=True)
class DeclaredType:
    node: tree.Type
    scope: "PlsqlScope"
    layout: TypeLayout | None = None
    body: "DeclaredPackage | None" = None


class RoutineSummary(NamedTuple):
    """What a routine does, in terms of symbols for its parameters and for the outer variables that it reads."""

    effects: Effects
    reads: dict[VariableSlot, Content]
    """The shape that each outer variable had."""
    writes: dict[VariableSlot, Content]
    """OUT parameters and outer variables, when it returns."""
    touched: dict[VariableSlot, Content]
    """All that outer variables held meanwhile, which is what a caller's handler may see."""
    result: Content | None
    returns: bool
    wants_text: frozenset[Table]
    """The symbols whose text it runs or hands back."""
    sinks: Sinks
    """A routine that is a job keeps here the flows that start at symbols. They are not among its `effects`."""
    used: tuple[ValueOrigin, ...] = ()
    """The symbols that have sinks."""


@dataclass(eq=False, slots=True)
class DeclaredRoutine:
    node: tree.Routine
    scope: "PlsqlScope"
    job: str | None = None
    """Its node id, if it is a job of its own in the graph."""
    specification: tree.Routine | None = None
    """It may give defaults that the body does not repeat."""
    parameters: tuple[VariableSlot, ...] | None = None
    summaries: dict[tuple[object, frozenset[Table]], list[RoutineSummary]] = field(default_factory=dict)
    """The summaries go by the shapes of its arguments, and the symbols whose texts they include."""


@dataclass(eq=False, slots=True)
class DeclaredPackage:
    """A package, or the body of an object type. `members` is None until it is first used."""

    name: str
    scope: "PlsqlScope"
    specification: tree.Package | None = None
    body: tree.Package | None = None
    members: "PlsqlScope | None" = None
    values: dict[VariableSlot, Content] = field(default_factory=dict)
    """All that each variable may hold, where no assignment is in sight."""
    initialisation: Effects = field(default_factory=no_effects)


@dataclass(eq=False, slots=True)
class DeclaredTrigger:
    node: tree.Trigger
    scope: "PlsqlScope"


Entity = (
    VariableSlot
    | DeclaredCursor
    | DeclaredType
    | DeclaredPackage
    | list[DeclaredRoutine]
    | tree.ErrorCode
    | tree.Wrapped
)
Unit = DeclaredRoutine | DeclaredPackage | DeclaredTrigger | tree.Wrapped


@dataclass(eq=False, slots=True)
class CodeLibrary:
    """The stored code that a run has created in one database, or that one harvested unit defines."""

    variables: dict[str, Entity] = field(default_factory=dict)
    """The client's bind variables and the connection's user variables."""
    untraced: dict[Unit, None] = field(default_factory=dict)
    """Code that was defined and has not been traced on its own yet."""
    entities: dict[str, dict[str | None, Entity]] = field(default_factory=dict)
    """The definitions by name and then by schema, both in upper case."""

    def find(self, name: ObjectName, current_schema: str | None) -> Entity | None:
        by_schema = self.entities.get(name.name.upper())
        if not by_schema:
            return None
        schema = name.schema or current_schema
        if found := by_schema.get(schema and schema.upper()) or by_schema.get(None):
            return found
        return next(iter(by_schema.values())) if not name.schema and len(by_schema) == 1 else None


@dataclass(eq=False, slots=True)
class PlsqlScope:
    """The names that one block, routine or package declares. Its parent is the one around it."""

    home: CodeContext
    schema: str | None = None
    """The owner of stored code, where its name gives one."""
    parent: "PlsqlScope | None" = None
    label: str | None = None
    """The block label, routine or package by which its names can be qualified."""
    entities: dict[str, Entity] = field(default_factory=dict)
    """The entities go by name in upper case."""
    receiver: VariableSlot | None = None
    """In a method, this is SELF. Its attributes can be named without it."""

    def child(self, label: str | None = None) -> "PlsqlScope":
        return PlsqlScope(self.home, self.schema, self, label and label.upper())

    def find(self, path: Path) -> tuple[Entity, int] | None:
        """Returns the entity that the path starts with, and how many parts name it."""
        first = path[0].upper()
        scope: PlsqlScope | None = self
        while scope is not None:
            if (entity := scope.entities.get(first)) is not None:
                return entity, 1
            if scope.label == first and len(path) > 1 and (entity := scope.entities.get(path[1].upper())) is not None:
                return entity, 2
            if scope.receiver and scope.receiver.layout.empty.position(first) is not None:
                return scope.receiver, 0
            scope = scope.parent
        return None

    def table(self, path: Path) -> ResolvedTable:
        name = object_name(path)
        return self.home.session.table(name._replace(schema=name.schema or self.schema))

    def access(self, path: Path, operation: Operation, line: int | None, columns: Iterable[str] = ()) -> Access:
        found = self.table(path)
        access = Access(found.table, operation, line, frozenset(columns))
        return access._replace(naming=found.naming, through=found.through, confidence=found.confidence)

    def add_routine(self, routine: DeclaredRoutine) -> None:
        key = routine.node.name[-1].upper()
        known = self.entities.get(key)
        self.entities[key] = with_overload(known if isinstance(known, list) else [], routine)

    def routines(self) -> list[DeclaredRoutine]:
        found = [routine for entity in self.entities.values() if isinstance(entity, list) for routine in entity]
        return sorted(found, key=lambda routine: routine.node.line)


def with_overload(overloads: list[DeclaredRoutine], routine: DeclaredRoutine) -> list[DeclaredRoutine]:
    """A body takes the place of its specification."""
    names = [parameter.name.upper() for parameter in routine.node.parameters]
    for other in overloads:
        if other.node.body is None and [parameter.name.upper() for parameter in other.node.parameters] == names:
            routine.specification = other.node
    kept = [
        other
        for other in overloads
        if other.node.body is not None or [parameter.name.upper() for parameter in other.node.parameters] != names
    ]
    return [*kept, routine]
