"""Sorts a script's statements into the objects that it declares and the work that it does."""

import re
from collections import defaultdict
from contextlib import suppress
from typing import Literal, NamedTuple

from odigraph.iterables import grouped
from odigraph_loaders.names import ObjectName
from odigraph_loaders.sources.database_scripts.switches import names_of, read_switch
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.plsql.library import Stored
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client, login_schema
from odigraph_loaders.sql.script.grammar.reader import ParseError, Reader
from odigraph_loaders.sql.script.splitter import pieces
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.trace import MARKER, Input

EntryKind = Literal["table", "alteration", "view", "synonym", "link", "code"]

_KINDS: dict[str, EntryKind] = {
    "TABLE": "table",
    "VIEW": "view",
    "SNAPSHOT": "view",
    "SYNONYM": "synonym",
    "LINK": "link",
}
_UPKEEP = ("DROP", "GRANT", "REVOKE", "DENY", "COMMENT", "COMMIT", "USE")
_DML = re.compile(r"(?:insert|update|delete|merge|select)\b", re.IGNORECASE)
_UPKEEP_OBJECTS = ("INDEX", "SEQUENCE", "USER", "ROLE", "TABLESPACE", "SCHEMA", "LOG", "CONTEXT", "PROFILE")
_LONGEST_HEAD = 12
_MOVES_DATA = re.compile(r"\b(?:select|external|location|exchange|rename\s+to)\b", re.IGNORECASE)


class ScriptObject(NamedTuple):
    kind: EntryKind
    name: ObjectName
    text: str
    line: int
    schema: str | None
    """The one that CONNECT or CURRENT_SCHEMA has chosen by then."""
    node: Stored | None = None
    disabled: bool = False
    """Of a trigger, as its own script leaves it. Nothing says when another script runs, or whether it does."""


class ScriptOutline(NamedTuple):
    entries: list[ScriptObject]
    work: str
    """The script with its views, synonyms and stored code blanked out. Its tables stay, and hold for what follows."""
    does_work: bool
    """It has statements beyond declarations and their upkeep."""
    inputs: dict[str, Input]
    """The substitution variables that have no value, by the markers that stand for them in SQL."""

    @property
    def has_unowned_objects(self) -> bool:
        return any(
            not (each.name.schema or each.schema) for each in self.entries if each.kind in ("table", "view", "code")
        )


class _Span(NamedTuple):
    """A stretch of the script that the catalog stands in for."""

    start: int
    stop: int
    entry: ScriptObject | None
    work_before: int
    """How many statements that do work come before it."""


def outline(text: str, dialect: Dialect) -> ScriptOutline:
    text, client = text.replace("\r\n", "\n").replace("\r", "\n"), Client()
    entries: list[ScriptObject] = []
    triggers: dict[str, list[int]] = defaultdict(list)
    spans: list[_Span] = []
    schema: str | None = None
    work = 0
    for piece in pieces(text, dialect, client):
        for statement in piece.body:
            entry, is_work, is_blank = None, True, False
            if isinstance(statement, tree.Directive) and statement.kind == "connect":
                schema, is_work = login_schema(statement.argument, dialect), False
            elif isinstance(statement, Stored):
                name, disabled = object_name(statement.name), isinstance(statement, tree.Trigger) and statement.disabled
                entry = ScriptObject("code", name, client.labelled(piece.text), piece.line, schema, statement, disabled)
                for word in names_of(statement) if isinstance(statement, tree.Trigger) else ():
                    triggers[word].append(len(entries))
                is_work = False
            elif isinstance(statement, tree.Sql) and not _DML.match(statement.text):
                with suppress(ParseError):
                    if chosen := _chosen_schema(Reader(statement.text, dialect)):
                        schema, is_work = chosen, False
                        continue
                    entry, is_work = _declaration(statement, Reader(statement.text, dialect), schema)
                    if triggers and _switched(Reader(statement.text, dialect), entries, triggers):
                        entry, is_work, is_blank = None, False, True
            work += is_work
            if entry:
                entries.append(entry._replace(name=_labelled(entry.name, client)))
            if is_blank or (entry and entry.kind not in ("table", "alteration")):
                start, stop = max(piece.start, spans[-1].stop if spans else 0), piece.end
                if len(piece.body) > 1 and isinstance(statement, tree.Sql):
                    start = text.index(statement.text, start)
                    stop = start + len(statement.text)
                spans.append(_Span(start, stop, entry, work))
    return ScriptOutline(entries, _blanked(text, spans), work > 0, client.inputs)


def _labelled(name: ObjectName, client: Client) -> ObjectName:
    return name._replace(name=client.labelled(name.name).rstrip(".").upper()) if MARKER.search(name.name) else name


def _object_of(span: _Span) -> tuple[object, ...]:
    kind, name, _, _, schema, node, _ = span.entry or (None,) * 7
    return kind, name, schema, type(node), isinstance(node, tree.Package) and node.is_body


def _blanked(text: str, spans: list[_Span]) -> str:
    """An object that is defined again after some work stays, since the catalog only has its last definition."""
    by_object = grouped([span for span in spans if span.entry], _object_of)
    changing = {span.start for own in by_object.values() if own[0].work_before < own[-1].work_before for span in own}
    parts, end = [], 0
    for start, stop, _, _ in spans:
        if start not in changing:
            parts += [text[end:start], ";", "\n" * text.count("\n", start, stop)]
            end = stop
    return "".join([*parts, text[end:]])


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


def _switched(reader: Reader, entries: list[ScriptObject], triggers: dict[str, list[int]]) -> bool:
    """Tells whether the statement enables or disables an entry. `triggers` has their positions by name."""
    if (switch := read_switch(reader)) is None:
        return False
    found = False
    for position in (position for name in switch.names for position in triggers[name]):
        entry = entries[position]
        if isinstance(entry.node, tree.Trigger) and switch.applies_to(entry.node, entry.schema):
            entries[position], found = entry._replace(disabled=switch.disables), True
    return found


def _declaration(statement: tree.Sql, reader: Reader, schema: str | None) -> tuple[ScriptObject | None, bool]:
    """Returns the object that the statement declares, and whether the statement also does work."""
    verb = reader.take().key
    if verb not in ("CREATE", "REPLACE", "ALTER"):
        return None, verb not in _UPKEEP
    for _ in range(_LONGEST_HEAD):
        word = reader.take().key
        if word in _UPKEEP_OBJECTS or (word in ("VIEW", "SNAPSHOT") and reader.at("LOG", "ON")):
            return None, False
        if kind := _KINDS.get(word):
            if verb == "ALTER" and kind != "table":
                return None, bool(_MOVES_DATA.search(statement.text))
            reader.accept("IF", "NOT", "EXISTS")
            path = reader.path()
            name = ObjectName(".".join(path)) if kind == "link" else object_name(path)
            is_work = kind == "table" and (name.name.startswith("#") or bool(_MOVES_DATA.search(statement.text)))
            entry = ScriptObject(
                "alteration" if verb == "ALTER" else kind, name, statement.text, statement.line, schema
            )
            return None if name.name.startswith("#") else entry, is_work
    return None, True
