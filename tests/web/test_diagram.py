from itertools import combinations

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odigraph_service.web.page.layout import MAX_ROUTED_HOPS, Size, lay_out
from odigraph_service.web.page.selection import MAX_TABLES
from tests.graphs import Sketch, step


def short(node):
    return ".".join(node.split("|")[1:])


def drawn(client, name, **view):
    found = client.get("/page/diagram", params={"name": name, **view}).json()
    tables = {table["name"]: table for table in found["tables"]}
    return tables, {(short(wire["source"]), short(wire["target"])): wire for wire in found["wires"]}, found


def test_edges_show_their_origin_and_filters_can_be_hidden(client):
    _, wires, _ = drawn(client, "DW.SALES")
    assert {ends: (wire["origin"], wire["direct"]) for ends, wire in wires.items()} == {
        ("STG.ORDERS", "DW.SALES"): ("procedure", True),
        ("STG.FLAGS", "DW.SALES"): ("procedure", False),
        ("DW.SALES", "MART.TOTALS"): ("mapping", True),
    }
    assert drawn(client, "DW.SALES", indirect=False)[0].keys() == {"STG.ORDERS", "DW.SALES", "MART.TOTALS"}


def test_a_harvested_filter_can_be_hidden(demo_url):
    with httpx.Client(base_url=demo_url, trust_env=False) as client:
        watermark = ("DW.FACT_SALES", "STG.ORDERS")
        tables, wires, _ = drawn(client, "STG.ORDERS")
        assert not wires[watermark]["direct"]
        assert tables["STG.ORDERS"]["x"] < tables["DW.FACT_SALES"]["x"]
        assert watermark not in drawn(client, "STG.ORDERS", indirect=False)[1]


def test_a_consumer_stays_when_filters_are_hidden(demo_url):
    with httpx.Client(base_url=demo_url, trust_env=False) as client:
        tables, _, _ = drawn(client, "MART.COMMISSIONS", indirect=False)
    assert "consumer" in {table["kind"] for table in tables.values()}


def test_a_column_lights_its_whole_path_beyond_the_depth(client):
    tables, wires, _ = drawn(client, "MART.TOTALS", depth=1, column="MART.TOTALS.N", shaping=True)
    rows = {f"{name}.{row['name']}": row["carries"] for name, table in tables.items() for row in table["rows"]}
    assert rows == {"STG.ORDERS.N": True, "DW.SALES.N": True, "MART.TOTALS.N": True, "STG.FLAGS.ON": False}
    assert {ends for ends, wire in wires.items() if wire["lit"]} == {
        ("STG.ORDERS.N", "DW.SALES.N"),
        ("DW.SALES.N", "MART.TOTALS.N"),
        ("STG.FLAGS.ON", "DW.SALES"),
    }


def test_a_hop_at_a_time_and_dormant_code_is_left_out(client):
    tables, _, _ = drawn(client, "MART.TOTALS", depth=1)
    assert {name: table["upstream"] for name, table in tables.items()} == {"MART.TOTALS": 0, "DW.SALES": 2}
    tables, _, _ = drawn(client, "MART.TOTALS", depth=1, up=tables["DW.SALES"]["id"])
    assert tables.keys() == {"MART.TOTALS", "DW.SALES", "STG.ORDERS", "STG.FLAGS"}
    assert (tables["STG.ORDERS"]["downstream"], tables["STG.ORDERS"]["gaps"]) == (1, 1)


def test_a_package_shows_the_tables_of_the_jobs_that_it_runs(client):
    assert drawn(client, "NIGHT")[0].keys() == {"STG.ORDERS", "STG.FLAGS", "DW.SALES", "MART.TOTALS"}


def test_a_hub_starts_closed_and_says_when_it_is_cut(connect, tmp_path):
    sketch = Sketch()
    for number in range(MAX_TABLES + 10):
        sketch.job(f"mapping:M{number}", f"insert B.T{number}(X) < A.HUB(X)")
    client = connect(sketch.save(tmp_path))
    tables, _, found = drawn(client, "HUB")
    assert (len(tables), tables["A.HUB"]["downstream"], found["truncated"]) == (1, MAX_TABLES + 10, False)
    tables, _, found = drawn(client, "HUB", down=tables["A.HUB"]["id"])
    assert (len(tables), found["truncated"]) == (MAX_TABLES, True)


