"""Finds the tables that an interface reads and writes."""

from functools import partial

from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.objects import Head, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.mappings.scenario_names import ScenarioNames
from odigraph_loaders.sources.mappings.stores import DatastoreResolver, ResolvedDatastore
from odigraph_loaders.sources.shared.shortcuts import original
from odigraph_loaders.trace import Gap

_IN_DATA_SCHEMA, _IN_WORK_SCHEMA = "N", "W"


def is_temporary(interface: Head) -> bool:
    return interface.row.get("WSTAGE") in (_IN_DATA_SCHEMA, _IN_WORK_SCHEMA)


class InterfaceLocator:
    def __init__(self, repository: Repository, catalog: Catalog, stores: DatastoreResolver) -> None:
        self._repository = repository
        self._catalog = catalog
        self._stores = stores
        self._scenario_names = ScenarioNames(repository)

    def target(self, interface: Head, context: str | None = None) -> ResolvedDatastore:
        row = interface.row
        context = context or row.get("TARG_CTX_COD")
        if is_temporary(interface):
            place = self._catalog.place(row.get("LSCHEMA_NAME"), None, context)
            work = row["WSTAGE"] == _IN_WORK_SCHEMA
            return self._stores.named(row.get("TABLE_NAME", interface.name), place, None, interface.project, work)
        store = self._datastore(interface, row, context, None)
        if row.get("IND_WORK_TARG") == "0" and not store.details and not self._stores.model_schema(store.model):
            detail = f"The model of {row.get('TABLE_NAME')} was not harvested, so it is placed in the staging area"
            return store._replace(gaps=(*store.gaps, Gap(Reason.MISSING_OBJECT, detail)))
        return store

    def staging(self, interface: Head, target: ResolvedDatastore) -> SchemaBinding:
        """The interface's own logical schema is that of its staging area, which is usually the target's."""
        apart = interface.row.get("IND_WORK_TARG") == "0" and "LSCHEMA_NAME" in interface.row
        return self._catalog.place(interface.row["LSCHEMA_NAME"]) if apart else target.place

    def temporary_interface(self, interface: Head, source: Row) -> Head | None:
        return original(self._repository, self._repository.follow(interface, "SNP_POP", source.get("I_POP_SUB")))

    def derived_table(self, interface: Head, source: Row) -> Head | None:
        return self.temporary_interface(interface, source) if source.get("IND_SUB_AS_DRVD") == "1" else None

    def contents(self, interface: Head) -> tuple[int, list[Head]]:
        """Returns the interface's least number of components, and the interface of each derived table."""
        sources = self._repository.load(interface).rows("SNP_SOURCE_TAB")
        return len(sources) + 1, [head for row in sources if (head := self.derived_table(interface, row))]

    def source(self, interface: Head, row: Row, temporary: Head | None, technology: str | None) -> ResolvedDatastore:
        if temporary:
            return self.target(temporary, row.get("CONTEXT_CODE"))
        store = self._datastore(interface, row, row.get("CONTEXT_CODE"), technology)
        if "I_POP_SUB" in row:
            detail = f"The temporary interface that fills {row.get('TABLE_NAME')} was not harvested"
            return store._replace(gaps=(*store.gaps, Gap(Reason.MISSING_OBJECT, detail)))
        return store

    def _datastore(self, interface: Head, row: Row, context: str | None, technology: str | None) -> ResolvedDatastore:
        name, model = row.get("TABLE_NAME", ""), row.get("MOD_CODE")
        head = self._repository.follow(interface, "SNP_TABLE", row.get("I_TABLE"))
        if head := head or self._stores.head_named(model or "", name):
            return self._stores.harvested(head, context, interface.project)
        if reference := self._repository.reference(interface, "SNP_TABLE", row.get("I_TABLE")):
            model = model or next(iter(reference.names("SNP_MODEL")), None)
        schema = self._stores.model_schema(model) or row.get("LSCHEMA_NAME") or model
        place = self._catalog.place(schema, technology, context)
        named = partial(self._stores.named, place=place, model=model, project=interface.project)
        if "I_POP_SUB" in row:  # A temporary interface's target has no datastore, and so no label.
            return named(name)
        return self._scenario_names.store(interface, name, row.get("SRC_TAB_ALIAS"), schema or "", named)
