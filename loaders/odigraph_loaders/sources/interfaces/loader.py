"""Turns an interface into its part of the graph."""

from collections import Counter
from collections.abc import Iterator

from odigraph.model import InterfaceNode, PhysicalDesign
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.fragment import Fragment, FragmentLoader, bare_job
from odigraph_loaders.sources.interfaces.builder import FILTER_CLAUSE, InterfaceBuilder
from odigraph_loaders.sources.interfaces.locating import InterfaceLocator
from odigraph_loaders.sources.mappings.components import journal_sources
from odigraph_loaders.sources.mappings.diagram import DiagramComponent
from odigraph_loaders.sources.mappings.integration import integration_of, with_controls
from odigraph_loaders.sources.mappings.kms import Kms, KmUse, add_km_gap, add_km_use, option_value, property_name
from odigraph_loaders.sources.mappings.lineage import DiagramLineage
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.sources.mappings.parsing import MappingExpressionParser
from odigraph_loaders.sources.mappings.steps import StepWriter
from odigraph_loaders.sources.mappings.stores import DatastoreResolver
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.records import without_blanks
from odigraph_loaders.sources.shared.shortcuts import add_shortcut_job, shortcut_number
from odigraph_loaders.tracing.tracer import CommandTracer

_KM_COLUMNS = (
    ("SNP_POP", "I_POP", "I_TRT_KIM", "IKM"),
    ("SNP_POP", "I_POP", "I_TRT_KCM", "CKM"),
    ("SNP_POP", "I_POP", "I_TRT_KLM", "LKM"),
    ("SNP_SRC_SET", "I_SRC_SET", "I_TRT_KLM", "LKM"),
)


class InterfaceSource(GraphSource):
    def loaders(self) -> Iterator[FragmentLoader]:
        yield InterfaceLoader(self.inputs.repository, self.inputs.catalog, self.inputs.commands)


class InterfaceLoader:
    tables: tuple[str, ...] = ("SNP_POP",)

    def __init__(self, repository: Repository, catalog: Catalog, commands: CommandTracer) -> None:
        self._repository = repository
        self._catalog = catalog
        self._locator = InterfaceLocator(repository, catalog, DatastoreResolver(repository, catalog, commands))
        self._parser = MappingExpressionParser(catalog, commands)
        self._kms = Kms(repository)

    def load(self, bundle: Bundle) -> Fragment:
        fragment, head = Fragment(), bundle.head
        if shortcut_number(head) and not bundle.rows("SNP_POP_COL"):
            fragment.add_object(head, bare_job(head))
            add_shortcut_job(fragment, self._repository, head)
            return fragment
        everything: list[DiagramComponent] = []
        builder = InterfaceBuilder(bundle, self._repository, self._locator, everything)
        target = builder.target()
        uses = list({repr(use.description()): use for use in self._km_uses(bundle)}.values())
        integration = integration_of(target, [use for use in uses if use.km.type != "LKM"])._replace(
            prepares_first=False
        )

        def is_loaded(component: DiagramComponent) -> bool:
            if component.place.server and target.place.server:
                return component.place.server != target.place.server
            return component.outermost in builder.loaded

        writer = StepWriter(fragment, head.id, DiagramLineage(Meanings(self._parser, head.project)), self._catalog)
        step = writer.add_target(target, integration, is_loaded)
        for use in uses:
            add_km_use(fragment, head.id, step, use, None)
            add_km_gap(fragment, head.id, step, use.km, self._catalog, target.place)
        staging = head.row.get("LSCHEMA_NAME") if head.row.get("IND_WORK_TARG") == "0" else None
        design = without_blanks(PhysicalDesign(staging=staging, kms=tuple(use.description() for use in uses)))
        description = bundle.text(head.row, "I_TXT_POP_LIB")
        job = InterfaceNode(
            head.id,
            head.name,
            description=description.text if description else None,
            components=dict(sorted(Counter(_component_types(bundle)).items())),
            designs=(design,) if staging or uses else (),
            journal_sources=journal_sources(everything),
        )
        fragment.add_object(head, with_controls(job, [integration]))
        return fragment

    def _km_uses(self, bundle: Bundle) -> Iterator[KmUse]:
        head = bundle.head
        for table, key, column, type_ in _KM_COLUMNS:
            for row in bundle.rows(table):
                if column not in row:
                    continue
                reference = self._repository.reference(head, "SNP_TRT", row[column])
                name = (reference and reference.name) or f"{type_} {row[column]}"
                km = self._kms.find(head, row[column], None, f"{head.project or GLOBAL}.{name}", type_)
                values = [
                    value
                    for value in bundle.rows("SNP_UE_USED")
                    if (value.get("FK_TYPE"), value.get("I_INSTANCE")) == (table, row.get(key)) and "UE_NAME" in value
                ]
                # The values of all an interface's KMs lie together, with those of KMs that it no longer uses.
                if km.head:
                    by_number = [value for value in values if value.get("I_USER_EXIT") in km.option_numbers]
                    by_name = [value for value in values if property_name(value["UE_NAME"]) in km.defaults]
                    values = by_number if by_number or km.head.source == head.source else by_name
                elif table == "SNP_POP" and type_ != "IKM":
                    values = []
                yield KmUse(km, {value["UE_NAME"]: option_value(bundle, value) for value in values})


def _component_types(bundle: Bundle) -> Iterator[str]:
    """Yields the interface's parts under the names that the same parts have in a mapping."""
    yield "DATASTORE"
    for row in bundle.rows("SNP_SOURCE_TAB"):
        yield "REUSABLEMAPPING" if row.get("IND_SUB_AS_DRVD") == "1" else "DATASTORE"
    for row in bundle.rows("SNP_POP_CLAUSE"):
        if row.get("IND_ENABLE") != "0":
            is_lookup = row.get("IND_LOOKUP") == "1"
            yield "FILTER" if row.get("CLAUSE_TYPE") == FILTER_CLAUSE else "LOOKUP" if is_lookup else "JOIN"
    if len(bundle.rows("SNP_DATA_SET")) > 1:
        yield "SET"
    if bundle.head.row.get("DISTINCT_ROWS") == "1":
        yield "DISTINCT"
