import pytest

import odigraph
from odigraph_service.demo.estate import Estate


@pytest.fixture
def estate():
    estate = Estate()
    estate.table("S.SALES", "ID NUMBER(9) NOT NULL, SELLER, AMOUNT NUMBER(9,2), STATE", key="ID")
    estate.table("S.SELLERS", "SELLER, RATE NUMBER(3), REGION")
    estate.table("T.PAY", "SELLER NOT NULL, BONUS NUMBER(9,2), KIND", key="SELLER")
    estate.table("T.OTHER", "A, B")
    return estate


@pytest.fixture
def explained(estate, harvested):
    """`explained(name, more_paths...)` harvests the estate as it is by then."""

    def run(name, *paths):
        with odigraph.open(harvested(estate, *paths).location) as graph:
            return graph.explain(name)

    return run
