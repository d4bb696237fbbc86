"""What mends each reference after a move or a rename, which depends on how the job names the subject."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from odigraph import ids
from odigraph.impact.answer import Change, Mend, MendAction
from odigraph.impact.breakage import Breakage, Hit
from odigraph.iterables import grouped
from odigraph.model import DATABASE_CODE_KINDS, Edge, Kind, Naming, Node, Relation
from odigraph.queries.containers import in_schemas_named
from odigraph.queries.entities import entity
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import spoken


class _Advice(NamedTuple):
    action: MendAction
    text: str
    also_moves: tuple[str, ...] = ()


class Mender:
    """Takes references to the subject itself. One that goes through a view is mended with the view."""

    def __init__(
        self,
        snapshot: Snapshot,
        nodes: Nodes,
        breakage: Breakage,
        references: Sequence[tuple[Edge, Hit]],
        to: str | None,
    ) -> None:
        self._snapshot = snapshot
        self._nodes = nodes
        self._breakage = breakage
        self._references = references
        self._to = to
        self._neighbours: dict[tuple[Naming, str, str], tuple[str, ...]] = {}
        scenarios = {edge.source for edge, _ in references if ids.kind_of(edge.source) is Kind.SCENARIO}
        origins = snapshot.edges(scenarios, Direction.OUT, [Relation.GENERATED_FROM])
        self._designs = {edge.source: edge.target for edge in origins}
        nodes.load(self._designs.values())

    def text(self, edge: Edge, hit: Hit) -> str:
        return self._advice(edge, hit).text

    def mends(self) -> tuple[Mend, ...]:
        """For the references that run, in the order in which to carry them out."""
        live = [(edge, hit) for edge, hit in self._references if not self._nodes.is_dormant(edge.step or edge.source)]
        advised = grouped(live, lambda reference: self._advice(*reference))
        mends = []
        for advice in sorted(advised, key=lambda advice: (list(MendAction).index(advice.action), advice.text)):
            jobs = sorted({edge.source for edge, _ in advised[advice]})
            mends.append(Mend(*advice[:2], tuple(entity(self._nodes[job]) for job in jobs), advice.also_moves))
        return tuple(mends)

    def _advice(self, edge: Edge, hit: Hit) -> _Advice:
        job, subject = self._nodes[edge.source], self._nodes[hit.trail.node]
        naming, through = edge.attributes.get("naming"), edge.attributes.get("through", "")
        container = self._breakage.containers.get(subject.id)
        if container and (advice := self._repoint(container, job, naming)):
            return advice
        if job.id in self._designs:
            return _Advice(MendAction.REGENERATE, "Regenerate the scenario once its design is mended.")
        if job.kind is Kind.SCENARIO:
            return self._edit(
                edge, subject, " Its design was not harvested: if there is one, mend that and regenerate."
            )
        moves_dataset = self._breakage.change is Change.MOVE and subject.kind is Kind.DATASET
        if naming == Naming.MODEL and (moves_dataset or self._breakage.change is Change.RENAME):
            return self._move_in_model(subject, through) if moves_dataset else self._rename_in_model(subject, through)
        if naming == Naming.LOGICAL_SCHEMA and moves_dataset:
            return _Advice(
                MendAction.TOPOLOGY,
                f"Give the tasks that name {subject.name} a logical schema that maps to {self._new_schema(subject)}, "
                f"or point logical schema {through} there.",
                self._moving_along(Naming.LOGICAL_SCHEMA, through, subject),
            )
        return self._edit(edge, subject)

    def _repoint(self, container: Node, job: Node, naming: str | None) -> _Advice | None:
        """Scenarios look the topology up as they run, so these need no regeneration."""
        if container.kind is Kind.DATA_SERVER:
            if job.kind in DATABASE_CODE_KINDS:
                return _Advice(MendAction.EDIT, f"Take stored code along with {container.name}, or repoint its link.")
            return _Advice(
                MendAction.TOPOLOGY,
                f"Point data server {container.name}, and any database link to it, at {self._to or 'the new address'}. "
                "Nothing needs regenerating.",
            )
        if naming not in (Naming.MODEL, Naming.LOGICAL_SCHEMA):
            return None
        return _Advice(
            MendAction.TOPOLOGY,
            f"Point {spoken(container.kind)} {container.name} at {self._to or 'the new schema'} in the topology. "
            "Nothing needs regenerating.",
        )

    def _new_schema(self, dataset: Node) -> str:
        """The user may have given the dataset's whole new name."""
        own_name = rf"[./\\]{re.escape(ids.parts(dataset.id)[-1])}$"
        return re.sub(own_name, "", self._to or "", flags=re.IGNORECASE) or "its new schema"

    def _move_in_model(self, dataset: Node, model: str) -> _Advice:
        return _Advice(
            MendAction.MODEL,
            f"Move the datastore of {dataset.name} to a model on {self._new_schema(dataset)}, "
            f"or point model {model} there.",
            self._moving_along(Naming.MODEL, model, dataset),
        )

    def _rename_in_model(self, subject: Node, model: str) -> _Advice:
        what = "attribute" if subject.kind is Kind.COLUMN else "resource name of"
        return _Advice(
            MendAction.MODEL, f"In model {model}, change the {what} {subject.name} to {self._to or 'the new name'}."
        )

    def _edit(self, edge: Edge, subject: Node, afterword: str = "") -> _Advice:
        job = self._nodes[edge.source]
        place = [f"{spoken(job.kind)} {entity(job).label}"]
        place += [f"step '{self._nodes.name(edge.step)}'"] if edge.step else []
        place += ["command on source"] if edge.attributes.get("on_source") else []
        place += [f"line {edge.attributes['line']}"] if "line" in edge.attributes else []
        if (edge.step, subject.id) in self._breakage.unspelt:
            return _Advice(MendAction.EDIT, f"Test {', '.join(place)}: it does not spell {subject.name} out.")
        new = self._to or f"its new {'place' if self._breakage.change is Change.MOVE else 'name'}"
        return _Advice(MendAction.EDIT, f"Edit {', '.join(place)}: change {subject.name} to {new}.{afterword}")

    def _moving_along(self, naming: Naming, through: str, dataset: Node) -> tuple[str, ...]:
        """The other datasets that the same model or logical schema names."""
        key = naming, through, dataset.attributes.get("schema", "")
        if key not in self._neighbours:
            attribute = "models" if naming is Naming.MODEL else "logical_schemas"
            self._neighbours[key] = tuple(
                other.name
                for other in in_schemas_named(self._snapshot, key[2])
                if through in other.attributes.get(attribute, ()) and other.id not in self._breakage.absent
            )
        return self._neighbours[key]
