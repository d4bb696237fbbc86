"""A harvest that reuses fragments gives the graph of one that does not, whatever has changed in between."""

import errno
import shutil
from concurrent.futures import ProcessPoolExecutor
from datetime import date, datetime
from functools import partial
from multiprocessing import get_context

import pytest

from odigraph.config import load_config
from odigraph.errors import StoreError
from odigraph_loaders import parallel
from odigraph_loaders.harvest import objects, reuse
from odigraph_loaders.reading.cache import fingerprints
from odigraph_loaders.reading.cache.fingerprints import Fingerprints
from odigraph_loaders.sources.interfaces.loader import InterfaceLoader
from odigraph_loaders.sources.jobs.loader import JobLoader
from odigraph_loaders.sources.mappings.loader import MappingLoader
from odigraph_loaders.sources.models.loader import ModelLoader
from odigraph_service.demo.estate import Estate, Typed, session
from odigraph_service.demo.inputs import CONFIG_FILE, INPUT_FOLDERS, write_inputs
from tests.harvesting import Harvested

# Each is something that a job depends on while its own export stays the same. The first value is the usual one.
CHOICES = {
    "source columns": ["ID, A, B", "ID, B, A", "ID, A, B, C"],
    "target columns": ["ID, A, B", "B, A, ID"],
    "resource": ["ORDERS", "ORDERS_V2"],
    "datastore filter": ["ORDERS.A > 0", "ORDERS.B > 0"],
    "parent resource": ["PARTIES", "PARTIES_V2"],
    "rates columns": ["ID, RATE", "RATE, ID"],
    "late table": [None, "ID, X"],
    "work table": [None, "ID, A, B"],
    "file": ["a.csv", "b.csv"],
    "physical schema": ["STG", "STAGE"],
    "context": ["GLOBAL", "TEST"],
    "default": ["SALES", "RETURNS"],
    "refresh query": ["select max(ID) from DW.RATES", "select max(A) from DW.SALES"],
    "limit columns": ["LOW, HIGH", "HIGH, LOW"],
    "function": ["$(x) * 2", "$(x) * (select max(RATE) from DW.RATES)"],
    "passed value": ["SALES", "RETURNS"],
    "passed option": ["SALES", "RETURNS"],
    "reusable": ["O.A", "O.B"],
    "km default": [False, True],
    "newer version": [False, True],
    "routine": ["RATES", "LIMITS"],
    "synonym": ["SALES", "RATES"],
    "script": ["SALES", "RETURNS"],
    "logged": ["SALES", "RETURNS", None],
    "declared value": ["SALES", "RETURNS"],
}
CALLERS_OF_STORED_CODE = {"Run 5 1", "Run 5 2", "RUN_5_1", "RUN_5_2"}
USUAL = {name: values[0] for name, values in CHOICES.items()}


def add_tables(estate, chosen):
    """Numbers go by the order of making, so whatever varies in its number of rows comes last."""
    staging, warehouse = estate.schema("STG", chosen["physical schema"]), estate.schema("DW")
    for name in ("STG", "DW"):
        estate.context("TEST").map(name, estate.server("TEST_DB").schema(f"{name}_TEST"))
    parties = warehouse.table("PARTIES", "ID", key="ID", resource=chosen["parent resource"])
    orders = staging.table("ORDERS", "ID, A, B", resource=chosen["resource"])
    orders.condition("Wanted", chosen["datastore filter"], "F")
    sales = warehouse.table("SALES", "ID, A, B")
    sales.references("ID", parties)
    warehouse.table("RETURNS", "ID, A, B")
    warehouse.table("RATES", chosen["rates columns"])
    warehouse.table("LIMITS", chosen["limit columns"])
    estate.files("IN", "/in").table("FEED", "ID", resource=chosen["file"])
    return orders, sales


def vary_tables(estate, chosen, orders, sales):
    for table, listed in ((orders, chosen["source columns"]), (sales, chosen["target columns"])):
        for position, name in enumerate(listed.split(", "), 1):
            (table.columns.get(name) or table.column(name)).set(Pos=position)
    for name, columns in (("DW.LATE", chosen["late table"]), ("DW.C$_0", chosen["work table"])):
        if columns:
            estate.table(name, columns)


