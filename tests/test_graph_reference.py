"""The attribute tables of docs/graph.md come from the model. `python -m tests.test_graph_reference` writes them."""

import re
from pathlib import Path

import pytest

from odigraph import model
from odigraph.model import Edge, Kind, Node, Record, Relation, concrete_types, declared_attributes

PAGE = Path(__file__).parents[1] / "docs" / "graph.md"
GENERATED = re.compile(r"(<!-- From odigraph\.model: (\w+) -->\n).*?(<!-- End -->)", re.DOTALL)


def family(record_type):
    """Each class comes before its subclasses."""
    for subclass in sorted(record_type.__subclasses__(), key=rank):
        yield subclass
        yield from family(subclass)


def rank(record_type):
    """Kinds and relations stand in the order of their enums."""
    tags = [*Kind, *Relation]
    return min(tags.index(each.__struct_config__.tag) for each in concrete_types(record_type))


def nested_records():
    return [each for each in Record.__subclasses__() if each not in (Node, Edge)]


def section(record_type):
    [base] = record_type.__bases__
    inherited = declared_attributes(base)
    own = [each for each in declared_attributes(record_type) if each not in inherited]
    tag = vars(record_type).get("kind") or vars(record_type).get("relation")
    lead = f"**`{tag}`** (`{record_type.__name__}`)" if tag else f"**`{record_type.__name__}`**"
    also = f" It has the attributes of `{base.__name__}`." if inherited else ""
    rows = [f"| `{name}` | {about.meaning}{shape(type_)} |\n" for name, type_, about in own]
    table = "\n| Attribute | Meaning |\n|---|---|\n" + "".join(rows) if rows else ""
    return f"{lead}. {record_type.__doc__}{also}\n{table}"


def shape(type_):
    names = [each.__name__ for each in nested_records() if re.search(rf"\b{each.__name__}\b", str(type_))]
    return "".join(f" See `{name}`." for name in names)


def page():
    classes = {"nodes": list(family(Node)), "edges": list(family(Edge)), "records": nested_records()}
    return GENERATED.sub(
        lambda found: f"{found[1]}\n" + "\n".join(map(section, classes[found[2]])) + f"\n{found[3]}",
        PAGE.read_text(encoding="utf-8"),
    )


def test_the_page_lists_what_the_model_declares():
    text = PAGE.read_text(encoding="utf-8")
    assert [found[2] for found in GENERATED.finditer(text)] == ["nodes", "edges", "records"]
    assert text == page(), "Run: python -m tests.test_graph_reference"


def test_each_kind_and_relation_has_one_class():
    assert sorted(each.kind for each in concrete_types(Node)) == sorted(Kind)
    assert sorted(each.relation for each in concrete_types(Edge)) == sorted(Relation)
    assert model.kinds_of(model.JobNode) == model.JOB_KINDS


@pytest.mark.parametrize("record_type", [*family(Node), *family(Edge), *nested_records()])
def test_every_field_is_a_declared_attribute(record_type):
    own = Node if issubclass(record_type, Node) else Edge if issubclass(record_type, Edge) else Record
    declared = [each.name for each in declared_attributes(record_type)]
    assert record_type.__struct_fields__ == (*own.__struct_fields__, *declared)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
