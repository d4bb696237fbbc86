import pytest

from odigraph.stores import open_store


@pytest.fixture(params=["sqlite"])
def location(request, tmp_path):
    """Where an empty store of each kind is."""
    return str(tmp_path / "graph.db")


@pytest.fixture
def store(location):
    store = open_store(location)
    yield store
    store.close()
