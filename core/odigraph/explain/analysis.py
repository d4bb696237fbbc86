"""Decides what each name asks for: a column's derivation, or the specification of some tables."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from odigraph import ids
from odigraph.errors import InputError
from odigraph.explain.answer import Constraint, Derivation, Explanation, Specification
from odigraph.explain.choosing import LoadChooser
from odigraph.explain.describing import LoadDescriber
from odigraph.explain.formulas import Position, walk
from odigraph.explain.library import LoadLibrary, PlacedLoad
from odigraph.logic.form import LoadMode
from odigraph.logic.storage import require_logic
from odigraph.model import JOB_KINDS, ColumnNode, DatasetNode, Kind, RunEdge, narrowed
from odigraph.queries.containers import CONTAINER_KINDS, datasets_in
from odigraph.queries.entities import entity
from odigraph.queries.lookup import find_each, tagged
from odigraph.queries.versions import scenario_versions
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.walks import levels
from odigraph.wording import spoken


def explain(snapshot: Snapshot, names: str | Sequence[str]) -> Explanation:
    """A column or a tag gives derivations. A table, a job, a schema or a model gives specifications."""
    subjects = find_each(snapshot, names)
    require_logic(snapshot)
    library = LoadLibrary(snapshot)
    chooser, describer = LoadChooser(library), LoadDescriber(library)
    columns: list[ColumnNode] = []
    targets: dict[str, set[str] | None] = {}
    """Each target has the jobs whose loads are wanted, or None for all."""
    jobs: list[str] = []
    for subject in tagged(snapshot, subjects):
        if isinstance(subject, ColumnNode):
            columns.append(subject)
        elif subject.kind in JOB_KINDS:
            jobs += _with_callees(library, subject.id)
        elif subject.kind is Kind.DATASET or subject.kind in CONTAINER_KINDS:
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
    derivations = tuple(_derivation(library, chooser, describer, column) for column in columns)
    return Explanation(
        tuple(map(entity, subjects)),
        snapshot.info.context,
        snapshot.info.harvested_at,
        datetime.now(UTC).isoformat(timespec="seconds"),
        derivations,
        specifications,
        tuple(gap for gap in gaps if not gap.dormant or library.nodes.is_dormant(gap.job_id)),
        scenario_versions(library.nodes[job] for job in chooser.superseded),
    )


def _with_callees(library: LoadLibrary, job: str) -> list[str]:
    """The job and all that it runs, nearest first."""

    def callees(callers: list[str]) -> Iterator[str]:
        library.fetch_jobs(callers)
        calls = library.snapshot.edges(callers, Direction.OUT, RunEdge)
        return (call.target for call in calls if call.enabled and ids.kind_of(call.target) in JOB_KINDS)

    return [each for level in levels([job], callees) for each in level]


def _specification(
    library: LoadLibrary, chooser: LoadChooser, describer: LoadDescriber, dataset: str, jobs: Collection[str] | None
) -> Specification:
    node, columns, loads = library.nodes.dataset(dataset), library.columns[dataset], chooser.loads_into(dataset, jobs)
    return Specification(
        entity(node),
        node.description,
        node.layout,
        tuple(_constraints(node)),
        tuple(describer.typed(column.id) for column in columns),
        tuple(
            describer.load(each, () if each.load.mode is LoadMode.DELETE else columns, repeats=True) for each in loads
        ),
        describer.gaps(loads, [dataset]),
    )


def _constraints(dataset: DatasetNode) -> Iterator[Constraint]:
    for each in (*dataset.keys, *dataset.constraints):
        text = each.condition or ", ".join(each.columns)
        text += f" references {each.references}" if each.references else ""
        if each.type not in ("index", "filter"):
            yield Constraint(each.name, each.type, text, each.checked_in_flow, each.checked_statically)


def _derivation(library: LoadLibrary, chooser: LoadChooser, describer: LoadDescriber, column: ColumnNode) -> Derivation:
    """Walks from a column back to its first sources. Each column and formula is visited once."""
    nodes = library.nodes
    wanted: dict[PlacedLoad, list[ColumnNode]] = {}
    walked: set[Position] = set()
    first_sources = []

    def sources_of(frontier: list[str]) -> list[str]:
        library.fetch(map(ids.dataset_of, frontier))
        nodes.load(frontier)
        found: list[str] = []
        for id_ in frontier:
            name, dataset = ids.parts(id_)[-1].upper(), ids.dataset_of(id_)
            loads = chooser.loads_into(dataset) if ids.is_column(id_) else []
            filling = [each for each in loads if name in each.columns or each.has_unknown_columns]
            for placed in filling:
                wanted.setdefault(placed, []).append(narrowed(ColumnNode, nodes[id_]))
                roots = [((placed, at), "") for at in placed.columns[name].formulas] if name in placed.columns else []
                found += [source for step in walk(library, roots, walked) for source in step.sources]
            if not filling and id_ != column.id:
                first_sources.append(id_)
        return found

    on_the_way = [id_ for level in levels([column.id], sources_of) for id_ in level]
    return Derivation(
        entity(column),
        column.type,
        tuple(describer.load(placed, columns, repeats=False) for placed, columns in wanted.items()),
        tuple(map(describer.typed, first_sources)),
        describer.gaps(wanted, dict.fromkeys(map(ids.dataset_of, on_the_way))),
    )
