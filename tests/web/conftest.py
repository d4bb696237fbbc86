from contextlib import ExitStack
from functools import cache

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

import odigraph
from odigraph_service.web.access import AccessPolicy
from odigraph_service.web.app import create_app
from tests.chromium import chromium
from tests.serving import SETTINGS, harvest_demo, serving, shop
from tests.web.browsing import DESKTOP, alert

_browser = ExitStack()
_PARKED = "#/nowhere"
_FORGET = """() => {
    Object.assign(document.getElementById("search"), { value: "" }).blur();
    const stored = localStorage.length;
    localStorage.clear();
    return stored;
}"""


@pytest.fixture
def connect():
    def client(location, *access):
        app = create_app(odigraph.open(location), AccessPolicy(*access), SETTINGS)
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


@cache
def _context():
    browser = _browser.enter_context(chromium())
    _browser.callback(_context.cache_clear)
    return browser.new_context(viewport=DESKTOP, ignore_https_errors=True)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(nextitem):
    """Playwright keeps an event loop running, so the browser stays only while the next test needs it too."""
    if nextitem is None or "visit" not in nextitem.fixturenames:
        _browser.close()


@pytest.fixture
def visit(request):
    """`visit(server, path)` opens a tab. A console error or a dialog fails the test.

    The page's security policy makes a request to another host a console error. With `failing`, its own may fail.
    Loading the page costs several times as much as a view, so tests share a tab for each server of a `*_url` fixture.
    """
    context, opened, faults, may_fail = _context(), {}, [], set()
    shared = {request.getfixturevalue(name) for name in request.fixturenames if name.endswith("_url")}

    def note(message):
        if message.type == "error" and not (message.page in may_fail and message.text.startswith("Failed to load")):
            faults.append(message.text)

    def open_page(server, path="#/", failing=False):
        page = next((tab for tab in context.pages if tab.url == server + _PARKED), None) or context.new_page()
        opened[page] = server
        may_fail.update([page] * failing)
        page.goto(server + path)
        return page

    listeners = {
        "console": note,
        "weberror": lambda error: faults.append(str(error.error)),
        "dialog": lambda dialog: faults.append(f"dialog {dialog.message}") or dialog.dismiss(),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    context.set_offline(False)
    context.clear_cookies()
    for page, server in opened.items():
        if server in shared:
            shared.remove(server)
            _park(page, server)
        else:
            page.close()
    assert faults == []


def _park(page, server):
    """Leaves the page loaded, with nothing that the test chose."""
    page.unroute_all()
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="light")
    page.goto(server + _PARKED)
    expect(alert(page)).to_have_text("There is no such page.")
    # The page reads some of its stored settings only as it starts.
    if page.evaluate(_FORGET):
        page.reload()
