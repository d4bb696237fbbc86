"""Guesses which Unity table an unmapped ODI table became. A guess is shown and never applied."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from odigraph.comparison.answer import Suggestion
from odigraph.comparison.expectations import OdiLineage
from odigraph.comparison.lineage import WHOLE_TABLE, UnityLineage, folded
from odigraph.comparison.naming import qualified
from odigraph.model import DatasetNode
from odigraph.wording import counted

_LEAST_SCORE = 0.6
_MOST_CANDIDATES = 8
_COMMON = 200
"""A column or word that more tables than this have tells nothing, and would make the search quadratic."""


class Guess(NamedTuple):
    dataset: DatasetNode
    table: str
    score: float
    shared_columns: int

    @property
    def schema(self) -> str | None:
        """The Unity schema or folder, where a rule for the schema would find the table."""
        name = _own_name(self.dataset)
        return self.table[: -len(name) - 1] if self.table.endswith((f".{name}", f"/{name}")) else None

    @property
    def schemas(self) -> tuple[str, str | None]:
        return _schema(self.dataset), self.schema


@dataclass(slots=True)
class _Profile:
    columns: set[str] = field(default_factory=set)
    feeds: set[str] = field(default_factory=set)
    """The tables that it flows into, without their schemas."""


def guesses(expected: OdiLineage, lineage: UnityLineage) -> list[Guess]:
    """The best pairs first, and each table of either side in one pair at most."""
    datasets = [expected.datasets[dataset] for dataset in sorted(expected.in_use - expected.counterparts.keys())]
    free = expected.unity_tables - expected.shared - expected.aliases.keys()
    if not datasets or not free:
        return []
    odi, unity = _odi_profiles(expected), _unity_profiles(lineage, free)
    holders = defaultdict(list)
    for table in sorted(free):
        for clue in {*unity[table].columns, *_clues(_last_part(table))}:
            holders[clue].append(table)
    scored = []
    for dataset in datasets:
        clues = sorted({*odi[dataset.id].columns, *_clues(_own_name(dataset))})
        votes = Counter(table for clue in clues if len(holders[clue]) <= _COMMON for table in holders[clue])
        candidates = {*holders[f"={_own_name(dataset)}"][:_COMMON], *dict(votes.most_common(_MOST_CANDIDATES))}
        scored += [_guess(dataset, odi[dataset.id].columns, table, unity[table].columns) for table in candidates]
    # A source table and its staged copy are alike in all but what they feed, and schemas tend to move whole.
    ties: Counter[tuple[str, str | None]] = Counter()
    for guess in scored:
        ties[guess.schemas] += bool(guess.schema and odi[guess.dataset.id].feeds & unity[guess.table].feeds)
    scored = [guess._replace(score=guess.score + min(ties[guess.schemas], 5) / 100) for guess in scored]
    taken: set[str] = set()
    chosen = []
    for guess in sorted(scored, key=lambda guess: (-guess.score, guess.dataset.id, guess.table)):
        if guess.score >= _LEAST_SCORE and taken.isdisjoint((guess.dataset.id, guess.table)):
            taken |= {guess.dataset.id, guess.table}
            chosen.append(guess)
    return chosen


def suggestions(chosen: Collection[Guess], datasets: Collection[DatasetNode]) -> list[Suggestion]:
    """One rule for a schema where its tables keep their names, else one for each table."""
    databases = defaultdict(set)
    for dataset in datasets:
        databases[_schema(dataset).lower()].add(dataset.database)

    def spelt(dataset: DatasetNode, name: str) -> str:
        is_ambiguous = len(databases[_schema(dataset).lower()]) > 1 and dataset.database
        return qualified(dataset, name) if is_ambiguous else name

    by_schema: Counter[tuple[str, str]] = Counter()
    by_table = []
    for guess in chosen:
        if guess.schema and _schema(guess.dataset):
            by_schema[spelt(guess.dataset, _schema(guess.dataset)), guess.schema] += 1
        else:
            alike = f"{counted(guess.shared_columns, 'column')} in common" if guess.shared_columns else "a similar name"
            by_table.append(Suggestion(spelt(guess.dataset, guess.dataset.name), guess.table, alike))
    schemas = [Suggestion(*pair, f"{counted(count, 'table')} of the same name") for pair, count in by_schema.items()]
    return sorted(schemas) + sorted(by_table)


def _odi_profiles(expected: OdiLineage) -> Mapping[str, _Profile]:
    profiles: dict[str, _Profile] = defaultdict(_Profile)
    for end in expected.ends.values():
        if end.column:
            profiles[end.dataset.id].columns.add(folded(end.column))
    for load in expected.loads:
        for source in {expected.ends[flow.source].dataset.id for flow in load.flows}:
            profiles[source].feeds.add(_own_name(load.target))
    return profiles


def _unity_profiles(lineage: UnityLineage, tables: Collection[str]) -> Mapping[str, _Profile]:
    profiles = {table: _Profile() for table in tables}
    for target, links in lineage.links.items():
        name = _last_part(target)
        if target in profiles:
            profiles[target].columns.update(column for _, _, column in links)
        for source, column, _ in links:
            if profile := profiles.get(source):
                profile.columns.add(column)
                profile.feeds.add(name)
    for profile in profiles.values():
        profile.columns.discard(WHOLE_TABLE)
    return profiles


def _guess(dataset: DatasetNode, columns: Set[str], table: str, unity_columns: Set[str]) -> Guess:
    name = _likeness(_own_name(dataset), _last_part(table))
    shared = len(columns & unity_columns)
    score = (name + shared / len(columns | unity_columns)) / 2 if columns and unity_columns else name * 0.75
    if name == 1 and shared:
        score = max(score, _LEAST_SCORE)
    tie_break = _likeness(_schema(dataset).lower(), table.rpartition(".")[0].rpartition(".")[2]) / 200
    return Guess(dataset, table, score + tie_break, shared)


def _likeness(one: str, other: str) -> float:
    return 1 if one == other else SequenceMatcher(None, one, other).ratio()


def _clues(name: str) -> Iterator[str]:
    yield f"={name}"
    yield from (f"~{word}" for word in re.findall(r"[^\W_]{3,}", name))


def _schema(dataset: DatasetNode) -> str:
    return dataset.schema or ""


def _own_name(dataset: DatasetNode) -> str:
    return folded(dataset.table or dataset.name)


def _last_part(table: str) -> str:
    return table.rpartition("/" if "/" in table else ".")[2]
