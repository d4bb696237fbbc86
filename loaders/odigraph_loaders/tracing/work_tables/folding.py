"""Takes a run's private tables out of its traces, joining the flows into them with the flows out of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from odigraph.gap_reasons import Reason
from odigraph.model import FlowType, Operation, Subtype
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.trace import Gap, Table, Trace, TracedFlow, ValueOrigin, dataset_id
from odigraph_loaders.tracing.work_tables.private import MayUse, RunCommand, WorkTableContent, WorkTables

_Origins = dict[ValueOrigin, str | None]
"""Each origin has the expression that says most about it."""


def fold(
    run: Sequence[RunCommand],
    catalog: Catalog,
    predecessors: Mapping[str | None, Sequence[str]],
    may_use: MayUse = lambda job, table: True,
) -> list[Trace]:
    """A folded flow stays with the command that writes the real table, and keeps that command's line."""
    tables = WorkTables(run, catalog, predecessors, may_use)
    traces = [command.trace for command in run]
    if not tables.private:
        return traces
    folding = _Folding(_without_comparisons(traces, tables), tables)
    return [folding.folded(position) for position in range(len(run))]


class _Folding:
    def __init__(self, traces: Sequence[Trace], tables: WorkTables) -> None:
        self._traces = traces
        self._tables = tables
        private = {table for table in set[Table]().union(*tables.named) if dataset_id(table) in tables.private}
        self._private, self._is_private = private, private.__contains__
        self._held: dict[WorkTableContent, dict[str | None, _Origins]] = defaultdict(lambda: defaultdict(dict))
        """The origins go by column in upper case. Under None is what shapes all rows, or goes to an unknown column."""
        self._seen: dict[tuple[int, str, int | None], list[WorkTableContent]] = {}
        fills = [(at, flow) for at, trace in enumerate(traces) for flow in trace.flows if self._is_private(flow.target)]
        onward = [(position, flow) for position, flow in fills if self._is_private(flow.origin.table)]
        # Origins only accumulate, so repeating until nothing is new settles any order of tasks, and any cycle.
        while sum(self._fill(*fill) for fill in fills):
            fills = onward

    def folded(self, position: int) -> Trace:
        trace = self._traces[position]
        if self._private.isdisjoint(self._tables.named[position]) and not (trace.gaps or trace.calls):
            flows = dict.fromkeys(trace.flows)
            return trace if len(flows) == len(trace.flows) else replace(trace, flows=list(flows))
        reads = {access.table: access.line for access in trace.accesses[::-1] if access.operation is Operation.SELECT}
        flows, shaped = {}, set()
        for flow in trace.flows:
            source = flow.origin.table
            if self._is_private(flow.target):
                continue
            if not self._is_private(source):
                flows[flow] = None
                continue
            for origin, expression in self._values(position, flow):
                flows[TracedFlow(origin, flow.target, flow.column, flow.line, expression)] = None
            hop = (*self._sources(position, source, flow.line), flow.target, flow.origin[2:])
            if hop not in shaped:
                shaped.add(hop)
                for origin, expression in self._shaping(position, flow):
                    flows[TracedFlow(origin, flow.target, None, reads.get(source, flow.line), expression)] = None
        kept = [not self._is_private(access.table) for access in trace.accesses]
        kept_before = [0, *accumulate(kept)]
        return replace(
            trace,
            flows=list(flows),
            accesses=[access for access, keep in zip(trace.accesses, kept, strict=True) if keep],
            calls=[
                call._replace(after_accesses=kept_before[min(call.after_accesses, len(kept))]) for call in trace.calls
            ],
            definitions=[definition for definition in trace.definitions if not self._is_private(definition.table)],
            gaps=[*(self._with_real_mentions(position, gap) for gap in trace.gaps), *self._unfilled(position, reads)],
        )

    def _sources(self, position: int, table: Table, line: int | None) -> list[WorkTableContent]:
        key = (position, dataset_id(table), line)
        if key not in self._seen:
            self._seen[key] = [each for own in self._tables.contents(*key) for each in self._tables.with_inherited(own)]
        return self._seen[key]

    def _fill(self, position: int, flow: TracedFlow) -> bool:
        """Returns whether the flow brought an origin that was not known."""
        column = flow.column.upper() if flow.column and flow.origin.column else None
        if self._is_private(flow.origin.table):
            arriving = [(column, list(self._values(position, flow))), (None, list(self._shaping(position, flow)))]
        else:
            arriving = [(column, [(flow.origin, flow.expression)])]
        is_new = False
        for content in self._tables.contents(position, dataset_id(flow.target), flow.line):
            for name, origins in arriving:
                held = self._held[content][name]
                for origin, expression in origins:
                    if origin not in held:
                        held[origin], is_new = expression, True
        return is_new

    def _values(self, position: int, flow: TracedFlow) -> Iterator[tuple[ValueOrigin, str | None]]:
        """Returns the real origins of the private column that a flow reads, or of all its table's if it names none."""
        hop = flow.origin
        for content in self._sources(position, hop.table, flow.line):
            held = self._held[content]
            if hop.column is None:
                for origins in (origins for name, origins in held.items() if name):
                    yield from ((_through(origin, hop)._replace(column=None), flow.expression) for origin in origins)
                continue
            for origin, expression in held.get(hop.column.upper(), {}).items():
                joined = _through(origin, hop)
                # The hop that decides the subtype says most. Of two alike, the later one matches the line.
                yield joined, flow.expression if joined.subtype is hop.subtype or not expression else expression

    def _shaping(self, position: int, flow: TracedFlow) -> Iterator[tuple[ValueOrigin, str | None]]:
        """What shapes a private table's rows shapes those of every table that it feeds, and keeps its subtype."""
        hop = flow.origin
        for content in self._sources(position, hop.table, flow.line):
            for origin, expression in self._held[content].get(None, {}).items():
                joined = _through(origin, hop)
                is_direct = origin.subtype.type is FlowType.DIRECT
                yield joined if is_direct else joined._replace(subtype=origin.subtype), expression

    def _with_real_mentions(self, position: int, gap: Gap) -> Gap:
        """Untraced code that names a private table may hide the use of whatever fills it."""
        mentions = {table for table in gap.mentions if not self._is_private(table)}
        for table in filter(self._is_private, gap.mentions):
            for content in self._sources(position, table, gap.line):
                mentions.update(origin.table for origins in self._held[content].values() for origin in origins)
        return gap._replace(mentions=tuple(sorted(mentions)))

    def _unfilled(self, position: int, reads: Mapping[Table, int | None]) -> Iterator[Gap]:
        trace = self._traces[position]
        for table, line in sorted(({flow.origin.table: flow.line for flow in trace.flows} | dict(reads)).items()):
            id_ = dataset_id(table)
            contents = self._tables.contents(position, id_, line) if id_ in self._tables.by_name else []
            if contents and not any(map(self._tables.is_filled, contents)):
                written = (access.table for access in trace.accesses if access.operation is not Operation.SELECT)
                mentions = tuple(sorted({each for each in written if not self._is_private(each)}))
                detail = f"Work table {table.name} is read, but nothing that was traced in this run fills it"
                yield Gap(Reason.UNSUPPORTED, detail, line, mentions)


