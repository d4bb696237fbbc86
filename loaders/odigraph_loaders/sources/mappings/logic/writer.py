"""What writing one query keeps track of: its blocks, its tables, and the reasons why it may not be the whole truth."""

from collections.abc import Iterable, Sequence

from odigraph.gap_reasons import Reason
from odigraph.ids import kind_of
from odigraph.model import Kind
from odigraph_loaders.sources.mappings.diagram import (
    RESOLVED,
    SOLE_REFERENCE,
    ComponentAttribute,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
)
from odigraph_loaders.sources.mappings.logic.blocks import Key, SelectBlock
from odigraph_loaders.sources.mappings.logic.spelling import Path, UniqueNames, spelled, with_names_replaced
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_loaders.trace import Gap, Table, dataset_id

MAX_PASSED_COLUMNS = 100_000
"""In one query, each counted once for every component that it passes through."""
_CHANGES_SQL = frozenset(
    {Reason.UNPARSABLE, Reason.TOO_LARGE, Reason.ENCRYPTED, Reason.UNRESOLVED_VARIABLE, Reason.UNRESOLVED_TEMPLATE}
)


class QueryWriter:
    def __init__(self, meanings: Meanings, dialect: str, taken: Iterable[str]) -> None:
        """`taken` are the names of tables, which a common table expression of the same name would hide."""
        self.meanings = meanings
        self.dialect = dialect
        self.blocks: dict[ConnectorPoint, SelectBlock] = {}
        self.selects: list[SelectBlock] = []
        self.tables: dict[str, str] = {}
        self.uses: set[str] = set()
        self.problems: dict[str, None] = {}
        self.dialects: set[str] = set()
        self._names, self._aliases = UniqueNames(), UniqueNames()
        self._names.taken.update(name.upper() for name in taken)
        self._bits: dict[ConnectorPoint, int] = {}
        self._links: dict[Key, Key] = {}
        self._passed = 0

    def problem(self, text: str) -> None:
        self.problems[text.rstrip(".")] = None

    def gaps(self, gaps: Iterable[Gap]) -> None:
        for gap in gaps:
            self.problem(gap.detail)

    def bit(self, point: ConnectorPoint) -> int:
        return self._bits.setdefault(point, 1 << len(self._bits))

    def table(self, point: ConnectorPoint, table: Table) -> SelectBlock:
        name = ".".join(spelled(part, self.dialect, table.ignores_case) for part in (table.schema, table.name) if part)
        id_ = dataset_id(table)
        if self.tables.setdefault(name, id_) != id_:  # Another database has a table of the same name.
            name = f"{spelled(table.database, self.dialect)}.{name}"
            self.tables[name] = id_
        alias = self._aliases.new(point.component.name)
        self._names.taken.add(alias.upper())
        return SelectBlock(alias, name, shows=self.bit(point))

    def select(self, name: str, inputs: Sequence[SelectBlock], shows: int = 0) -> SelectBlock:
        self.selects.append(block := SelectBlock(self._names.new(name), inputs=inputs, shows=shows))
        self._aliases.taken.add(block.name.upper())
        return block

    def passing(self, name: str, inputs: Sequence[SelectBlock]) -> SelectBlock:
        """Returns a SELECT through which the attributes of its inputs show."""
        shows = 0
        for block in inputs:
            shows |= block.shows
        return self.select(name, inputs, shows)

    def inputs(self, outputs: Iterable[ConnectorPoint]) -> list[SelectBlock]:
        blocks: list[SelectBlock] = []
        for block in filter(None, map(self.blocks.get, outputs)):
            if block in blocks:
                self.problem(f"The rows of {block.name} reach one component twice")
            else:
                blocks.append(block)
        return blocks

    def link(self, attribute: ComponentAttribute, source: ComponentAttribute) -> None:
        """The attribute only renames another, so it needs no SELECT."""
        self._links[attribute.point, attribute.name] = self._key(source)

    def owner(self, attribute: ComponentAttribute, inputs: Sequence[SelectBlock]) -> SelectBlock | None:
        bit = self.bit(self._key(attribute)[0])
        return next((block for block in inputs if block.shows & bit), None)

    def named(self, expression: DiagramExpression, inputs: Sequence[SelectBlock]) -> set[SelectBlock]:
        return {block for use in self.meanings[expression].uses if (block := self.owner(use.attribute, inputs))}

    def constant(self, attribute: ComponentAttribute, inputs: Sequence[SelectBlock]) -> str | None:
        return block.constants.get(self._key(attribute)) if (block := self.owner(attribute, inputs)) else None

    def column(self, attribute: ComponentAttribute, inputs: Sequence[SelectBlock]) -> str:
        """Returns the attribute's name in a SELECT over these blocks. Each block after its origin passes it on."""
        key = self._key(attribute)
        bit = self.bit(key[0])
        showing = [block for block in inputs if block.shows & bit]
        label = f"{attribute.point.component.label}.{attribute.name}"
        if len(showing) > 1:
            self.problem(f"{label} arrives by two paths, and which of them is meant is not known")
        block, path = showing[0] if showing else None, []
        while block and block.table is None and key not in block.columns and key not in block.constants:
            path.append(block)
            block = next((each for each in block.inputs if each.shows & bit), None)
        self._passed += len(path)
        if block is None or self._passed > MAX_PASSED_COLUMNS:
            self.problem(f"{label} is used where its rows do not arrive" if block is None else "The query is too large")
            return "NULL"
        if block.table is not None:
            sql = f"{block.name}.{spelled(key[1], self.dialect, key[0].component.place.rules.case == 'ignored')}"
        else:
            sql = block.constants.get(key) or f"{block.name}.{block.columns[key]}"
        for block in reversed(path):
            sql = f"{block.name}.{block.add(key, key[1], block.passed(key, sql) if block.passed else sql)}"
        return sql

    def expression(self, expression: DiagramExpression, inputs: Sequence[SelectBlock]) -> str:
        """Returns the expression as SQL over the columns of these blocks."""
        if expression.template == SOLE_REFERENCE:
            return self.column(expression.references["R0"], inputs)
        meaning = self.meanings[expression]
        self.gaps(meaning.gaps)
        if trace := meaning.trace:
            self.gaps(gap for gap in trace.gaps if gap.reason in _CHANGES_SQL)
            self.uses.update(used for used in trace.uses if kind_of(used) is not Kind.FUNCTION)
            for access in trace.accesses:
                name = next((each for each in (str(access.table), access.table.name) if _has(meaning.sql, each)), None)
                if name:
                    self.tables.setdefault(name, dataset_id(access.table))
            if not expression.place.rules.is_file:
                self.dialects.add(dialect_of(expression.place.technology))
        if meaning.varies:
            self.problem(f"The SQL of {expression.component.label}.{expression.name} is only known at run time")

        def replacement(path: Path) -> str | None:
            attribute = meaning.names.get(path)
            if attribute is None:
                return None
            fields = path[2:] if path[0] == RESOLVED else ()
            return ".".join([self.column(attribute, inputs), *fields])

        return with_names_replaced(meaning.sql, replacement)

    def _key(self, attribute: ComponentAttribute) -> Key:
        key = attribute.point, attribute.name
        return self._links.get(key, key)


def upstream_of(component: DiagramComponent) -> list[ConnectorPoint]:
    return [output for point in component.inputs for output in point.upstream]


def _has(sql: str, name: str) -> bool:
    return name.upper() in sql.upper()
