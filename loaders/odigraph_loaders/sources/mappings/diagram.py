"""A data flow as components, connector points, attributes and expressions. Parts are compared by identity."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, TypeVar

from odigraph.gap_reasons import Reason
from odigraph_loaders.repository.objects import Head
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.mappings.stores import ResolvedDatastore
from odigraph_loaders.trace import Gap

MAX_NESTING = 32
"""Reusable mappings or derived tables inside one another."""
MAX_COMPONENTS = 5_000
"""In one job, with all that it nests."""

RESOLVED = "ODI_REFERENCE"
"""Qualifies, in a template, the references that ODI has resolved."""
SOLE_REFERENCE = f"{RESOLVED}.R0"

ON_TARGET = "ON_TARGET"
"""The setting of an interface's attribute whose expression runs on the target."""

_Node = TypeVar("_Node")


class ComponentRole(StrEnum):
    DATASTORE = "datastore"
    DATASET = "dataset"
    FILTER = "filter"
    JOIN = "join"
    LOOKUP = "lookup"
    EXPRESSION = "expression"
    AGGREGATE = "aggregate"
    DISTINCT = "distinct"
    SET = "set"
    SPLIT = "split"
    SORT = "sort"
    PIVOT = "pivot"
    UNPIVOT = "unpivot"
    SUBQUERY_FILTER = "subquery_filter"
    TABLE_FUNCTION = "table_function"
    FLATTEN = "flatten"
    JAGGED = "jagged"
    REUSABLE = "reusable_mapping"
    INPUT = "input_signature"
    OUTPUT = "output_signature"
    QUERY = "query"
    """An interface's dataset: its joins, filters and expressions make one SELECT."""
    UNKNOWN = "unknown"


class OuterJoin(NamedTuple):
    type: str
    """`left`, `right` or `full`, in the order of the interface's two tables."""
    optional: "ConnectorPoint"


@dataclass(eq=False, slots=True)
class DiagramExpression:
    name: str
    """Of the attribute or property that it belongs to."""
    text: str
    """As the user sees it. Empty for a link that no user wrote."""
    template: str
    """The text to parse."""
    component: "DiagramComponent"
    place: SchemaBinding
    """Where it runs."""
    references: dict[str, "ComponentAttribute"] = field(default_factory=dict)
    input: "ConnectorPoint | None" = None
    """The input whose rows it works on, where that is recorded."""
    uses: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    outer_join: OuterJoin | None = None
    """Of an interface's join. A mapping's has its type in a setting."""


@dataclass(eq=False, slots=True)
class ComponentAttribute:
    """A datastore's attribute has the name of its column."""

    name: str
    point: "ConnectorPoint"
    expressions: list[DiagramExpression] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)

    def link(self, source: "ComponentAttribute", input_: "ConnectorPoint | None" = None) -> None:
        self.expressions.append(link_to(source, self.point.component, input_))


@dataclass(eq=False, slots=True)
class ConnectorPoint:
    name: str
    component: "DiagramComponent"
    upstream: list["ConnectorPoint"] = field(default_factory=list)
    attributes: list[ComponentAttribute] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    conditions: list[DiagramExpression] = field(default_factory=list)

    def add(self, name: str) -> ComponentAttribute:
        self.attributes.append(attribute := ComponentAttribute(name, self))
        return attribute

    def find(self, name: str) -> ComponentAttribute | None:
        """Finds an attribute in any letter case, unless that is all that tells two apart."""
        upper = name.upper()
        matches = [attribute for attribute in self.attributes if attribute.name.upper() == upper]
        return next((match for match in matches if match.name == name), matches[0]) if matches else None


@dataclass(eq=False, slots=True)
class DiagramComponent:
    """Settings and conditions are ODI's properties, with plain values and with expressions."""

    name: str
    role: ComponentRole
    place: SchemaBinding
    caller: "DiagramComponent | None" = None
    """The instance of the reusable mapping or derived table that it is part of."""
    dataset: "DiagramComponent | None" = None
    store: ResolvedDatastore | None = None
    inputs: list[ConnectorPoint] = field(default_factory=list)
    outputs: list[ConnectorPoint] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    conditions: list[DiagramExpression] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    reuses: str | None = None
    """The node id of the job that it is an instance of."""

    @property
    def label(self) -> str:
        return f"{self.caller.label}.{self.name}" if self.caller else self.name

    @property
    def outermost(self) -> "DiagramComponent":
        return self.caller.outermost if self.caller else self

    @property
    def is_target(self) -> bool:
        return self.store is not None and self.dataset is None and any(point.upstream for point in self.inputs)

    def attributes(self) -> Iterator[ComponentAttribute]:
        for point in (*self.inputs, *self.outputs):
            yield from point.attributes

    def add_input(self, name: str, *upstream: ConnectorPoint) -> ConnectorPoint:
        self.inputs.append(point := ConnectorPoint(name, self, list(upstream)))
        return point

    def add_output(self, name: str = "OUTPUT1") -> ConnectorPoint:
        self.outputs.append(point := ConnectorPoint(name, self))
        return point

    def add_model_filters(self) -> None:
        for text in self.store.filters if self.store else ():
            self.conditions.append(DiagramExpression("MODEL_FILTER", text, text, self, self.place))


def link_to(
    source: ComponentAttribute, owner: DiagramComponent, input_: ConnectorPoint | None = None
) -> DiagramExpression:
    return DiagramExpression(source.name, "", SOLE_REFERENCE, owner, owner.place, {"R0": source}, input_)


def refusal_to_nest(head: Head, callers: tuple[str, ...], components: int) -> Gap | None:
    """Why a job cannot be expanded inside the jobs with these ids, which would then have so many components."""
    if head.id in callers:
        return Gap(Reason.UNSUPPORTED, f"{head.name} contains itself")
    if len(callers) > MAX_NESTING:
        return Gap(Reason.TOO_LARGE, f"{head.name} is nested more than {MAX_NESTING} deep")
    if components > MAX_COMPONENTS:
        return Gap(Reason.TOO_LARGE, f"{head.name} would take the job past {MAX_COMPONENTS:,} components")
    return None


def expanded_size(head: Head, contents: Callable[[Head], tuple[int, Sequence[Head]]]) -> int:
    """Counts its components and those of all that it nests. `contents` gives a job's own count, and its parts."""
    counts: dict[str, int] = {}
    parts: dict[str, list[str]] = {}
    heads = {head.id: head}

    def nested(job: str) -> list[str]:
        counts[job], inner = contents(heads[job])
        heads.update((each.id, each) for each in inner)
        parts[job] = [each.id for each in inner]
        return parts[job]

    for job in upstream_first([head.id], nested):
        counts[job] += sum(counts[part] for part in parts[job])
    return counts[head.id]


def upstream_first(
    roots: Iterable[_Node], upstream: Callable[[_Node], Iterable[_Node]], done: Container[_Node] = ()
) -> Iterator[_Node]:
    """Yields each node once, after all that it depends on. Neither a cycle nor a long chain can stop it."""
    seen: set[_Node] = set()
    path: list[_Node] = []
    pending = [iter(roots)]
    while pending:
        for node in pending[-1]:
            if node not in seen and node not in done:
                seen.add(node)
                path.append(node)
                pending.append(iter(upstream(node)))
                break
        else:
            pending.pop()
            if path:
                yield path.pop()
