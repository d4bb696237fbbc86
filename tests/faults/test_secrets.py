"""No output holds a password, wherever in the input it was."""

import io
import zipfile
from importlib.resources import files
from pathlib import Path

import pytest
import requests

from tests.faults.forms import FORMS, PASSWORD, write_forms
from tests.faults.planted import CANARY, leaks, plant, write_planted
from tests.serving import serving

QUESTIONS = [
    ("export", "graph"),
    ("export", "flows"),
    ("export", "openlineage", "--include-sql", "--output", "events.jsonl"),
    ("assess", "--all", "--output", "report.xlsx", "--output", "report.html"),
    ("gaps",),
    ("impact", "STG.ORDERS", "--all"),
    ("show", "procedure:Everything", "--code"),
    ("sql", "../inputs/database/setup.sql"),
]
ADDRESSES = [
    "api/v1/assessment",
    "api/v1/gaps",
    "api/v1/impact?name=STG.ORDERS",
    "api/v1/show?name=procedure:Everything",
    "api/v1/show?name=variable:DB_PASSWORD",
    "metrics",
]


def contents(path):
    data = path.read_bytes()
    if path.suffix != ".xlsx":
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as workbook:
        return b"".join(map(workbook.read, workbook.namelist()))


def leaks_in(folder):
    return {(path.suffix, place) for path in folder.rglob("*") if path.is_file() for place in leaks(contents(path))}


@pytest.fixture
def planted(run, tmp_path, monkeypatch):
    """Writes the inputs, and moves to an empty folder beside them."""

    def write(version=12):
        inputs = write_planted(tmp_path / "inputs", version)
        assert len(leaks_in(inputs)) > 45
        (tmp_path / "outputs").mkdir()
        monkeypatch.chdir(tmp_path / "outputs")
        return inputs

    return write


@pytest.mark.parametrize("version", [10, 11, 12])
def test_the_store_the_cache_and_all_that_is_printed_or_written(run, planted, version):
    for arguments in [("harvest", planted(version)), *QUESTIONS]:
        status, out, err = run(*arguments)
        assert (status, leaks((out + err).encode())) == (0, set()), (arguments, err)
    assert leaks_in(Path()) == set()
    assert "STG,ORDERS,ID" in run("export", "flows", "--format", "csv").out


@pytest.mark.parametrize(("version", "spelling"), [(12, "mixed"), (11, "plain word"), (10, "signs")])
def test_every_form(run, tmp_path, monkeypatch, version, spelling):
    forms = write_forms(tmp_path / "inputs", version, spelling)

    def exposed(*outputs):
        return {forms[password] for output in outputs for password in PASSWORD.findall(output.lower())}

    assert exposed(*(path.read_bytes() for path in Path("inputs").rglob("*") if path.is_file())) == set(FORMS)
    (tmp_path / "outputs").mkdir()
    monkeypatch.chdir(tmp_path / "outputs")
    commands = [
        ("harvest", "../inputs/files", "--store", "earlier.db"),
        ("harvest", "../inputs"),
        ("harvest", "../inputs"),
        *QUESTIONS[:6],
        ("diff", "earlier.db", "odigraph.db", "--format", "json"),
        ("sql", *Path("../inputs").rglob("install.sql")),
    ]
    printed = [run(*command) for command in commands]
    assert max(ran.status for ran in printed) < 2, [ran.err for ran in printed]
    with serving("odigraph.db") as url:
        addresses = [*ADDRESSES[:3], *(f"api/v1/show?name=procedure:F{number}" for number in range(len(FORMS)))]
        served = [requests.get(f"{url.rstrip('/')}/{address}").content for address in addresses]
    written = [contents(path) for path in Path().rglob("*") if path.is_file()]
    assert exposed(*((ran.out + ran.err).encode() for ran in printed), *served, *written) == set()


def test_the_apis(run, planted):
    assert run("harvest", planted()).status == 0
    examples = [file for file in files("odigraph_graphql.examples").iterdir() if file.name.endswith(".graphql")]
    with serving("odigraph.db") as url:
        answers = [requests.get(f"{url.rstrip('/')}/{address}") for address in ADDRESSES]
        answers += [requests.post(f"{url.rstrip('/')}/graphql", json={"query": file.read_text()}) for file in examples]
    assert {answer.status_code for answer in answers} == {200}
    assert leaks(b"".join(answer.content for answer in answers)) == set()


