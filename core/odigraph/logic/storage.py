"""Packs a step's loads in its `logic`. That is one string, so that other readers of the step need not decode it."""

import json
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from odigraph.errors import OutdatedGraphError
from odigraph.logic.form import Formula, Load, LoadMode, Query, Rule, RuleKind, TargetColumn
from odigraph.model import History, Node, StepNode, WriteEdge
from odigraph.stores.protocol import Snapshot

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode
_COLUMN_DEFAULTS = TargetColumn("")[2:]
_FORMULA_DEFAULTS = Formula("", "")[5:]
_RULE_DEFAULTS = Rule(RuleKind.FILTER, "")[5:]
_ESCAPE = re.compile(r"\\(?:u....|.)")


def pack(loads: Iterable[Load]) -> str:
    return f"[{','.join(map(_packed, loads))}]"


@lru_cache(maxsize=1024)
def _packed(load: Load) -> str:
    """A scenario follows its design, and each of its versions repeats most loads."""
    return _to_json(_Packer().load(load))


def unpack(packed: str) -> list[Load]:
    return [_load(*fields) for fields in json.loads(packed)]


def unescaped(packed: str) -> str:
    """The packed loads with a blank for each of JSON's escapes, so that a search finds their words."""
    return _ESCAPE.sub(" ", packed)


def with_texts(load: Load, changed: Callable[[str], str]) -> Load:
    """Changes every text that came from harvested code."""
    query = load.query
    return load._replace(
        formulas=tuple(each._replace(text=changed(each.text)) for each in load.formulas),
        rules=tuple(each._replace(text=changed(each.text), note=changed(each.note)) for each in load.rules),
        query=query and query._replace(sql=changed(query.sql), problems=tuple(map(changed, query.problems))),
    )


def loads_of(step: Node) -> list[Load]:
    """A step's loads, in the order in which they happen."""
    return unpack(step.logic) if isinstance(step, StepNode) and step.logic else []


def has_logic(snapshot: Snapshot) -> bool:
    """Whether the graph has the logic of loads. In one of an earlier release, steps write and none has logic."""
    if any(step.logic for step in snapshot.scan_nodes(StepNode)):
        return True
    return not any(edge.step for edge in snapshot.scan_edges(WriteEdge))


def require_logic(snapshot: Snapshot) -> None:
    if not has_logic(snapshot):
        raise OutdatedGraphError("This graph was harvested before odigraph stored the logic of loads. Harvest again.")


class _Packer:
    """Ids are long, so each load lists its datasets once, and a column is `2|AMOUNT` for one of the third.

    Fields at the end of a record that have their defaults are left out.
    """

    def __init__(self) -> None:
        self._prefixes: dict[str, int] = {}

    def load(self, load: Load) -> tuple[Any, ...]:
        columns = [each[:2] if each[2:] == _COLUMN_DEFAULTS else each for each in load.columns]
        formulas = [self._part(each, _FORMULA_DEFAULTS) for each in load.formulas]
        rules = [self._part(each, _RULE_DEFAULTS) for each in load.rules]
        return (*load[:3], columns, formulas, rules, *load[6:], list(self._prefixes))

    def _part(self, part: Formula | Rule, defaults: tuple[Any, ...]) -> tuple[Any, ...]:
        prefixes, sources = self._prefixes, []
        for source in part.sources:
            prefix, _, name = source.rpartition("|")
            sources.append(f"{prefixes.setdefault(prefix, len(prefixes))}|{name}")
        return (*part[:4], sources) if part[5:] == defaults else (*part[:4], sources, *part[5:])


def _load(target: str, mode: str, line: int | None, *parts: Any) -> Load:
    columns, formulas, rules, key, checks, query, prefixes = parts

    def fields(part: list[Any]) -> Any:
        sources = [source.partition("|") for source in part[4]]
        return _frozen([*part[:4], [f"{prefixes[int(number)]}|{name}" for number, _, name in sources], *part[5:]])

    named = (TargetColumn(*_frozen(each)) for each in columns)
    return Load(
        target,
        LoadMode(mode),
        line,
        tuple(each._replace(history=History(each.history)) if each.history else each for each in named),
        tuple(Formula(*fields(each)) for each in formulas),
        tuple(Rule(RuleKind(each[0]), *fields(each)[1:]) for each in rules),
        tuple(key),
        tuple(checks),
        query and Query(*_frozen(query)),
    )


def _frozen(values: list[Any]) -> Any:
    return tuple([_frozen(value) if type(value) is list else value for value in values])
