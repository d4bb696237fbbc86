"""Values that Oracle's supplied packages keep for the session, between the call that sets one and those that get it."""

from collections.abc import Sequence

from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql.built_ins import plain_name
from odigraph_loaders.sql.plsql.contents import Content, computed, either
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.routes import Subscript, select, updated
from odigraph_loaders.sql.plsql.scopes import VariableSlot

USERENV = Subscript(("USERENV",))
_CONTEXTS, _JSON_READ, _JSON_WRITTEN = VariableSlot(), VariableSlot(), VariableSlot()
"""Only their identity is shared: what they hold is in each frame."""


def is_read_by(path: Path) -> bool:
    name = plain_name(path)
    return name in ("SYS_CONTEXT", "USERENV") or name.startswith("APEX_JSON.GET_")


def read(path: Path, arguments: Sequence[Subscript], frame: Frame) -> Content:
    name = plain_name(path)
    given = Content(frozenset().union(*(argument.origins for argument in arguments)))
    if name.startswith("APEX_JSON"):
        return computed([given, frame.read(_JSON_WRITTEN if name.endswith("_OUTPUT") else _JSON_READ)])
    names = [USERENV, *arguments] if name == "USERENV" else arguments
    namespace, attribute = names[:2] if len(names) > 1 else (Subscript(), Subscript())
    return computed([given, select(frame.read(_CONTEXTS), [_attribute(namespace, attribute)])])


def set_context(namespace: Subscript, attribute: Subscript, value: Content, frame: Frame) -> None:
    frame.write(_CONTEXTS, updated(frame.read(_CONTEXTS), [_attribute(namespace, attribute)], computed([value])))


def _attribute(namespace: Subscript, attribute: Subscript) -> Subscript:
    return Subscript(tuple(f"{space}.{name}".upper() for space in namespace.keys for name in attribute.keys))


def parse_json(document: Content, frame: Frame) -> None:
    frame.write(_JSON_READ, computed([document]))


def write_json(values: Content | None, frame: Frame) -> None:
    """None starts a new document."""
    frame.write(_JSON_WRITTEN, Content() if values is None else either(frame.read(_JSON_WRITTEN), values))
