"""The statements that enable and disable triggers."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odigraph_loaders.names import ObjectName
from odigraph_loaders.repository.objects import Repository
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.reader import Reader
from odigraph_loaders.sql.syntax.source import object_name

_ENABLING = re.compile(
    r"""\balter\s+trigger\b[^;]{1,300}?\benable\b
    | \balter\s+table\b[^;]{1,300}?\benable\s+(?:all\s+triggers|trigger\s+(?:all|user))\b
    | \benable\s+(?:always\s+)?trigger\b[^;]{1,300}
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""Finds `ALTER TRIGGER t ENABLE`, `ALTER TABLE x ENABLE ALL TRIGGERS` and `ENABLE TRIGGER t ON x`."""
_WORD = re.compile(r"[\w$#]+")


class Switch(NamedTuple):
    disables: bool
    triggers: tuple[ObjectName, ...]
    """Empty for all of the table's."""
    table: ObjectName | None = None

    @property
    def names(self) -> list[str]:
        return [name.name.upper() for name in self.triggers or (self.table,) if name]

    def applies_to(self, trigger: tree.Trigger, current_schema: str | None) -> bool:
        name = object_name(trigger.name)
        schema = name.schema or current_schema
        if self.table and not (trigger.table and _is_same(self.table, object_name(trigger.table), schema)):
            return False
        return not self.triggers or any(_is_same(each, name, schema) for each in self.triggers)


def names_of(trigger: tree.Trigger) -> set[str]:
    """A switch names the trigger or its table."""
    return {path[-1].upper() for path in (trigger.name, trigger.table) if path}


def _is_same(named: ObjectName, declared: ObjectName, schema: str | None) -> bool:
    schemas = {each.upper() for each in (named.schema, declared.schema or schema) if each}
    return named.name.upper() == declared.name.upper() and len(schemas) < 2


def read_switch(reader: Reader) -> Switch | None:
    """Returns None for a statement that neither enables nor disables a trigger."""
    triggers: tuple[ObjectName, ...] = ()
    table = None
    if reader.accept("ALTER", "TRIGGER"):
        triggers = (object_name(reader.path()),)
    elif reader.accept("ALTER", "TABLE"):
        reader.accept("IF", "EXISTS")
        reader.accept("ONLY")
        table = object_name(reader.path())
    if not (verb := reader.accept_any("ENABLE", "DISABLE")):
        return None
    reader.accept("ALWAYS")
    if reader.accept("TRIGGER"):
        triggers = () if reader.accept_any("ALL", "USER") else tuple(map(object_name, reader.listed(reader.path)))
        table = object_name(reader.path()) if reader.accept("ON") else table
    elif not (triggers or reader.accept("ALL", "TRIGGERS")):
        return None
    return Switch(verb == "DISABLE", triggers, table) if triggers or table else None


def enabled_names(texts: Iterable[str]) -> set[str]:
    """Returns the words of the statements that enable triggers, also in a string or among ODI's tags."""
    return {word for text in texts for found in _ENABLING.findall(text) for word in _WORD.findall(found.upper())}


def task_texts(repository: Repository) -> Iterator[str]:
    for head in (*repository.heads("SNP_TRT"), *repository.heads("SNP_SCEN")):
        bundle = repository.load(head)
        yield from (text for text, _ in bundle.texts.values())
        yield from (row.get("DEF_TXT", "") for row in bundle.rows("SNP_SCEN_TASK"))
