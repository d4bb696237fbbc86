"""Every attribute that the model declares is a field, and gives the stored value."""

from enum import Enum
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin

import pytest
from graphql import get_named_type, is_leaf_type

from odigraph.model import (
    Edge,
    Graph,
    GraphInfo,
    Node,
    Record,
    Text,
    concrete_types,
    declared_attributes,
)
from odigraph.stores import open_store
from odigraph_graphql.declared import graphql_type
from odigraph_graphql.schema import execute, schema
from odigraph_service.web.surveys import KeptSurveys
from tests.serving import SETTINGS

RECORD_TYPES = [*concrete_types(Node), *concrete_types(Edge)]


def example(hint):
    """A value of this type that is no default."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return example(next(each for each in arguments if each is not NoneType))
    if origin is Literal:
        return arguments[0]
    if origin is tuple:
        return (example(arguments[0]),)
    if origin is dict:
        return {"KEY": example(arguments[1])}
    if issubclass(hint, Record):
        return filled(hint)
    return list(hint)[-1] if issubclass(hint, Enum) else {bool: True, int: 0, float: 1.5, str: "text"}[hint]


def filled(record_type, *identity):
    return record_type(*identity, **{each.name: example(each.type) for each in declared_attributes(record_type)})


def fields_of(record_type):
    """The name and the GraphQL field of each published attribute."""
    described = graphql_type(record_type).__strawberry_definition__
    fields = schema._schema.type_map[described.name].fields
    for attribute in declared_attributes(record_type):
        if attribute.about.text is not Text.LOGIC:
            name = schema.config.name_converter.get_graphql_name(described.get_field(attribute.name))
            yield attribute, name, get_named_type(fields[name].type)


def record_in(value):
    return record_in(value[0]) if isinstance(value, tuple) else value if isinstance(value, Record) else None


def selection(record):
    parts = []
    for attribute, name, type_ in fields_of(type(record)):
        if inner := record_in(getattr(record, attribute.name)):
            parts.append(f"{name} {selection(inner)}")
        elif is_leaf_type(type_):
            parts.append(name)
    return f"{{ __typename {' '.join(parts)} }}"


def check(answer, value):
    if isinstance(value, Record):
        for attribute, name, type_ in fields_of(type(value)):
            own = getattr(value, attribute.name)
            # What is left is a link, such as a step's `parent`, which stands for the id.
            if is_leaf_type(type_) or record_in(own):
                check(answer[name], own)
            else:
                assert "id" in type_.fields
    elif isinstance(value, tuple):
        for shown, own in zip(answer, value, strict=True):
            check(shown, own)
    else:
        assert answer in (value, value.name if isinstance(value, Enum) else str(value))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    nodes = {each: filled(each, f"{each.kind}:N", "N") for each in concrete_types(Node)}
    edges = {each: filled(each, "procedure:N", "dataset:N") for each in concrete_types(Edge)}
    store = open_store(str(tmp_path_factory.mktemp("declared") / "graph.db"))
    store.replace(Graph(GraphInfo(None, "2026-01-02T03:04:05+00:00", (), {}), nodes.values(), edges.values(), ()))
    with store.snapshot() as snapshot:
        yield nodes | edges, lambda query: execute(snapshot, KeptSurveys(SETTINGS), query)
    store.close()


@pytest.mark.parametrize("record_type", RECORD_TYPES, ids=lambda each: each.__name__)
def test_every_declared_attribute_can_be_queried(stored, record_type):
    records, ask = stored
    record = records[record_type]
    own = f"{{ ... on {graphql_type(record_type).__name__} {selection(record)} }}"
    if isinstance(record, Node):
        answer = ask(f'{{ node(name: "{record.id}") {own} }}')
        assert "errors" not in answer
        check(answer["data"]["node"], record)
    else:
        edges = f"edgesOut(relation: {record.relation.name}) {{ items {own} }}"
        answer = ask(f'{{ node(name: "procedure:N") {{ {edges} }} }}')
        assert "errors" not in answer
        check(answer["data"]["node"]["edgesOut"]["items"], (record,))


def test_a_kind_without_an_attribute_gives_its_empty_value(stored):
    answer = stored[1]('{ job(name: "package:N") { version designs { name } flowControl defaults } }')
    assert answer == {"data": {"job": {"version": None, "designs": [], "flowControl": False, "defaults": {}}}}


def test_packed_logic_is_not_published(stored):
    attributes = stored[1]('{ node(name: "step:N") { attributes } }')["data"]["node"]["attributes"]
    assert "code" in attributes
    assert "logic" not in attributes
