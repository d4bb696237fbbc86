"""A small graph with awkward names, the demo's graph, and a server on loopback."""

import threading
from contextlib import contextmanager
from datetime import date

import odigraph
from odigraph.assessment.settings import read_settings
from odigraph.config import Section, load_config
from odigraph.stores import open_store
from odigraph_loaders.harvest.pipeline import HarvestOptions, harvest
from odigraph_service.demo.folder import prepare_folder
from odigraph_service.demo.inputs import CONFIG_FILE, INPUT_FOLDERS
from odigraph_service.web.access import AccessPolicy
from odigraph_service.web.app import create_app
from odigraph_service.web.server import address, create_server, listen
from tests.graphs import Sketch, step

SETTINGS = read_settings(Section())
TOKEN = "a-token-for-the-tests"
MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=SUM(A1) é"


def shop():
    """STG.ORDERS → DW.SALES → MART.TOTALS, with a filter by STG.FLAGS, and a table and a job named in markup."""
    sketch = Sketch()
    sketch.job(
        "procedure:LOAD",
        step("truncate DW.SALES", name="Clear"),
        step("insert DW.SALES(ID,N) < STG.ORDERS(ID,N) where STG.FLAGS(ON)", name="Fill"),
    )
    sketch.job("mapping:SUM", "insert MART.TOTALS(N) < DW.SALES(N)")
    sketch.job("package:NIGHT", "run procedure:LOAD", "run mapping:SUM")
    sketch.job("scenario:OLD|001", "insert DW.OLD(N) < STG.ORDERS(N)", status="superseded")
    sketch.job(f"mapping:{FORMULA}", "select STG.ORDERS(ID)")
    sketch.edge("schedules", sketch.node("schedule:night", when="daily at 02:00", active=True), "package:NIGHT")
    sketch.gap("procedure:LOAD", "dynamic_sql", "STG.ORDERS", detail=MARKUP)
    sketch.job(f"procedure:{MARKUP}", step("insert X.MARKUP(C) < STG.ORDERS(ID)", name=MARKUP, code=f"-- {MARKUP}"))
    table = sketch.node(sketch.dataset("X.MARKUP"), f"X.{MARKUP}", table=MARKUP, description=MARKUP)
    sketch.node(sketch.column(table, "C"), f"X.{MARKUP}.C")
    for server in ("EAST", "WEST"):
        sketch.dataset(f"{server}:APP.TWIN")
    return sketch


def save(sketch, location, harvested_at="2026-01-02T03:04:05+00:00"):
    store = open_store(location)
    store.replace(sketch.graph(harvested_at))
    store.close()
    return location


def harvest_demo(folder, location=None):
    list(prepare_folder(folder, date(2026, 1, 2)))
    location = location or str(folder / "graph.db")
    store = open_store(location)
    options = HarvestOptions(config=load_config(folder / CONFIG_FILE), workers=1)
    harvest([str(folder / name) for name in INPUT_FOLDERS], store, folder / "cache", options)
    store.close()
    return location


@contextmanager
def serving(location, token=None):
    """Gives the server's URL."""
    access = AccessPolicy(token)
    with odigraph.open(location) as graph, listen("127.0.0.1", 0, access) as listener:
        server, url = create_server(create_app(graph, access, SETTINGS)), address(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
