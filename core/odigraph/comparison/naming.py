"""Applies the rules to a graph's datasets."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from odigraph.comparison.lineage import folded
from odigraph.comparison.rules import NameRule, NameRules, RuleScope
from odigraph.errors import InputError
from odigraph.model import DatasetNode


class UnityName(NamedTuple):
    """What one rule calls one dataset."""

    rule: NameRule
    scope: RuleScope
    table: str


class UnityNaming:
    def __init__(self, rules: NameRules, datasets: Iterable[DatasetNode], in_use: Collection[str]) -> None:
        """Refuses a rule that names nothing, or that names a schema which datasets `in_use` have on two databases."""
        self._ignored = rules.ignored
        self._column_rules = [rule for rule in rules.rules if RuleScope.COLUMN in rule.scopes]
        self._exact_columns = {rule.odi.text.lower(): rule for rule in self._column_rules if rule.odi.is_exact}
        self._column_patterns = sorted((rule for rule in self._column_rules if not rule.odi.is_exact), key=_vagueness)
        self._used_column_rules: set[NameRule] = set()
        self._datasets = {dataset.id: dataset for dataset in datasets}
        table_rules = [rule for rule in rules.rules if RuleScope.COLUMN not in rule.scopes]
        claims = self._all_claims(table_rules)
        self.claims = {dataset: _strongest(claims[dataset]) for dataset in self._datasets if dataset in claims}
        self._refuse_ambiguity(in_use)

    def column(self, dataset: str, column: str) -> str:
        if not self._column_rules:
            return folded(column)
        spellings = _column_spellings(self._datasets[dataset], column)
        exact = filter(None, (self._exact_columns.get(spelling.lower()) for spelling in spellings[::-1]))
        names = []
        for rule in (*exact, *self._column_patterns):
            if match := rule.odi.match(spellings):
                self._used_column_rules.add(rule)
                names.append(rule.filled(match))
        return folded(names[0] if names else column)

    def refuse_unused_column_rules(self) -> None:
        """Raises for a rule that fits no column. Call it once `column` has seen every column."""
        for rule in self._column_rules:
            if self._exact_columns.get(rule.odi.text.lower(), rule) != rule:
                raise InputError(f"{rule} is not the only name given to that column.")
            if rule not in self._used_column_rules:
                raise InputError(f"{rule} matches no column that an ODI job loads or reads. Name SCHEMA.TABLE.COLUMN.")

    def is_ignored(self, dataset: str, column: str) -> bool:
        if not self._ignored:
            return False
        node = self._datasets[dataset]
        spellings = [*_spellings(node, node.name), *(_column_spellings(node, column) if column else ())]
        return any(pattern.match(spellings) for pattern in self._ignored)

    def _all_claims(self, rules: Iterable[NameRule]) -> dict[str, list[UnityName]]:
        named: dict[RuleScope, defaultdict[str, list[DatasetNode]]] = {scope: defaultdict(list) for scope in RuleScope}
        for dataset in self._datasets.values():
            for scope, name in _names(dataset):
                for spelling in _spellings(dataset, name):
                    named[scope][spelling.lower()].append(dataset)
        claims = defaultdict(list)
        for rule in rules:
            found = {
                dataset.id: UnityName(rule, scope, _unity_table(rule.filled(match), scope, dataset))
                for scope in rule.scopes[::-1]
                # Reversed, so that the plainest spelling is the one whose match is kept.
                for match in sorted(_matches(rule, named[scope]), key=lambda match: -len(match.string))
                for dataset in named[scope][match.string]
            }
            if not found:
                raise InputError(f"{rule} matches nothing in the graph. {_alternatives(rule, named)}")
            for dataset_id, claim in found.items():
                claims[dataset_id].append(claim)
        return claims

    def _refuse_ambiguity(self, in_use: Collection[str]) -> None:
        databases: defaultdict[NameRule, dict[str | None, DatasetNode]] = defaultdict(dict)
        for dataset in (self._datasets[one] for one in self.claims if one in in_use):
            for claim in self.claims[dataset.id]:
                if claim.rule.odi.is_exact:
                    databases[claim.rule].setdefault(dataset.database, dataset)
        for rule, examples in databases.items():
            # A dataset on no known database cannot be picked by a server.
            if len(located := [node for database, node in examples.items() if database]) > 1:
                choices = " or ".join(qualified(node, rule.odi.text) for node in located)
                raise InputError(f"{rule} is ambiguous: {len(located)} databases have {rule.odi.text}. Use {choices}.")


def qualified(dataset: DatasetNode, name: str) -> str:
    return f"{dataset.servers[0] if dataset.servers else dataset.database}:{name}"


def _names(dataset: DatasetNode) -> Iterator[tuple[RuleScope, str]]:
    schema = dataset.schema or ""
    yield RuleScope.SCHEMA, schema
    yield RuleScope.TABLE, dataset.name
    if dataset.database == "file":
        yield RuleScope.TABLE, f"{schema}/{dataset.table}"


def _spellings(dataset: DatasetNode, name: str) -> list[str]:
    places = [*dataset.servers, dataset.database]
    return [name, *(f"{place}:{name}" for place in places if place)]


def _column_spellings(dataset: DatasetNode, column: str) -> list[str]:
    return _spellings(dataset, f"{dataset.name}.{column}")


def _matches(rule: NameRule, named: Mapping[str, object]) -> Iterator[re.Match[str]]:
    spellings = named.keys() & {rule.odi.text.lower()} if rule.odi.is_exact else named.keys()
    return filter(None, (rule.odi.match([spelling]) for spelling in spellings))


def _unity_table(name: str, scope: RuleScope, dataset: DatasetNode) -> str:
    if scope is RuleScope.TABLE:
        return folded(name)
    return f"{folded(name)}{'/' if '/' in name else '.'}{folded(dataset.table or dataset.name)}"


def _vagueness(rule: NameRule) -> tuple[bool, bool]:
    return not rule.odi.is_exact, ":" not in rule.odi.text


def _strongest(claims: list[UnityName]) -> list[UnityName]:
    """Rules with the same left side all hold: a table may be in Unity more than once."""
    best = min(claims, key=lambda claim: (-claim.scope, _vagueness(claim.rule)))
    return [claim for claim in claims if claim.rule.odi.text.lower() == best.rule.odi.text.lower()]


def _alternatives(rule: NameRule, named: Mapping[RuleScope, Mapping[str, list[DatasetNode]]]) -> str:
    spellings = [spelling for scope in rule.scopes for spelling in named[scope]]
    if close := get_close_matches(rule.odi.text.lower(), spellings, cutoff=0.75):
        return f"Did you mean {' or '.join(map(str.upper, close))}?"
    schemas = sorted({(nodes[0].schema or "") for nodes in named[RuleScope.SCHEMA].values()} - {""})
    return f"Its schemas are: {', '.join(schemas[:20])}{', …' if len(schemas) > 20 else '.'}"
