"""What each of ODI's tables and files is in Databricks: its name, and its columns with their types."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from odigraph import ids
from odigraph.assessment.work import TableIndex
from odigraph.comparison.naming import UnityNaming, qualified
from odigraph.comparison.rules import NameRules, RuleScope
from odigraph.errors import InputError
from odigraph.iterables import grouped
from odigraph.model import ColumnNode, DataServerNode, DatasetNode, PhysicalSchemaNode, Subtype
from odigraph.queries.entities import is_file
from odigraph.stores.protocol import Snapshot
from odigraph.walks import reached
from odigraph_loaders.sql.databricks import TranslatedColumn, TranslatedTable, quote_name
from odigraph_loaders.sql.dialects import dialect_of
from odigraph_service.bundle.names import slug, unused

DEFAULT_CATALOG = "main"
_ERROR_PREFIX = re.compile(r"^e\$?_")


@dataclass(frozen=True, slots=True)
class DeltaTable:
    dataset: DatasetNode
    table: TranslatedTable
    """Its name in Databricks, and its columns as ODI has them."""
    columns: Mapping[str, ColumnNode]
    """The columns' nodes, by ODI's names."""

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def untyped(self) -> list[str]:
        return [column.name for column in self.table.columns if not column.type]

    @property
    def mandatory(self) -> list[str]:
        """The columns that cannot be null. Only a model or the data dictionary says so, and DDL does not."""
        is_known = self.dataset.models or any(each.nullable for each in self.columns.values())
        return [name for name, each in self.columns.items() if is_known and each.position and not each.nullable]

    def column(self, name: str) -> TranslatedColumn | None:
        return next((each for each in self.table.columns if each.name.upper() == name.upper()), None)


class DeltaCatalog:
    """Names and describes each dataset in Databricks. `in_use` are the datasets that the converted units work on."""

    def __init__(
        self, snapshot: Snapshot, tables: TableIndex, in_use: Collection[str], rules: NameRules, catalog: str | None
    ) -> None:
        self.datasets = tables.nodes
        self._tables = tables
        self.naming = UnityNaming(
            _without_empty_schemas(rules, snapshot, self.datasets), self.datasets.values(), in_use
        )
        self._columns = grouped(snapshot.scan_nodes(ColumnNode), lambda column: ids.dataset_of(column.id))
        if any(RuleScope.COLUMN in rule.scopes for rule in rules.rules):
            for dataset, columns in self._columns.items():
                for column in columns:
                    self.naming.column(dataset, column.column)
            self.naming.refuse_unused_column_rules()
        self._copied_types = _copied_types(snapshot, [each for own in self._columns.values() for each in own])
        self.name = _catalog_name(catalog, self.naming)
        self.state_schema = f"{self.name}.odi_state"
        """Where sequences, kept variables and scratch tables are."""
        self.unmapped: dict[str, str] = {}
        """Each schema that no rule names, with the name that it was given."""
        self._schemas: dict[tuple[str | None, str], str] = {}
        self._known: dict[str, DeltaTable] = {}
        self._owners: dict[str, DatasetNode] = {}
        self._servers = {node.name: node for node in snapshot.scan_nodes(DataServerNode)}
        for dataset in sorted(self.datasets, key=lambda dataset: (dataset not in tables.writers, dataset)):
            if not self.is_file(dataset):
                self._schema(self.datasets[dataset])

    def is_file(self, dataset: str) -> bool:
        """A rule may name a table for a file, which something else then loads."""
        claims = self.naming.claims.get(dataset)
        return self.datasets[dataset].type == "file" and (not claims or "/" in claims[0].table)

    def path(self, dataset: str) -> str:
        """Rules are folded to lower case, and a file's own name keeps its case."""
        name, directory = self.datasets[dataset].table, self.datasets[dataset].schema or ""
        if not (claims := self.naming.claims.get(dataset)):
            volume = slug(directory.replace("\\", "/").rstrip("/").rpartition("/")[2] or "files")
            self.unmapped[directory] = folder = f"/Volumes/{self.name.strip('`')}/landing/{volume}"
            return f"{folder}/{name}"
        rule = claims[0].rule.unity.rstrip("/")
        if "*" not in rule:
            return f"{rule}/{name}" if claims[0].scope is RuleScope.SCHEMA else rule
        path = claims[0].table.replace("/volumes/", "/Volumes/", 1)
        return path.removesuffix(name.lower()) + name if path.endswith(name.lower()) else path

    def server_urls(self, dataset: str) -> list[str]:
        servers = map(self._servers.get, self.datasets[dataset].servers)
        return [server.url or "" for server in servers if server]

    def columns(self, dataset: str) -> list[ColumnNode]:
        """A model gives their order. Columns that only code names come after, unless the model lists them all."""
        own = self._columns.get(dataset, [])
        placed = [column for column in own if column.position is not None]
        if placed and self.datasets[dataset].described:
            own = placed
        return sorted(own, key=lambda column: column.position or len(own) + 1)

    def table(self, dataset: str) -> DeltaTable:
        if dataset not in self._known:
            node = self.datasets[dataset]
            nodes = {column.column: column for column in self.columns(dataset)}
            types = {name: each.type or self._copied_types.get(each.id, "") for name, each in nodes.items()}
            columns = tuple(self._column(dataset, name, type_) for name, type_ in types.items())
            table = TranslatedTable(self._table_name(node), columns, dialect_of(self._tables.technology(dataset)))
            self._known[dataset] = DeltaTable(node, table, nodes)
        return self._known[dataset]

    def learn(self, dataset: str, columns: Iterable[TranslatedColumn]) -> None:
        """Takes the columns from the code that creates a table, where nothing gave their types."""
        known = self.table(dataset)
        if not any(column.type for column in known.columns.values()):
            learnt = {each.name.upper(): self._column(dataset, each.name, each.type) for each in columns}
            others = (each for each in known.table.columns if each.name.upper() not in learnt)
            self._known[dataset] = replace(known, table=replace(known.table, columns=(*learnt.values(), *others)))

    def _column(self, dataset: str, name: str, type_: str) -> TranslatedColumn:
        return TranslatedColumn(name, type_, self.naming.column(dataset, name))

    def _table_name(self, dataset: DatasetNode) -> str:
        claims = self.naming.claims.get(dataset.id)
        own = (dataset.table or dataset.name).lower()
        plain = slug(_ERROR_PREFIX.sub("", own)) + "_quarantine" if dataset.error_table else slug(own)
        if not claims:
            parts = [self.name, self._schema(dataset), plain]
            self.unmapped[dataset.schema or ""] = f"{parts[0]}.{parts[1]}"
        elif claims[0].scope is RuleScope.SCHEMA:
            parts = [*claims[0].table.removesuffix(f".{own}").split("."), plain]
        else:
            parts = claims[0].table.split(".")
        if claims and (len(parts) != 3 or "/" in claims[0].table or not all(parts)):
            raise InputError(
                f"{claims[0].rule} calls {dataset.name} {'.'.join(parts)}, which is not catalog.schema.table."
            )
        name = ".".join(quote_name(part.strip("`")) for part in parts)
        if (other := self._owners.setdefault(name, dataset)).id != dataset.id:
            both = " and ".join(qualified(each, each.name) if each.database else each.name for each in (other, dataset))
            raise InputError(f"{both} would both be {name}. Give one of them another name with --map.")
        return name

    def _schema(self, dataset: DatasetNode) -> str:
        """Where two databases have a schema of one name, the one that ODI loads keeps the name."""
        key = (dataset.database, (dataset.schema or "").upper())
        if key not in self._schemas:
            self._schemas[key] = unused(slug(key[1] or "default"), self._schemas.values())
        return self._schemas[key]


