import pytest
from fastapi.testclient import TestClient

import odigraph
from odigraph_service.web.access import Access
from odigraph_service.web.app import create_app
from tests.serving import SETTINGS, harvest_demo, serving, shop


@pytest.fixture
def connect():
    def client(location, *access):
        app = create_app(odigraph.open(location), Access(*access), SETTINGS)
        return TestClient(app, "http://localhost", raise_server_exceptions=False)

    return client


@pytest.fixture
def client(connect, tmp_path):
    return connect(shop().save(tmp_path))


@pytest.fixture(scope="session")
def demo_url(tmp_path_factory):
    with serving(harvest_demo(tmp_path_factory.mktemp("web") / "demo")) as url:
        yield url


@pytest.fixture(scope="session")
def shop_url(tmp_path_factory):
    with serving(shop().save(tmp_path_factory.mktemp("shop"))) as url:
        yield url
