"""Sorts a script's statements into the objects that it declares and the work that it does."""

import re
from collections import defaultdict
from typing import Literal, NamedTuple

from odigraph_loaders.database.switches import names_of, read_switch
from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.plsql import tree
from odigraph_loaders.sql.plsql.grammar.reader import ParseError, Reader
from odigraph_loaders.sql.plsql.library import Stored
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.sql.script.splitter import pieces
from odigraph_loaders.sql.syntax.source import object_name

EntryKind = Literal["table", "alteration", "view", "synonym", "link", "code"]

_KINDS: dict[str, EntryKind] = {"TABLE": "table", "VIEW": "view", "SYNONYM": "synonym", "LINK": "link"}
_UPKEEP = ("DROP", "GRANT", "REVOKE", "COMMENT")
_UPKEEP_OBJECTS = ("INDEX", "SEQUENCE", "USER", "ROLE", "TABLESPACE", "SCHEMA", "LOG", "CONTEXT", "PROFILE")
_LONGEST_HEAD = 12
_MOVES_DATA = re.compile(r"\b(?:select|external|location|exchange|rename\s+to)\b", re.IGNORECASE)


class Entry(NamedTuple):
    kind: EntryKind
    name: ObjectName
    text: str
    line: int
    schema: str | None
    """The one that CONNECT or CURRENT_SCHEMA has chosen by then."""
    node: Stored | None = None
    disabled: bool = False
    """Of a trigger, as its own script leaves it. Nothing says when another script runs, or whether it does."""


class Outline(NamedTuple):
    entries: list[Entry]
    work: str
    """The script with its mere declarations blanked out."""


def outline(text: str, dialect: Dialect) -> Outline:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    entries: list[Entry] = []
    triggers: dict[str, list[int]] = defaultdict(list)
    work, end = [], 0
    schema: str | None = None
    for piece in pieces(text, dialect, Client()):
        for statement in piece.body:
            is_work = True
            if isinstance(statement, tree.Directive) and statement.kind == "connect":
                schema = dialect.fold(statement.argument) if statement.argument.isidentifier() else None
            elif isinstance(statement, Stored):
                name, disabled = object_name(statement.name), isinstance(statement, tree.Trigger) and statement.disabled
                entries.append(Entry("code", name, piece.text, piece.line, schema, statement, disabled))
                for word in names_of(statement) if isinstance(statement, tree.Trigger) else ():
                    triggers[word].append(len(entries) - 1)
                is_work = False
            elif isinstance(statement, tree.Sql):
                try:
                    schema = _chosen_schema(Reader(statement.text, dialect)) or schema
                    entry, is_work = _declaration(statement, Reader(statement.text, dialect), schema)
                    if triggers and _switched(Reader(statement.text, dialect), entries, triggers):
                        entry, is_work = None, False
                except ParseError:
                    continue
                entries += [entry] if entry else []
            if not is_work:
                start, stop = max(piece.start, end), piece.end
                if len(piece.body) > 1 and isinstance(statement, tree.Sql):
                    start = text.index(statement.text, start)
                    stop = start + len(statement.text)
                work += [text[end:start], "\n" * text.count("\n", start, stop)]
                end = stop
    return Outline(entries, "".join([*work, text[end:]]))


def _chosen_schema(reader: Reader) -> str | None:
    settings = (
        ("ALTER", "SESSION", "SET", "CURRENT_SCHEMA"),
        ("SET", "SEARCH_PATH"),
        ("SET", "SCHEMA"),
        ("SET", "CURRENT", "SCHEMA"),
        ("DATABASE",),
        *([("USE",)] if reader.dialect.name in ("mysql", "hive", "spark") else []),
    )
    if not any(reader.accept(*words) for words in settings):
        return None
    reader.accept_any("=", "TO")
    return reader.identifier()


def _switched(reader: Reader, entries: list[Entry], triggers: dict[str, list[int]]) -> bool:
    """Whether the statement enables or disables any entry. `triggers` has their positions, by their names."""
    if (switch := read_switch(reader)) is None:
        return False
    found = False
    for position in (position for name in switch.names for position in triggers[name]):
        entry = entries[position]
        if isinstance(entry.node, tree.Trigger) and switch.applies_to(entry.node, entry.schema):
            entries[position], found = entry._replace(disabled=switch.disables), True
    return found


def _declaration(statement: tree.Sql, reader: Reader, schema: str | None) -> tuple[Entry | None, bool]:
    """The object that the statement declares, and whether the statement also does work."""
    verb = reader.take().key
    if verb not in ("CREATE", "REPLACE", "ALTER"):
        return None, verb not in _UPKEEP
    for _ in range(_LONGEST_HEAD):
        word = reader.take().key
        if word in _UPKEEP_OBJECTS or (word == "VIEW" and reader.at("LOG", "ON")):
            return None, False
        if kind := _KINDS.get(word):
            if verb == "ALTER" and kind != "table":
                return None, bool(_MOVES_DATA.search(statement.text))
            reader.accept("IF", "NOT", "EXISTS")
            path = reader.path()
            name = ObjectName(".".join(path)) if kind == "link" else object_name(path)
            is_work = kind == "table" and (name.name.startswith("#") or bool(_MOVES_DATA.search(statement.text)))
            entry = Entry("alteration" if verb == "ALTER" else kind, name, statement.text, statement.line, schema)
            return None if name.name.startswith("#") else entry, is_work
    return None, True
