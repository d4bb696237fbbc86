import pytest

import odigraph
from odigraph.comparison import name_rules
from odigraph_service.bundle.conversion import ConversionRequest
from odigraph_service.demo.estate import Estate
from odigraph_service.proof.reference import OdiReference
from tests.harvesting import Harvested
from tests.proof.loads import LOADS, TABLES, TARGET


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    folder, estate = tmp_path_factory.mktemp("proof"), Estate()
    for name, columns in (TABLES | {f"DW.T_{name.upper()}": TARGET for name in LOADS}).items():
        estate.table(name, columns)
    for name, load in LOADS.items():
        estate.procedure(name, *(sql.replace("$T", f"dw.t_{name}") for sql in load["odi"]), on="DW")
    return Harvested(folder, estate.write(folder / "export.xml")).location


@pytest.fixture(scope="session")
def reference(store):
    with odigraph.open(store) as graph:
        return graph.ask(OdiReference, ConversionRequest("test", rules=name_rules(["STG=main.bronze", "DW=main.gold"])))
