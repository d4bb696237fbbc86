"""Decides what each name asks for: a column's derivation, or the specification of some tables."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from odigraph import ids
from odigraph.errors import InputError
from odigraph.explain.answer import Constraint, Explanation, Specification
from odigraph.explain.choosing import Chooser
from odigraph.explain.derivation import derivation
from odigraph.explain.describing import Describer
from odigraph.explain.library import LoadLibrary
from odigraph.logic.form import LoadMode
from odigraph.logic.storage import require_logic
from odigraph.model import JOB_KINDS, Kind, Node, RunEdge
from odigraph.queries.containers import SCHEMA_KINDS, datasets_in
from odigraph.queries.entities import entity
from odigraph.queries.lookup import find_each, tagged
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import spoken

_HOLDS_TABLES = SCHEMA_KINDS | {Kind.MODEL, Kind.DATA_SERVER}


def explain(snapshot: Snapshot, names: str | Sequence[str]) -> Explanation:
    """A column or a tag gives derivations. A table, a job, a schema or a model gives specifications."""
    subjects = find_each(snapshot, names)
    require_logic(snapshot)
    library = LoadLibrary(snapshot)
    chooser, describer = Chooser(library), Describer(library)
    columns: list[Node] = []
    targets: dict[str, set[str] | None] = {}
    """Each with the jobs whose loads are wanted, or None for all."""
    jobs: list[str] = []
    for subject in tagged(snapshot, subjects):
        if subject.kind is Kind.COLUMN:
            columns.append(subject)
        elif subject.kind in JOB_KINDS:
            jobs += _with_callees(library, subject.id)
        elif subject.kind is Kind.DATASET or subject.kind in _HOLDS_TABLES:
            datasets = [subject] if subject.kind is Kind.DATASET else datasets_in(snapshot, subject)
            targets |= dict.fromkeys(dataset.id for dataset in datasets)
        else:
            what = f"{subject.name} is a {spoken(subject.kind)}"
            raise InputError(f"{what}, and has no logic to explain. Name a column, table, job, schema, model or tag.")
    for job in jobs:
        for target in library.targets_of(job):
            if (chosen := targets.setdefault(target, set())) is not None:
                chosen.add(job)
    library.fetch(targets)
    every = (_specification(library, chooser, describer, target, chosen) for target, chosen in targets.items())
    specifications = tuple(each for each in every if each.loads or targets[each.target.id] is None)
    told = {gap.id for each in specifications for gap in each.gaps}
    gaps = describer.gap_records(gap.id for job in jobs for gap in library.gaps[job] if gap.id not in told)
    return Explanation(
        tuple(map(entity, subjects)),
        snapshot.info.context,
        snapshot.info.harvested_at,
        datetime.now(UTC).isoformat(timespec="seconds"),
        tuple(derivation(library, chooser, describer, column) for column in columns),
        specifications,
        tuple(gap for gap in gaps if not gap.dormant or library.nodes.is_dormant(gap.job_id)),
    )


def _with_callees(library: LoadLibrary, job: str) -> list[str]:
    """The job and all that it runs, nearest first."""
    found, frontier = {job: None}, [job]
    while frontier:
        library.fetch_jobs(frontier)
        calls = library.snapshot.edges(frontier, Direction.OUT, RunEdge)
        callees = dict.fromkeys(edge.target for edge in calls if edge.attributes.get("enabled"))
        frontier = [each for each in callees if each not in found and ids.kind_of(each) in JOB_KINDS]
        found |= callees
    return [each for each in found if each in library.gaps]


def _specification(
    library: LoadLibrary, chooser: Chooser, describer: Describer, dataset: str, jobs: Collection[str] | None
) -> Specification:
    node, columns, loads = library.nodes[dataset], library.columns[dataset], chooser.loads_into(dataset, jobs)
    return Specification(
        entity(node),
        node.attributes.get("description"),
        getattr(node, "layout", None),
        tuple(_constraints(node)),
        tuple(describer.typed(column.id) for column in columns),
        tuple(
            describer.load(each, () if each.load.mode is LoadMode.DELETE else columns, repeats=True) for each in loads
        ),
        describer.gaps(loads, [dataset]),
    )


def _constraints(dataset: Node) -> Iterator[Constraint]:
    for each in (*dataset.attributes.get("keys", ()), *dataset.attributes.get("constraints", ())):
        text = each.get("condition") or ", ".join(each.get("columns", ()))
        text += f" references {each['references']}" if "references" in each else ""
        if each["type"] not in ("index", "filter"):
            checks = each.get("checked_in_flow", False), each.get("checked_statically", False)
            yield Constraint(each["name"], each["type"], text, *checks)
