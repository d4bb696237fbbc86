"""Chooses among the definitions of one object. Where nothing says which is in force, all of them count."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.names import fits
from odigraph_loaders.reading.scripts import Script
from odigraph_loaders.sources.database_scripts.locations import Location
from odigraph_loaders.sources.database_scripts.outline import ScriptObject
from odigraph_loaders.sql.dialects import Dialect, dialect_named, dialect_of
from odigraph_loaders.sql.script.lexer import tokens
from odigraph_loaders.sql.session import Session
from odigraph_loaders.trace import Gap, Input, Table, Trace


class LocatedObject(NamedTuple):
    """A definition in a script, with the database and schema that it belongs to."""

    entry: ScriptObject
    location: Location
    script: Script
    inputs: dict[str, Input]
    """The script's substitution variables, by the markers in the entry's text."""

    @property
    def file(self) -> str:
        return self.script.label

    @property
    def dialect(self) -> Dialect:
        return dialect_named(dialect_of(self.location.place.technology))

    @property
    def key(self) -> tuple[str, str, str]:
        return self.location.place.database(), self.location.place.schema, self.entry.name.name

    @property
    def identity(self) -> tuple[str, ...]:
        """This key is equal for two definitions of one object."""
        return tuple(map(self.dialect.key, self.key))

    def traced(self) -> tuple[Session, Trace]:
        """Lines count in the entry's own text."""
        session, trace = Session(self.location.names, self.dialect.name, self.inputs), Trace()
        session.statement(self.entry.text, trace)
        return session, trace


def precedence(script: Script) -> int:
    """The data dictionary shows what is really there. A pattern such as "p.sql" means that file before old/p.sql."""
    if script.location:
        return 3
    line = next((each for each in script.settings if each.preferred is not None), None)
    if line is None:
        return 0
    return 1 + fits(script.label, line.pattern) if line.preferred else -1


def in_force(definitions: Sequence[LocatedObject]) -> list[LocatedObject]:
    """Returns an object's distinct definitions that may be the current one. In a file, the last counts."""
    if len(definitions) == 1:
        return list(definitions)
    top = max(precedence(each.script) for each in definitions)
    by_file = {each.file: each for each in definitions if precedence(each.script) == top}
    return list({_wording(each): each for each in by_file.values()}.values())


def _wording(item: LocatedObject) -> tuple[str, ...]:
    """Returns what follows the object's name, without comments, spacing or the case of its words."""
    words = [
        token.key or " ".join((token.content if token.kind == "quoted" else token.text).split())
        for token in tokens(item.entry.text.rstrip("; \n"), item.dialect.name)
    ]
    name = item.entry.name.name.upper()
    start = next((index for index, word in enumerate(words) if word.upper() == name), 0)
    return tuple(words[start + 1 :])


def conflict(name: str, files: Iterable[str], outcome: str, mentions: tuple[Table, ...] = ()) -> Gap:
    *others, last = dict.fromkeys(files)
    detail = f"{name} is defined differently in {', '.join(others)} and {last}. {outcome}"
    return Gap(Reason.CONFLICTING_DEFINITIONS, detail, mentions=mentions)
