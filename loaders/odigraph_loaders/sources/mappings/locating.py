"""Finds what a mapping's components are bound to: datastores and reusable mappings."""

from collections.abc import Iterator
from functools import partial

from odigraph.ids import node_id
from odigraph.model import Kind
from odigraph_loaders.lookups import Memo, Watched
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Head, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.mappings.components import role_of
from odigraph_loaders.sources.mappings.designs import logical_schemas
from odigraph_loaders.sources.mappings.diagram import ComponentRole
from odigraph_loaders.sources.mappings.rows import MappingRows
from odigraph_loaders.sources.mappings.scenario_names import ScenarioNames
from odigraph_loaders.sources.mappings.stores import DatastoreResolver, ResolvedDatastore
from odigraph_loaders.sources.shared.shortcuts import original

_CACHED_MAPPINGS = 200


class MappingLocator:
    def __init__(self, repository: Repository, catalog: Catalog, stores: DatastoreResolver) -> None:
        self._repository = repository
        self._catalog = catalog
        self._stores = stores
        self._scenario_names = ScenarioNames(repository)
        reusables = {
            ".".join([head.project, *head.folders, head.name] if head.project else [head.name]): head
            for head in repository.heads("SNP_MAPPING")
            if head.id.startswith(f"{Kind.REUSABLE_MAPPING}:")
        }
        self._reusables = Watched(reusables)
        self._rows: Memo[str, MappingRows] = Memo(_CACHED_MAPPINGS)
        self._schemas_by_mapping: Memo[str, list[tuple[str, str]]] = Memo()
        self._learnt_schemas: Memo[str, str | None] = Memo()

    def store(self, rows: MappingRows, component: Row, designed_schema: str | None) -> ResolvedDatastore:
        number = component.get("I_MAP_REF")
        model, _, name = rows.name_of(number).partition(".")
        pinned = rows.property("I_MAP_COMP", component, "COMPONENT_CONTEXT")
        context = pinned and (
            rows.current_name(pinned.row.get("I_PROP_XREF_VALUE"), "SNP_CONTEXT", "CONTEXT_CODE") or pinned.value
        )
        if head := rows.follow(number, "SNP_TABLE") or self._stores.head_named(model, name):
            return self._stores.harvested(head, context, rows.head.project)
        schema = self._stores.model_schema(model) or designed_schema or self._schema_elsewhere(model) or model
        technology = "FILE" if component.get("TYPE_NAME", "").upper() == "FILE" else None
        place = self._catalog.place(schema, technology, context)
        named = partial(self._stores.named, place=place, model=model or None, project=rows.head.project)
        alias = component.get("NAME", "")
        return self._scenario_names.store(rows.head, name or alias, alias, schema, named)

    def reusable(self, rows: MappingRows, component: Row) -> Head | None:
        number = component.get("I_MAP_REF")
        head = rows.follow(number, "SNP_MAPPING") or self._reusables.get(
            rows.name_of(number).removeprefix(f"{GLOBAL}.")
        )
        return original(self._repository, head)

    def rows(self, reusable: Head) -> MappingRows:
        return self._rows.get(reusable.id, lambda: self._read(reusable))

    def contents(self, reusable: Head) -> tuple[int, list[Head]]:
        """Returns the mapping's number of components, and the reusable mapping of each instance among them."""
        rows = self.rows(reusable)
        components = rows.bundle.rows("SNP_MAP_COMP")
        instances = (row for row in components if role_of(row.get("TYPE_NAME", "")) is ComponentRole.REUSABLE)
        return len(components), [head for row in instances if (head := self.reusable(rows, row))]

    def _read(self, mapping: Head) -> MappingRows:
        return MappingRows(self._repository.load(mapping), self._repository)

    def _schema_elsewhere(self, model: str) -> str | None:
        """A reusable mapping has no physical design, but its tables must be those that other mappings name."""
        pairs = (pair for head in self._repository.heads("SNP_MAPPING") for pair in self._schemas_in(head))
        return self._learnt_schemas.get(model, lambda: next((schema for code, schema in pairs if code == model), None))

    def _schemas_in(self, mapping: Head) -> list[tuple[str, str]]:
        return self._schemas_by_mapping.get(mapping.id, lambda: list(_model_schemas(self._read(mapping))))


def missing_reusable_id(qualified_name: str) -> str:
    path = qualified_name.split(".")
    return node_id(Kind.REUSABLE_MAPPING, *(path if len(path) > 1 else [GLOBAL, *path]))


def _model_schemas(rows: MappingRows) -> Iterator[tuple[str, str]]:
    schemas = logical_schemas(rows)
    for row in rows.bundle.rows("SNP_MAP_COMP"):
        if role_of(row.get("TYPE_NAME", "")) is ComponentRole.DATASTORE and (
            schema := schemas.get(row.get("I_MAP_COMP"))
        ):
            yield rows.name_of(row.get("I_MAP_REF")).partition(".")[0], schema
