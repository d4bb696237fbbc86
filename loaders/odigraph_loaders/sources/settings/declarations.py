"""Adds what odigraph.toml declares: flows, consumers and owners."""

from collections.abc import Iterator

from msgspec.structs import replace

from odigraph.config import Config, Consumer, DeclaredFlow
from odigraph.errors import InputError
from odigraph.gap_reasons import Reason
from odigraph.ids import node_id, step_id
from odigraph.iterables import grouped
from odigraph.model import (
    Confidence,
    ConsumerNode,
    Flow,
    JobNode,
    Kind,
    Operation,
    ReadEdge,
    StatementEdge,
    StepNode,
    only,
)
from odigraph.stores.protocol import has_suffix, last_name_part
from odigraph_loaders.resolving.places import file_table
from odigraph_loaders.resolving.topology import Topology
from odigraph_loaders.sources.datasets import Dataset
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import AssembledGraph
from odigraph_loaders.sources.settings.declared_steps import DeclaredSteps
from odigraph_loaders.sources.settings.patterns import matches
from odigraph_loaders.trace import Access, Gap, Table, Trace, TracedFlow, ValueOrigin

End = tuple[Table, str | None]
_LAST = 1_000_000


class DeclarationLoader:
    def __init__(self, config: Config, graph: AssembledGraph, topology: Topology) -> None:
        self._config = config
        self._graph = graph
        self._topology = topology
        self._fragment = Fragment()
        self._steps = DeclaredSteps(config, graph)
        self._by_last_part = grouped(graph.datasets.by_id.values(), lambda each: last_name_part(each.table.name))

    def fragment(self) -> Fragment:
        for flow in self._config.declared_flows:
            self._add_flow(flow)
        for consumer in self._config.consumers:
            self._add_consumer(consumer)
        return self._fragment

    def _add_flow(self, declared: DeclaredFlow) -> None:
        """A declaration that names something unknown adds nothing, and so closes no gap."""
        source, target = (self._end(name) if name else None for name in (declared.source, declared.target))
        if (declared.source and source is None) or (declared.target and target is None):
            return
        if source and target and source[1] is None and target[1] is not None:
            raise InputError(f"{self._config.file}: {declared.source} is a table, so {declared.target} must be one too")
        places = self._steps.find(declared)
        if declared.job and not self._steps.jobs(declared):
            self._report(f"The job {declared.job} of a declared flow was not harvested")
        elif declared.job and not places:
            self._report(f"{declared.job} has no step {declared.step}, which a declared flow names")
        trace = Trace(
            accesses=[
                _access(end, does) for end, does in ((source, Operation.SELECT), (target, Operation.INSERT)) if end
            ]
        )
        if source and target:
            trace.flows.append(TracedFlow(ValueOrigin(*source, declared.subtype, Confidence.DECLARED), *target))
        if source and target and not places:
            ends = self._id(source), self._id(target)
            self._fragment.flows[Flow(*ends, declared.subtype, Confidence.DECLARED, None, None, None, None)] = None
        for job, step, gaps in places:
            self._graph.close(gaps)
            if trace.accesses:
                self._add_to_step(job, step, trace)

    def _add_to_step(self, job: JobNode, step: StepNode | None, trace: Trace) -> None:
        """What is declared comes after all that was traced, such as a TRUNCATE before the call that is unknown."""
        fragment = self._fragment
        fragment.add(job)
        if step is None:
            own = StepNode(step_id(job.id, "declared"), "Declared flows", type="task", order=_LAST)
            fragment.add_trace(fragment.add_step(own), trace)
            return
        first = len(fragment.edges)
        fragment.add_trace(step.id, trace)
        fragment.edges[first:] = [
            replace(edge, order=_LAST + (edge.order or 0)) for edge in only(StatementEdge, fragment.edges[first:])
        ]

    def _add_consumer(self, consumer: Consumer) -> None:
        id_ = node_id(Kind.CONSUMER, consumer.name)
        self._fragment.add(ConsumerNode(id_, consumer.name, owner=consumer.owner, type=consumer.type))
        for name in consumer.reads:
            ends = list(self._matching(name)) if "*" in name or "?" in name else self._known(name)
            if not ends:
                self._report(f"{name}, which {consumer.name} reads, is not in the graph")
            for end in ends:
                self._fragment.add(
                    ReadEdge(id_, self._id(end), operation=Operation.SELECT, confidence=Confidence.DECLARED)
                )

    def _id(self, end: End) -> str:
        table, column = end
        return self._fragment.add_dataset(table) if column is None else self._fragment.add_column(table, column)

    def _end(self, name: str) -> End | None:
        """A declared flow may name a table that no job does, in a schema that is known."""
        if known := self._known(name):
            return known[0]
        if "/" in name or "\\" in name:
            return file_table(name), None
        server, _, qualified = name.rpartition(":")
        schema, *rest = qualified.split(".")
        tables = (dataset.table for dataset in self._graph.datasets.by_id.values())
        siblings = {table._replace(name="") for table in tables if table.schema.casefold() == schema.casefold()}
        if len(rest) in (1, 2) and server:
            place = self._topology.located(f"{server}:{schema}")
            return place.table(rest[0]), place.rules.fold(rest[1]) if rest[1:] else None
        if len(rest) in (1, 2) and len(siblings) == 1:
            sibling = siblings.pop()
            table, *column = (part.lower() if sibling.schema.islower() else part.upper() for part in rest)
            return sibling._replace(name=table), column[0] if column else None
        self._report(f"{name}, in a declared flow, is not in the graph. Write a new table as SERVER:SCHEMA.TABLE")
        return None

    def _known(self, name: str) -> list[End]:
        """Returns the dataset of that name, or a column of one. A name that fits several is refused."""
        table_name, _, column = name.rpartition(".")
        ends: list[End] = [(dataset.table, None) for dataset in self._datasets(name)]
        for dataset in [] if ends else self._datasets(table_name):
            spellings = {known.casefold(): known for known in dataset.columns.values()}
            new = column.lower() if dataset.table.name.islower() and not dataset.table.is_file else column.upper()
            if column.casefold() in spellings or not dataset.is_described:
                ends.append((dataset.table, spellings.get(column.casefold(), new)))
        if len(ends) > 1:
            places = ", ".join(f"{table} in {table.database or 'an unknown database'}" for table, _ in ends)
            raise InputError(f"{self._config.file}: {name} could be {places}. Write it as SERVER:SCHEMA.TABLE")
        return ends

    def _datasets(self, name: str) -> Iterator[Dataset]:
        server, name = self._without_server(name)
        for dataset in self._by_last_part.get(last_name_part(name.rpartition("/")[2]), ()):
            table = dataset.table
            if (has_suffix(str(table), name) or f"{table.schema}/{table.name}" == name) and self._is_on(
                dataset, server
            ):
                yield dataset

    def _matching(self, pattern: str) -> Iterator[End]:
        server, pattern = self._without_server(pattern)
        for _, dataset in sorted(self._graph.datasets.by_id.items()):
            if matches(pattern, str(dataset.table)) and self._is_on(dataset, server):
                yield dataset.table, None

    def _without_server(self, name: str) -> tuple[str | None, str]:
        prefix, _, rest = name.partition(":")
        server = self._topology.server(prefix) if rest else None
        return (server.name, rest) if server else (None, name)

    def _is_on(self, dataset: Dataset, server: str | None) -> bool:
        return server is None or server in self._graph.datasets.server_names(dataset)

    def _report(self, detail: str) -> None:
        self._fragment.add_gap(None, None, Gap(Reason.MISSING_OBJECT, detail), file="odigraph.toml")


def _access(end: End, operation: Operation) -> Access:
    table, column = end
    columns = frozenset([column] if column else [])
    return Access(table, operation, columns=columns, any_column=not column, confidence=Confidence.DECLARED)