def _catalog_name(given: str | None, naming: UnityNaming) -> str:
    """The given catalog, or else the one in which the rules put most tables."""
    if given is not None and not re.fullmatch(r"\w[\w-]*", given, re.ASCII):
        raise InputError(f"--catalog {given}: give one name of letters, digits and underscores, such as main.")
    named = Counter(
        claims[0].table.partition(".")[0] for claims in naming.claims.values() if "/" not in claims[0].table
    )
    return quote_name((given or (named.most_common(1)[0][0] if named else DEFAULT_CATALOG)).lower())


def _without_empty_schemas(rules: NameRules, snapshot: Snapshot, datasets: Mapping[str, DatasetNode]) -> NameRules:
    """A rule for a schema of the topology is no mistake, though no table of that schema is in the graph."""
    schemas = {(node.schema or "").lower() for node in snapshot.scan_nodes(PhysicalSchemaNode)}
    empty = schemas - {(node.schema or "").lower() for node in datasets.values()}
    return replace(rules, rules=tuple(rule for rule in rules.rules if rule.odi.text.lower() not in empty))


def _copied_types(snapshot: Snapshot, columns: Collection[ColumnNode]) -> dict[str, str]:
    """A column without a type takes that of a column which it is copied from or to. A file's types say too little."""
    if all(column.type for column in columns):
        return {}
    types = {each.id: each.type for each in columns if each.type and not is_file(each)}
    copies = defaultdict(list)
    for flow in snapshot.scan_flows():
        if flow.subtype is Subtype.IDENTITY:
            copies[flow.source].append(flow.target)
            copies[flow.target].append(flow.source)
    for column, origin in reached(list(types), lambda column: copies.get(column, ())).items():
        if origin:
            types[column] = types[origin]
    return types
