"""Joins an instance of a reusable mapping to the signatures inside it."""

from collections.abc import Callable, Collection, Mapping

from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.objects import Row
from odigraph_loaders.sources.mappings.diagram import (
    ComponentAttribute,
    ComponentRole,
    ConnectorPoint,
    DiagramComponent,
)
from odigraph_loaders.sources.mappings.rows import MappingRows
from odigraph_loaders.trace import Gap


def wire_signatures(
    instance: DiagramComponent,
    inner: Collection[DiagramComponent],
    reusable: MappingRows,
    bound_to: Mapping[ConnectorPoint | ComponentAttribute, Row],
) -> None:
    """`bound_to` has the references by which the instance's points and attributes name their counterparts."""
    rows = (*reusable.bundle.rows("SNP_MAP_COMP"), *reusable.bundle.rows("SNP_MAP_ATTR"))
    names = {row["GLOBAL_ID"]: row.get("NAME", "") for row in rows if "GLOBAL_ID" in row}

    def inner_name(part: ConnectorPoint | ComponentAttribute) -> str:
        reference = bound_to.get(part, {})
        name = names.get(reference.get("REF_GUID", "")) or reference.get("QUALIFIED_NAME", part.name).split(".")[-1]
        return name.upper()

    for role, points in ((ComponentRole.INPUT, instance.inputs), (ComponentRole.OUTPUT, instance.outputs)):
        signatures = {component.name.upper(): component for component in inner if component.role is role}
        sole = next(iter(signatures.values())) if len(signatures) == len(points) == 1 else None
        for point in points:
            if signature := signatures.get(inner_name(point)) or signatures.get(point.name.upper(), sole):
                _wire(point, signature, inner_name)
            elif point.attributes:
                detail = f"{reusable.head.name} no longer has the signature {point.name}"
                instance.gaps.append(Gap(Reason.MISSING_OBJECT, detail))


def _wire(point: ConnectorPoint, signature: DiagramComponent, inner_name: Callable[[ComponentAttribute], str]) -> None:
    inner = {attribute.name.upper(): attribute for attribute in signature.attributes()}
    enters = signature.role is ComponentRole.INPUT
    if enters:
        signature.outputs[0].upstream.append(point)
    else:
        point.upstream.append(signature.outputs[0])
    for attribute in point.attributes:
        twin = inner.get(inner_name(attribute)) or inner.get(attribute.name.upper())
        if twin is None:
            detail = f"{signature.label} no longer has the attribute {attribute.name}"
            point.component.gaps.append(Gap(Reason.UNRESOLVED_COLUMN, detail))
        elif enters:
            twin.link(attribute)
        else:
            attribute.link(twin)
