"""Reads one expression of a mapping, whose names are attributes of components and not columns of tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from odigraph.model import Subtype
from odigraph_loaders.names import NameResolver
from odigraph_loaders.sql.host import Host, HostArgument, HostValue, Path
from odigraph_loaders.sql.query.nodes import aggregates
from odigraph_loaders.sql.query.queries import QueryTracer
from odigraph_loaders.sql.query.relations import Lineage, merged
from odigraph_loaders.sql.query.scope import QueryScope
from odigraph_loaders.sql.session import Session
from odigraph_loaders.sql.syntax.cursor import ItemCursor, is_query, split
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.sql.syntax.tokens import parenthesized
from odigraph_loaders.sql.tracer import Tracer
from odigraph_loaders.trace import Input, Table, Trace, ValueOrigin


class AttributeReference(NamedTuple):
    """A name that an expression uses, and how its value reaches the result."""

    parts: Path
    subtype: Subtype


class ExpressionReading(NamedTuple):
    """What one expression of a mapping depends on."""

    references: tuple[AttributeReference, ...]
    """Every name that is not a column of a subquery's own table, in the order of the text."""
    aggregates: bool
    """It has an aggregate outside any window or subquery."""
    origins: frozenset[ValueOrigin]
    """The columns that its subqueries read, and the origins of its inputs."""
    trace: Trace


class _Attributes(Host):
    """Gives each free name a table of its own, by which it is recognised among the origins."""

    def __init__(self, dialect: str, names: NameResolver) -> None:
        self._dialect, self._names = dialect, names
        self.paths: dict[Table, Path] = {}
        self.trace = Trace()

    def free(self, path: Path) -> HostValue | None:
        table = Table("\0", "", "\0".join(path))
        self.paths[table] = path
        return HostValue(frozenset({ValueOrigin(table, path[-1])}))

    def knows(self, path: Path) -> bool:
        return True

    def call(self, path: Path, arguments: Sequence[HostArgument] | None, line: int) -> HostValue | None:
        """Stored code is followed as it is from any query, with a bind in place of each argument."""
        arguments = arguments or ()
        units = (object_name(path[:length]) for length in range(max(len(path) - 1, 1), len(path) + 1))
        if not (arguments and len(path) > 1) and not any(map(self._names.stored_code, units)):
            return None
        inputs = {f"A{at}": Input(f"argument {at}", each.value.origins) for at, each in enumerate(arguments, 1)}
        passed = (
            f"{each.name} => :{key}" if each.name else f":{key}" for each, key in zip(arguments, inputs, strict=True)
        )
        function = ".".join(part if part.isidentifier() else f'"{part}"' for part in path)
        called = Tracer().trace(f"SELECT {function}({', '.join(passed)})", self._dialect, self._names, inputs)
        origins = called.shaping.union(*(output.origins for output in called.outputs))
        flows = [flow for flow in called.flows if flow.origin.table not in self.paths]
        self.trace.extend(replace(called, flows=flows, outputs=[], shaping=frozenset()))
        return HostValue(origins) if called.outputs else None


def read_expression(
    text: str, dialect: str, names: NameResolver, inputs: Mapping[str, Input] | None = None
) -> ExpressionReading:
    """The text is an expression, a condition or a list of sort keys. If it cannot be read, the trace has a gap."""
    host = _Attributes(dialect, names)
    trace = host.trace
    lineage, is_aggregate = Session(names, dialect, inputs).run(text, trace, 1, host, _read) or ({}, False)
    references = (
        AttributeReference(host.paths[origin.table], origin.subtype) for origin in lineage if origin.table in host.paths
    )
    origins = frozenset(origin for origin in lineage if origin.table not in host.paths)
    return ExpressionReading(tuple(references), is_aggregate, origins, trace)


def _read(queries: QueryTracer) -> tuple[Lineage, bool]:
    source = queries.source
    items = source.items
    if items and is_query(items) and items[0].text != "(":
        items = [parenthesized(items, items[0])]
    cursor = ItemCursor(items)
    cursor.accept("DISTINCT")
    nodes = [source.expression(ItemCursor(key).until("ASC", "DESC", "NULLS")) for key in split(cursor.rest())]
    scope = QueryScope(source.dialect)
    return merged(queries.expressions.lineage(node, scope) for node in nodes), any(map(aggregates, nodes))
