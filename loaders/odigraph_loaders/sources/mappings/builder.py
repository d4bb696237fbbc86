"""Builds the diagram of a mapping from its rows, with a copy of each reusable mapping in place of its instances."""

import re
from collections.abc import Iterable

from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.objects import Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.mappings.components import is_off, role_of
from odigraph_loaders.sources.mappings.designs import logical_schemas
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramComponent,
    DiagramExpression,
    expanded_size,
    refusal_to_nest,
)
from odigraph_loaders.sources.mappings.locating import MappingLocator, missing_reusable_id
from odigraph_loaders.sources.mappings.rows import MappingRows, Property, in_order
from odigraph_loaders.sources.mappings.signatures import wire_signatures
from odigraph_loaders.sources.mappings.templates import apply_references
from odigraph_loaders.trace import Gap

_BOOKKEEPING = frozenset({"DERIVED_FROM", "DERIVED_JOINS", "JOIN_SOURCE_ORDER", "GROUP_COMPARISON_CONDITION"})
"""Expression properties that hold components or a keyword, not attributes."""
_CODE_AS_VALUE = re.compile(
    r"(FILTER|JOIN|SPLIT|SPLITTER|SORTER|LOOKUP)_CONDITION$|^(ORDER_BY|HAVING|MANUAL_GROUP)|TRANSFORM|COMPLEX_TYPE"
    r"|^(ROW_LOCATOR|FUNCTION_NAME)$"
)
"""Properties that hold code, even where they have a plain value rather than an expression."""


