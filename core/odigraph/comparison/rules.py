"""The user's rules for what ODI's schemas, tables and columns are called in Unity."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from odigraph.config import Section
from odigraph.errors import InputError

_WILDCARDS = {"*": "(.*)", "?": "."}


class RuleScope(IntEnum):
    """What a rule's left side names. The narrower rule wins."""

    SCHEMA = 1
    TABLE = 2
    COLUMN = 3


@dataclass(frozen=True)
class Pattern:
    """A name with * and ?, in any letter case."""

    text: str

    @cached_property
    def _expression(self) -> re.Pattern[str]:
        return re.compile("".join(_WILDCARDS.get(letter) or re.escape(letter) for letter in self.text), re.IGNORECASE)

    @property
    def is_exact(self) -> bool:
        return not any(wildcard in self.text for wildcard in _WILDCARDS)

    def match(self, spellings: Iterable[str]) -> re.Match[str] | None:
        return next(filter(None, map(self._expression.fullmatch, spellings)), None)


@dataclass(frozen=True, slots=True)
class NameRule:
    odi: Pattern
    unity: str
    scopes: tuple[RuleScope, ...]
    """A rule has several scopes where `--map` leaves it to the graph whether a name is a schema's or a table's."""
    origin: str

    def __str__(self) -> str:
        return f"{self.origin} {self.odi.text}={self.unity}"

    def filled(self, match: re.Match[str]) -> str:
        """With `*.STG_*=main.bronze.*`, SALES.STG_ORDERS gives main.bronze.ORDERS: the last stars are kept."""
        pieces = self.unity.split("*")
        captures = match.groups()[len(match.groups()) - len(pieces) + 1 :]
        return "".join(piece + capture for piece, capture in zip(pieces, (*captures, ""), strict=True))


@dataclass(frozen=True, slots=True)
class NameRules:
    rules: tuple[NameRule, ...] = ()
    ignored: tuple[Pattern, ...] = ()
    """Target tables and columns, by their ODI names, whose flows are not compared."""


def name_rules(maps: Iterable[str] | Mapping[str, str] = (), settings: Section | None = None) -> NameRules:
    """`maps` are like `DW=main.gold` and override `settings`, which is `load_config().unity`."""
    texts = [f"{odi}={unity}" for odi, unity in maps.items()] if isinstance(maps, Mapping) else maps
    rules = [_given_rule(text) for text in texts]
    given = {rule.odi.text.casefold() for rule in rules}
    settings = (settings or Section()).allow("schemas", "tables", "columns", "ignore")
    for key, scope in (("schemas", RuleScope.SCHEMA), ("tables", RuleScope.TABLE), ("columns", RuleScope.COLUMN)):
        for name, section, leaf in settings.section(key).leaves():
            if name.casefold() not in given:
                origin = f"{settings.file}: [unity.{key}]"
                rules += [_rule(name, unity, (scope,), origin) for unity in section.texts(leaf)]
    return NameRules(tuple(rules), tuple(Pattern(text.strip()) for text in settings.texts("ignore")))


def _given_rule(text: str) -> NameRule:
    odi, _, unity = text.partition("=")
    is_column = odi.rpartition(":")[2].count(".") >= 2 and not re.search("[./]", unity)
    return _rule(odi, unity, (RuleScope.COLUMN,) if is_column else (RuleScope.SCHEMA, RuleScope.TABLE), "--map")


def _rule(odi: str, unity: str, scopes: tuple[RuleScope, ...], origin: str) -> NameRule:
    rule = NameRule(Pattern(odi.strip()), unity.strip(), scopes, origin)
    if not (rule.odi.text and rule.unity):
        raise InputError(f"{rule} needs an ODI name and a Unity name, as in DW=main.gold.")
    if unity.count("*") > odi.count("*"):
        raise InputError(f"{rule} has more stars on the right than on the left.")
    return rule
