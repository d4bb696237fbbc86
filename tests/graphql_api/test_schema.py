from pathlib import Path

import pytest
from graphql import (
    build_schema,
    get_introspection_query,
    get_named_type,
    is_interface_type,
    is_leaf_type,
    is_object_type,
    is_required_argument,
)

from odigraph.model import Kind
from odigraph_graphql.examples import examples
from odigraph_graphql.schema import schema

COMMITTED = Path(__file__).parents[2] / "graphql" / "schema.graphql"
BUILT = build_schema(schema.as_str())
TYPES = [
    type_
    for name, type_ in BUILT.type_map.items()
    if not name.startswith("__") and (is_object_type(type_) or is_interface_type(type_))
]


def record_types(type_):
    return schema.get_type_by_name(type_.name).origin.record_types


def test_the_committed_schema_is_current():
    hint = "Run: python -m odigraph_graphql.schema > graphql/schema.graphql"
    assert COMMITTED.read_text(encoding="utf-8").strip() == schema.as_str(), hint


def test_everything_has_a_description():
    parts = {type_.name: type_ for type_ in TYPES}
    for type_ in TYPES:
        for name, field in type_.fields.items():
            parts[f"{type_.name}.{name}"] = field
            parts |= {f"{type_.name}.{name}({key})": argument for key, argument in field.args.items()}
    assert len(parts) > 300
    assert [name for name, part in parts.items() if not part.description] == []


def test_tools_can_read_the_schema(ask):
    assert ask(get_introspection_query()).keys() == {"data"}


@pytest.mark.parametrize("example", examples(), ids=lambda example: example.name)
def test_an_example_gives_data_on_the_demo(ask_demo, example):
    answer = ask_demo(example.query)
    assert "errors" not in answer
    assert all(found and (not isinstance(found, dict) or found.get("items", True)) for found in answer["data"].values())


def selection(type_, depth):
    """Every field that needs no argument, with pages not counted as a level."""
    parts = []
    for name, field in type_.fields.items():
        inner = get_named_type(field.type)
        if is_leaf_type(inner):
            parts.append(name)
        elif BUILT.type_map["Node"] in getattr(inner, "interfaces", ()):
            parts.append(f"{name} {{ id }}")  # Each type of node has a test of its own.
        elif (depth or name == "items") and not any(map(is_required_argument, field.args.values())):
            parts.append(f"{name} {selection(inner, depth - (name != 'items'))}")
    return f"{{ __typename {' '.join(parts)} }}"


@pytest.mark.parametrize("type_", BUILT.get_possible_types(BUILT.type_map["Node"]), ids=str)
def test_every_field_of_every_node_resolves_on_the_demo(ask_demo, type_):
    kinds = [each.kind.name for each in record_types(type_)]
    chosen = f"{{ __typename ... on {type_.name} {selection(type_, 1)} }}"
    if type_.name in ("Step", "Gap"):
        answer = ask_demo(f"{{ jobs {{ items {{ {type_.name.lower()}s {{ items {chosen} }} }} }} }}")
    else:
        answer = ask_demo(f'{{ search(text: "", kinds: [{", ".join(kinds)}]) {chosen} }}')
    assert "errors" not in answer
    assert f"'__typename': '{type_.name}'" in str(answer)


@pytest.mark.parametrize(
    ("field", "arguments"),
    [
        ("impact", '(name: "STG.ORDERS", change: MOVE)'),
        ("lineage", '(name: "DW.FACT_SALES", level: COLUMN)'),
        ("ticket", '(changes: [{name: "STG.ORDERS", change: MOVE, to: "ARCHIVE"}])'),
        ("recover", '(session: "last")'),
        ("register", '(tag: "personal")'),
        ("searchCode", '(text: "truncate")'),
        ("explain", '(names: ["MART.COMMISSIONS.COMMISSION", "STG.RETURNS"])'),
        ("overview", ""),
        ("gaps", ""),
        ("assessment", ""),
    ],
)
def test_every_field_of_an_answer_resolves_on_the_demo(ask_demo, field, arguments):
    depth = 3 if field in ("assessment", "explain") else 2
    answer = ask_demo(
        f"{{ {field}{arguments} {selection(get_named_type(BUILT.query_type.fields[field].type), depth)} }}"
    )
    assert answer.get("errors") is None


def test_each_kind_has_one_type():
    node_types = BUILT.get_possible_types(BUILT.type_map["Node"])
    kinds = [each.kind for type_ in node_types for each in record_types(type_)]
    assert sorted(kinds) == sorted(Kind)