def add_jobs(estate, chosen, orders, sales):
    """In pairs, so that the second of each meets what the first left in a memo."""
    estate.variable("PLACE", chosen["default"])
    estate.variable("LAST", query=chosen["refresh query"], on="DW")
    estate.variable("LOW", query="select * from DW.LIMITS", on="DW")
    passed = estate.variable("PASSED")
    estate.function("Double($(x))", chosen["function"])
    km = estate.km("IKM Own", {"TRUNCATE": chosen["km default"], "FLOW_CONTROL": True})
    shared = estate.mapping("Shared", reusable=True)
    shared.output_signature(shared.source(orders, "O"), {"V": chosen["reusable"]})
    statements = [
        "insert into DW.SALES select * from STG.ORDERS",
        "insert into DW.#DW.PLACE (A) select Double(B) from STG.ORDERS where ID > #DW.LAST",
        "update DW.SALES set A = #DW.LOW",
        "insert into DW.RATES select * from DW.LATE",
        "begin insert into DW.C$_0 (A) select A from STG.ORDERS; insert into DW.SALES (A) select A from DW.C$_0; end;",
        "begin DW.COPY_ROWS; update DW.RETURNS set A = DW.TOP_ID(); end;",
        "delete from DW.OTHER_NAME",
        "delete from DW.#DW.DECLARED",
    ]
    for twin in ("1", "2"):
        for number, statement in enumerate(statements):
            estate.scenario(estate.procedure(f"Run {number} {twin}", f"/* {twin} */ {statement}", on="DW"))
        mapping = estate.mapping(f"Direct {twin}")
        expressions = {"A": "Double(O.A)", "B": Typed("(select * from DW.LIMITS)")}
        mapping.target(sales, mapping.source(orders, "O"), expressions)
        mapping.design(ikm=km)
        mapping = estate.mapping(f"Reusing {twin}")
        mapping.target(sales, mapping.reuse(shared, "R"), {"A": "R.V"})
    called = estate.procedure("Called", "delete from DW.#DW.PASSED", on="DW", options={"T": "RATES"})
    called.task('truncate table DW.<%=odiRef.getOption("T")%>', "DW")
    package = estate.package("Caller")
    package.assign(passed, chosen["passed value"])
    package.step(called, options={"T": chosen["passed option"]})
    tools = estate.package("Tools", "OdiStartScen -SCEN_NAME=DYNAMIC -SCEN_VERSION=-1")
    tools.step("OdiFileDelete -FILE=/in/*.csv")
    tools.os_command("sqlplus DW@DB @/opt/purge.sql")
    dynamic = estate.procedure("Dynamic", "delete from DW.#DW.UNKNOWN", on="DW")
    scenario = estate.scenario(dynamic)
    if chosen["logged"]:
        session(scenario, datetime(2024, 2, 1), executed=[f"delete from DW.{chosen['logged']}"])
    if chosen["newer version"]:
        estate.scenario(dynamic, "002")


def harvest_choices(folder, store, chosen, **options):
    estate, inputs = Estate(), folder / "inputs"
    tables = add_tables(estate, chosen)
    add_jobs(estate, chosen, *tables)
    vary_tables(estate, chosen, *tables)
    shutil.rmtree(inputs, ignore_errors=True)
    estate.write(inputs)
    files = {
        "code.sql": "create procedure DW.COPY_ROWS is begin insert into SALES (A, B) "
        f"select * from {chosen['routine']}; end;\n/\ncreate synonym DW.OTHER_NAME for DW.{chosen['synonym']};\n",
        "top.sql": "create function DW.TOP_ID return number is n number;"
        " begin select max(ID) into n from OTHER_NAME; return n; end;",
        "purge.sql": f"delete from DW.{chosen['script']};\n",
        "odigraph.toml": f'[variables]\n"DW.DECLARED" = ["{chosen["declared value"]}"]\n[scripts]\n"*.sql" = "DB:DW"\n',
    }
    for name, text in files.items():
        (inputs / name).write_text(text)
    config = load_config(inputs / "odigraph.toml")
    (folder / store).mkdir(exist_ok=True)
    options |= {"config": config, "context": chosen["context"], "since": datetime(2024, 1, 1)}
    return contents(Harvested(folder / store, inputs, **options))


def contents(graph):
    return list(graph.nodes.values()), graph.edges, graph.flows, graph.result.info.coverage


def harvest_afresh(folder, chosen):
    shutil.rmtree(folder / "cold" / "graph.db.cache" / "traced", ignore_errors=True)
    return harvest_choices(folder, "cold", chosen)


@pytest.fixture
def traced(monkeypatch):
    """The names of the objects that were traced rather than reused."""
    names = []
    for loader in (JobLoader, MappingLoader, InterfaceLoader):
        load = loader.load
        monkeypatch.setattr(loader, "load", lambda self, bundle, load=load: note(self, bundle, load))

    def note(loader, bundle, load):
        names.append(bundle.head.name)
        return load(loader, bundle)

    return names


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("usual")
    graph = harvest_choices(folder, "warm", USUAL)
    shutil.copytree(folder / "warm", folder / "kept")
    return folder, graph


@pytest.fixture
def folder(usual):
    """Its "warm" store has harvested the usual choices."""
    folder, _ = usual
    shutil.rmtree(folder / "warm")
    shutil.copytree(folder / "kept", folder / "warm")
    return folder


