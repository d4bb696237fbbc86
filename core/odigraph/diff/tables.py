"""Datasets and columns that were added, removed or changed."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from odigraph import ids
from odigraph.diff.answer import Detail, Difference, DifferenceStatus, difference
from odigraph.diff.facts import compared_getter, compared_values, differing
from odigraph.diff.matching import Matching
from odigraph.diff.side import BATCH, ComparedGraph, is_declared, live
from odigraph.iterables import batched
from odigraph.model import (
    AccessEdge,
    ColumnNode,
    DatasetNode,
    Kind,
    Naming,
    Node,
    Operation,
    only,
)
from odigraph.queries.containers import columns_of
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Direction

_ONLY_IN_CODE = "only in code"


class TypeChange(NamedTuple):
    node: Node
    old_type: str
    new_type: str


@dataclass(slots=True)
class TableChanges:
    datasets: list[Difference] = field(default_factory=list)
    columns: list[Difference] = field(default_factory=list)
    dropped: dict[str, Node] = field(default_factory=dict)
    """By old id, what was declared and no longer is, as the new graph has it or would have it."""
    retyped: list[TypeChange] = field(default_factory=list)


def compare_tables(old: ComparedGraph, new: ComparedGraph, matching: Matching) -> TableChanges:
    changes = TableChanges()
    had, has = {before for before, _ in matching.pairs}, {after for _, after in matching.pairs}
    changes.datasets += [_whole(node, DifferenceStatus.ADDED) for node in new.datasets.values() if node.id not in has]
    for node in (node for node in old.datasets.values() if node.id not in had):
        changes.datasets.append(_whole(node, DifferenceStatus.REMOVED))
        if is_declared(node) and new.has_models:
            changes.dropped[node.id] = node
    old_digests, new_digests = _digests(old), _digests(new)
    unlike = (pair for pair in sorted(matching.pairs) if old_digests[pair[0]] != new_digests[pair[1]])
    for batch in batched(unlike, BATCH):
        pairs = [(old.datasets[before], new.datasets[after]) for before, after in batch]
        old_columns = _columns(old, [before for before, _ in batch])
        new_columns = _columns(new, [after for _, after in batch])
        self_made = _self_made(new, [after.id for before, after in pairs if is_declared(before) > is_declared(after)])
        for before, after in pairs:
            if is_declared(before) == is_declared(after):
                _compare_pair(before, after, old_columns[before.id], new_columns[after.id], changes)
            elif old.has_models and new.has_models:
                gone = is_declared(before) and after.id not in self_made
                detail = Detail("declared", _declaration(before), _declaration(after))
                changes.datasets.append(
                    difference(after, DifferenceStatus.REMOVED if gone else DifferenceStatus.CHANGED, detail)
                )
                if gone:
                    changes.dropped[before.id] = after
    return changes


def _digests(side: ComparedGraph) -> dict[str, int]:
    """Datasets with the same facts and columns get equal digests. One pass over all columns beats lookups."""
    digests = {id_: hash((is_declared(node), repr(_dataset_facts(node)))) for id_, node in side.datasets.items()}
    compared = compared_getter(ColumnNode)
    for column in side.snapshot.scan_nodes(ColumnNode):
        digests[ids.dataset_of(column.id)] += hash(
            (column.id.rpartition("|")[2], column.position, repr(compared(column)))
        )
    return digests


def _whole(node: DatasetNode | ColumnNode, status: DifferenceStatus) -> Difference:
    if is_declared(node):
        return difference(node, status)
    sides = (None, _ONLY_IN_CODE) if status is DifferenceStatus.ADDED else (_ONLY_IN_CODE, None)
    return difference(node, status, Detail("declared", *sides))


def _declaration(node: DatasetNode | ColumnNode) -> str:
    if not is_declared(node):
        return _ONLY_IN_CODE
    if isinstance(node, ColumnNode):
        return node.type or "without a type"
    return f"in model {', '.join(node.models)}" if node.models else "in the database"


def _columns(side: ComparedGraph, datasets: list[str]) -> dict[str, dict[str, ColumnNode]]:
    found: dict[str, dict[str, ColumnNode]] = {dataset: {} for dataset in datasets}
    for node in only(ColumnNode, side.snapshot.nodes(columns_of(side.snapshot, datasets)).values()):
        dataset = ids.dataset_of(node.id)
        # A job's CREATE TABLE gives a column its type, and does not put it back into the model that it has left.
        if node.position is None and side.datasets[dataset].described:
            node = replace(node, type=None)
        found[dataset][ids.parts(node.id)[-1]] = node
    return found


def _self_made(side: ComparedGraph, datasets: list[str]) -> set[str]:
    """A table that a job creates needs no model, unless a design reaches it through one."""
    edges = side.snapshot.edges(datasets, Direction.IN, AccessEdge) if datasets else []
    accesses = live(Nodes(side.snapshot), edges)
    created = {edge.target for edge in accesses if edge.operation == Operation.CREATE}
    return created - {
        edge.target
        for edge in accesses
        if edge.naming == Naming.MODEL and ids.kind_of(edge.source) is not Kind.SCENARIO
    }


def _compare_pair(
    before: DatasetNode,
    after: DatasetNode,
    had: Mapping[str, ColumnNode],
    has: Mapping[str, ColumnNode],
    changes: TableChanges,
) -> None:
    one_sided = {f"COL {name}".upper() for name in had.keys() ^ has.keys()}
    details = [*differing(_dataset_facts(before, one_sided), _dataset_facts(after, one_sided)), *_reordering(had, has)]
    if details:
        changes.datasets.append(difference(after, DifferenceStatus.CHANGED, *details))
    for name in dict.fromkeys([*had, *has]):
        was, now = had.get(name), has.get(name)
        if was and is_declared(was) and not (now and is_declared(now)):
            column = now or _column_in(after, name)
            changes.dropped[was.id] = column
            detail = Detail("declared", _declaration(was), _ONLY_IN_CODE if now else None)
            changes.columns.append(difference(column, DifferenceStatus.REMOVED, detail))
        elif was and now and is_declared(was) == is_declared(now):
            _compare_column(was, now, changes)
        elif now:
            detail = Detail("declared", _ONLY_IN_CODE if was else None, _declaration(now))
            changes.columns.append(difference(now, DifferenceStatus.ADDED, detail))
        else:
            changes.columns.append(_whole(_column_in(after, name), DifferenceStatus.REMOVED))


def _column_in(dataset: DatasetNode, name: str) -> ColumnNode:
    return ColumnNode(ids.column_id(dataset.id, name), f"{dataset.name}.{name}", database=dataset.database)


def _compare_column(was: ColumnNode, now: ColumnNode, changes: TableChanges) -> None:
    if details := list(differing(compared_values(was, with_defaults=True), compared_values(now, with_defaults=True))):
        changes.columns.append(difference(now, DifferenceStatus.CHANGED, *details))
        if was.type and now.type and was.type != now.type:
            changes.retyped.append(TypeChange(now, was.type, now.type))


def _dataset_facts(node: DatasetNode, one_sided: Collection[str] = ()) -> dict[str, Any]:
    """The settings of a column that came or went are no change of their own."""
    settings = {key: text for key, text in node.settings.items() if key.upper() not in one_sided}
    # A foreign key names its parent in the schema that the context gave it.
    constraints = tuple(
        replace(each, references=each.references.rpartition(".")[2]) if each.references else each
        for each in node.constraints
    )
    # With an empty value in place of none, the first setting or constraint is reported by its name.
    return {"constraints": [], "settings": {}} | compared_values(
        replace(node, settings=settings, constraints=constraints)
    )


def _reordering(had: Mapping[str, ColumnNode], has: Mapping[str, ColumnNode]) -> Iterator[Detail]:
    """Column order matters to a star and to an INSERT without a column list. A column that comes or goes is ignored."""
    kept = [name for name in had if name in has and None not in (had[name].position, has[name].position)]
    before, after = (sorted(kept, key=lambda name: side[name].position or 0) for side in (had, has))
    if before != after:
        yield Detail("column order", ", ".join(before), ", ".join(after))
