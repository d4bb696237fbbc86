import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from odigraph.api import Odigraph
from odigraph_service.web import surveys
from tests.command_line import output_of
from tests.graphs import Sketch
from tests.serving import FORMULA, harvest_demo, save, serving, shop


@pytest.fixture
def printed(capsys):
    def run(*words):
        return output_of(capsys, *words).out

    return run


IMPACT = """query ($name: String!, $change: Change!) { impact(name: $name, change: $change) {
    subject truncated gaps { reason detail } mends { text }
    affected { id kind name database version effect distance via { cause line source { id } target { id } } } } }"""


def as_graphql_gives(impact):
    def link(one):
        ends = {end: {"id": one[end]["id"]} for end in ("source", "target")}
        return {"cause": one["cause"].upper(), "line": one["line"], **ends}

    return {
        "subject": impact["subject"],
        "truncated": impact["truncated"],
        "gaps": [{"reason": gap["reason"].upper(), "detail": gap["detail"]} for gap in impact["gaps"]],
        "mends": [{"text": mend["text"]} for mend in impact["mends"]],
        "affected": [
            {key: item[key] for key in ("id", "name", "database", "version", "distance")}
            | {"kind": item["kind"].upper(), "effect": item["effect"].upper(), "via": list(map(link, item["via"]))}
            for item in impact["affected"]
        ],
    }


def test_cli_rest_and_graphql_give_the_same_impact_on_each_store(location, connect, printed, tmp_path, demo_url):
    client = connect(harvest_demo(tmp_path / "demo", location))
    for name, change in [("STG.ORDERS", "move"), ("stg.orders.discount", "retype"), ("variable:LAST_LOAD", "drop")]:
        expected = json.loads(printed("impact", name, "--change", change, "--store", location, "--format", "json"))
        assert expected["affected"]
        question = {"name": name, "change": change}
        assert client.get("/api/v1/impact", params=question).json() == expected
        answer = client.post("/graphql", json={"query": IMPACT, "variables": question | {"change": change.upper()}})
        assert answer.json() == {"data": {"impact": as_graphql_gives(expected)}}
        on_sqlite = httpx.get(f"{demo_url}api/v1/impact", params=question, trust_env=False).json()
        assert on_sqlite | {"harvested_at": None} == expected | {"harvested_at": None}


SAME_AS_CLI = [
    ("impact STG.FLAGS MART.TOTALS --depth 1", "impact?name=STG.FLAGS&name=MART.TOTALS&depth=1"),
    ("impact STG.ORDERS --change rename --to B", "impact?name=STG.ORDERS&change=rename&to=B"),
    ("lineage SALES --upstream --level column", "lineage?name=SALES&direction=upstream&level=column"),
    ("lineage ORDERS --no-indirect --dormant", "lineage?name=ORDERS&indirect=false&dormant=true"),
    ("search s --kind table", "search?text=s&kind=table"),
    ("gaps", "gaps?"),
]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        *SAME_AS_CLI,
        ("show LOAD", "show?name=LOAD"),
        ("assess", "assessment"),
        ("assess --for TOTALS", "assessment?for=TOTALS"),
    ],
)
def test_json_is_the_command_lines(client, printed, tmp_path, command, path):
    expected = printed(*command.split(), "--store", str(tmp_path / "graph.db"), "--format", "json")
    assert client.get(f"/api/v1/{path}").json() == json.loads(expected)


@pytest.mark.parametrize(("command", "path"), SAME_AS_CLI)
def test_csv_is_the_command_lines(client, printed, tmp_path, command, path):
    expected = printed(*command.split(), "--store", str(tmp_path / "graph.db"), "--format", "csv")
    assert client.get(f"/api/v1/{path}&format=csv").content.decode("utf-8-sig") == expected


def test_a_name_stays_text_in_csv_and_in_the_file_name(client):
    response = client.get("/api/v1/impact?name=STG.ORDERS&format=csv")
    assert f"'{FORMULA}" in [row["name"] for row in csv.DictReader(io.StringIO(response.content.decode("utf-8-sig")))]
    response = client.get("/api/v1/impact", params={"name": FORMULA, "format": "csv"})
    assert response.headers["content-disposition"] == 'attachment; filename="impact-drop-_SUM_A1___.csv"'


def test_the_neighbours_of_a_hub_are_limited(client):
    whole, cut = (client.get(f"/api/v1/show?name=STG.ORDERS{limit}") for limit in ("", "&limit=1"))
    assert [answer.headers["odigraph-truncated"] for answer in (whole, cut)] == ["false", "true"]
    assert cut.json()["related"] == whole.json()["related"][:1]


