"""What to register in Unity Catalog, so that its graph reaches back through ODI to the real sources."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from odigraph import ids
from odigraph.comparison import NameRules, UnityLineage
from odigraph.comparison.naming import UnityNaming
from odigraph.errors import InputError
from odigraph.model import DatasetNode, FlowType, ProcedureNode
from odigraph.openlineage_names import dataset_name
from odigraph.queries.loads import DatasetLoad, loads
from odigraph.queries.reader import Nodes
from odigraph.queries.selection import selected
from odigraph.queries.versions import ScenarioVersion
from odigraph.stores.protocol import Snapshot
from odigraph.wording import spoken

MAX_OBJECTS = 10_000
MAX_RELATIONSHIPS = 100_000
MAX_NAME = 255
MAX_DESCRIPTION = 5_000
MAX_PROPERTY = 900
"""Five of them stay within the 5,000 characters that all may have together."""

DEFAULT_PREFIX = "odi"
MARK = "odigraph"
"""The property whose value, the prefix, tells what an earlier run published from everything else."""

_SYSTEMS = {
    "oracle": "ORACLE",
    "mssql": "MICROSOFT_SQL_SERVER",
    "postgres": "POSTGRESQL",
    "mysql": "MYSQL",
    "teradata": "TERADATA",
    "snowflake": "SNOWFLAKE",
    "redshift": "AMAZON_REDSHIFT",
}


class Endpoint(NamedTuple):
    name: str
    external: bool
    """Otherwise it is a table of Unity's."""


class ExternalObject(NamedTuple):
    name: str
    system_type: str
    entity_type: str
    description: str
    columns: list[str]
    properties: dict[str, str]


class Relationship(NamedTuple):
    source: Endpoint
    target: Endpoint
    columns: list[tuple[str, str]]
    properties: dict[str, str]


@dataclass(frozen=True, slots=True)
class PublishingPlan:
    """The external objects and relationships that Unity Catalog is to hold."""

    prefix: str
    objects: list[ExternalObject]
    relationships: list[Relationship]
    migrated: list[str]
    """Tables that are left out, because Unity loads them now."""
    left_out_versions: tuple[ScenarioVersion, ...] = ()


@dataclass(frozen=True, slots=True)
class PlanOptions:
    rules: NameRules
    lineage: UnityLineage | None = None
    prefix: str = DEFAULT_PREFIX
    projects: Collection[str] = ()
    jobs: Collection[str] = ()


def plan(snapshot: Snapshot, options: PlanOptions) -> PublishingPlan:
    if not re.fullmatch("[a-z][a-z0-9_]{0,39}", options.prefix):
        raise InputError("--prefix takes up to 40 small letters, digits and underscores, and starts with a letter.")
    nodes = Nodes(snapshot)
    everything = loads(snapshot, nodes)
    selection = selected(snapshot, everything, options.projects, options.jobs)
    chosen = selection.loads
    in_use = {ids.dataset_of(end) for load in chosen for flow in load.flows for end in flow[:2]}
    planner = _Planner(nodes, UnityNaming(options.rules, snapshot.scan_nodes(DatasetNode), in_use), options)
    # Objects and relationships are shared between jobs, so a filter picks among them but never narrows one.
    wanted = {pair for load in chosen for pair in planner.add(load)}
    for load in everything.loads if len(chosen) < len(everything.loads) else ():
        planner.add(load)
    result = planner.finished(wanted, sorted({load.target.name for load in chosen if planner.is_migrated(load)}))
    if len(result.objects) > MAX_OBJECTS or len(result.relationships) > MAX_RELATIONSHIPS:
        raise InputError(
            f"The plan has {len(result.objects):,} objects and {len(result.relationships):,} relationships, but a"
            f" metastore holds {MAX_OBJECTS:,} and {MAX_RELATIONSHIPS:,}. Narrow it with --project, --job or --lineage."
        )
    return replace(result, left_out_versions=selection.left_out_versions)


_Pair = tuple[Endpoint, Endpoint]


