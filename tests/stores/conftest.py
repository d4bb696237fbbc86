import pytest

from odigraph.stores import open_store


@pytest.fixture
def store(location):
    store = open_store(location)
    yield store
    store.close()
