"""The part of the graph that one object contributes. A harvest is the union of its fragments."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from odigraph.gap_reasons import Reason
from odigraph.ids import job_of, kind_of, node_id, parts, step_id
from odigraph.iterables import grouped
from odigraph.logic.lines import packed_lines
from odigraph.logic.storage import LOGIC, loads_of, pack
from odigraph.model import Edge, Flow, Kind, Node, Operation, Relation, edge_from, node_from, with_attributes
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Bundle, Head
from odigraph_loaders.resolving.places import Place
from odigraph_loaders.sources.citations import Citations, chosen, first_line
from odigraph_loaders.trace import Access, Call, Gap, Table, Trace, column_id_of, dataset_id

Outcome = Literal["traced", "irrelevant", "gap"]


@dataclass(slots=True)
class Dataset:
    """What is known of one dataset. Columns go by node id, and each has its name under "column"."""

    table: Table
    attributes: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)


def applicable(**attributes: Any) -> dict[str, Any]:
    """Leaves out None, False and what is empty; keeps 0. Values must be JSON: lists rather than tuples or sets."""
    return {key: value for key, value in attributes.items() if value or (value == 0 and value is not False)}


class Fragment:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []
        self.flows: dict[Flow, None] = {}
        self.datasets: dict[str, Dataset] = {}
        self.coverage: Counter[Outcome] = Counter()
        self.logical_schemas: dict[str, bool] = {}
        """Those in use, and whether the chosen context maps each."""
        self._column_ids: dict[tuple[Table, str], str] = {}
        self._gaps: set[tuple[str | None, str | None, Gap]] = set()
        self._gap_counts: Counter[str] = Counter()
        self._actions: Counter[str] = Counter()
        self._citations = Citations("", "", "")

    def add_node(self, id_: str, kind: Kind, name: str, /, **attributes: Any) -> str:
        """A node with `placeholder=True` stands for an object that is referred to, and yields to the real one."""
        self.nodes[id_] = node_from(id_, kind, name, applicable(**attributes))
        return id_

    def add_object(self, head: Head, kind: Kind, /, **attributes: Any) -> str:
        """One of ODI's top-level objects, in its project and folder."""
        if head.parent:
            self.add_edge(Relation.CONTAINS, head.parent, head.id)
        where = {
            "project": head.project,
            "folder": "/".join(head.folders),
            "changed": head.row.get("LAST_DATE", "")[:19],
        }
        return self.add_node(head.id, kind, head.name, **where | attributes)

    def add_placeholders(self, ids: Iterable[str]) -> None:
        """For a project's objects that are used. Each yields to the real object if that was harvested."""
        for id_ in sorted(set(ids) - self.nodes.keys()):
            project, *_, name = parts(id_)
            self.add_node(id_, kind_of(id_), name, placeholder=True, project=project != GLOBAL and project)

    def add_step(self, job: str, key: str, name: str, /, **attributes: Any) -> str:
        step = step_id(job, key)
        if step not in self.nodes:
            self.add_edge(Relation.CONTAINS, job, step)
        return self.add_node(step, Kind.STEP, name, **attributes)

    def add_edge(
        self, relation: Relation, source: str, target: str, step: str | None = None, /, **attributes: Any
    ) -> None:
        self.edges.append(edge_from(relation, source, target, step, applicable(**attributes)))

    def add_dataset(self, table: Table, /, **attributes: Any) -> str:
        id_ = dataset_id(table)
        if id_ not in self.datasets:
            self.datasets[id_] = Dataset(table)
        if attributes:
            self.datasets[id_].attributes |= applicable(**attributes)
        return id_

    def add_column(self, table: Table, column: str, /, **attributes: Any) -> str:
        if (id_ := self._column_ids.get((table, column))) is None:
            id_ = self._column_ids[table, column] = column_id_of(table, column)
            self.datasets[self.add_dataset(table)].columns.setdefault(id_, {"column": column})
        if attributes:
            self.datasets[dataset_id(table)].columns[id_] |= applicable(**attributes)
        return id_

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
        reason = gap.reason.value
        place = {"job": job, "step": step, "line": gap.line, "on_source": on_source, "file": file}
        self.add_node(id_, Kind.GAP, reason, reason=reason, detail=gap.detail, subject=gap.subject, **place)
        if job:
            self.add_edge(Relation.CONTAINS, job, id_)
        for table in sorted(set(gap.mentions)):
            self.add_edge(Relation.MENTIONS, id_, self.add_dataset(table))

    def use_place(self, step: str, place: Place) -> None:
        """Notes that a step works in a logical schema, with a gap if the context leaves it unmapped."""
        if place.logical_schema and not place.pinned_context:
            self.logical_schemas[place.logical_schema] = not place.unmapped
        if place.unmapped:
            context = f"context {place.pinned_context}" if place.pinned_context else "this context"
            detail = f"Logical schema {place.logical_schema} has no physical schema in {context}"
            self.add_gap(job_of(step), step, Gap(Reason.UNMAPPED_SCHEMA, detail, subject=place.logical_schema))

    def add_trace(self, step: str, trace: Trace, *, on_source: bool = False, **run_attributes: Any) -> None:
        """Records all that a step does, after what is already recorded for it. Work tables must be gone by now.

        With `on_source`, lines count in the step's source command. `run_attributes` go on its `runs` edges.
        """
        job, start = job_of(step), self._actions[step]
        if self._citations.step != step:
            facts = self.nodes[step].attributes if step in self.nodes else {}
            self._citations = Citations(step, facts.get("code", ""), facts.get("source_code", ""))
        actions: list[tuple[int, int, Access | Call]] = [
            (index, 1, access) for index, access in enumerate(trace.accesses)
        ]
        actions += [(call.after_accesses, 0, call) for call in trace.calls]
        for order, (_, _, action) in enumerate(sorted(actions, key=lambda item: item[:2]), start):
            if isinstance(action, Access):
                self._add_access(job, step, order, action, on_source)
            else:
                facts = {"line": action.line, "guarded": action.guarded, "asynchronous": action.asynchronous}
                facts |= {"block": action.block, "dynamic": action.dynamic, "handler": action.handler}
                facts |= {"enabled": True, **run_attributes}
                self.add_edge(Relation.RUNS, job, action.job, step, order=order, **facts)
        self._actions[step] += len(actions)
        self._add_flows(job, step, trace, on_source)
        self._add_loads(step, trace)
        for definition in trace.definitions:
            for column in definition.columns or ():
                self.add_column(definition.table, column.name, type=column.type)
            self.add_dataset(definition.table, type="view" if definition.type == "view" else None)
        for used in sorted(trace.uses):
            self.add_edge(Relation.USES, job, used, step)
        for gap in trace.gaps:
            self.add_gap(job, step, gap, on_source=on_source)

    def count(self, traces: Iterable[Trace]) -> None:
        """Accounts for one command. Pass its traces as they were before work tables were folded away."""
        traces = list(traces)
        if any(trace.gaps for trace in traces):
            self.coverage["gap"] += 1
        else:
            self.coverage["traced" if any(trace.accesses or trace.calls for trace in traces) else "irrelevant"] += 1

    def _add_access(self, job: str, step: str, order: int, access: Access, on_source: bool) -> None:
        columns = sorted(access.columns)
        for column in columns:
            self.add_column(access.table, column)
        self.add_edge(
            Relation.READS if access.operation is Operation.SELECT else Relation.WRITES,
            job,
            self.add_dataset(access.table),
            step,
            operation=access.operation.value,
            order=order,
            line=access.line,
            on_source=on_source,
            columns=columns,
            column_lines=packed_lines(columns, self._citations.of_access(access, on_source)),
            any_column=access.any_column,
            clears=access.clears,
            guarded=access.guarded,
            block=access.block,
            dynamic=access.dynamic,
            handler=access.handler,
            naming=access.naming.value,
            through=access.through,
            confidence=access.confidence.value,
        )

    def _add_loads(self, step: str, trace: Trace) -> None:
        """A step that writes has the attribute even without a load, which tells it from one of an earlier release."""
        node = self.nodes.get(step)
        if node and (trace.loads or any(access.operation is not Operation.SELECT for access in trace.accesses)):
            loads = [*loads_of(node), *trace.loads] if LOGIC in node.attributes else trace.loads
            packed = pack(dict.fromkeys(loads) if len(loads) > 1 else loads)
            self.nodes[step] = with_attributes(node, {**node.attributes, LOGIC: packed})

    def _add_flows(self, job: str, step: str, trace: Trace, on_source: bool) -> None:
        flows, loads = set(), grouped(sorted(trace.loads, key=first_line), lambda load: load.target)
        for (table, column, subtype, confidence), target, target_column, line, expression in trace.flows:
            source_id = self.add_dataset(table) if column is None else self.add_column(table, column)
            # With the source column unknown, only the tables are.
            whole = target_column is None or column is None
            target_id = self.add_dataset(target) if whole else self.add_column(target, target_column or "")
            side = on_source
            if column and line and (lines := self._citations.of_flow(table, column, line, side, is_value=not whole)):
                own = loads[dataset_id(target)] if len(lines) > 1 else ()
                line, side = chosen(lines, line, own, source_id, target_column, subtype)
            flows.add(Flow(source_id, target_id, subtype, confidence, job, step, line, expression, side))
        self.flows.update(
            dict.fromkeys(sorted(flows, key=lambda flow: (flow.line or 0, flow[:4], flow.expression or "")))
        )


class Loader(Protocol):
    """Turns ODI objects into fragments. It is built once, then sent to the worker processes."""

    tables: tuple[str, ...]
    """The Head.table values that it takes."""

    def load(self, bundle: Bundle) -> Fragment: ...