def test_each_list_of_the_assessment_is_limited_and_its_counts_are_not(client):
    answers = [client.get(f"/api/v1/assessment{limit}") for limit in ("", "?limit=2")]
    whole, cut = (answer.json() for answer in answers)
    assert [answer.headers["odigraph-truncated"] for answer in answers] == ["false", "true"]
    assert (cut["units"], cut["findings"]) == (whole["units"][:2], whole["findings"][:2])
    assert cut["inventory"]["jobs"] == whole["inventory"]["jobs"][:2]
    assert [sum(len(wave["bridges"]) for wave in each["waves"]) > 2 for each in (whole, cut)] == [True, False]
    assert cut["inventory"]["counts"] == [one | {"ids": one["ids"][:2]} for one in whole["inventory"]["counts"]]


def test_a_report_is_whole_or_refused(client, monkeypatch):
    assert client.get("/api/v1/assessment?format=xlsx").content.startswith(b"PK")
    assert "TOTALS" in client.get("/api/v1/assessment?format=html&limit=1").text
    monkeypatch.setattr(surveys, "MAX_REPORT_ROWS", 2)
    refused = client.get("/api/v1/assessment?format=html")
    assert (refused.status_code, "assess --output" in refused.json()["detail"]) == (400, True)


@pytest.mark.parametrize("path", ["impact?name=STG.ORDERS", "lineage?name=STG.ORDERS", "search?text=s"])
def test_a_cut_answer_says_so(client, path):
    assert client.get(f"/api/v1/{path}").headers["odigraph-truncated"] == "false"
    assert client.get(f"/api/v1/{path}&limit=1").headers["odigraph-truncated"] == "true"
    assert "-cut-short.csv" in client.get(f"/api/v1/{path}&limit=1&format=csv").headers["content-disposition"]


@pytest.mark.parametrize(
    ("path", "status", "candidates"),
    [
        ("/api/v1/impact?name=STG.ORDRS", 404, ["STG.ORDERS"]),
        ("/api/v1/show?name=TWIN", 409, ["EAST:APP.TWIN", "WEST:APP.TWIN"]),
        ("/api/v1/impact?name=SALES&to=B", 400, []),
        ("/api/v1/impact?name=SALES&change=burn", 422, []),
        ("/api/v1/impact?name=SALES&limit=100001", 422, []),
        ("/api/v1/impact", 422, []),
        ("/api/v2", 404, []),
        ("/graphql?query=%7Bx%7D&variables=no", 422, []),
    ],
)
def test_problems(client, path, status, candidates):
    response = client.get(path)
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert (response.json()["status"], response.json()["candidates"]) == (status, candidates)


def test_a_fault_of_ours_tells_the_client_nothing(client, monkeypatch):
    monkeypatch.setattr(Odigraph, "ask", lambda *_: {}["private"])
    response = client.get("/api/v1/overview")
    assert (response.status_code, response.json()["status"]) == (500, 500)
    assert "private" not in response.text


@pytest.mark.parametrize("path", ["/health", "/api/v1/overview", "/graphql?query={overview{context}}"])
def test_a_store_that_is_down_is_a_503_until_it_is_back(connect, tmp_path, path):
    client = connect(tmp_path / "graph.db")
    response = client.get(path)
    assert (response.status_code, "retry-after" in response.headers) == (503, True)
    assert "graph.db" not in response.text
    assert client.get("/health/live").status_code == 200
    assert "odigraph_store_up 0.0" in client.get("/metrics").text
    shop().save(tmp_path)
    assert client.get(path).status_code == 200


def generation(number):
    sketch = Sketch()
    for job in range(20):
        sketch.job(f"mapping:G{number}_{job}", f"insert G{number}.T{job}(X) < A.HUB(X)")
    return sketch


def test_each_answer_is_from_one_graph_while_harvests_replace_it(location):
    save(generation(0), location, "2000-01-01")

    def harvests():
        for number in range(1, 4):
            save(generation(number), location, f"200{number}-01-01")

    with serving(location) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:

        def check():
            query = "{ overview { harvestedAt } jobs { items { writes { items { dataset { schema } } } } } }"
            found = client.post("graphql", json={"query": query}).json()["data"]
            number = found["overview"]["harvestedAt"][3]
            assert str(found["jobs"]).count(f"'G{number}'") == 20
            found = client.get("api/v1/impact?name=A.HUB").json()
            assert [item["name"][:2] for item in found["affected"]] == [f"G{found['harvested_at'][3]}"] * 60
            return number

        assert check() == "0"
        with ThreadPoolExecutor() as pool:
            writing = pool.submit(harvests)
            while not writing.done():
                check()
            writing.result()
        assert check() == "3"


def test_metrics_count_requests_by_route(client):
    for path in ("/api/v1/show?name=LOAD", "/api/v1/show?name=SUM", "/made/up"):
        client.get(path)
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert samples["odigraph_http_request_duration_seconds_count", "GET", "/api/v1/show", "200"] == 2
    assert samples["odigraph_http_request_duration_seconds_count", "GET", "other", "404"] == 1
    assert samples["odigraph_graph_items", "dataset"] == 8
    assert samples[("odigraph_harvest_timestamp_seconds",)] == 1767323045