def test_evidence_lists_live_code_first_with_the_lines_of_that_edge(connect, tmp_path):
    sketch = Sketch()
    sketch.job("mapping:OFF", step("insert B.T(X) < A.T(X)", disabled=True))
    sketch.job("procedure:ON", step("insert B.T(Y) < A.T(Y); insert B.T(X) < A.T(X); insert B.T(X) < A.U(X)"))
    client = connect(sketch.save(tmp_path))

    def places(source, target):
        found = client.get("/page/evidence", params={"source": source, "target": target}).json()
        return [(place["job"]["name"], place["lines"], place["dormant"]) for place in found["places"]]

    assert places("A.T", "B.T") == [("ON", [1, 2], False), ("OFF", [1], True)]
    assert places("A.T.X", "B.T.X") == [("ON", [2], False), ("OFF", [1], True)]


def check_layout(heights, pairs):
    sizes = {str(number): Size(100 + height, height) for number, height in enumerate(heights)}
    edges = [(str(a), str(b)) for a, b in pairs if a != b and max(a, b) < len(sizes)]
    layout = lay_out(sizes, edges)
    assert layout == lay_out(dict(reversed(sizes.items())), edges)
    boxes = {name: (x, y, x + layout.widths[name], y + sizes[name].height) for name, (x, y) in layout.corners.items()}
    for a, b in combinations(boxes.values(), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
    for x, y in (point for lane in layout.lanes.values() for point in lane):
        assert not any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes.values())
    return [boxes[source][2] < boxes[target][0] for source, target in edges]


HEIGHTS = st.lists(st.integers(50, 400), max_size=12)
PAIRS = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=30)


@given(HEIGHTS, PAIRS)
def test_nothing_overlaps_and_the_layout_is_stable(heights, pairs):
    check_layout(heights, pairs)


@given(HEIGHTS, PAIRS)
def test_without_cycles_every_edge_runs_left_to_right(heights, pairs):
    assert all(check_layout(heights, map(sorted, pairs)))


@pytest.mark.parametrize("boxes", [50, MAX_TABLES])
def test_a_dense_graph_is_still_laid_out(boxes):
    pairs = list(combinations(range(boxes), 2))
    assert len(pairs) > MAX_ROUTED_HOPS
    assert all(check_layout([50] * boxes, pairs))


def test_evidence_marks_a_flow_in_the_command_in_which_it_stands(demo_url):
    ends = {"source": "SHOP.ORDERS.DISCOUNT", "target": "STG.ORDERS.DISCOUNT"}
    places = httpx.get(f"{demo_url}page/evidence", params=ends, trust_env=False).json()["places"]
    (place,) = (one for one in places if one["job"]["kind"] == "scenario")
    commands = {"code": place["lines"], "source_code": place["source_lines"]}
    marked = [place["attributes"][key].splitlines()[line - 1] for key, lines in commands.items() for line in lines]
    assert any("DISCOUNT" in line for line in marked)
    assert all("DISCOUNT" in line or "ORDERS" in line for line in marked)


@pytest.mark.parametrize(
    ("column", "note"),
    [("B.T.STAMP", "It is set by M"), ("B.T.UNUSED", "No job fills it."), ("A.T.X", "could not be traced")],
)
def test_a_column_with_no_source_says_why(connect, tmp_path, column, note):
    sketch = Sketch()
    sketch.job("mapping:M", "insert B.T(X,STAMP) < A.T(X); select B.T(UNUSED)")
    sketch.gap("mapping:M", "dynamic_sql", "A.T")
    client = connect(sketch.save(tmp_path))
    assert note in drawn(client, column)[2]["note"]
    assert drawn(client, "B.T.X")[2]["note"] is None
