"""Compares a graph with Unity's lineage, and sums up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest

from odigraph.comparison.answer import (
    Comparison,
    Counts,
    Doubt,
    JobProgress,
    Status,
    Suggestion,
    Summary,
    TableProgress,
    Unchecked,
)
from odigraph.comparison.expectations import OdiLineage
from odigraph.comparison.lineage import UnityLineage
from odigraph.comparison.rules import NameRule, NameRules
from odigraph.comparison.statuses import ClassifiedFlow, FlowClassifier
from odigraph.comparison.suggestions import Guess, guesses, suggestions
from odigraph.errors import InputError
from odigraph.iterables import grouped
from odigraph.model import FlowType, JobNode, Subtype
from odigraph.queries.loads import DatasetLoad, loads
from odigraph.queries.reader import Nodes
from odigraph.stores.protocol import Snapshot
from odigraph.wording import counted

_MOST_HINTS = 8
_SLIP = 0.75
"""Two names that are this alike, as gold and glod are, differ by a typing error."""


def compare(snapshot: Snapshot, lineage: UnityLineage, rules: NameRules | None = None) -> Comparison:
    """Raises InputError, rather than report that nothing was migrated, where the two sides do not meet at all."""
    if not lineage.links:
        raise InputError(f"The lineage holds no flow into a table: {counted(lineage.rows, 'row')} to compare.")
    nodes = Nodes(snapshot)
    found = loads(snapshot, nodes)
    expected = OdiLineage(snapshot, found.loads, lineage, rules or NameRules())
    guessed = guesses(expected, lineage)
    hints = suggestions(guessed, [expected.datasets[dataset] for dataset in expected.in_use])
    classifier = FlowClassifier(expected, lineage, nodes)
    warnings = list(_idle_rules(expected, guessed, hints, anything_migrated=bool(classifier.migrated)))
    if not classifier.migrated:
        raise InputError(
            "No table that ODI loads is mapped to a table that the lineage shows being written."
            + _advice(expected, hints)
        )

    if not classifier.by_column:
        warnings.append("The lineage names no columns, so only tables were compared.")

    classified = sorted(
        classifier.flows(), key=lambda one: (one[0].target, one[0].target_database or "", one[0].source)
    )
    migrated = [
        load
        for load in found.loads
        if expected.table(load.target.id) in classifier.migrated and not expected.naming.is_ignored(load.target.id, "")
    ]
    tables = _table_progress(classified, expected)
    started = {(load.target.name, load.target.database) for load in migrated}
    begun = [table for table in tables if (table.table, table.database) in started or table.rerouted]
    summary = Summary(
        *_counts(Counter(flow.status for flow, _ in classified)),
        level="column" if classifier.by_column else "table",
        tables=len(tables),
        migrated_tables=len(begun),
        uncertain_tables=sum(1 for table in begun if table.gaps),
        ignored=classifier.ignored,
        lineage_rows=lineage.rows,
    )
    return Comparison(
        summary,
        [flow for flow, _ in classified],
        tables,
        _job_progress(classified),
        _unchecked(migrated, expected),
        _doubts(migrated),
        hints,
        warnings,
        snapshot.info.context,
        snapshot.info.harvested_at,
        len(found.other_gaps),
        found.left_out_versions,
    )


def _idle_rules(
    expected: OdiLineage, guessed: Iterable[Guess], hints: list[Suggestion], *, anything_migrated: bool
) -> Iterator[str]:
    """A rule that finds no table is a mistake, unless it may just be ahead of the migration.

    A table that a mistaken rule misses counts as not migrated, which hides its differences from a wave's gate.
    """
    sought: defaultdict[NameRule, dict[str, str]] = defaultdict(dict)
    for dataset, claims in expected.naming.claims.items():
        for claim in claims:
            sought[claim.rule][dataset] = claim.table
    elsewhere = {guess.dataset.id for guess in guessed}
    free_schemas = set(map(_holder, expected.unity_tables)) - set(map(_holder, expected.shared))
    free_tables = grouped(expected.unity_tables - expected.shared - expected.aliases.keys(), _holder)
    for rule, tables in sought.items():
        if expected.unity_tables.isdisjoint(tables.values()):
            example = min(tables.values())
            problem = f"{rule} matches nothing in the lineage, which has no table such as {example}."
            schema = _holder(example)
            is_misspelt = any(_is_near(schema, other) for other in free_schemas)
            if len(tables) == 1:
                is_misspelt = is_misspelt or any(_is_near(example, other) for other in free_tables[schema])
            if not anything_migrated or is_misspelt or elsewhere.intersection(tables):
                raise InputError(problem + _advice(expected, hints))
            yield problem


def _is_near(name: str, other: str) -> bool:
    """Whether they differ only by a slip in one part."""
    differing = [parts for parts in zip_longest(name.split("."), other.split("."), fillvalue="") if len(set(parts)) > 1]
    return len(differing) == 1 and SequenceMatcher(None, *differing[0]).ratio() >= _SLIP


def _holder(table: str) -> str:
    return table.rpartition("/" if "/" in table else ".")[0]


def _advice(expected: OdiLineage, hints: Collection[Suggestion]) -> str:
    schemas = sorted({_holder(table) for table in expected.unity_tables} - {""})
    text = f" The lineage's schemas are: {', '.join(schemas[:20])}{', …' if len(schemas) > 20 else '.'}"
    if not hints:
        return f"{text} Map ODI's schemas to them, as in --map DW=main.gold."
    lines = [f"\n  --map {hint.rule}  ({hint.reason})" for hint in hints]
    return f"{text}\nThese mappings look likely:{''.join(lines[:_MOST_HINTS])}"


def _counts(statuses: Counter[Status]) -> tuple[int, int, int, int, int, int, int]:
    matched, rerouted, not_observed, not_migrated, only_in_unity = (statuses[status] for status in Status)
    flows = matched + rerouted + not_observed + not_migrated
    percent = 100 * (matched + rerouted) // flows if flows else 0
    return flows, matched, rerouted, not_observed, not_migrated, only_in_unity, percent


def _table_progress(classified: Iterable[ClassifiedFlow], expected: OdiLineage) -> list[TableProgress]:
    statuses: defaultdict[str, Counter[Status]] = defaultdict(Counter)
    for flow, evidence in classified:
        statuses[evidence[0].load.target.id][flow.status] += 1
    gaps = Counter(target for target, _ in {(load.target.id, gap.id) for load in expected.loads for gap in load.gaps})
    for dataset in gaps:  # Even one with no known flow at all.
        if not expected.naming.is_ignored(dataset, ""):
            statuses.setdefault(dataset, Counter())
    tables = [
        TableProgress(
            *_counts(counts),
            table=expected.datasets[dataset].name,
            database=expected.datasets[dataset].database,
            unity_table=expected.table(dataset) if dataset in expected.counterparts else None,
            gaps=gaps[dataset],
        )
        for dataset, counts in statuses.items()
    ]
    return sorted(tables, key=lambda table: (_urgency(table), table.table, table.database or ""))


def _job_progress(classified: Iterable[ClassifiedFlow]) -> list[JobProgress]:
    statuses: defaultdict[str, Counter[Status]] = defaultdict(Counter)
    jobs: dict[str, JobNode] = {}
    for flow, evidence in classified:
        for id_, job in {load.job.id: load.job for load, _ in evidence if load.job}.items():
            jobs[id_] = job
            statuses[id_][flow.status] += 1
    progress = [
        JobProgress(*_counts(statuses[job.id]), job.name, job.kind, job.project)
        for job in sorted(jobs.values(), key=lambda job: (job.name, job.id))
    ]
    return sorted(progress, key=_urgency)


def _urgency(counts: Counts) -> tuple[bool, bool]:
    """What differs comes first, and what has not been started last."""
    return not counts.differs, counts.not_migrated == counts.flows


def _unchecked(migrated: Collection[DatasetLoad], expected: OdiLineage) -> list[Unchecked]:
    items: dict[Unchecked, None] = {}
    sourced: dict[str, set[str]] = {load.target.id: set() for load in migrated}
    for load in migrated:
        for flow in load.flows:
            target = expected.ends[flow.target]
            if flow.subtype.type is FlowType.DIRECT:
                sourced[load.target.id].add(target.column)
            if flow.subtype is not Subtype.IDENTITY:
                job = load.job.name if load.job else None
                items[Unchecked(flow.subtype.lower(), target.name, job, flow.expression)] = None
    expected.load_columns(sourced)
    for dataset, columns in sourced.items():
        for column in expected.columns_of(dataset):
            if column not in columns:
                items[Unchecked("no_source", f"{expected.datasets[dataset].name}.{column}", None, None)] = None
    return sorted(items, key=lambda item: (item.target, item.kind))


def _doubts(migrated: Iterable[DatasetLoad]) -> list[Doubt]:
    tables = defaultdict(set)
    for load in migrated:
        for gap in load.gaps:
            tables[gap].add(load.target.name)
    return [Doubt(gap, tuple(sorted(names))) for gap, names in tables.items()]
