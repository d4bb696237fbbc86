"""The part of the graph that one object contributes. A harvest is the union of its fragments."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, Protocol

from msgspec.structs import replace

from odigraph.gap_reasons import Reason
from odigraph.ids import dataset_of, job_of, kind_of, node_id, parts
from odigraph.iterables import grouped
from odigraph.logic.form import Load
from odigraph.logic.lines import packed_lines
from odigraph.logic.storage import pack
from odigraph.model import (
    ColumnNode,
    ContainsEdge,
    DatasetNode,
    Edge,
    Flow,
    GapNode,
    JobNode,
    Kind,
    MentionsEdge,
    Node,
    Operation,
    ProjectObjectNode,
    ReadEdge,
    RunEdge,
    ScenarioNode,
    StepNode,
    UseEdge,
    WriteEdge,
    narrowed,
    node_type,
)
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Bundle, Head
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.citations import Citations, chosen, first_line
from odigraph_loaders.sources.datasets import ColumnIds, Dataset
from odigraph_loaders.sources.records import without_blanks
from odigraph_loaders.trace import Access, Call, Gap, Table, Trace, dataset_id

Outcome = Literal["traced", "irrelevant", "gap"]


class CallSite(NamedTuple):
    """What a step gives to each job that it runs. The fields are those of `RunEdge`."""

    enabled: bool = True
    path: str | None = None
    options: Mapping[str, str] = {}
    skips: tuple[str, ...] = ()


_PLAIN_CALL = CallSite()


def bare_job(head: Head) -> JobNode:
    """Returns the node of a job of which only the head is known."""
    if head.table == "SNP_SCEN":
        return ScenarioNode(head.id, head.name, version=head.row.get("SCEN_VERSION"))
    return narrowed(JobNode, node_type(kind_of(head.id))(head.id, head.name))


class Fragment:
    """Loaders add typed records to it. `nodes` has all of them but the datasets and columns."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []
        self.flows: dict[Flow, None] = {}
        self.datasets: dict[str, Dataset] = {}
        self.coverage: Counter[Outcome] = Counter()
        self.logical_schemas: dict[str, bool] = {}
        """Those in use, and whether the chosen context maps each."""
        self._column_ids: dict[Table, ColumnIds] = {}
        self._gaps: set[tuple[str | None, str | None, Gap]] = set()
        self._gap_counts: Counter[str] = Counter()
        self._actions: Counter[str] = Counter()
        self._loads: dict[str, list[Load]] = {}
        self._citations = Citations("", "", "")

    def add(self, record: Node | Edge) -> None:
        """A node replaces an earlier one with its id. Datasets and columns go through `describe` instead."""
        if isinstance(record, Node):
            self.nodes[record.id] = without_blanks(record)
        else:
            self.edges.append(without_blanks(record))

    def add_object(self, head: Head, node: ProjectObjectNode) -> None:
        """Adds one of ODI's top-level objects, in its project and folder."""
        if head.parent:
            self.add(ContainsEdge(head.parent, head.id))
        changed = head.row.get("LAST_DATE", "")[:19]
        self.add(replace(node, project=head.project, folder="/".join(head.folders), changed=changed))

    def add_placeholders(self, ids: Iterable[str]) -> None:
        """Adds a node for each of a project's objects that is used. It yields to the real one if that was harvested."""
        for id_ in sorted(set(ids) - self.nodes.keys()):
            project, *_, name = parts(id_)
            node = narrowed(ProjectObjectNode, node_type(kind_of(id_))(id_, name))
            self.add(replace(node, placeholder=True, project=None if project == GLOBAL else project))

    def add_step(self, step: StepNode) -> str:
        if step.id not in self.nodes:
            self.edges.append(ContainsEdge(job_of(step.id), step.id))
        self.add(step)
        return step.id

    def add_dataset(self, table: Table) -> str:
        id_ = dataset_id(table)
        if id_ not in self.datasets:
            self.datasets[id_] = Dataset(table)
        return id_

    def add_column(self, table: Table, column: str) -> str:
        return self._ids_in(table)[column]

    def _ids_in(self, table: Table) -> ColumnIds:
        if (ids := self._column_ids.get(table)) is None:
            ids = self._column_ids[table] = ColumnIds(table, self.datasets[self.add_dataset(table)])
        return ids

    def describe(self, node: DatasetNode | ColumnNode) -> None:
        """Gives attributes to a dataset or a column, whose id comes from `add_dataset` or `add_column`."""
        self.datasets[dataset_of(node.id)].describe(without_blanks(node))

    def add_gap(
        self, job: str | None, step: str | None, gap: Gap, file: str | None = None, *, on_source: bool = False
    ) -> None:
        """A gap outside any job has a `file`."""
        if (job, step, gap) in self._gaps:
            return
        self._gaps.add((job, step, gap))
        owner = step or job or file or ""
        self._gap_counts[owner] += 1
        id_ = node_id(Kind.GAP, owner, gap.reason, str(self._gap_counts[owner]))
        self.add(
            GapNode(
                id_,
                gap.reason.value,
                reason=gap.reason,
                detail=gap.detail,
                subject=gap.subject,
                job=job,
                step=step,
                line=gap.line,
                on_source=on_source,
                file=file,
            )
        )
        if job:
            self.add(ContainsEdge(job, id_))
        for table in sorted(set(gap.mentions)):
            self.add(MentionsEdge(id_, self.add_dataset(table)))

    def use_place(self, step: str, place: SchemaBinding) -> None:
        """Notes that a step works in a logical schema, with a gap if the context leaves it unmapped."""
        if place.logical_schema and not place.pinned_context:
            self.logical_schemas[place.logical_schema] = not place.unmapped
        if place.unmapped:
            context = f"context {place.pinned_context}" if place.pinned_context else "this context"
            detail = f"Logical schema {place.logical_schema} has no physical schema in {context}"
            self.add_gap(job_of(step), step, Gap(Reason.UNMAPPED_SCHEMA, detail, subject=place.logical_schema))

    def add_trace(self, step: str, trace: Trace, *, on_source: bool = False, site: CallSite = _PLAIN_CALL) -> None:
        """Records all that a step does, after what is already recorded for it. Work tables must be gone by now.

        With `on_source`, lines count in the step's source command.
        """
        job, start = job_of(step), self._actions[step]
        if self._citations.step != step:
            node = self.nodes.get(step)
            code, source_code = (node.code, node.source_code) if isinstance(node, StepNode) else (None, None)
            self._citations = Citations(step, code or "", source_code or "")
        actions: list[tuple[int, int, Access | Call]] = [
            (index, 1, access) for index, access in enumerate(trace.accesses)
        ]
        actions += [(call.after_accesses, 0, call) for call in trace.calls]
        for order, (_, _, action) in enumerate(sorted(actions, key=lambda item: item[:2]), start):
            if isinstance(action, Access):
                self._add_access(job, step, order, action, on_source)
            else:
                self._add_call(job, step, order, action, site)
        self._actions[step] += len(actions)
        self._add_flows(job, step, trace, on_source)
        self._add_loads(step, trace)
        for definition in trace.definitions:
            for column in definition.columns or ():
                id_ = self.add_column(definition.table, column.name)
                if column.type:
                    self.describe(ColumnNode(id_, column.name, type=column.type))
            id_ = self.add_dataset(definition.table)
            if definition.type == "view":
                self.describe(DatasetNode(id_, str(definition.table), type="view"))
        for used in sorted(trace.uses):
            self.add(UseEdge(job, used, step))
        for gap in trace.gaps:
            self.add_gap(job, step, gap, on_source=on_source)

    def count(self, traces: Iterable[Trace]) -> None:
        """Accounts for one command. Pass its traces as they were before work tables were folded away."""
        traces = list(traces)
        if any(trace.gaps for trace in traces):
            self.coverage["gap"] += 1
        else:
            self.coverage["traced" if any(trace.accesses or trace.calls for trace in traces) else "irrelevant"] += 1

    def _add_call(self, job: str, step: str, order: int, call: Call, site: CallSite) -> None:
        self.add(
            RunEdge(
                job,
                call.job,
                step,
                order=order,
                line=call.line,
                guarded=call.guarded,
                block=call.block,
                dynamic=call.dynamic,
                handler=call.handler,
                asynchronous=call.asynchronous,
                enabled=site.enabled,
                path=site.path,
                options=dict(site.options),
                skips=site.skips,
            )
        )

    def _add_access(self, job: str, step: str, order: int, access: Access, on_source: bool) -> None:
        columns = tuple(sorted(access.columns))
        ids = self._ids_in(access.table)
        for column in () if access.columns <= ids.keys() else columns:
            ids.add(column)
        self.add(
            (ReadEdge if access.operation is Operation.SELECT else WriteEdge)(
                job,
                ids.dataset,
                step,
                operation=access.operation,
                order=order,
                line=access.line,
                on_source=on_source,
                columns=columns,
                column_lines=packed_lines(columns, self._citations.of_access(access, on_source)) or None,
                any_column=access.any_column,
                clears=access.clears,
                guarded=access.guarded,
                block=access.block,
                dynamic=access.dynamic,
                handler=access.handler,
                naming=access.naming,
                through=access.through,
                confidence=access.confidence,
            )
        )

    def _add_loads(self, step: str, trace: Trace) -> None:
        """A step that writes has the attribute even without a load, which tells it from one of an earlier release."""
        node = self.nodes.get(step)
        writes = trace.loads or any(access.operation is not Operation.SELECT for access in trace.accesses)
        if writes and isinstance(node, StepNode):
            loads = self._loads[step] = [*self._loads[step], *trace.loads] if node.logic else trace.loads
            self.nodes[step] = replace(node, logic=pack(dict.fromkeys(loads) if len(loads) > 1 else loads))

    def _add_flows(self, job: str, step: str, trace: Trace, on_source: bool) -> None:
        if not trace.flows:
            return
        flows, loads = set(), grouped(sorted(trace.loads, key=first_line), lambda load: load.target)
        for (table, column, subtype, confidence), target, target_column, line, expression in trace.flows:
            sources, targets = self._ids_in(table), self._ids_in(target)
            source_id = sources.dataset if column is None else sources[column]
            # With the source column unknown, only the tables are.
            whole = target_column is None or column is None
            target_id = targets.dataset if whole else targets[target_column or ""]
            side = on_source
            if column and line and (lines := self._citations.of_flow(table, column, line, side, is_value=not whole)):
                line, side = chosen(lines, line, loads[targets.dataset], source_id, target_column, subtype)
            flows.add(Flow(source_id, target_id, subtype, confidence, job, step, line, expression, side))
        self.flows.update(
            dict.fromkeys(sorted(flows, key=lambda flow: (flow.line or 0, flow[:4], flow.expression or "")))
        )


class FragmentLoader(Protocol):
    """Turns ODI objects into fragments. It is built once, then sent to the worker processes."""

    tables: tuple[str, ...]
    """The Head.table values that it takes."""

    def load(self, bundle: Bundle) -> Fragment: ...
