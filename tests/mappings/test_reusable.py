"""Reusable mappings, through their signatures."""

import pytest

from odigraph_loaders.sources.mappings import diagram
from tests.harvesting import Harvested
from tests.mappings.views import actions, columns_read, flows, lines, reasons


def enrich(shop):
    reusable = shop.estate.mapping("Enrich", reusable=True)
    entry, customers = reusable.input_signature("WHO, SUM", "I"), reusable.source(shop.customers, "C")
    joined = reusable.join(entry, customers, "I.WHO = C.ID")
    reusable.output_signature(joined, {"NAME": "UPPER(C.NAME)", "SUM": "I.SUM"})
    return reusable


def test_nested_across_files(shop, load, tmp_path):
    inner, outer = enrich(shop), shop.estate.mapping("Outer", reusable=True, is_global=True)
    feed = (outer.source(shop.orders, "O"), {"WHO": "O.CUSTOMER", "SUM": "O.AMOUNT"})
    outer.output_signature(outer.reuse(inner, "E", feed))
    load.target(shop.out, load.reuse(outer, "R"), {"A": "R.NAME", "B": "R.SUM"})
    graph = Harvested(tmp_path, shop.estate.write(tmp_path / "files"))
    assert flows(graph) == lines("""
        CUSTOMERS.NAME > OUT.A TRANSFORMATION
        ORDERS.AMOUNT > OUT.B IDENTITY
        ORDERS.CUSTOMER > OUT JOIN
        CUSTOMERS.ID > OUT JOIN
    """)
    assert {("Load", "Outer"), ("Load", "Enrich"), ("Outer", "Enrich")} <= graph.related("uses")
    assert columns_read(graph, "Enrich") == {"S.CUSTOMERS": ["ID", "NAME"]}
    assert flows(graph, "Enrich") == flows(graph, "Outer") == set()
    assert graph.gaps() == []


def test_two_instances_keep_their_inputs_apart(shop, load, harvested):
    reusable = enrich(shop)
    first = load.reuse(reusable, "X", (load.source(shop.orders, "O"), {"WHO": "O.CUSTOMER", "SUM": "O.AMOUNT"}))
    second = load.reuse(reusable, "Y", (load.source(shop.returns, "R"), {"WHO": "R.ID", "SUM": "R.REFUND"}))
    load.target(shop.out, first, {"A": "X.SUM"})
    load.target(shop.other, second, {"A": "Y.SUM"})
    assert flows(harvested(shop.estate)) == lines("""
        ORDERS.AMOUNT > OUT.A IDENTITY
        ORDERS.CUSTOMER > OUT JOIN
        CUSTOMERS.ID > OUT JOIN
        RETURNS.REFUND > OTHER.A IDENTITY
        RETURNS.ID > OTHER JOIN
        CUSTOMERS.ID > OTHER JOIN
    """)


def test_only_the_used_output_counts(shop, load, harvested):
    reusable = shop.estate.mapping("Two", reusable=True)
    reusable.output_signature(reusable.source(shop.orders, "O"), {"X": "O.ID"}, "ONE")
    reusable.output_signature(reusable.filter(reusable.source(shop.returns, "R"), "R.ID > 0"), {"Y": "R.ID"}, "TWO")
    load.target(shop.out, load.reuse(reusable, "R").outputs[0], {"A": "R.X"})
    graph = harvested(shop.estate)
    assert flows(graph) == {"ORDERS.ID > OUT.A IDENTITY"}
    assert actions(graph) == ["select S.ORDERS", "insert T.OUT"]


def test_a_target_inside_is_loaded_by_the_caller(shop, load, harvested):
    reusable = shop.estate.mapping("Keep", reusable=True)
    reusable.target(shop.other, reusable.input_signature("X", "I"), {"A": "I.X"})
    load.reuse(reusable, "K", (load.source(shop.orders, "O"), {"X": "O.ID"}))
    graph = harvested(shop.estate)
    assert flows(graph) == {"ORDERS.ID > OTHER.A IDENTITY"}
    assert actions(graph) == ["select S.ORDERS", "insert T.OTHER"]
    assert ("Load", "Keep") in graph.related("uses")