class _Planner:
    def __init__(self, nodes: Nodes, naming: UnityNaming, options: PlanOptions) -> None:
        self._nodes, self._naming, self._prefix, self._lineage = nodes, naming, options.prefix, options.lineage
        self._known_tables = options.lineage.tables() if options.lineage else None
        self._endpoints: dict[str, Endpoint] = {}
        self._objects: dict[Endpoint, ExternalObject] = {}
        self._columns: defaultdict[_Pair, set[tuple[str, str]]] = defaultdict(set)
        self._jobs: defaultdict[_Pair, set[str]] = defaultdict(set)

    def is_migrated(self, load: DatasetLoad) -> bool:
        claims = self._naming.claims.get(load.target.id, ())
        return self._lineage is not None and any(claim.table in self._lineage.links for claim in claims)

    def add(self, load: DatasetLoad) -> set[_Pair]:
        pairs: set[_Pair] = set()
        if self.is_migrated(load) or self._naming.is_ignored(load.target.id, ""):
            return pairs
        target = self._endpoint(load.target.id)
        for flow in load.flows:
            source = self._endpoint(ids.dataset_of(flow.source))
            if source == target:
                continue
            # One end must be external, so between two of Unity's tables the job stands in the middle.
            way = [source, target] if source.external or target.external else [source, self._job(load), target]
            moves_value = flow.subtype.type is FlowType.DIRECT and all(map(ids.is_column, flow[:2]))
            for number, pair in enumerate(pairwise(way)):
                pairs.add(pair)
                self._jobs[pair].update([load.job.name] if load.job else ())
                if moves_value:
                    column = self._column(flow.target, target)
                    self._columns[pair].add((column if number else self._column(flow.source, source), column))
        return pairs

    def finished(self, pairs: Iterable[_Pair], migrated: list[str]) -> PublishingPlan:
        columns: dict[Endpoint, set[str]] = defaultdict(set)
        for (source, target), mapped in self._columns.items():
            columns[source].update(column for column, _ in mapped)
            columns[target].update(column for _, column in mapped)
        relationships = [
            Relationship(*pair, sorted(self._columns[pair]), self._properties(jobs=", ".join(sorted(self._jobs[pair]))))
            for pair in sorted(pairs)
        ]
        external = sorted({end for one in relationships for end in (one.source, one.target) if end.external})
        objects = [self._objects[end]._replace(columns=sorted(columns[end])) for end in external]
        return PublishingPlan(self._prefix, objects, relationships, migrated)

    def _endpoint(self, dataset: str) -> Endpoint:
        if dataset not in self._endpoints:
            table = self._unity_table(dataset)
            self._endpoints[dataset] = Endpoint(table, False) if table else self._external(self._nodes.dataset(dataset))
        return self._endpoints[dataset]

    def _unity_table(self, dataset: str) -> str | None:
        for claim in self._naming.claims.get(dataset, ()):
            if "/" not in claim.table and (self._known_tables is None or claim.table in self._known_tables):
                if claim.table.count(".") != 2:
                    raise InputError(f"{claim.rule} gives {claim.table}, which is not CATALOG.SCHEMA.TABLE.")
                return claim.table
        return None

    def _external(self, dataset: DatasetNode) -> Endpoint:
        namespace, name = dataset_name(dataset)
        system = _SYSTEMS.get(namespace.partition(":")[0], "ORACLE" if dataset.technology == "ORACLE" else "")
        properties = self._properties(name=name, namespace=namespace, servers=", ".join(dataset.servers))
        description = dataset.description or f"{dataset.name}, as Oracle Data Integrator uses it."
        kind = dataset.type or "table"
        return self._register(dataset.name, dataset.id, system or "OTHER", kind, description, properties)

    def _job(self, load: DatasetLoad) -> Endpoint:
        """One for each target, so that the columns of two targets do not meet in it."""
        job = load.job or ProcedureNode("", "declared flows")
        name, description = f"{job.name} {load.target.name}", f"{job.name} loads {load.target.name} in ODI."
        properties = self._properties(name=job.name, project=job.project or "")
        kind = f"ODI {spoken(job.kind)}"
        return self._register(name, f"{job.id}\n{load.target.id}", "OTHER", kind, description, properties)

    def _register(
        self, label: str, identity: str, system: str, kind: str, description: str, properties: dict[str, str]
    ) -> Endpoint:
        """A name cannot change later, so its digest depends on the object alone, never on what else is published."""
        digest = sha256(identity.encode()).hexdigest()[:8]
        stem = "_".join([self._prefix, *re.findall("[a-z0-9]+", label.lower())])[: MAX_NAME - len(digest) - 1]
        end = Endpoint(f"{stem}_{digest}", True)
        self._objects[end] = ExternalObject(end.name, system, kind, description[:MAX_DESCRIPTION], [], properties)
        return end

    def _column(self, column: str, end: Endpoint) -> str:
        name = ids.parts(column)[-1]
        return name.lower() if end.external else self._naming.column(ids.dataset_of(column), name)

    def _properties(self, **values: str) -> dict[str, str]:
        return {MARK: self._prefix} | {key: value[:MAX_PROPERTY] for key, value in values.items() if value}
