"""Finds the loads of tables in a snapshot, reading each job once."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from odigraph import ids
from odigraph.explain.from_flows import by_statement, completed, load_from_flows
from odigraph.iterables import grouped
from odigraph.logic.form import Formula, Load, LoadMode, Rule, TargetColumn
from odigraph.logic.storage import loads_of
from odigraph.model import ColumnNode, Confidence, Flow, GapNode, StepNode, WriteEdge
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import reached


@dataclass(eq=False, slots=True)
class PlacedLoad:
    load: Load
    job: str | None
    step: str | None
    position: int = 0
    """Its position among its job's loads."""
    emptied_first: bool = False
    flows: Sequence[Flow] = ()
    """Its step's flows into its target."""
    doubtful_flows: Sequence[Flow] = ()
    """The flows of its own statement that are not exact, or that have no source column."""
    has_unknown_columns: bool = False
    is_from_flows: bool = False
    """It has no stored logic, and flows do not show the columns that get constants."""
    scenarios: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    columns: dict[str, TargetColumn] = field(default_factory=dict)
    """The columns that it fills, by name in upper case."""

    @property
    def sources(self) -> list[str]:
        """The ids of all that its formulas and rules name."""
        parts: tuple[Formula | Rule, ...] = (*self.load.formulas, *self.load.rules)
        return [source for part in parts for source in part.sources]

    def take(self, load: Load) -> "PlacedLoad":
        self.load, self.columns = load, {column.name.upper(): column for column in load.columns}
        return self