class DiagramBuilder:
    """`everything` gathers the components of the mapping and of all that it nests."""

    def __init__(
        self,
        rows: MappingRows,
        catalog: Catalog,
        locator: MappingLocator,
        everything: list[DiagramComponent],
        caller: DiagramComponent | None = None,
        callers: tuple[str, ...] = (),
    ) -> None:
        self._rows = rows
        self._catalog = catalog
        self._locator = locator
        self._everything = everything
        self._caller = caller
        self._callers = (*callers, rows.head.id)
        self._components: dict[str, DiagramComponent] = {}
        self._points: dict[str, ConnectorPoint] = {}
        self._attributes: dict[str, ComponentAttribute] = {}
        self._bound_to: dict[ConnectorPoint | ComponentAttribute, Row] = {}
        """On an instance of a reusable mapping, the references to the signatures and their attributes."""

    def build(self) -> dict[str, DiagramComponent]:
        """The mapping's own components, by number."""
        component_rows = in_order(self._rows.bundle.rows("SNP_MAP_COMP"), "SORT_POS")
        self._add_components(component_rows)
        self._add_points()
        self._add_attributes()
        self._connect(component_rows)
        self._add_expressions()
        for row in component_rows:
            component = self._components[row["I_MAP_COMP"]]
            self._add_properties(component, component, self._rows.properties("I_MAP_COMP", row))
            component.add_model_filters()
            if component.role is ComponentRole.REUSABLE:
                self._expand(component, row)
        return self._components

    def _add_components(self, rows: list[Row]) -> None:
        schemas = logical_schemas(self._rows)
        roles = {row["I_MAP_COMP"]: role_of(row.get("TYPE_NAME", "")) for row in rows}
        stores = {
            number: self._locator.store(self._rows, row, schemas.get(number))
            for row in rows
            if roles[number := row["I_MAP_COMP"]] is ComponentRole.DATASTORE
        }
        home = self._home(store.place for store in stores.values())
        for row in rows:
            number = row["I_MAP_COMP"]
            store = stores.get(number)
            place = store.place if store else self._catalog.place(schemas[number]) if number in schemas else home
            component = DiagramComponent(row.get("NAME", number), roles[number], place, self._caller, store=store)
            if component.role is ComponentRole.UNKNOWN:
                detail = f"{component.label} is of the unknown type {row.get('TYPE_NAME')}: only its references count"
                component.gaps.append(Gap(Reason.UNKNOWN_COMPONENT, detail))
            self._components[number] = component
        self._everything += self._components.values()

    def _home(self, places: Iterable[SchemaBinding]) -> SchemaBinding:
        """Where a component runs if no physical design says so."""
        elsewhere = self._caller.place if self._caller else self._catalog.place(None)
        return next((place for place in places if not place.rules.is_file), elsewhere)

    def _add_points(self) -> None:
        for row in in_order(self._rows.bundle.rows("SNP_MAP_CP"), "CP_ORDER"):
            component, name = self._components[row["I_OWNER_MAP_COMP"]], row.get("NAME", "")
            point = component.add_input(name) if row.get("DIRECTION") == "I" else component.add_output(name)
            self._points[row["I_MAP_CP"]] = point
            if "I_MAP_REF" in row:
                self._bound_to[point] = self._rows.outside.get(row["I_MAP_REF"], {})
        for component in self._components.values():
            if not component.outputs:
                component.add_output()

    def _add_attributes(self) -> None:
        fields = {}
        for row in self._rows.bundle.rows("SNP_MAP_ATTR"):
            point = self._points[row["I_OWNER_MAP_CP"]]
            store = point.component.store
            if store and "I_PAR_MAP_ATTR" in row:
                fields[row["I_MAP_ATTR"]] = row["I_PAR_MAP_ATTR"]
                continue
            attribute = point.add(self._column(row, point.component) if store else row.get("NAME", ""))
            self._attributes[row["I_MAP_ATTR"]] = attribute
            if row.get("GRP_FUNC", "AUTO") != "AUTO":
                attribute.settings["GRP_FUNC"] = row["GRP_FUNC"]
            for each in self._rows.properties("I_MAP_ATTR", row):
                attribute.settings[each.name] = each.text
            if not store and "I_MAP_REF" in row:
                self._bound_to[attribute] = self._rows.outside.get(row["I_MAP_REF"], {})
        # A field of a complex column stands for the column.
        for number, parent in fields.items():
            if parent in self._attributes:
                self._attributes[number] = self._attributes[parent]

    def _column(self, row: Row, component: DiagramComponent) -> str:
        """The model's present name for the column, which may have been renamed since."""
        reference = self._rows.outside.get(row.get("I_MAP_REF"), {})
        details = component.store and component.store.details
        known = details and details.columns_by_guid.get(reference.get("REF_GUID", ""))
        return known or component.place.rules.fold(reference.get("QUALIFIED_NAME") or row.get("NAME", ""))

    def _connect(self, component_rows: list[Row]) -> None:
        for row in component_rows:
            if dataset := self._components.get(row.get("I_OWNER_MAP_COMP", "")):
                member = self._components[row["I_MAP_COMP"]]
                member.dataset = dataset
                dataset.add_input(member.name, *member.outputs)
        for row in self._rows.bundle.rows("SNP_MAP_CONN"):
            start, end = (self._points.get(row.get(column, "")) for column in ("I_START_MAP_CP", "I_END_MAP_CP"))
            if start and end:
                # Whatever leaves a dataset has passed all its joins and filters.
                dataset = start.component.dataset
                leaves = dataset and dataset not in (end.component, end.component.dataset)
                end.upstream.append(dataset.outputs[0] if dataset and leaves else start)

    def _add_expressions(self) -> None:
        for number, rows in self._rows.attribute_expressions.items():
            attribute = self._attributes.get(number or "")
            if attribute and not is_off(attribute.settings.get("ACTIVE_INDICATOR")):
                component = attribute.point.component
                attribute.expressions += [self._expression(attribute.name, row, component) for row in rows]
        for row in self._rows.bundle.rows("SNP_MAP_CP"):
            point = self._points[row["I_MAP_CP"]]
            self._add_properties(point, point.component, self._rows.properties("I_MAP_CP", row))

    def _add_properties(
        self, owner: DiagramComponent | ConnectorPoint, component: DiagramComponent, properties: list[Property]
    ) -> None:
        for name, value, rows, _ in properties:
            if name in _BOOKKEEPING:
                if name == "GROUP_COMPARISON_CONDITION":
                    owner.settings[name] = rows[0]["TXT"] if rows else value
                continue
            if value:
                owner.settings[name] = value
            if not rows and _CODE_AS_VALUE.search(name):
                rows = [{"TXT": value}]
            for row in rows if not component.store else ():
                condition = self._expression(name, row, component)
                if (
                    component.role is ComponentRole.TABLE_FUNCTION
                    and "FUNCTION" in name
                    and "(" not in condition.template
                ):
                    # A call of the right shape finds the function's source. The parameters flow by themselves.
                    arguments = ("NULL" for point in component.inputs for _ in point.attributes)
                    condition.template += f"({', '.join(arguments)})"
                owner.conditions.append(condition)

    def _expression(self, name: str, row: Row, component: DiagramComponent) -> DiagramExpression:
        expression = DiagramExpression(name, row["TXT"], row["TXT"], component, component.place)
        apply_references(expression, row, self._rows, self._attributes)
        if len(component.inputs) > 1 and component.role in (
            ComponentRole.SET,
            ComponentRole.SUBQUERY_FILTER,
            ComponentRole.REUSABLE,
        ):
            scopes = (each.get("I_SCOPING_MAP_CP") for each in self._rows.references.get(row.get("I_MAP_EXPR"), ()))
            points = (self._points.get(number or "") for number in (row.get("I_MAP_CP"), *scopes))
            if "I_OWNER_MAP_ATTR" in row:
                expression.input = next((point for point in points if point in component.inputs), None)
        return expression

    def _expand(self, instance: DiagramComponent, row: Row) -> None:
        head = self._locator.reusable(self._rows, row)
        if head is None:
            name = self._rows.name_of(row.get("I_MAP_REF")) or instance.name
            instance.reuses = missing_reusable_id(name)
            instance.gaps.append(Gap(Reason.MISSING_OBJECT, f"Reusable mapping {name} was not harvested"))
            return
        instance.reuses = head.id
        size = 0 if self._caller else expanded_size(head, self._locator.contents)
        if refusal := refusal_to_nest(head, self._callers, len(self._everything) + size):
            instance.gaps.append(refusal)
            return
        rows = self._locator.rows(head)
        builder = DiagramBuilder(rows, self._catalog, self._locator, self._everything, instance, self._callers)
        wire_signatures(instance, builder.build().values(), rows, self._bound_to)
