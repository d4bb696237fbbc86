import pytest

import odigraph
from odigraph_graphql.schema import execute
from odigraph_service.web.surveys import KeptSurveys
from tests.serving import SETTINGS, harvest_demo, shop


def asker(graph):
    return lambda query, **variables: graph.ask(execute, KeptSurveys(SETTINGS), query, variables)


@pytest.fixture
def graph(tmp_path):
    return shop().open(tmp_path)


@pytest.fixture
def ask(graph):
    return asker(graph)


@pytest.fixture(scope="session")
def ask_demo(tmp_path_factory):
    return asker(odigraph.open(harvest_demo(tmp_path_factory.mktemp("graphql") / "demo")))
