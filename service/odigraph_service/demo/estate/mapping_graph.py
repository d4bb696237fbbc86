"""The parts of a 12c mapping, of any type: components, connector points, attributes, expressions and properties."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

from odigraph_service.demo.estate.projects import qualified_name
from odigraph_service.demo.estate.rows import RepositoryState, Row

_TYPE_NUMBERS = {
    "DATASTORE": 1,
    "FILTER": 2,
    "EXPRESSION": 3,
    "JOIN": 4,
    "DATASET": 5,
    "OUTPUTSIGNATURE": 9,
    "REUSABLEMAPPING": 10,
    "AGGREGATE": 11,
    "FILE": 13,
    "LOOKUP": 14,
    "DISTINCT": 16,
}
REFERENCE = re.compile(
    r"'[^']*'"
    r"|[:#](?:\w+\.)?(?P<sequence>\w+)_NEXTVAL"
    r"|#[\w.]+"
    r'|(?P<component>[\w$]+)\.(?:(?P<point>\w+)\.)?(?P<attribute>[\w$#]+|"[^"]+")'
    r"|(?P<function>\w+)(?=\s*\()"
)


class Typed(str):
    """An expression that ODI has not parsed, so that it has no reference rows."""


class MappingGraph(Row):
    def __init__(self, owner: Row | RepositoryState, name: str, reusable: bool) -> None:
        super().__init__(owner, "Mapping", name, top_level=True)
        self.set(Name=name, IsReusable="Y" if reusable else "N", MetadataVersion=12)
        self.components: dict[str, ComponentRow] = {}
        self._references: dict[tuple[str, Row | str], Row] = {}

    def component(
        self,
        type_name: str,
        name: str | None = None,
        *upstream: "ComponentRow | PointRow",
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] = ("OUTPUT1",),
        inside: "ComponentRow | None" = None,
    ) -> "ComponentRow":
        """A component of any type, with an input for each upstream component unless `inputs` names them."""
        name = name or next(n for i in range(1000) if (n := f"{type_name}{i or ''}") not in self.components)
        component = self.components[name] = ComponentRow(self, type_name, name).set(IOwnerMapComp=inside)
        if inputs is None:
            inputs = [f"INPUT{number + 1}" for number in range(len(upstream) or 1)]
        component.inputs.extend(PointRow(component, label, "I", order) for order, label in enumerate(inputs, 1))
        component.outputs.extend(PointRow(component, label, "O", order) for order, label in enumerate(outputs, 1))
        for start, end in zip(upstream, component.inputs, strict=False):
            self.connect(start, end)
        return component

    def connect(self, start: "ComponentRow | PointRow", end: "ComponentRow | PointRow") -> None:
        start = start.outputs[0] if isinstance(start, ComponentRow) else start
        end = end.inputs[0] if isinstance(end, ComponentRow) else end
        end.upstream.append(start.component)
        label = f"{start.component.name}.{start.name}_TO_{end.component.name}.{end.name}"
        self.add("MapConn", Name=label, IOwnerMapping=self, IStartMapCp=start, IEndMapCp=end, IsHidden=False)

    def reference(self, interface: str, target: Row | str, name: str | None = None) -> Row:
        """The row through which the mapping points at an outside object. A bare name is one that is not exported."""
        if (interface, target) not in self._references:
            row = self.add("MapRef", IOwnerMapping=self, AdapterName="ODI", AdapterIntfType=interface, RefCount=1)
            if isinstance(target, Row):
                row.set(QualifiedName=name or target.name, IRefId=target.number, RefGuid=target.guid)
            else:
                row.set(QualifiedName=target)
            self._references[interface, target] = row
        return self._references[interface, target]

    def find(self, match: re.Match[str]) -> "AttributeRow | None":
        """The attribute that a match of REFERENCE names, as COMPONENT.ATTRIBUTE or COMPONENT.POINT.ATTRIBUTE."""
        component = self.components.get(match["component"])
        points = [*component.outputs, *component.inputs] if component else []
        name = (match["attribute"] or "").strip('"')
        return next(
            (p.attributes[name] for p in points if name in p.attributes and match["point"] in (None, p.name)), None
        )


class MappingRow(Row):
    """A row of a mapping that can have properties."""

    def __init__(self, owner: Row, mapping: MappingGraph, kind: str, name: str) -> None:
        super().__init__(owner, kind, name)
        self.mapping = mapping
        self.set(Name=name)

    def prop(self, name: str, value: str | bool | Row | None) -> Self:
        """Sets a plain property. A row, made by `reference`, makes it one that points at an object."""
        self.add_property(name, value)
        return self

    def add_property(self, name: str, value: str | bool | Row | None) -> "MappingRow":
        row = MappingRow(self, self.mapping, "MapProp", name).set(
            IOwnerMapping=self.mapping, PropOrder=-1, IsHidden=False
        )
        if self.kind == "MapProp":
            row.set(IMapPropParent=self)
        if isinstance(value, Row):
            return row.set(PropType="R", IPropXrefValue=value)
        if isinstance(value, bool):
            return row.set(PropType="B", PropValue=str(value).lower())
        return row.set(PropType="S", PropValue=value)

    def condition(self, name: str, text: str) -> Self:
        """Sets a property whose value is an expression, such as FILTER_CONDITION."""
        row = self.add_property(name, None).set(PropType="E")
        self._expression(row, text).set(IOwnerMapProp=row)
        return self

    def _expression(self, owner: Row, text: str | None) -> Row:
        row = owner.add("MapExpr", Txt=text, ExecOnHint="N", TextOnly=False, IsParsed=False)
        if text is None or isinstance(text, Typed):
            return row
        component = next((part for part in self.ancestry() if isinstance(part, ComponentRow)), None)

        def placeholder(match: re.Match[str]) -> str:
            key = f"R{len(row.children)}"
            named = self.ledger.named
            if attribute := self.mapping.find(match):
                scope = component.input_from(attribute.point.component) if component else None
                link = row.add("MapExprRef", RefText=match[0], IRefMapAttr=attribute, IScopingMapCp=scope)
            elif sequence := named.get(("Sequence", match["sequence"])):
                name = qualified_name(sequence)
                link = row.add("MapExprRef", RefText=f"{name}.NEXTVAL")
                link.set(IRefMapRef=self.mapping.reference("ISequence", sequence, name))
            elif function := named.get(("Ufunc", match["function"])):
                link = row.add("MapExprRef", RefText=function.name)
                link.set(IRefMapRef=self.mapping.reference("IUserFunction", function, qualified_name(function)))
            else:
                return match[0]
            link.set(RefKey=key, IOwnerMapExpr=row, IsValid=False)
            return f"{match[0][0]}{{{key}}}_NEXTVAL" if match["sequence"] else f"@{{{key}}}"

        return row.set(IsParsed=True, ParsedTxt=REFERENCE.sub(placeholder, text))


class ComponentRow(MappingRow):
    """A component of a mapping."""

    def __init__(self, mapping: MappingGraph, type_name: str, name: str) -> None:
        super().__init__(mapping, mapping, "MapComp", name)
        self.type_name = type_name
        self.inputs: list[PointRow] = []
        self.outputs: list[PointRow] = []
        self.conditions: dict[str, str] = {}
        self.set(IOwnerMapping=mapping, TypeName=type_name, IMapCompType=_TYPE_NUMBERS.get(type_name))
        self.set(SortPos=len(mapping.components), IsHidden=False)

    def __getitem__(self, name: str) -> "AttributeRow":
        return self.attributes[name]

    @property
    def attributes(self) -> dict[str, "AttributeRow"]:
        return (self.outputs or self.inputs)[0].attributes

    def attribute(self, name: str, *expressions: str | None) -> "AttributeRow":
        """An attribute on the first output, with an expression for each input in turn."""
        return (self.outputs or self.inputs)[0].attribute(name, *expressions)

    def condition(self, name: str, text: str) -> Self:
        self.conditions[name] = text
        return super().condition(name, text)

    def visible(self) -> Iterator["AttributeRow"]:
        """The attributes that the next component sees: its own, or else those that pass through it."""
        if self.attributes:
            yield from self.attributes.values()
        else:
            for point in self.inputs:
                for component in point.upstream:
                    yield from component.visible()

    def input_from(self, other: "ComponentRow") -> "PointRow | None":
        """The input that `other` leads to."""
        return next((p for p in self.inputs if any(c is other or c.input_from(other) for c in p.upstream)), None)


class PointRow(MappingRow):
    """An input or an output of a component."""

    def __init__(self, component: ComponentRow, name: str, direction: str, order: int) -> None:
        super().__init__(component, component.mapping, "MapCp", name)
        self.component = component
        self.attributes: dict[str, AttributeRow] = {}
        self.upstream: list[ComponentRow] = []
        self.set(IOwnerMapComp=component, Direction=direction, CpOrder=order, Cardinality="M")

    def attribute(self, name: str, *expressions: str | None) -> "AttributeRow":
        attribute = self.attributes[name] = AttributeRow(self, name)
        return attribute.map(*expressions)


class AttributeRow(MappingRow):
    """An attribute of a mapping's component."""

    def __init__(self, point: PointRow, name: str) -> None:
        super().__init__(point, point.mapping, "MapAttr", name)
        self.point = point
        self.expression: str | None = None
        self.active = True
        self.set(IOwnerMapCp=point, AttrType="P", GrpFunc="AUTO", SortPos=len(point.attributes))

    def map(self, *expressions: str | None) -> Self:
        """Replaces its expressions: one for each of the component's inputs in turn."""
        self.children[:] = [child for child in self.children if child.kind != "MapExpr"]
        self.expression = expressions[0] if expressions else None
        inputs = self.point.component.inputs
        for position, text in enumerate(expressions):
            self._expression(self, text).set(IOwnerMapAttr=self, IMapCp=inputs[position] if inputs else None)
        return self

    def deactivate(self) -> Self:
        self.active = False
        return self.prop("ACTIVE_INDICATOR", False)
