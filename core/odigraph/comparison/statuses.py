"""Gives each flow its status."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from odigraph.comparison.answer import ComparedFlow, Status
from odigraph.comparison.expectations import End, OdiFlow, OdiLineage, dotted
from odigraph.comparison.lineage import WHOLE_TABLE, Column, Link, UnityLineage
from odigraph.comparison.routes import ExtraEdge, Routes, UpstreamGraph, Via, between_tables, find_routes
from odigraph.model import Flow, Kind
from odigraph.queries.loads import DatasetLoad
from odigraph.queries.reader import Nodes

ClassifiedFlow = tuple[ComparedFlow, Sequence[OdiFlow]]
"""A flow with ODI's loads behind it or, for one that only Unity has, behind its target."""


class FlowClassifier:
    def __init__(self, expected: OdiLineage, lineage: UnityLineage, nodes: Nodes) -> None:
        self._expected, self._nodes = expected, nodes
        self.by_column = lineage.has_columns()
        self._has_conditions = self.by_column and lineage.has_conditions
        self._flows = expected.direct_flows(by_column=self.by_column)
        self._links = _unaliased(lineage.links, expected.aliases)
        targets = {expected.table(load.target.id) for load in expected.loads}
        self.migrated = targets.intersection(self._links)
        self._doubted = {load.target.id for load in expected.loads if load.gaps}
        self.ignored = 0

    def flows(self) -> Iterator[ClassifiedFlow]:
        ends = self._expected.ends
        for (source, target), evidence in (self._flows | self._unfilled()).items():
            if self._is_ignored(ends[target]):
                self.ignored += 1
            else:
                yield self._odi_flow(source, target, evidence), evidence
        for surplus in (self._column_routes if self.by_column else self._table_routes).surplus:
            yield from self._unity_flow(surplus)

    def _unfilled(self) -> dict[tuple[str, str], list[OdiFlow]]:
        """The flows into columns that only a condition fills, as `CASE WHEN v > 0 THEN 'Y' END` does, and Unity lacks.

        Any flow of Unity's into such a column is enough.
        """
        expected, flows = self._expected, defaultdict(list)
        filled = {target for _, target in self._flows}
        for load in expected.loads if self._has_conditions else ():
            for flow in load.flows:
                table, column = expected.places[flow.target]
                is_unfilled = column and table in self.migrated and column not in self._fed[table]
                if is_unfilled and flow.target not in filled and flow.source != flow.target:
                    flows[flow.source, flow.target].append(OdiFlow(load, flow))
        return flows

    @cached_property
    def _table_links(self) -> dict[str, set[Link]]:
        return between_tables(self._links)

    @cached_property
    def _all_links(self) -> dict[str, set[Link]]:
        return self._expected.links(flow[:2] for load in self._expected.loads for flow in load.flows)

    @cached_property
    def _column_routes(self) -> Routes:
        ends = self._expected.ends
        odi = self._expected.links(pair for pair in self._flows if ends[pair[0]].column)
        return self._routes(odi, self._links, self._all_links)

    @cached_property
    def _table_routes(self) -> Routes:
        odi = between_tables(self._expected.links(self._flows))
        return self._routes(odi, self._table_links, between_tables(self._all_links))

    def _routes(self, *graphs: Mapping[str, set[Link] | dict[Link, bool]]) -> Routes:
        odi, unity, conditions = (UpstreamGraph(links, self._expected.shared) for links in graphs)
        return find_routes(odi, unity, conditions, sorted(self.migrated))

    def _is_ignored(self, end: End) -> bool:
        return self._expected.naming.is_ignored(end.dataset.id, end.column)

    def _status(self, source: Column, target: Column) -> tuple[Status, Via]:
        links = self._links if target[1] else self._table_links
        if (*source, target[1]) in links.get(target[0], ()):
            return Status.MATCHED, ()
        if source == target:  # Unity has one table where ODI copies between two.
            return Status.REROUTED, ()
        rerouted = (self._column_routes if target[1] else self._table_routes).rerouted
        if (source, target) in rerouted:
            return Status.REROUTED, rerouted[source, target]
        return Status.NOT_OBSERVED if target[0] in self.migrated else Status.NOT_MIGRATED, ()

    def _odi_flow(self, source: str, target: str, evidence: Sequence[OdiFlow]) -> ComparedFlow:
        expected = self._expected
        status, via = self._status(expected.places[source], expected.places[target])
        origin, end = expected.ends[source], expected.ends[target]
        return ComparedFlow(
            origin.name,
            end.name,
            status,
            origin.dataset.database,
            end.dataset.database,
            end.dataset.name,
            expected.unity_name(source),
            expected.unity_name(target),
            tuple(map(dotted, via)),
            *self._cited(evidence),
            self._why_absent(source, target, evidence) if status is Status.NOT_OBSERVED else None,
            end.dataset.id in self._doubted,
        )

    def _cited(self, evidence: Sequence[OdiFlow]) -> tuple[str | None, str | None, str | None]:
        load, flow = evidence[0]
        job = load.job.name if load.job else None
        return (job, self._nodes.name(flow.step), flow.expression) if flow else (job, None, None)

    def _why_absent(self, source: str, target: str, evidence: Sequence[OdiFlow]) -> str | None:
        origin, into = self._expected.places[source], self._expected.places[target]
        if into[1] and (origin[0], WHOLE_TABLE, WHOLE_TABLE) in self._links[into[0]] and not self._fed[into[0]]:
            return "Unity has lineage between the tables, but none for the target's columns."
        if into[1] and into[1] not in self._fed[into[0]]:
            return f"Unity has no flow into a column {into[1]}."
        if origin[0] not in self._expected.shared:
            return f"{self._expected.ends[source].dataset.name} is not mapped to a table in the lineage."
        if all(_is_drift(*one) for one in evidence):
            return "Only the scenario has this flow: its design differs."
        return None

    @cached_property
    def _fed(self) -> dict[str, set[str]]:
        return {table: {link[2] for link in self._links[table]} - {WHOLE_TABLE} for table in self.migrated}

    @cached_property
    def _by_place(self) -> dict[Column, End]:
        """Where several of ODI's datasets are one table in Unity, the last to be loaded names it."""
        expected = self._expected
        named = {place: expected.ends[end] for end, place in expected.places.items()}
        named |= {expected.places[target]: expected.ends[target] for _, target in self._flows}
        return {(table, WHOLE_TABLE): End(end.dataset, WHOLE_TABLE) for (table, _), end in named.items()} | named

    @cached_property
    def _evidence_by_target(self) -> dict[Column, list[OdiFlow]]:
        into: dict[Column, list[OdiFlow]] = defaultdict(list)
        for (_, target), evidence in self._flows.items():
            into[self._expected.places[target]] += evidence
        return into

    @cached_property
    def _loaded(self) -> dict[str, OdiFlow]:
        return {self._expected.table(load.target.id): OdiFlow(load, None) for load in self._expected.loads}

    @cached_property
    def _without_columns(self) -> set[tuple[str, str]]:
        places = self._expected.places
        return {(places[source][0], places[target][0]) for source, target in self._flows if not places[source][1]}

    def _odi_end(self, place: Column) -> End | None:
        if place in self._by_place:
            return self._by_place[place]
        table = self._by_place.get((place[0], WHOLE_TABLE))
        return table and End(table.dataset, self._expected.column_named(table.dataset.id, place[1]))

    def _is_unitys_own(self, surplus: ExtraEdge) -> bool:
        source, target, via = surplus
        last = via[-1] if via else source
        links = self._links[target[0]]
        if not self.by_column:
            return any(direct for link, direct in links.items() if link[0] == last[0])
        # Where ODI knows only the tables, any column flow between them may be ODI's too.
        return bool(target[1]) and links[*last, target[1]] and (source[0], target[0]) not in self._without_columns

    def _unity_flow(self, surplus: ExtraEdge) -> Iterator[ClassifiedFlow]:
        source, target, via = surplus
        end, origin = self._odi_end(target), self._odi_end(source)
        if end is None or not self._is_unitys_own(surplus) or self._is_ignored(end):
            return
        evidence = self._evidence_by_target.get(target)
        note = None if evidence else "ODI has no flow into it."
        evidence = evidence or [self._loaded[target[0]]]
        if self.by_column and (*source, WHOLE_TABLE) in self._all_links.get(target[0], ()):
            note = "In ODI this source only filters, joins, groups or sorts the rows."
        flow = ComparedFlow(
            origin.name if origin else dotted(source),
            end.name,
            Status.ONLY_IN_UNITY,
            origin.dataset.database if origin else None,
            end.dataset.database,
            end.dataset.name,
            dotted(source),
            dotted(target),
            tuple(map(dotted, via)),
            *self._cited(evidence),
            note,
            end.dataset.id in self._doubted,
        )
        yield flow, evidence


def _is_drift(load: DatasetLoad, flow: Flow | None) -> bool:
    return bool(flow and load.job and load.job.kind is not Kind.SCENARIO and flow.job != load.job.id)


def _unaliased(links: Mapping[str, dict[Link, bool]], aliases: Mapping[str, str]) -> Mapping[str, dict[Link, bool]]:
    if not aliases:
        return links
    merged = UnityLineage()
    for table, into in links.items():
        target = aliases.get(table, table)
        merged.add_written(target)
        for (source, source_column, column), direct in into.items():
            merged.add(aliases.get(source, source), source_column, target, column, direct)
    return merged.links
