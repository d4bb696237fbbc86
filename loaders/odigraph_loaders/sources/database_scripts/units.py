"""Puts the scripts' stored code together into units, and makes them known to the catalog."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

from odigraph.iterables import grouped
from odigraph_loaders.lookups import Memo, SharedLookups
from odigraph_loaders.names import UNKNOWN_SCHEMA, StoredCode
from odigraph_loaders.resolving.catalog import PUBLIC, Catalog
from odigraph_loaders.resolving.connection import code_key
from odigraph_loaders.resolving.tracked_names import TrackedNames
from odigraph_loaders.sources.database_scripts.locations import Locator
from odigraph_loaders.sources.database_scripts.rivals import LocatedObject, in_force
from odigraph_loaders.sources.database_scripts.triggers import TableTrigger, Triggers
from odigraph_loaders.sql.plsql.library import routine_id, signature
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.trace import dataset_id


class CodeDefinition(NamedTuple):
    """One definition of a routine, package, type or trigger."""

    code: StoredCode
    parts: tuple[LocatedObject, ...]
    """A specification and a body, or a function's overloads, in the order of the code's text."""
    starts: tuple[int, ...]
    """The line of the code's text on which each part starts."""
    disabled: bool
    rival_files: tuple[str, ...]
    """The files that define it differently, if there are any."""

    @property
    def trigger(self) -> tree.Trigger | None:
        node = self.parts[0].entry.node
        return node if isinstance(node, tree.Trigger) else None

    def place_of(self, line: int) -> tuple[str, int]:
        """Returns the file and line that a line of the code's text is from."""
        index = max(bisect_right(self.starts, line) - 1, 0)
        return self.parts[index].file, self.parts[index].entry.line + line - self.starts[index]


def declare_code(objects: Sequence[LocatedObject], catalog: Catalog, locator: Locator) -> list[list[CodeDefinition]]:
    """Gives each object's definitions."""
    by_object = grouped(objects, lambda item: (item.identity, _trigger_key(item)))
    uses = Counter(identity for identity, _ in by_object)
    units = []
    for (identity, trigger), items in by_object.items():
        name = items[-1].entry.name.name
        job_name = (
            f"{name} (trigger{trigger and ' on '}{trigger})" if trigger is not None and uses[identity] > 1 else None
        )
        units.append(_definitions(items, job_name))
    callable_ = [
        own[0].code._replace(rivals=tuple(each.code for each in own[1:])) for own in units if not own[0].trigger
    ]
    ignore_case = [own[0].parts[0].dialect.ignores_case for own in units if not own[0].trigger]
    for code, ignores_case in zip(callable_, ignore_case, strict=True):
        catalog.stored_code[code_key(*code[:3], ignores_case=ignores_case)] = code
    for code, ignores_case in zip(callable_, ignore_case, strict=True):
        for schema in () if code.schema else (PUBLIC, *locator.schemas(code.database)):  # Only its name is known.
            key = code_key(code.database, schema, code.name, ignores_case=ignores_case)
            if key not in catalog.stored_code or not catalog.stored_code[key].schema:
                catalog.stored_code[key] = code
    _declare_namesakes([own for own in units if _is_called_by_name(own[0])], catalog)
    return units


def _is_called_by_name(unit: CodeDefinition) -> bool:
    """A function's name may as well be a column's or a built-in's."""
    node = unit.parts[0].entry.node
    is_procedure = isinstance(node, tree.Routine) and node.returns is None
    return bool(unit.code.schema) and (is_procedure or isinstance(node, tree.Package))


def _declare_namesakes(units: Sequence[list[CodeDefinition]], catalog: Catalog) -> None:
    """A call that its own schema cannot answer follows the units of that name in the others."""
    by_name = grouped(chain.from_iterable(units), lambda unit: (unit.code.database, unit.parts[0].identity[2]))
    for own in by_name.values():
        first, *rivals = (unit.code._replace(parsed=Memo(), is_disputed=True, is_namesake=True) for unit in own)
        key = code_key(first.database, UNKNOWN_SCHEMA, first.name, ignores_case=own[0].parts[0].dialect.ignores_case)
        catalog.stored_code[key] = first._replace(rivals=tuple(rivals))


def _trigger_key(item: LocatedObject) -> str | None:
    """Triggers have names of their own, apart from routines'. In PostgreSQL each table's triggers have."""
    node = item.entry.node
    if not isinstance(node, tree.Trigger):
        return None
    return node.table[-1] if node.table and item.dialect.name == "postgres" else ""


def _definitions(items: Sequence[LocatedObject], job_name: str | None) -> list[CodeDefinition]:
    by_part = grouped(items, _part)
    choices = [in_force(by_part[part]) for part in sorted(by_part)]
    disputed = [item for own in choices if len(own) > 1 for item in own]
    versions = {}
    for item in disputed or choices[-1]:
        parts = tuple(_nearest(item, own) for own in choices)
        versions[tuple(part.file for part in parts)] = parts
    return [_unit(parts, job_name, tuple(item.file for item in disputed)) for parts in versions.values()]


def _part(item: LocatedObject) -> tuple[str, ...]:
    node = item.entry.node
    if isinstance(node, tree.Routine) and item.dialect.name in ("postgres", "db2", "snowflake"):
        return "overload", *signature(node)
    return ("body",) if isinstance(node, tree.Wrapped) or (isinstance(node, tree.Package) and node.is_body) else ()


def _nearest(item: LocatedObject, choices: Sequence[LocatedObject]) -> LocatedObject:
    """A body goes with the specification in its own file, or else in the most similar path."""
    return max(choices, key=lambda choice: SequenceMatcher(None, choice.file, item.file).ratio())


def _unit(parts: tuple[LocatedObject, ...], job_name: str | None, rival_files: tuple[str, ...]) -> CodeDefinition:
    last = parts[-1]
    separator = "\n/\n" if last.dialect.name == "oracle" else ";\n"
    texts, starts = [part.entry.text for part in parts], [1]
    for text in texts[:-1]:
        starts.append(starts[-1] + (text + separator).count("\n"))
    names = TrackedNames(last.location.names, lookups := SharedLookups())
    code = StoredCode(
        *last.key, separator.join(texts), last.dialect.name, names, Memo(), lookups, job_name, bool(rival_files)
    )
    return CodeDefinition(code, parts, tuple(starts), last.entry.disabled, rival_files)


def triggers_of(units: Iterable[CodeDefinition]) -> Triggers:
    triggers: dict[str, list[TableTrigger]] = {}
    for unit in units:
        if (node := unit.trigger) and node.table and not unit.disabled:
            own = triggers.setdefault(dataset_id(unit.code.names.table(object_name(node.table)).table), [])
            if (trigger := TableTrigger(routine_id(unit.code), node.events)) not in own:
                own.append(trigger)
    return triggers
