"""The tables and files that a design's datastores stand for, whether or not their models were harvested."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from odigraph.ids import parts
from odigraph.model import Confidence, Naming, Operation
from odigraph_loaders.lookups import Memo, Watched
from odigraph_loaders.repository.objects import Bundle, Head, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.shared.shortcuts import original
from odigraph_loaders.trace import Access, Gap, Table
from odigraph_loaders.tracing.task import TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer

_CACHED_DATASTORES = 2_000


class DatastoreDetails(NamedTuple):
    """What only a harvested datastore tells."""

    columns_by_guid: Mapping[str, str]
    keys: Mapping[str, tuple[str, ...]]
    filters: tuple[str, ...]
    parent_reads: tuple[tuple[str, Access], ...]
    """What checking its foreign keys reads, each after the flag that asks for it: CHECK_FLOW or CHECK_STAT."""
    primary_key: tuple[str, ...]
    mandatory: frozenset[str]
    history: Mapping[str, str]
    """ODI's code for each column's part in a slowly changing dimension."""


class ResolvedDatastore(NamedTuple):
    tables: tuple[tuple[Table, Confidence], ...]
    """Several where the resource name holds a variable."""
    place: SchemaBinding
    model: str | None
    columns: tuple[str, ...]
    """Empty if nothing describes them."""
    details: DatastoreDetails | None = None
    uses: frozenset[str] = frozenset()
    gaps: tuple[Gap, ...] = ()

    @property
    def filters(self) -> tuple[str, ...]:
        return self.details.filters if self.details else ()

    def key_columns(self, key: str) -> tuple[str, ...]:
        return self.details.keys.get(key, ()) if self.details else ()


class DatastoreResolver:
    def __init__(self, repository: Repository, catalog: Catalog, commands: CommandTracer) -> None:
        self._repository = repository
        self._catalog = catalog
        self._commands = commands
        self._models = Watched({parts(head.id)[0]: head.row for head in repository.heads("SNP_MODEL")})
        self._by_name = Watched({(store.model, store.head.name): store.head for store in catalog.datastores.values()})
        self._details: Memo[tuple[str, SchemaBinding], DatastoreDetails] = Memo(_CACHED_DATASTORES)

    def head_named(self, model: str, name: str) -> Head | None:
        return self._by_name.get((model, name))

    def model_schema(self, model: str | None) -> str | None:
        return self._models.get(model or "", {}).get("LSCHEMA_NAME")

    def harvested(self, head: Head, context: str | None, project: str | None) -> ResolvedDatastore:
        datastore = self._catalog.datastores[(original(self._repository, head) or head).id]
        place = self._catalog.place_of(datastore, context)
        details = self._details.get((head.id, place), lambda: self._read_details(datastore.head, place))
        store = self.named(datastore.resource, place, datastore.model, project)
        return store._replace(columns=datastore.columns or store.columns, details=details)

    def named(
        self, resource: str, place: SchemaBinding, model: str | None, project: str | None, work: bool = False
    ) -> ResolvedDatastore:
        names = self._commands.resource_names(resource, place, TaskSettings(project))
        tables = [
            (place.table(name.text, work=work), Confidence.INFERRED if name.gaps else name.confidence) for name in names
        ]
        return ResolvedDatastore(
            tuple((self._catalog.described(table) or table, confidence) for table, confidence in tables),
            place,
            model,
            next(filter(None, (self._catalog.columns(table) for table, _ in tables)), ()),
            uses=frozenset().union(*(name.uses for name in names)),
            gaps=tuple(gap for name in names for gap in name.gaps),
        )

    def _read_details(self, head: Head, place: SchemaBinding) -> DatastoreDetails:
        bundle = self._repository.load(head)
        return _details(bundle, place, tuple(self._parent_reads(bundle)))

    def _parent_reads(self, bundle: Bundle) -> Iterator[tuple[str, Access]]:
        for key in bundle.rows("SNP_JOIN"):
            head = self._repository.follow(bundle.head, "SNP_TABLE", key.get("I_TABLE_PK"))
            if head is None or head.id == bundle.head.id or key.get("IND_ACTIVE") == "0":
                continue
            parent = self._catalog.datastores[head.id]
            numbers = {row.get("I_COL_PK") for row in bundle.rows("SNP_JOIN_COL") if row["I_JOIN"] == key["I_JOIN"]}
            by_number = _columns_by_number(self._repository.load(head), self._catalog.place_of(parent))
            read = Access(
                self._catalog.table_of(parent),
                Operation.SELECT,
                columns=frozenset(column for number, column in by_number.items() if number in numbers),
                naming=Naming.MODEL,
                through=parent.model,
                confidence=Confidence.INFERRED,
            )
            yield from ((check, read) for check in ("CHECK_FLOW", "CHECK_STAT") if key.get(check) == "1")


def _columns_by_number(bundle: Bundle, place: SchemaBinding) -> dict[str | None, str]:
    return {row.get("I_COL"): place.rules.fold(row.get("COL_NAME", "")) for row in bundle.rows("SNP_COL")}


def _details(bundle: Bundle, place: SchemaBinding, parent_reads: tuple[tuple[str, Access], ...]) -> DatastoreDetails:
    by_number = _columns_by_number(bundle, place)
    by_guid = {row["GLOBAL_ID"]: by_number[row.get("I_COL")] for row in bundle.rows("SNP_COL") if "GLOBAL_ID" in row}
    members = [row for row in bundle.rows("SNP_KEY_COL") if row.get("I_COL") in by_number]
    keys = {
        key.get("KEY_NAME", ""): tuple(
            by_number[row.get("I_COL")] for row in members if row.get("I_KEY") == key.get("I_KEY")
        )
        for key in bundle.rows("SNP_KEY")
    }
    filters = (
        bundle.text(row, "I_TXT_COND_SQL")
        for row in bundle.rows("SNP_COND")
        if row.get("COND_TYPE") == "F" and row.get("IND_ACTIVE") != "0"
    )
    columns = {by_number[row.get("I_COL")]: row for row in bundle.rows("SNP_COL")}
    return DatastoreDetails(
        by_guid,
        keys,
        tuple(text.text for text in filters if text and text.text.strip()),
        parent_reads,
        next((keys[key.get("KEY_NAME", "")] for key in bundle.rows("SNP_KEY") if key.get("CONS_TYPE") == "PK"), ()),
        frozenset(name for name, row in columns.items() if row.get("COL_MANDATORY") == "1"),
        {name: row["SCD_COL_TYPE"] for name, row in columns.items() if "SCD_COL_TYPE" in row},
    )
