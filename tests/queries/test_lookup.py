import pytest

from odigraph.errors import NameLookupError
from odigraph.queries.lookup import find
from tests.graphs import Sketch


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    sketch = Sketch()
    sketch.job("mapping:Load orders", "insert DW.ORDERS(ID,CUSTOMER) < STG.ORDERS(ID,CUSTOMER) STG.CUSTOMER")
    sketch.job("mapping:SHIPS", "insert DW.SHIPS(ID) < OPS:DW.SHIPS(ID) DW.T@LINK DW.Mixed DW.MIXED")
    sketch.job("procedure:NIGHT")
    sketch.job("scenario:NIGHT|001", status="superseded")
    sketch.job("scenario:NIGHT|002")
    sketch.node("mapping:A|Twin", "Twin")
    sketch.node("mapping:B|Twin", "Twin")
    sketch.node("variable:SALES|DAY", "SALES.DAY")
    sketch.node("physical_schema:DB|STG", "DB.STG", database="oracle://db", schema="STG")
    sketch.node("logical_schema:STG", database="oracle://db", schema="STG")
    sketch.node("model:STG")
    sketch.node("dataset:file|C:/in|sales.csv", "C:/in.sales.csv")
    return sketch.open(tmp_path_factory.mktemp("lookup"))


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("stg.orders", "dataset:oracle://db|STG|ORDERS"),
        (' "STG"."ORDERS" ', "dataset:oracle://db|STG|ORDERS"),
        ("[STG].[ORDERS]", "dataset:oracle://db|STG|ORDERS"),
        ("customer", "dataset:oracle://db|STG|CUSTOMER"),
        ("dw.orders.id", "column:oracle://db|DW|ORDERS|ID"),
        ("ops:dw.ships", "dataset:oracle://ops|DW|SHIPS"),
        ("OPS:SHIPS.ID", "column:oracle://ops|DW|SHIPS|ID"),
        ("table:DB:SHIPS", "dataset:oracle://db|DW|SHIPS"),
        ("job:ships", "mapping:SHIPS"),
        ("t@link", "dataset:oracle://db|DW|T@LINK"),
        ("Mixed", "dataset:oracle://db|DW|Mixed"),
        ("LOAD ORDERS", "mapping:Load orders"),
        ("scenario:night", "scenario:NIGHT|002"),
        ("night@1", "scenario:NIGHT|001"),
        ("mapping:B|Twin", "mapping:B|Twin"),
        ("#SALES.DAY", "variable:SALES|DAY"),
        ("stg", "physical_schema:DB|STG"),
        ("Sales.csv", "dataset:file|C:/in|sales.csv"),
        ("c:\\in\\sales.csv", "dataset:file|C:/in|sales.csv"),
        ("model:stg", "model:STG"),
        ("OPS:DW", "physical_schema:oracle://ops|DW"),
    ],
)
def test_finds(graph, typed, expected):
    assert graph.ask(find, typed).id == expected


@pytest.mark.parametrize(
    ("typed", "count"),
    [("orders", 2), ("DW.SHIPS", 2), ("ships", 3), ("ships.id", 2), ("night", 3), ("twin", 2), ("dw", 2), ("mixed", 2)],
)
def test_each_candidate_finds_a_different_thing(graph, typed, count):
    with pytest.raises(NameLookupError) as raised:
        graph.ask(find, typed)
    assert raised.value.ambiguous
    assert len({graph.ask(find, candidate).id for candidate in raised.value.candidates}) == count


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("STG.ORDRES", "STG.ORDERS"),
        ("custmer", "STG.CUSTOMER"),
        ("SRC.CUSTOMER", "STG.CUSTOMER"),
        ("zzz", None),
        ("", None),
    ],
)
def test_an_unknown_name_suggests_near_ones(graph, typed, nearest):
    with pytest.raises(NameLookupError) as raised:
        graph.ask(find, typed)
    assert not raised.value.ambiguous
    assert next((candidate.removeprefix("dataset:") for candidate in raised.value.candidates), None) == nearest
