"""Brings Unity Catalog in line with a plan. The API has no upsert, so what is there is read first."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from databricks.sdk import WorkspaceClient
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied, ResourceConflict
from databricks.sdk.service import catalog

from odigraph.errors import InputError
from odigraph_service.unity.plan import MARK, MAX_OBJECTS, Endpoint, ExternalObject, PublishingPlan, Relationship

_PAGE = 1000
_OBJECT_FIELDS = "system_type,entity_type,description,columns,properties"
_RELATIONSHIP_FIELDS = "columns,properties"


@dataclass(slots=True)
class PublishingResult:
    """Counts by `created`, `updated`, `unchanged`, `deleted` and `stale`, which is not in the plan but was kept."""

    objects: Counter[str] = field(default_factory=Counter)
    relationships: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def publish(client: WorkspaceClient, plan: PublishingPlan, *, prune: bool = False) -> PublishingResult:
    existing = {one.name: one for one in client.external_metadata.list_external_metadata(page_size=_PAGE)}
    ours = {name: one for name, one in existing.items() if (one.properties or {}).get(MARK) == plan.prefix}
    planned = {one.name for one in plan.objects}
    if taken := sorted(planned & existing.keys() - ours.keys()):
        raise InputError(f"{taken[0]} exists, and odigraph did not publish it. Nothing was changed: use --prefix.")
    stale = sorted(ours.keys() - planned)
    if (total := len(planned | existing.keys()) - (len(stale) if prune else 0)) > MAX_OBJECTS:
        raise InputError(f"The metastore would hold {total:,} external objects, and takes {MAX_OBJECTS:,}.")

    outcome = PublishingResult()
    for name in stale:
        if prune:
            client.external_metadata.delete_external_metadata(name)
        outcome.objects["deleted" if prune else "stale"] += 1
    present = _relationships(client.external_lineage, sorted(planned & ours.keys()))
    for one in plan.objects:
        change = partial(_put_object, client.external_metadata, one, ours.get(one.name))
        _attempt(change, one.name, outcome.objects, outcome.problems)
    for relationship in plan.relationships:
        source, target = relationship.source, relationship.target
        change = partial(_put_relationship, client.external_lineage, relationship, present.pop((source, target), None))
        _attempt(change, f"{source.name} -> {target.name}", outcome.relationships, outcome.problems)
    for (source, target), found in present.items():
        if (found.properties or {}).get(MARK) == plan.prefix:
            if prune:
                request = catalog.DeleteRequestExternalLineage(_lineage_object(source), _lineage_object(target))
                client.external_lineage.delete_external_lineage_relationship(request)
            outcome.relationships["deleted" if prune else "stale"] += 1
    return outcome


def _attempt(change: Callable[[], str], name: str, counts: Counter[str], problems: list[str]) -> None:
    """One item's refusal, such as a table that does not exist yet, does not stop the others."""
    try:
        counts[change()] += 1
    except (BadRequest, NotFound, PermissionDenied, ResourceConflict) as error:
        counts["failed"] += 1
        problems.append(f"{name}: {error}")


def _put_object(api: catalog.ExternalMetadataAPI, one: ExternalObject, old: catalog.ExternalMetadata | None) -> str:
    new = catalog.ExternalMetadata(
        one.name,
        catalog.SystemType(one.system_type),
        one.entity_type,
        columns=one.columns,
        description=one.description,
        properties=one.properties,
    )
    if old is None:
        api.create_external_metadata(new)
        return "created"
    new.properties = {**(old.properties or {}), **one.properties}  # People add their own.
    if all((getattr(old, name) or None) == (getattr(new, name) or None) for name in _OBJECT_FIELDS.split(",")):
        return "unchanged"
    api.update_external_metadata(one.name, new, _OBJECT_FIELDS)
    return "updated"


def _put_relationship(
    api: catalog.ExternalLineageAPI, one: Relationship, old: catalog.ExternalLineageRelationshipInfo | None
) -> str:
    ends = _lineage_object(one.source), _lineage_object(one.target)
    columns = [catalog.ColumnRelationship(source, target) for source, target in one.columns]
    if old is None:
        created = catalog.CreateRequestExternalLineage(*ends, columns=columns, properties=one.properties)
        api.create_external_lineage_relationship(created)
        return "created"
    properties = {**(old.properties or {}), **one.properties}
    if properties == old.properties and {(pair.source, pair.target) for pair in old.columns or ()} == set(one.columns):
        return "unchanged"
    updated = catalog.UpdateRequestExternalLineage(*ends, columns=columns, properties=properties)
    api.update_external_lineage_relationship(updated, _RELATIONSHIP_FIELDS)
    return "updated"


def _relationships(
    api: catalog.ExternalLineageAPI, objects: list[str]
) -> dict[tuple[Endpoint, Endpoint], catalog.ExternalLineageRelationshipInfo]:
    found = {}
    for one in _listed(api, objects):
        if (source := _endpoint(one.source)) and (target := _endpoint(one.target)):
            found[source, target] = one
    return found


def _listed(api: catalog.ExternalLineageAPI, objects: list[str]) -> Iterator[catalog.ExternalLineageRelationshipInfo]:
    for name in objects:
        for direction in catalog.LineageDirection:
            listed = api.list_external_lineage_relationships(
                _lineage_object(Endpoint(name, True)), direction, page_size=_PAGE
            )
            yield from (one.external_lineage_info for one in listed if one.external_lineage_info)


def _lineage_object(end: Endpoint) -> catalog.ExternalLineageObject:
    if end.external:
        return catalog.ExternalLineageObject(external_metadata=catalog.ExternalLineageExternalMetadata(end.name))
    return catalog.ExternalLineageObject(table=catalog.ExternalLineageTable(end.name))


def _endpoint(one: catalog.ExternalLineageObject) -> Endpoint | None:
    named = one.external_metadata or one.table
    return Endpoint(named.name.lower(), named is one.external_metadata) if named and named.name else None
