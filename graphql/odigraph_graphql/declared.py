"""Gives GraphQL types a field for each attribute that the model declares, with the declared type and description.

    @describes(model.AgentNode)
    class Agent(Node):
        schedules: Page[Schedule] = neighbours(...)

Agent then has `host`, `port` and the rest. A field that the class itself has, such as a link, wins over an attribute.
"""

from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

import strawberry
from strawberry.scalars import JSON

from odigraph.iterables import grouped
from odigraph.model import Attribute, Edge, Node, Record, Text, concrete_types, declared_attributes
from odigraph.wording import spoken

_Class = TypeVar("_Class", bound=type)

_GRAPHQL_TYPES: dict[type[Record], type] = {}


class _Override(NamedTuple):
    name: str | None = None
    false_as_null: bool = False


def declared(*, name: str | None = None, false_as_null: bool = False) -> Any:
    """Marks an attribute that is published with the annotated type, or under `name`, as clients already know it."""
    return _Override(name, false_as_null)


def describes(*record_types: type[Record], description: str | None = None) -> Callable[[_Class], _Class]:
    """A decorator in place of `strawberry.type`. The description defaults to the docstring of the first record type."""
    concrete = tuple(each for record_type in record_types for each in concrete_types(record_type))

    def decorate(cls: _Class) -> _Class:
        annotations = dict(vars(cls).get("__annotations__", {}))
        inherited = {name for base in cls.__mro__[1:] for name in vars(base).get("__annotations__", ())}
        every = [(owner, each) for owner in concrete for each in declared_attributes(owner)]
        for name, same in grouped(every, lambda pair: pair[1].name).items():
            override = vars(cls).get(name, _Override())
            if name in inherited or not isinstance(override, _Override) or _is_packed(same[0][1]):
                continue
            type_, absent = _field_type([each for _, each in same], is_everywhere=len(same) == len(concrete))
            annotations.setdefault(name, type_)
            setattr(cls, name, _field(name, _description(same, len(concrete)), absent, override))
        for name, value in (("__annotations__", annotations), ("record_types", concrete)):
            setattr(cls, name, value)
        _GRAPHQL_TYPES.update(dict.fromkeys(concrete, cls))
        strawberry.type(cls, description=description or record_types[0].__doc__)
        return cls

    return decorate


def graphql_type(record_type: type[Record], *interfaces: type) -> type:
    """The type that describes this class of record. Where none is written out, one is made with the class's name."""
    if record_type not in _GRAPHQL_TYPES:
        describes(record_type)(type(record_type.__name__, interfaces, {}))
    return _GRAPHQL_TYPES[record_type]


def published_attributes(node: Node) -> dict[str, Any]:
    """The attributes that have a field, as JSON."""
    packed = {each.name for each in declared_attributes(type(node)) if _is_packed(each)}
    return {name: value for name, value in node.attributes.items() if name not in packed}


def attribute_of_any(name: str, description: str) -> Any:
    """A field of an interface, which is null for the records that do not declare the attribute."""
    return _field(name, description, None, _Override())


def _is_packed(attribute: Attribute) -> bool:
    """A step's packed loads mean nothing to a client, which asks `explain` for them."""
    return attribute.about.text is Text.LOGIC


def _field(name: str, description: str, absent: object, override: _Override) -> Any:
    def resolve(root: Record) -> Any:
        value = getattr(root, name) if name in root.__struct_fields__ else absent
        return None if value is False and override.false_as_null else value

    return strawberry.field(resolve, name=override.name, description=description)


def _description(declarations: Sequence[tuple[type[Record], Attribute]], record_types: int) -> str:
    """Says which kinds have the attribute, unless all do: "Such as `001`. (scenario)"."""
    by_meaning = grouped(declarations, lambda pair: pair[1].about.meaning)
    if len(by_meaning) == 1 and len(declarations) == record_types:
        return declarations[0][1].about.meaning
    return " ".join(
        f"{meaning} ({', '.join(_label(owner) for owner, _ in same)})" for meaning, same in by_meaning.items()
    )


def _label(owner: type[Record]) -> str:
    return spoken(owner.kind if issubclass(owner, Node) else owner.relation if issubclass(owner, Edge) else "")


def _field_type(declarations: Sequence[Attribute], *, is_everywhere: bool) -> tuple[Any, object]:
    """The field's type, and its value for a record that lacks the attribute."""
    first, *others = dict.fromkeys(_translated(each.type) for each in declarations)
    if others:
        return JSON | None, None
    empty: object = False if first is bool else () if get_origin(first) is list else {} if first is JSON else None
    return first if is_everywhere or empty is not None else first | None, empty


def _translated(hint: Any) -> Any:
    """`tuple[str, ...]` is `[String!]!`, `int | float` is `Float!`, `int | Literal["all"]` is `String!`."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is tuple:
        return list.__class_getitem__(_translated(arguments[0]))
    if origin is dict:
        return JSON
    if origin is Literal:
        return str
    if origin in (Union, UnionType):
        members = {_translated(each) for each in arguments if each is not NoneType}
        common = members.pop() if len(members) == 1 else float if members == {int, float} else str
        return common | None if NoneType in arguments else common
    return graphql_type(hint) if issubclass(hint, Record) else hint