def _through(origin: ValueOrigin, hop: ValueOrigin) -> ValueOrigin:
    subtype, confidence = origin.subtype.then(hop.subtype), origin.confidence.combined(hop.confidence)
    return ValueOrigin(origin.table, origin.column, subtype, confidence)


def _without_comparisons(traces: Sequence[Trace], tables: WorkTables) -> Sequence[Trace]:
    """Incremental Update compares its I$ table with the target to find what changed. That is not lineage."""
    if not tables.integration:
        return traces
    targets: dict[tuple[str, str | None], set[Table]] = defaultdict(set)
    compares = [not tables.integration.isdisjoint(map(dataset_id, named)) for named in tables.named]
    for position, trace in enumerate(traces):
        for flow in trace.flows if compares[position] else ():
            source = dataset_id(flow.origin.table)
            if source in tables.integration and dataset_id(flow.target) not in tables.private:
                targets[source, tables.contents(position, source, None)[0].unit].add(flow.target)
    return [
        replace(trace, flows=_real_flows(trace.flows, tables, position, targets)) if compares[position] else trace
        for position, trace in enumerate(traces)
    ]


def _real_flows(
    flows: Sequence[TracedFlow],
    tables: WorkTables,
    position: int,
    targets: Mapping[tuple[str, str | None], set[Table]],
) -> list[TracedFlow]:
    integrated = {flow.target for flow in flows if dataset_id(flow.origin.table) in tables.integration}
    carried = {(flow.origin[:2], flow.target) for flow in flows if flow.column}

    def comes_back(flow: TracedFlow) -> bool:
        source, column, subtype, _ = flow.origin
        if flow.column and not (subtype is Subtype.IDENTITY and flow.column.upper() == (column or "").upper()):
            return False
        if (target := dataset_id(flow.target)) in tables.integration:
            return source in targets.get((target, tables.contents(position, target, None)[0].unit), ())
        return not flow.column and source == flow.target and source in integrated

    returning = {flow for flow in flows if comes_back(flow)}
    comparisons = {(flow.target, flow.line, flow.expression) for flow in returning if flow.expression}
    return [
        flow
        for flow in flows
        if flow not in returning
        if flow.column
        or (flow.target, flow.line, flow.expression) not in comparisons
        or (flow.origin[:2], flow.target) not in carried
    ]