def test_neo4j_and_its_own_password(run, planted, neo4j_server, neo4j_location, cypher):
    url = neo4j_location.replace("://", f"://neo4j:{neo4j_server.password}@")
    printed = [run("harvest", planted(), "--store", url, "--cache", "cache"), run("copy", url, "copy.db")]
    assert [ran.status for ran in printed] == [0, 0]
    stored = cypher("MATCH (n) RETURN properties(n) UNION ALL MATCH ()-[n]->() RETURN properties(n)")
    assert "REDACTED" in str(stored)
    assert leaks(f"{stored}{printed}".encode()) == leaks_in(Path()) == set()
    assert neo4j_server.password not in f"{stored}{printed}{Path('copy.db').read_bytes()}"


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: text.index(f"{CANARY}field") + 20],
        lambda text: text.replace(f"{CANARY}field]]>", f"]]>&{CANARY}entity;"),
        lambda text: text.replace(f"{CANARY}field]]>", f"]]><{CANARY}tag>"),
        lambda text: text.replace(f"{CANARY}field", f"{CANARY}\xff").replace("ISO-8859-1", "UTF-8"),
    ],
    ids=["truncated", "ampersand", "angle bracket", "encoding"],
)
def test_a_malformed_export_is_not_quoted(run, planted, damage):
    inputs = planted()
    [export] = inputs.glob("exports/CONN_DB_*")
    export.write_text(damage(export.read_text("latin-1")), "latin-1")
    printed = [run("harvest", inputs), run("harvest", inputs, "--keep-going"), run("gaps")]
    assert [ran.status for ran in printed] == [2, 0, 0]
    assert leaks(str(printed).encode()) == leaks_in(Path()) == set()


@pytest.mark.parametrize(
    "command",
    [
        "harvest oracle://odi:«a»@127.0.0.1:{port}/ODI",
        "harvest oracle://odi:x@«a»/#?@127.0.0.1:{port}/ODI",
        "harvest oracle://odi/«a»@127.0.0.1:{port}/ODI",
        "harvest oracle://odi:«a»",
        "harvest oracle:/odi:«a»@127.0.0.1:{port}/ODI",
        "harvest oracle:thin:odi/«a»@127.0.0.1:{port}/ODI",
        "harvest jdbc:oracle:thin:odi/«a»@127.0.0.1:{port}/ODI",
        "harvest jdbc:oracle:thin:@127.0.0.1:{port}/ODI?password=«a»",
        "harvest jdbc:sqlserver://127.0.0.1:{port};password=«a»",
        "harvest postgresql://127.0.0.1:{port}/odi?password=«a»",
        "harvest nosuch://odi:«a»@127.0.0.1:{port}/ODI",
        "harvest odi/«a»@127.0.0.1:{port}/ODI",
        "harvest ../inputs --dictionary DB=oracle://dw:«a»@127.0.0.1:{port}/DB",
        "harvest ../inputs --dictionary NOSUCH=oracle://dw:«a»@127.0.0.1:{port}/DB",
        "harvest ../inputs --dictionary oracle://dw:«a»@127.0.0.1:{port}?service_name=DB",
        "harvest ../inputs --dictionary DB=dw/«a»@127.0.0.1:{port}/DB",
        "harvest ../inputs --dictionary DB oracle://dw:«a»@127.0.0.1:{port}/DB",
        "gaps --store bolt://neo4j:«a»@127.0.0.1:{port}",
        "gaps --store http://neo4j:«a»@127.0.0.1:{port}",
        "gaps --store bolt:/neo4j:«a»@127.0.0.1:{port}",
        "gaps --store neo4j:«a»@127.0.0.1:{port}",
        "gaps bolt://neo4j:«a»@127.0.0.1:{port}",
        "diff bolt://neo4j:«a»@127.0.0.1:{port} odigraph.db",
        "copy odigraph.db bolt://neo4j:«a»@127.0.0.1:{port}",
        "export openlineage --url http://etl:«a»@127.0.0.1:{port}?api_key=«b» --job procedure:Everything",
        "export openlineage --url etl:«a»@127.0.0.1:{port}",
        "export openlineage http://etl:«a»@127.0.0.1:{port}",
        "export openlineage --output http://etl:«a»@127.0.0.1:{port}",
    ],
)
def test_a_password_on_the_command_line_is_not_repeated(run, planted, closed_port, monkeypatch, command):
    monkeypatch.setattr("urllib3.util.retry.Retry.sleep", lambda *_: None)
    inputs = planted()
    if "openlineage --" in command or command.startswith("copy"):
        run("harvest", inputs)
    status, out, err = run(*plant(command).format(port=closed_port).split())
    assert (status, leaks((out + err).encode()), leaks_in(Path())) == (2, set(), set()), err
