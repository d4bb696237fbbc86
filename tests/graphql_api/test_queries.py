import pytest

from odigraph.errors import GraphReplacedError
from odigraph.stores.sqlite.snapshot import SqliteSnapshot
from odigraph_graphql import reading
from odigraph_graphql.limits import MAX_ALIASES, MAX_DEPTH, MAX_PAGE, MAX_TOKENS
from tests.graphs import Sketch
from tests.serving import shop


def names(page):
    return [item["name"] for item in page["items"]]


def test_impact(ask):
    found = ask('{ impact(name: "dw.sales", change: MOVE) { truncated affected { kind name effect distance } } }')
    assert found["data"]["impact"]["truncated"] is False
    assert {"kind": "MAPPING", "name": "SUM", "effect": "FAILS", "distance": 1} in found["data"]["impact"]["affected"]


@pytest.mark.parametrize("field", ["impact", "lineage"])
def test_a_cut_answer_says_so(ask, field):
    assert ask(f'{{ {field}(name: "STG.ORDERS", limit: 1) {{ truncated }} }}') == {"data": {field: {"truncated": True}}}


def test_types_link_to_one_another(ask):
    query = """{ column(name: "TOTALS.N") { flowsIn { items {
        source { name ... on Column { dataset { rowFlows { items { subtype source { name } } } } } }
        step { job { name calledBy { items { caller { name schedules { items { when } } } } } } } } } } }"""
    [flow] = ask(query)["data"]["column"]["flowsIn"]["items"]
    filters = [{"subtype": "FILTER", "source": {"name": "STG.FLAGS.ON"}}]
    assert flow["source"] == {"name": "DW.SALES.N", "dataset": {"rowFlows": {"items": filters}}}
    caller = {"name": "NIGHT", "schedules": {"items": [{"when": "daily at 02:00"}]}}
    assert flow["step"]["job"] == {"name": "SUM", "calledBy": {"items": [{"caller": caller}]}}


def test_the_field_settles_a_tie_between_kinds(ask, tmp_path):
    sketch = Sketch()
    sketch.job("mapping:ORDERS", "select STG.ORDERS")
    sketch.save(tmp_path)
    found = ask('{ job(name: "orders") { kind } dataset(name: "orders") { name } }')
    assert found == {"data": {"job": {"kind": "MAPPING"}, "dataset": {"name": "STG.ORDERS"}}}


PAGE = "query ($after: String) { datasets(first: 3, after: $after) { total next items { name } } }"


def test_pages_hold_each_item_once(ask):
    pages = [ask(PAGE)["data"]["datasets"]]
    while pages[-1]["next"]:
        pages.append(ask(PAGE, after=pages[-1]["next"])["data"]["datasets"])
    assert [len(page["items"]) for page in pages] == [3, 3, 2]
    assert {page["total"] for page in pages} == {8}
    every = ask("{ datasets { items { name } } }")["data"]["datasets"]
    assert [name for page in pages for name in names(page)] == names(every)


def test_a_cursor_ends_with_its_graph(ask, graph):
    cursor = ask(PAGE)["data"]["datasets"]["next"]
    graph.store.replace(shop().graph("2027-01-01T00:00:00+00:00"))
    assert "Start again" in ask(PAGE, after=cursor)["errors"][0]["message"]


def test_round_trips_do_not_grow_with_the_list(ask, tmp_path, monkeypatch):
    calls = []
    for method in ("nodes", "edges", "flows"):
        real = getattr(SqliteSnapshot, method)
        monkeypatch.setattr(SqliteSnapshot, method, lambda *given, real=real: calls.append(1) or real(*given))

    def round_trips(tables):
        sketch = Sketch()
        for number in range(tables):
            sketch.job(f"mapping:M{number}", f"insert B.T{number}(X,Y) < A.T{number}(X,Y)")
        sketch.save(tmp_path)
        calls.clear()
        found = ask("{ datasets { items { columns { items { flowsIn { items { job { name } dormant } } } } } } }")
        assert str(found).count("'job'") == 2 * tables
        return len(calls)

    assert round_trips(40) == round_trips(2) <= 6


def test_a_query_starts_again_if_its_graph_is_replaced(ask, monkeypatch):
    real, failures = SqliteSnapshot.edges, [GraphReplacedError("replaced")]

    def edges(*given):
        if failures:
            raise failures.pop()
        return real(*given)

    monkeypatch.setattr(SqliteSnapshot, "edges", edges)
    assert ask('{ dataset(name: "SALES") { columns { total } } }') == {"data": {"dataset": {"columns": {"total": 2}}}}
    assert not failures


@pytest.mark.parametrize(
    ("name", "extensions"),
    [
        ("STG.ORDRS", {"code": "NOT_FOUND", "candidates": ["STG.ORDERS"]}),
        ("TWIN", {"code": "AMBIGUOUS_NAME", "candidates": ["EAST:APP.TWIN", "WEST:APP.TWIN"]}),
        ("NIGHT", {"code": "NOT_FOUND", "candidates": []}),
    ],
)
def test_a_name_that_finds_no_one_dataset(ask, name, extensions):
    [error] = ask("query ($name: String!) { dataset(name: $name) { id } }", name=name)["errors"]
    assert error["extensions"] == extensions


def nested(levels):
    return '{ job(name: "LOAD") ' + "{ generatedFrom " * (levels - 2) + "{ name " + "}" * levels


DOUBLING = "{ overview { ...F0 } } fragment F60 on Overview { context }" + "".join(
    f"fragment F{number} on Overview {{ ...F{number + 1} ...F{number + 1} }}" for number in range(60)
)
REFUSED = {
    "deep": (nested(MAX_DEPTH + 1), "levels"),
    "very deep": (nested(900), "nested too deeply"),
    "aliases": ("{ overview {" + " ".join(f"a{n}: context" for n in range(MAX_ALIASES + 1)) + "} }", "aliases"),
    "doubling fragments": (DOUBLING, "fields"),
    "long": ("{ overview {" + " context" * MAX_TOKENS + "} }", "tokens"),
    "cycle": ("{ overview { ...A } } fragment A on Overview { ...A }", "within itself"),
    "page": (f"{{ jobs(first: {MAX_PAGE + 1}) {{ total }} }}", "must be from 1 to"),
    "cursor": ('{ jobs(after: "3") { total } }', "earlier page"),
    "depth": ('{ impact(name: "SALES", depth: 0) { truncated } }', "1 or more"),
    "mutation": ("mutation { drop }", "mutation|read-only"),
    "no operation": ("fragment A on Overview { context }", "never used|operation"),
    "syntax": ("{", "Syntax Error"),
    "empty": ("", "query"),
}


@pytest.mark.parametrize(("query", "message"), REFUSED.values(), ids=REFUSED)
def test_refused(ask, query, message):
    answer = ask(query)
    assert answer["data"] is None
    assert any(word in answer["errors"][0]["message"] for word in message.split("|"))


def test_the_deepest_allowed_query_runs(ask):
    assert ask(nested(MAX_DEPTH)) == {"data": {"job": {"generatedFrom": None}}}


def test_lists_within_lists_are_limited_in_sum(ask, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ITEMS", 10)
    assert "errors" not in ask("{ datasets { items { name } } }")
    answer = ask("{ datasets { items { columns { items { name } } } } }")
    assert (answer["data"], answer["errors"][0]["extensions"]) == (None, {"code": "LIMIT"})