class LoadLibrary:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.nodes = Nodes(snapshot)
        self.columns: dict[str, list[ColumnNode]] = {}
        """The columns of each dataset that has been fetched, in order."""
        self.gaps: dict[str, list[GapNode]] = {}
        """The gaps of each job that has been fetched."""
        self._loads: dict[str, list[PlacedLoad]] = {}
        self._by_job: dict[str, dict[str, list[PlacedLoad]]] = {}
        """The stored loads of each job, by target."""
        self._written: dict[str, set[str]] = {}
        self._fillers: dict[tuple[PlacedLoad, str], list[PlacedLoad]] = {}
        self._step_order: dict[str | None, int] = {}

    def loads_into(self, dataset: str) -> list[PlacedLoad]:
        """Every job's loads into a dataset, whether or not they ever run. The dataset must have been fetched."""
        return self._loads[dataset]

    def fetch(self, datasets: Iterable[str]) -> None:
        wanted = [each for each in dict.fromkeys(datasets) if each not in self._loads]
        if not wanted:
            return
        self.nodes.load(wanted)
        contents = grouped(self.nodes.load_contents(wanted), lambda pair: pair[0])
        for dataset in wanted:
            self.columns[dataset] = [node for _, node in contents[dataset] if isinstance(node, ColumnNode)]
        ends = [*wanted, *(column.id for dataset in wanted for column in self.columns[dataset])]
        flows = grouped(self.snapshot.flows(ends, Direction.IN), lambda flow: ids.dataset_of(flow.target))
        edges = self.snapshot.edges(wanted, Direction.IN, WriteEdge)
        self.fetch_jobs({edge.source for edge in edges if edge.step})
        self.nodes.load_places(place for own in flows.values() for flow in own for place in (flow.job, flow.step))
        writes = grouped(edges, lambda edge: edge.target)
        for dataset in wanted:
            self._loads[dataset] = self._place(dataset, writes[dataset], flows[dataset])

    def fetch_jobs(self, jobs: Collection[str]) -> None:
        wanted = sorted(job for job in jobs if job not in self._by_job)
        contents = grouped(self.nodes.load_contents(wanted), lambda pair: pair[0])
        writes = grouped(self.snapshot.edges(wanted, Direction.OUT, WriteEdge), lambda edge: edge.source)
        for job in wanted:
            steps = [node for _, node in contents[job] if isinstance(node, StepNode)]
            self.gaps[job] = [node for _, node in contents[job] if isinstance(node, GapNode)]
            self._step_order |= {step.id: order for order, step in enumerate(steps)}
            pairs = enumerate((step.id, load) for step in steps for load in loads_of(step))
            placed = (PlacedLoad(load, job, step, at).take(load) for at, (step, load) in pairs)
            self._by_job[job] = grouped(placed, lambda each: each.load.target)
            self._written[job] = {edge.target for edge in writes[job]}
        self.nodes.load_places(
            [*wanted, *(node.id for job in wanted for _, node in contents[job] if isinstance(node, StepNode))]
        )

    def targets_of(self, job: str) -> list[str]:
        """The datasets that a job writes, in the order in which it loads them."""
        loaded = [target for target in self._by_job[job] if target in self._written[job]]
        return list(dict.fromkeys([*loaded, *sorted(self._written[job])]))

    def fillers(self, reader: PlacedLoad, dataset: str) -> list[PlacedLoad] | None:
        """The loads that fill a work table which this load reads. None for a table that the graph holds."""
        job = reader.job or ""
        loads = self._by_job.get(job, {}).get(dataset)
        if not loads or dataset in self._written[job]:
            return None
        if (reader, dataset) not in self._fillers:
            self._fillers[reader, dataset] = self._latest(reader, loads)
        return self._fillers[reader, dataset]

    def with_work_tables(self, loads: Iterable[PlacedLoad]) -> list[PlacedLoad]:
        """These loads, and those of the work tables that they read, however indirectly."""

        def suppliers(reader: PlacedLoad) -> list[PlacedLoad]:
            datasets = dict.fromkeys(map(ids.dataset_of, reader.sources))
            return [each for dataset in datasets for each in self.fillers(reader, dataset) or ()]

        return list(reached(loads, suppliers))

    def stages_of(self, placed: PlacedLoad) -> list[PlacedLoad]:
        """The loads of the work tables behind a load, in their order, and then the load itself."""
        return sorted(self.with_work_tables([placed]), key=lambda each: (each is placed, each.position))

    def _latest(self, reader: PlacedLoad, loads: list[PlacedLoad]) -> list[PlacedLoad]:
        # Each step of a scenario makes its own work tables, though their names recur.
        parent = self._parent(reader)
        loads = [each for each in loads if each is not reader and not self.nodes.is_dormant(each.step)] or loads
        loads = [each for each in loads if self._parent(each) == parent] or loads
        earlier = [each for each in loads if each.position < reader.position]
        first = max((at for at, each in enumerate(earlier) if each.load.mode is LoadMode.REPLACE), default=0)
        return earlier[first:] or loads

    def _parent(self, placed: PlacedLoad) -> str | None:
        return self.nodes.step(placed.step).parent if placed.step else None

    def _place(self, dataset: str, writes: Sequence[WriteEdge], flows: Sequence[Flow]) -> list[PlacedLoad]:
        by_step = grouped(flows, lambda flow: (flow.job, flow.step))
        edges = grouped(writes, lambda edge: edge.step)
        jobs = dict.fromkeys(edge.source for edge in writes if edge.step)
        stored = grouped(
            (each for job in jobs for each in self._by_job[job].get(dataset, ())), lambda e: (e.job, e.step)
        )
        placed: list[PlacedLoad] = []
        filling = ((e.source, e.step) for e in writes if e.step and e.operation.loads)
        for job, step in dict.fromkeys([*stored, *by_step, *filling]):
            own, own_flows = stored[job, step], by_step[job, step]
            if own:
                for each, load in zip(own, completed([e.load for e in own], own_flows, self._reach(own)), strict=True):
                    each.take(load)
            else:
                load = load_from_flows(dataset, own_flows, edges[step] if step else ())
                own = [PlacedLoad(load, job, step, is_from_flows=True).take(load)]
            doubtful = (f for f in own_flows if f.confidence is not Confidence.EXACT or not ids.is_column(f.source))
            by_load = by_statement([each.load for each in own], doubtful)
            vague = {edge.line for edge in edges[step] if edge.any_column}
            for at, each in enumerate(own):
                each.flows, each.doubtful_flows = own_flows, by_load[at]
                each.has_unknown_columns = each.load.line in vague or bool(vague and each.is_from_flows)
            placed += own
        self._mark_emptied(placed, [edge for edge in writes if edge.clears])
        return placed

    def _reach(self, loads: Sequence[PlacedLoad]) -> set[str]:
        """All that the loads' formulas and rules name, also through work tables."""
        return {source for each in self.with_work_tables(loads) for source in each.sources}

    def _mark_emptied(self, loads: Sequence[PlacedLoad], clears: Sequence[WriteEdge]) -> None:
        """A job that empties a table and then inserts into it replaces its rows."""
        order, by_job = self._step_order, grouped(loads, lambda each: each.job)
        for clear in clears:
            if self.nodes.is_dormant(clear.step) and not self.nodes.is_dormant(clear.source):
                continue
            place = order.get(clear.step, 0), (clear.line or 0)
            later = (each for each in by_job[clear.source] if (order.get(each.step, 0), each.load.line or 0) >= place)
            if first := next((each for each in later if each.load.mode is not LoadMode.DELETE), None):
                first.emptied_first = True
