"""Fixtures for any test that needs a store. `location` is an empty one of each kind."""

import os

import pytest
from neo4j import GraphDatabase

from deploy.neo4j.launcher import USER, NoServerError, running_server

# Community has one database, so under xdist all that use the server run in one worker, which starts it once.
_ONE_WORKER = pytest.mark.xdist_group("neo4j")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "neo4j_server" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(_ONE_WORKER)


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """A real server of the tests' own. Its password is in the environment, for child processes too."""
    home = tmp_path_factory.mktemp("neo4j")
    try:
        with running_server(home, short_lived=True) as server, pytest.MonkeyPatch.context() as patch:
            patch.setenv("NEO4J_USERNAME", USER)
            patch.setenv("NEO4J_PASSWORD", server.password)
            patch.delenv("NEO4J_DATABASE", raising=False)
            yield server
    except NoServerError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def cypher(neo4j_server):
    """`cypher(query, **parameters)` gives the rows as tuples."""
    url, password = neo4j_server.url, neo4j_server.password
    with GraphDatabase.driver(url, auth=(USER, password), notifications_min_severity="OFF") as driver:

        def run(query, **parameters):
            with driver.session() as session:
                return [tuple(record) for record in session.run(query, parameters)]

        yield run


@pytest.fixture
def neo4j_location(neo4j_server, cypher):
    """The URL of an empty database."""
    cypher("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 5000 ROWS")
    return neo4j_server.url


@pytest.fixture(params=["sqlite", pytest.param("neo4j", marks=_ONE_WORKER)])
def location(request, tmp_path):
    """Where an empty store of each kind is."""
    return request.getfixturevalue("neo4j_location") if request.param == "neo4j" else str(tmp_path / "graph.db")
