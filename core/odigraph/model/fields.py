"""How an attribute is declared: with its type, its meaning, what its text may hold, and whether `diff` compares it.

    code: Annotated[str | None, About("Its command as written.", Text.CODE, compared=False)] = None

The stores, GraphQL, docs/graph.md, the masking of passwords and `diff` all read these declarations.
"""

import json
from enum import Enum, auto
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin

from msgspec import Struct, structs, to_builtins

# Unlike msgspec's, this encoder takes half a surrogate pair, which a Java string in a template can spell.
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Text(Enum):
    """What an attribute's strings hold, which decides how passwords are kept out of them."""

    PROSE = auto()
    """Free text. It loses every known password, and the doubtful words of any command line that it quotes.

    This is the default, so that a new attribute is safe.
    """
    PHRASE = auto()
    """A URL, a signature or a message of odigraph's own. It loses known passwords, and what its step withholds."""
    NAME = auto()
    """A name, an id, a date or a word of odigraph's own. It is stored as it is."""
    VALUE = auto()
    """The value of a variable. It is withheld if it could be a password."""
    OPTION = auto()
    """The value of an option of a Procedure or a KM, which is withheld likewise."""
    EXPRESSION = auto()
    """A piece of SQL that starts no program."""
    CODE = auto()
    """A step's command on the target, in the step's `technology`."""
    SOURCE_CODE = auto()
    """A step's command on the source, in the step's `source_technology`."""
    LOGIC = auto()
    """A step's packed loads."""


class About(NamedTuple):
    meaning: str
    text: Text = Text.PROSE
    compared: bool = True
    """False if `diff` must not report the value itself: it is history, follows from others, or is compared apart."""


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """An attribute at its default does not apply, and is neither stored nor shown."""

    _identity: ClassVar[tuple[str, ...]] = ()
    """The fields that say which node or edge it is. They are not attributes."""

    @property
    def attributes(self) -> dict[str, Any]:
        """All that apply, as the JSON outputs show them. Code that needs one attribute reads its field."""
        attributes: dict[str, Any] = json.loads(self.attributes_json())
        return attributes

    def attributes_json(self) -> str:
        attributes = to_builtins(self)
        for name in self._identity:
            attributes.pop(name, None)
        return _to_json(attributes)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: object, handler: Any) -> Any:
        """Lets the REST API describe and write an answer that holds a record, as an object with every field."""
        from pydantic_core import core_schema

        own = {
            each.name: core_schema.typed_dict_field(handler.generate_schema(each.type))
            for each in declared_attributes(cls)
        }
        writing = core_schema.wrap_serializer_function_ser_schema(lambda record, write: write(structs.asdict(record)))
        return core_schema.typed_dict_schema(own, ref=cls.__name__, serialization=writing)


class Attribute(NamedTuple):
    name: str
    type: Any
    about: About


@cache
def declared_attributes(record_type: type[Record]) -> tuple[Attribute, ...]:
    """Inherited attributes come first. Fields without an `About`, such as a node's id, are not attributes."""
    annotations: dict[str, Any] = {}
    for base in reversed(record_type.__mro__):
        annotations |= vars(base).get("__annotations__", {})
    annotated = ((name, get_args(each)) for name, each in annotations.items() if get_origin(each) is Annotated)
    return tuple(Attribute(name, *arguments) for name, arguments in annotated)