def test_a_renamed_attribute_is_found_by_its_global_id(shop, load, harvested):
    reusable = shop.estate.mapping("Ids", reusable=True)
    signature = reusable.output_signature(reusable.source(shop.orders, "O"), {"X": "O.ID"})
    load.target(shop.out, load.reuse(reusable, "R"), {"A": "R.X"})
    signature["X"].set(Name="RENAMED")
    assert flows(harvested(shop.estate)) == {"ORDERS.ID > OUT.A IDENTITY"}


def test_a_missing_one_is_a_gap(shop, load, harvested):
    reusable = shop.estate.mapping("Gone", reusable=True, is_global=True)
    reusable.output_signature(reusable.input_signature("X", "I"))
    load.target(shop.out, load.reuse(reusable, "R", (load.source(shop.orders, "O"), {"X": "O.ID"})), {"A": "R.X"})
    shop.estate.ledger.objects.remove(reusable)
    graph = harvested(shop.estate)
    assert flows(graph) == {"ORDERS > OUT JOIN"}
    assert reasons(graph) == ["missing_object"]
    assert ("Load", "Gone") in graph.related("uses")


def test_one_that_contains_itself_is_a_gap(shop, load, harvested):
    reusable = shop.estate.mapping("Loop", reusable=True)
    signature = reusable.output_signature(reusable.source(shop.orders, "O"), {"X": "O.ID"})
    reusable.connect(reusable.reuse(reusable, "AGAIN"), signature)
    load.target(shop.out, load.reuse(reusable, "R"), {"A": "R.X"})
    assert reasons(harvested(shop.estate)) == ["unsupported"]


@pytest.mark.parametrize("limit", ["MAX_NESTING", "MAX_COMPONENTS"])
def test_expansion_stops_at_the_limits(shop, load, harvested, monkeypatch, limit):
    monkeypatch.setattr(diagram, limit, 3)
    inner = shop.estate.mapping("Level", reusable=True)
    inner.output_signature(inner.source(shop.orders, "O"), {"X": "O.ID"})
    for level in range(4):
        outer = shop.estate.mapping(f"Level {level}", reusable=True)
        outer.output_signature(outer.reuse(inner, "R"))
        inner = outer
    load.target(shop.out, load.reuse(inner, "R"), {"A": "R.X"})
    assert reasons(harvested(shop.estate)) == ["too_large"]


def test_one_that_would_pass_the_limit_is_not_begun(shop, load, harvested, monkeypatch):
    monkeypatch.setattr(diagram, "MAX_COMPONENTS", 100)
    inner = shop.estate.mapping("Level", reusable=True)
    inner.output_signature(inner.source(shop.orders, "O"), {"X": "O.ID"})
    for level in range(20):
        outer = shop.estate.mapping(f"Level {level}", reusable=True)
        outer.output_signature(outer.join(outer.reuse(inner, "A"), outer.reuse(inner, "B"), "A.X = B.X"), {"X": "A.X"})
        inner = outer
    load.target(shop.out, load.reuse(inner, "R"), {"A": "R.X"})
    graph = harvested(shop.estate)
    assert [gap["reason"] for gap in graph.gaps("Load")] == ["too_large"]
    assert {used for job, used in graph.related("uses") if job == "Load" and "Level" in used} == {"Level 19"}
    assert {("Level 19", "Level 18"), ("Level 0", "Level")} <= graph.related("uses")


def test_a_shortcut_stands_for_its_original(shop, load, harvested):
    reusable = shop.estate.mapping("Ids", reusable=True)
    reusable.output_signature(reusable.source(shop.orders, "O"), {"X": "O.ID"})
    shortcut = shop.estate.mapping("Link", reusable=True).set(IScBaseMapping=reusable)
    instance = load.reuse(reusable, "R").set(IMapRef=load.reference("IReusableMapping", shortcut))
    load.target(shop.out, instance, {"A": "R.X"})
    shop.estate.mapping("Run it").set(IScBaseMapping=load)
    graph = harvested(shop.estate)
    assert flows(graph) == {"ORDERS.ID > OUT.A IDENTITY"}
    assert ("Link", "Ids") in graph.related("uses")
    assert graph.related("runs") == {("Run it", "Load")}