@pytest.mark.parametrize("name", CHOICES)
def test_each_change_reaches_the_jobs_that_depend_on_it(folder, usual, name):
    chosen = USUAL | {name: CHOICES[name][1]}
    fresh = harvest_afresh(folder, chosen)
    assert fresh[1:3] != usual[1][1:3]
    assert harvest_choices(folder, "warm", chosen) == fresh


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, set()),
        ({"reusable": "O.B"}, {"Shared", "Reusing 1", "Reusing 2"}),
        ({"file": "b.csv"}, {"Tools"}),
        ({"late table": "ID, X"}, {"Run 3 1", "Run 3 2", "RUN_3_1", "RUN_3_2"}),
        ({"routine": "LIMITS"}, CALLERS_OF_STORED_CODE),
        ({"km default": True}, {"IKM Own", "Direct 1", "Direct 2"}),
        ({"passed value": "RETURNS"}, {"Caller", "Called"}),
        ({"default": "RETURNS"}, {"PLACE", "Run 1 1", "Run 1 2", "RUN_1_1", "RUN_1_2"}),
    ],
)
def test_only_what_depends_on_a_change_is_traced_again(folder, traced, change, expected):
    harvest_choices(folder, "warm", USUAL | change)
    assert set(traced) == expected


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"DW", b"WD")])
def test_a_damaged_file_is_not_believed(folder, usual, damage):
    for path in (folder / "warm" / "graph.db.cache" / "traced").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert harvest_choices(folder, "warm", USUAL) == usual[1]


def test_another_release_traces_everything_again(folder, traced, monkeypatch):
    monkeypatch.setattr(fingerprints, "code_version", lambda: b"another")
    harvest_choices(folder, "warm", USUAL)
    again = list(traced)
    traced.clear()
    harvest_afresh(folder, USUAL)
    assert again == traced != []


def test_spawned_workers_reuse_what_another_process_traced(folder, usual, monkeypatch):
    monkeypatch.setattr(objects, "_MIN_OBJECTS_FOR_WORKERS", 0)
    monkeypatch.setattr(parallel, "ProcessPoolExecutor", partial(ProcessPoolExecutor, mp_context=get_context("spawn")))
    shelf = folder / "warm" / "graph.db.cache" / "traced"
    written = {path: path.stat().st_mtime_ns for path in shelf.iterdir()}
    assert harvest_choices(folder, "warm", USUAL, workers=2) == usual[1]
    assert {path: path.stat().st_mtime_ns for path in shelf.iterdir()} == written


def test_the_fragments_of_objects_that_are_gone_are_pruned(folder, monkeypatch):
    shelf = folder / "warm" / "graph.db.cache" / "traced"
    harvest_choices(folder, "warm", USUAL | {"newer version": True})
    before = len(list(shelf.iterdir()))
    monkeypatch.setattr("odigraph_loaders.reading.cache.folder.UNUSED_SECONDS", -60)
    harvest_choices(folder, "warm", USUAL)
    assert len(list(shelf.iterdir())) == before - 1


def test_tracing_leaves_the_loaders_as_they_were(tmp_path, monkeypatch, traced):
    """Anything that a loader remembered outside a Memo would hide look-ups from the objects that came later."""
    seen = {}

    def fingerprinted(loader):
        seen[loader] = Fingerprints(loader)
        return seen[loader]

    monkeypatch.setattr(reuse, "Fingerprints", fingerprinted)
    harvest_choices(tmp_path, "choices", USUAL)
    write_inputs(demo := tmp_path / "demo", date.today())
    inputs, config = [demo / name for name in INPUT_FOLDERS], load_config(demo / CONFIG_FILE)
    first = contents(Harvested(tmp_path, *inputs, config=config))
    assert {type(make.loader) for make in seen} == {JobLoader, MappingLoader, InterfaceLoader, ModelLoader}
    assert all(Fingerprints(loader).loader == before.loader for loader, before in seen.items())
    traced.clear()
    next(inputs[0].rglob("*.xml")).touch()
    assert contents(Harvested(tmp_path, *inputs, config=config)) == first
    assert not traced


def test_sql_that_a_scenario_shares_with_its_procedure_counts_only_after_the_same_statements(harvested):
    estate = Estate()
    for name in ("DW.A", "DW.B", "DW.TARGET"):
        estate.table(name, "ID")
    for source in ("A", "B"):
        statements = f"create synonym S for DW.{source}", "insert into DW.TARGET select ID from S"
        estate.scenario(estate.procedure(f"From {source}", *statements, on="DW"))
    estate.procedure("Later", "create synonym S for DW.A", "insert into DW.TARGET select -ID from S", on="DW")
    graph = harvested(estate)
    for job, source in {"From A": "A", "FROM_A": "A", "From B": "B", "FROM_B": "B", "Later": "A"}.items():
        assert graph.direct(job) == {(f"DW.{source}.ID", "DW.TARGET.ID")}


def test_a_full_disk_stops_the_harvest_rather_than_becoming_a_gap(folder, monkeypatch):
    def full(path):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(reuse, "replacing", full)
    with pytest.raises(StoreError, match=r"No space left on device\. The store is unchanged"):
        harvest_choices(folder, "warm", USUAL | {"reusable": "O.B"})
