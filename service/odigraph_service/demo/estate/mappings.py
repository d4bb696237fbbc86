"""12c mappings, with a short way to add each common component."""

from collections.abc import Iterator, Mapping, Sequence

from odigraph_service.demo.estate.designs import DesignRow
from odigraph_service.demo.estate.mapping_graph import ComponentRow, MappingGraph, PointRow
from odigraph_service.demo.estate.models import DatastoreRow, names
from odigraph_service.demo.estate.procedures import Options, Procedure
from odigraph_service.demo.estate.rows import RepositoryState, Row

Upstream = ComponentRow | PointRow
Expressions = Mapping[str, str]


class OdiMapping(MappingGraph):
    """Expressions name attributes as COMPONENT.ATTRIBUTE, so add components from the sources down."""

    def __init__(self, owner: Row | RepositoryState, name: str, reusable: bool) -> None:
        super().__init__(owner, name, reusable)
        self.datastores: dict[ComponentRow, DatastoreRow] = {}
        self.designs: list[DesignRow] = []

    def source(
        self, table: DatastoreRow, alias: str | None = None, *, inside: ComponentRow | None = None
    ) -> ComponentRow:
        component = self.component("FILE" if table.is_file else "DATASTORE", alias or table.name, inside=inside)
        datastore = self.reference("IDataStore", table, f"{table.model.name}.{table.name}")
        for name, column in table.columns.items():
            column_reference = self.reference("IColumn", column).set(FcoQualifiedName="IDataStore")
            data_type = self.reference("IDataType", f"{table.model.technology}.{column.fields['SourceDt']}")
            component.attribute(name).set(IMapRef=column_reference, IDataMapRef=data_type)
        self.datastores[component] = table
        return component.set(IMapRef=datastore)

    def target(
        self,
        table: DatastoreRow,
        upstream: Upstream | None,
        expressions: Expressions | None = None,
        *,
        alias: str | None = None,
        by_name: bool = False,
    ) -> ComponentRow:
        """With `by_name`, or with no expressions, the other columns take the upstream attribute of their name."""
        component = self.source(table, alias or (f"{table.name}1" if table.name in self.components else None))
        matches = {}
        if upstream:
            self.connect(upstream, component)
            if by_name or expressions is None:
                matches = {name: text for name, text in _pass_through(upstream).items() if name in table.columns}
        for name, text in {**matches, **(expressions or {})}.items():
            component[name].map(text)
        return component

    def filter(self, upstream: Upstream, condition: str, *, inside: ComponentRow | None = None) -> ComponentRow:
        return self.component("FILTER", None, upstream, inside=inside).condition("FILTER_CONDITION", condition)

    def join(
        self, left: Upstream, right: Upstream, condition: str, *, inside: ComponentRow | None = None
    ) -> ComponentRow:
        component = self.component("JOIN", None, left, right, inside=inside)
        component.inputs[1].prop("JOIN_INPUT_ROLE", "RIGHT")
        return component.condition("JOIN_CONDITION", condition)

    def lookup(self, driver: Upstream, looked_up: Upstream, condition: str) -> ComponentRow:
        component = self.component("LOOKUP", None, driver, looked_up, inputs=("DRIVER_INPUT1", "LOOKUP_INPUT1"))
        component.inputs[1].prop("JOIN_INPUT_ROLE", "LOOKUP")
        return component.condition("JOIN_CONDITION", condition)

    def dataset(self, name: str = "DEFAULT") -> ComponentRow:
        """Put sources, joins and filters in it with `inside=`."""
        return self.component("DATASET", name, inputs=())

    def expression(self, upstream: Upstream, expressions: Expressions, name: str | None = None) -> ComponentRow:
        return _project(self.component("EXPRESSION", name, upstream), expressions)

    def aggregate(self, upstream: Upstream, expressions: Expressions, name: str | None = None) -> ComponentRow:
        """Add HAVING or "MANUAL GROUP BY CLAUSE" with `condition`."""
        return _project(self.component("AGGREGATE", name, upstream), expressions)

    def distinct(
        self, upstream: Upstream, expressions: Expressions | None = None, name: str | None = None
    ) -> ComponentRow:
        return _project(self.component("DISTINCT", name, upstream), expressions or _pass_through(upstream))

    def union(
        self, upstream: Sequence[Upstream], expressions: Mapping[str, Sequence[str | None]], operator: str = "UNION"
    ) -> ComponentRow:
        """A SET component. Each attribute has an expression for each input."""
        component = self.component("SET", None, *upstream)
        for point in component.inputs[1:]:
            point.prop("SET_OPERATION_TYPE", operator)
        for name, texts in expressions.items():
            component.attribute(name, *texts)
        return component

    def split(self, upstream: Upstream, *conditions: str | None) -> list[PointRow]:
        """An output for each condition. None takes the remainder."""
        outputs = [f"OUTPUT{number + 1}" for number in range(len(conditions))]
        component = self.component("SPLITTER", None, upstream, outputs=outputs)
        for point, text in zip(component.outputs, conditions, strict=True):
            if text:
                point.condition("SPLIT_CONDITION", text)
            else:
                point.prop("IS_REMAINDER", True)
        return component.outputs

    def sort(self, upstream: Upstream, order: str) -> ComponentRow:
        return self.component("SORTER", None, upstream).condition("ORDER_BY_CLAUSE", order)

    def input_signature(self, attributes: str, name: str | None = None) -> ComponentRow:
        component = self.component("INPUTSIGNATURE", name, inputs=())
        for attribute in names(attributes):
            component.attribute(attribute)
        return component

    def output_signature(
        self, upstream: Upstream, expressions: Expressions | None = None, name: str | None = None
    ) -> ComponentRow:
        component = self.component("OUTPUTSIGNATURE", name, upstream, outputs=())
        return _project(component, expressions or _pass_through(upstream))

    def reuse(self, reusable: "OdiMapping", name: str, *feeds: tuple[Upstream, Expressions]) -> ComponentRow:
        """An instance of a reusable mapping, with a feed for each of its input signatures."""
        entries = [c for c in reusable.components.values() if c.type_name == "INPUTSIGNATURE"]
        exits = [c for c in reusable.components.values() if c.type_name == "OUTPUTSIGNATURE"]
        instance = self.component(
            "REUSABLEMAPPING",
            name,
            *(upstream for upstream, _ in feeds),
            inputs=[signature.name for signature in entries],
            outputs=[signature.name for signature in exits],
        )
        path = ".".join(row.name for row in reusable.ancestry())
        instance.set(IMapRef=self.reference("IReusableMapping", reusable, path))
        for point, signature in zip([*instance.inputs, *instance.outputs], [*entries, *exits], strict=True):
            point.set(IMapRef=self.reference("IMapComponent", signature).set(IFcoId=reusable.number))
            for inner in signature.attributes.values():
                label = f"component:{signature.name}.connectorpoint:{inner.point.name}.{inner.name}"
                reference = self.reference("IMapAttribute", inner, label)
                reference.set(FcoQualifiedName="IReusableMapping", IFcoId=reusable.number)
                point.attribute(inner.name).set(IMapRef=reference)
        for point, (_, expressions) in zip(instance.inputs, feeds, strict=False):
            for attribute, text in expressions.items():
                point.attributes[attribute].map(text).children[-1].set(IMapCp=point)
        return instance

    def design(
        self,
        name: str = "Physical",
        *,
        ikm: Procedure | str = "IKM Oracle Insert",
        lkm: Procedure | str = "LKM SQL to Oracle (Built-In)",
        ckm: Procedure | str | None = None,
        options: Options | None = None,
        staging: str | None = None,
    ) -> DesignRow:
        """A physical design of the components so far. `options` are the IKM's. A KM given by name is built in."""
        design = DesignRow(self, name, options or {})
        design.place(self.datastores, ikm, lkm, ckm)
        if staging:
            design.prop("STAGING_LOCATION", staging)
        self.designs.append(design)
        return design

    def first_design(self) -> DesignRow:
        return self.designs[0] if self.designs else self.design()

    def rows(self) -> Iterator[Row]:
        if self.fields["IsReusable"] == "N":
            self.first_design()
        return super().rows()


def _pass_through(upstream: Upstream) -> dict[str, str]:
    component = upstream if isinstance(upstream, ComponentRow) else upstream.component
    return {a.name: f"{a.point.component.name}.{a.name}" for a in reversed(list(component.visible()))}


def _project(component: ComponentRow, expressions: Expressions) -> ComponentRow:
    for name, text in expressions.items():
        component.attribute(name, text)
    return component
