"""Says how to fix each reference, which depends on the change and on how the job names the subject."""

from collections.abc import Iterator
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.answer import Change, Mend, MendAction
from odigraph.impact.breakage import Breakage, Hit, Subject
from odigraph.impact.consequences import never_runs
from odigraph.impact.findings import with_checkpoints
from odigraph.impact.new_names import new_name
from odigraph.impact.programs import Programs
from odigraph.impact.references import References
from odigraph.logic.lines import cited_lines
from odigraph.model import (
    DATABASE_CODE_KINDS,
    AccessEdge,
    ConsumerNode,
    DatasetNode,
    Edge,
    GeneratedFromEdge,
    Kind,
    Naming,
    Node,
    Relation,
    ScheduleNode,
    StatementEdge,
    only,
)
from odigraph.programs import is_compiled_in
from odigraph.queries.containers import in_schemas_named
from odigraph.queries.entities import entity
from odigraph.stores.protocol import Direction
from odigraph.wording import spoken

_BY_TOPOLOGY = {Naming.MODEL, Naming.LOGICAL_SCHEMA}
_REGENERATE = "Regenerate the scenario once its design is fixed."


class _Advice(NamedTuple):
    action: MendAction
    text: str
    also_moves: tuple[str, ...] = ()


class MendAdviser:
    """Takes references to the subject itself. One that goes through a view is fixed with the view."""

    def __init__(self, programs: Programs, breakage: Breakage, references: References) -> None:
        self._snapshot, self._nodes = programs.snapshot, programs.nodes
        self._breakage = breakage
        self._references = references
        self._lined = {(edge.step, hit.trail.node) for edge, hit in references if _has_line(edge)}
        self._neighbours: dict[tuple[Naming, str, str], tuple[str, ...]] = {}
        self._nodes.load(hit.trail.node for _, hit in references)
        scenarios = {edge.source for edge, _ in references if ids.kind_of(edge.source) is Kind.SCENARIO}
        self._generated = {edge.source for edge in self._snapshot.edges(scenarios, Direction.OUT, GeneratedFromEdge)}
        # By identity, since an edge with options cannot be hashed, and a hit would hash its whole chain.
        self._advised = {(id(edge), id(hit)): [*self._advice(edge, hit)] for edge, hit in with_checkpoints(references)}

    def text(self, edge: Edge, hit: Hit) -> str | None:
        return " ".join([advice.text for advice in self._advised[id(edge), id(hit)]]) or None

    def mends(self) -> tuple[Mend, ...]:
        """Returns the fixes for the references that run, in the order in which to carry them out."""
        advised: dict[tuple[_Advice, Change], set[str]] = {}
        for edge, hit in self._references:
            for advice in () if never_runs(self._nodes, edge) else self._advised[id(edge), id(hit)]:
                advised.setdefault((advice, self._breakage.subjects[hit.trail.origin].change), set()).add(edge.source)
        for _, column, needed in self._breakage.next_misfits.values():
            advised.setdefault((_widening(column, needed), Change.RETYPE), set())
        actions = list(MendAction)
        mends = []
        for advice, change in sorted(advised, key=lambda key: (actions.index(key[0].action), key[0].text, key[1])):
            jobs_fixed = tuple(map(self._nodes.entity, sorted(advised[advice, change])))
            mends.append(Mend(advice.action, advice.text, jobs_fixed, advice.also_moves, change))
        return tuple(mends)

    def _advice(self, edge: Edge, hit: Hit) -> Iterator[_Advice]:
        job, named = self._nodes[edge.source], self._nodes[hit.trail.node]
        # A mapping's step empties its target and loads it, and only the load has a line to edit.
        if not _has_line(edge) and (edge.step, named.id) in self._lined:
            return
        subject = self._breakage.subjects[hit.trail.origin]
        naming, through = (edge.naming, edge.through or "") if isinstance(edge, AccessEdge) else (None, "")
        if subject.change is Change.RETYPE:
            for _, column, needed in self._breakage.misfits.get((edge.step, edge.target), ()):
                yield _widening(column, needed)
        elif subject.change is Change.DROP:
            yield from self._after_drop(edge, named, naming, through)
        elif advice := self._repoint(subject, named, job, naming, through):
            yield advice
        elif job.id in self._generated:
            yield _Advice(MendAction.REGENERATE, _REGENERATE)
        elif job.kind is Kind.SCENARIO:
            yield self._edit(edge, named, subject)
        elif naming == Naming.MODEL and subject.change is Change.RENAME:
            yield self._rename_in_model(named, subject, through)
        elif naming and naming in _BY_TOPOLOGY and subject.change is Change.MOVE and isinstance(named, DatasetNode):
            yield from self._move_dataset(edge, named, subject, naming, through)
        else:
            yield self._edit(edge, named, subject)

    def _after_drop(self, edge: Edge, named: Node, naming: Naming | None, through: str) -> Iterator[_Advice]:
        name = self._nodes.entity(named.id).label
        if naming == Naming.SYNONYM and named.kind is Kind.DATASET:
            yield _Advice(MendAction.SYNONYM, f"Drop synonym {through.partition('@')[0]}, which points at {name}.")
        if edge.source in self._generated:
            yield _Advice(MendAction.REGENERATE, _REGENERATE)
        elif edge.relation is not Relation.USES or not is_compiled_in(edge):
            if naming == Naming.MODEL:
                what = "attribute" if named.kind is Kind.COLUMN else "datastore"
                yield _Advice(MendAction.MODEL, f"In model {through}, delete the {what} {name} once nothing uses it.")
            yield self._edit_at(edge, f"remove or replace its use of {name}", named)

    def _repoint(self, subject: Subject, named: Node, job: Node, naming: Naming | None, through: str) -> _Advice | None:
        """Jobs look synonyms and the topology up as they run, so these need no edit and no regeneration."""
        container = self._breakage.container_of(named.id)
        if container and container.kind is Kind.DATA_SERVER:
            address = subject.to or "the new address"
            if job.kind in DATABASE_CODE_KINDS:
                return _Advice(MendAction.EDIT, f"Take stored code along with {container.name}, or repoint its link.")
            if job.kind is Kind.CONSUMER:
                return _Advice(MendAction.EDIT, f"Connect {self._place(job)} to {address}.")
            return _Advice(
                MendAction.TOPOLOGY, f"Point data server {container.name}, and any database link to it, at {address}."
            )
        if naming == Naming.SYNONYM and named.kind is Kind.DATASET:
            synonym, at, link = through.partition("@")
            public, name = ("public ", synonym[7:]) if synonym.startswith("PUBLIC.") else ("", synonym)
            target = f"{new_name(named, subject) or 'NEW_NAME'}{at}{link}"
            return _Advice(
                MendAction.SYNONYM, f"Change the synonym: create or replace {public}synonym {name} for {target};"
            )
        if container and naming in _BY_TOPOLOGY:
            place = subject.to or "the new schema"
            return _Advice(
                MendAction.TOPOLOGY, f"Point {spoken(container.kind)} {container.name} at {place} in the topology."
            )
        return None

    def _move_dataset(
        self, edge: Edge, dataset: DatasetNode, subject: Subject, naming: Naming, through: str
    ) -> Iterator[_Advice]:
        new, name = new_name(dataset, subject), _name(dataset)
        place, others = new.place if new else "its new schema", self._moving_along(naming, through, dataset)
        is_renamed = new and new.name.casefold() != ids.parts(dataset.id)[-1].casefold()
        if naming is Naming.MODEL:
            text = f"Move the datastore of {name} to a model on {place}, or point model {through} there."
            yield _Advice(MendAction.MODEL, text, others)
            yield from [self._rename_in_model(dataset, subject, through)] if is_renamed else []
        else:
            text = (
                f"Give the tasks that name {name} a logical schema that maps to {place}, "
                f"or point logical schema {through} there."
            )
            yield _Advice(MendAction.TOPOLOGY, text, others)
            yield from [self._edit(edge, dataset, subject)] if is_renamed else []

    def _rename_in_model(self, named: Node, subject: Subject, model: str) -> _Advice:
        what = "attribute" if named.kind is Kind.COLUMN else "resource name of"
        new = new_name(named, subject)
        text = f"In model {model}, change the {what} {_name(named)} to {new.name if new else 'the new name'}."
        return _Advice(MendAction.MODEL, text)

    def _edit(self, edge: Edge, named: Node, subject: Subject) -> _Advice:
        new = new_name(named, subject)
        if self._breakage.is_unspelt(edge, named.id):
            text = f"Test {self._place(self._nodes[edge.source], edge)}: it can reach {_name(named)} through * or by "
            return _Advice(
                MendAction.EDIT,
                f"{text}position. Where it spells the name, write {new.name if new else 'the new one'}.",
            )
        if new and named.kind is Kind.COLUMN and subject.change is Change.RENAME:
            return self._edit_at(edge, f"change column {_name(named)} to {new.name}", named)
        unknown = f"its new {'place' if subject.change is Change.MOVE else 'name'}"
        return self._edit_at(edge, f"change {_name(named)} to {new or unknown}")

    def _edit_at(self, edge: Edge, what: str, column: Node | None = None) -> _Advice:
        job = self._nodes[edge.source]
        text = f"Edit {self._place(job, edge, column)}: {what}."
        if job.kind is Kind.SCENARIO:
            text += " Its design was not harvested: if there is one, fix that and regenerate."
        return _Advice(MendAction.EDIT, text)

    def _place(self, holder: Node, edge: Edge | None = None, column: Node | None = None) -> str:
        if isinstance(holder, ScheduleNode):
            if holder.file:
                return f"{holder.file}, line {holder.line}" if holder.line else holder.file
            return f"the schedule of {holder.name}" + (f" ({holder.when})" if holder.when else "")
        if isinstance(holder, ConsumerNode):
            return f"{holder.type or 'consumer'} {holder.name}"
        place = [f"{spoken(holder.kind)} {self._nodes.entity(holder.id).label}"]
        if edge:
            place += [f"step '{self._nodes.name(edge.step)}'"] if edge.step else []
            place += ["command on source"] if isinstance(edge, AccessEdge) and edge.on_source else []
            lines = [str(line) for line in cited_lines(edge, column.id if column else edge.target) if line]
            place += [f"line{'s' * (len(lines) > 1)} {', '.join(lines)}"] if lines else []
        return ", ".join(place)

    def _moving_along(self, naming: Naming, through: str, dataset: DatasetNode) -> tuple[str, ...]:
        """The other datasets that the same model or logical schema names."""
        key = naming, through, dataset.schema or ""
        if key not in self._neighbours:
            self._neighbours[key] = tuple(
                _name(other)
                for other in only(DatasetNode, in_schemas_named(self._snapshot, key[2]))
                if through in (other.models if naming is Naming.MODEL else other.logical_schemas)
                if other.id not in self._breakage.absent
            )
        return self._neighbours[key]


def _has_line(edge: Edge) -> bool:
    return isinstance(edge, StatementEdge) and edge.line is not None


def _widening(column: Node, needed: str) -> _Advice:
    return _Advice(MendAction.MODEL, f"Widen {_name(column)} to {needed} too, in the database and its model.")


def _name(node: Node) -> str:
    return entity(node).label
