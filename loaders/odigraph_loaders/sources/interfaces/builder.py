"""Builds the diagram of an interface: a query for each dataset, a set operation over them, and the target."""

from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.objects import Bundle, Repository, Row
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.interfaces.locating import InterfaceLocator
from odigraph_loaders.sources.mappings.diagram import (
    ON_TARGET,
    ComponentRole,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
    OuterJoin,
    expanded_size,
    refusal_to_nest,
)
from odigraph_loaders.sources.mappings.rows import in_order
from odigraph_loaders.sources.mappings.stores import ResolvedDatastore
from odigraph_loaders.trace import Gap

FILTER_CLAUSE = "3"
_NATURAL = "N"
_ON_SOURCE, _ON_TARGET = "S", "T"
_INDICATORS = {"IND_INS": "INSERT_INDICATOR", "IND_UPD": "UPDATE_INDICATOR", "IND_KEY_UPD": "KEY_INDICATOR"}


class InterfaceBuilder:
    """`everything` gathers the components of the interface and of its derived tables."""

    def __init__(
        self,
        bundle: Bundle,
        repository: Repository,
        locator: InterfaceLocator,
        everything: list[DiagramComponent],
        caller: DiagramComponent | None = None,
        callers: tuple[str, ...] = (),
    ) -> None:
        self._bundle = bundle
        self._repository = repository
        self._locator = locator
        self._everything = everything
        self._caller = caller
        self._callers = (*callers, bundle.head.id)
        self._store = locator.target(bundle.head)
        self._staging = locator.staging(bundle.head, self._store)
        self._columns = [row for row in in_order(bundle.rows("SNP_POP_COL"), "POS") if row.get("IND_ENABLE") != "0"]
        self._sources: dict[str | None, DiagramComponent] = {}
        self._source_sets: dict[str | None, SchemaBinding] = {}
        self.loaded: set[DiagramComponent] = set()
        """The sources that an LKM copies to the staging area."""

    def target(self) -> DiagramComponent:
        rows = self._rows()
        target = self._add(
            self._bundle.head.row.get("TABLE_NAME", ""), ComponentRole.DATASTORE, self._store.place, self._store
        )
        target.add_input("INPUT1", rows)
        target.settings["UPDATE_KEY"] = self._bundle.head.row.get("KEY_NAME", "")
        output = target.add_output()
        for row, value in zip(self._columns, rows.attributes, strict=True):
            attribute = output.add(target.place.rules.fold(value.name))
            attribute.settings = {name: row[column] for column, name in _INDICATORS.items() if column in row}
            if value.expressions:
                attribute.link(value)
        return target

    def _rows(self) -> ConnectorPoint:
        """Returns what the interface selects, with an attribute for each enabled column. 10g has no datasets."""
        datasets = in_order(self._bundle.rows("SNP_DATA_SET"), "DS_ORDER") or [{}]
        if len(datasets) == 1:
            return self._query(datasets[0], self._bundle.head.row.get("TABLE_NAME", ""), is_first=True)
        queries = [self._query(row, row.get("DS_NAME", ""), is_first=row is datasets[0]) for row in datasets]
        union = self._add("SET", ComponentRole.SET, self._staging)
        output = union.add_output()
        attributes = [output.add(row.get("COL_NAME", "")) for row in self._columns]
        for row, query in zip(datasets, queries, strict=True):
            input_ = union.add_input(query.component.name, query)
            input_.settings["OPERATOR"] = row.get("DS_OPERATOR", "")
            for attribute, value in zip(attributes, query.attributes, strict=True):
                if value.expressions:
                    attribute.link(value, input_)
        return output

    def _query(self, dataset: Row, name: str, is_first: bool) -> ConnectorPoint:
        def own(table: str) -> list[Row]:
            number = dataset.get("I_DATA_SET")
            return [row for row in self._bundle.rows(table) if row.get("I_DATA_SET", number) == number]

        query = self._add(name, ComponentRole.QUERY, self._staging)
        query.settings["DISTINCT_ROWS"] = self._bundle.head.row.get("DISTINCT_ROWS", "")
        query.add_input("INPUT1", *(self._source(row) for row in in_order(own("SNP_SOURCE_TAB"), "TAB_ORD")))
        for row in in_order(own("SNP_POP_CLAUSE"), "ORD_CLAUSE"):
            if row.get("IND_ENABLE") != "0":
                label = "FILTER" if row.get("CLAUSE_TYPE") == FILTER_CLAUSE else "JOIN"
                for condition in self._expressions(label, row, "I_TXT_SQL", query):
                    condition.outer_join = self._outer_join(row)
                    query.conditions.append(condition)
                if row.get("JOIN_TYPE") == _NATURAL:
                    query.settings["JOIN_TYPE"] = "NATURAL"
        output = query.add_output()
        mapped = {row.get("I_POP_COL"): row for row in own("SNP_POP_MAPPING")}
        for row in self._columns:
            attribute = output.add(row.get("COL_NAME", ""))
            of_column = self._expressions(attribute.name, row, "I_TXT_MAP", query) if is_first else []
            if row.get("EXE_DB") != _ON_TARGET or not self._bundle.text(row, "I_TXT_MAP"):
                of_dataset = mapped.get(row.get("I_POP_COL"), {})
                attribute.expressions = self._expressions(attribute.name, of_dataset, "I_TXT_MAP", query)
            elif of_column:
                attribute.settings[ON_TARGET] = "1"
            attribute.expressions = attribute.expressions or of_column
        return output

    def _outer_join(self, clause: Row) -> OuterJoin | None:
        """IND_OUTER1 keeps all rows of the first table, and IND_OUTER2 all of the second."""
        first, second = (self._sources.get(clause.get(column)) for column in ("I_TABLE1", "I_TABLE2"))
        keeps_first, keeps_second = (clause.get(column) == "1" for column in ("IND_OUTER1", "IND_OUTER2"))
        if not (first and second and (keeps_first or keeps_second)):
            return None
        if keeps_first:
            return OuterJoin("full" if keeps_second else "left", second.outputs[0])
        return OuterJoin("right", first.outputs[0])

    def _expressions(self, name: str, row: Row, column: str, query: DiagramComponent) -> list[DiagramExpression]:
        """Returns one expression, or none if the row has no text."""
        text = self._bundle.text(row, column)
        if text and text.encrypted:
            query.gaps.append(Gap(Reason.ENCRYPTED, f"The expression of {query.label}.{name} is encrypted"))
        if text is None or text.encrypted or not text.text.strip():
            return []
        return [DiagramExpression(name, text.text, text.text, query, self._place(row))]

    def _place(self, row: Row) -> SchemaBinding:
        if row.get("EXE_DB") != _ON_SOURCE:
            return self._store.place if row.get("EXE_DB") == _ON_TARGET else self._staging
        source = self._sources.get(row.get("I_SOURCE_TAB") or row.get("I_TABLE1"))
        return source.place if source else self._source_sets.get(row.get("I_SRC_SET"), self._staging)

    def _source(self, row: Row) -> ConnectorPoint:
        alias = row.get("SRC_TAB_ALIAS") or row.get("TABLE_NAME", "")
        source_set = next((s for s in self._bundle.rows("SNP_SRC_SET") if s["I_SRC_SET"] == row.get("I_SRC_SET")), {})
        if derived := self._locator.derived_table(self._bundle.head, row):
            source = self._derived_table(alias, self._repository.load(derived))
        else:
            temporary = self._locator.temporary_interface(self._bundle.head, row)
            store = self._locator.source(self._bundle.head, row, temporary, source_set.get("TECH_INT_NAME"))
            source = self._add(alias, ComponentRole.DATASTORE, store.place, store)
            output = source.add_output()
            for column in store.columns:
                output.add(column)
            source.add_model_filters()
            source.settings["JOURNALIZED_DATA_ONLY"] = row.get("IND_JRN", "")
        if "I_TRT_KLM" in source_set:
            self.loaded.add(source)
        self._sources[row.get("I_SOURCE_TAB", "")] = source
        self._source_sets.setdefault(row.get("I_SRC_SET"), source.place)
        return source.outputs[0]

    def _derived_table(self, alias: str, bundle: Bundle) -> DiagramComponent:
        """A temporary interface used as a sub-select: its table is never made."""
        instance = self._add(alias, ComponentRole.REUSABLE, self._staging)
        instance.reuses = bundle.head.id
        output = instance.add_output()
        size = 0 if self._caller else expanded_size(bundle.head, self._locator.contents)
        if refusal := refusal_to_nest(bundle.head, self._callers, len(self._everything) + size):
            instance.gaps.append(refusal)
            return instance
        inner = InterfaceBuilder(bundle, self._repository, self._locator, self._everything, instance, self._callers)
        output.upstream.append(rows := inner._rows())
        for value in rows.attributes:
            output.add(value.name).link(value)
        return instance

    def _add(
        self, name: str, role: ComponentRole, place: SchemaBinding, store: ResolvedDatastore | None = None
    ) -> DiagramComponent:
        self._everything.append(component := DiagramComponent(name, role, place, self._caller, store=store))
        return component
