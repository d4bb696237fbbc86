"""A value is readable if it has a use and every use is harmless."""

import pytest

from odigraph_loaders.redaction import redact
from odigraph_service.demo.estate import Estate

WORD = "Northern"
COMPARED = "delete from s.a where v = '#DW.X'"


@pytest.fixture
def estate():
    estate = Estate()
    estate.table("S.A", "K, V")
    return estate


def is_readable(graph):
    stored = repr((graph.nodes, graph.edges, graph.flows))
    assert (WORD in stored) != ("WITHHELD" in stored or "REDACTED" in stored)
    return WORD in stored


@pytest.mark.parametrize(
    "code",
    [
        COMPARED,
        "insert into s.a (k, v) values (1, upper(:X))",
        "update s.a set v = nvl(v, '#X_2024') -- once sent with portal('#X')",
        "select k from s.a where k in (select k from s.a where v like '#DW.X%')",
        "begin if 1 = 1 then delete from s.a where v in ('a', '#DW.X'); end if; end;",
        """delete from <%=odiRef.getObjectName("L", "A", "D")%> where v = '#DW.X'""",
    ],
)
def test_what_sql_only_compares_or_stores(estate, harvested, code):
    estate.variable("X", WORD)
    estate.scenario(estate.procedure("Load", code, on="S"))
    assert is_readable(harvested(estate))


@pytest.mark.parametrize(
    ("code", "technology"),
    [
        ("delete from s.a where v = portal('#DW.X')", None),
        ("delete from s.a where v = upper(vault.trim('#DW.X'))", None),
        ("delete from s.a where v = portal(upper('#DW.X'))", None),
        ("delete from logins where pwd = '#DW.X'", None),
        ("update settings set v = '#DW.X' where k = 'FTP_PASSWORD'", None),
        ("select '#DW.X' p from s.a", None),
        ("select k from s.a union select (select '#DW.X' from dual) from dual", None),
        ("declare p long := '#DW.X'; begin delete from s.a; end;", None),
        ("begin delete from s.a; portal(:X); end;", None),
        ("begin for r in (select k from s.a) loop p := '#DW.X'; end loop; end;", None),
        ("begin execute immediate 'delete from s.a where v = ''#DW.X'''; end;", None),
        ('delete from s.a where v = <$=Vault.open("#DW.X")$>', None),
        ("/opt/load.sh scott #DW.X", "OPERATING_SYSTEM"),
        ('portal.open("#X")', "JYTHON"),
        ("OdiStartScen -SCEN_NAME=ABSENT -DW.Y=#DW.X", "SUNOPSIS_API"),
    ],
)
def test_one_other_use_masks_it(estate, harvested, code, technology):
    estate.variable("X", WORD)
    estate.procedure("Load", COMPARED, on="S").task(code, "S", technology=technology)
    assert not is_readable(harvested(estate))


@pytest.mark.parametrize(("name", "code"), [("X", "commit"), ("X_PWD", "delete from s.a where v = '#X_PWD'")])
def test_without_a_use_or_with_a_secrets_name(estate, harvested, name, code):
    estate.variable(name, WORD)
    estate.procedure("Load", code, on="S")
    assert not is_readable(harvested(estate))


@pytest.mark.parametrize(("code", "readable"), [("delete from s.a where v = '{}'", True), ("call portal('{}')", False)])
@pytest.mark.parametrize("way", ["assigned", "started", "option", "through a variable", "through an option"])
def test_a_value_is_judged_where_it_arrives(estate, harvested, way, code, readable):
    x, package = estate.variable("X"), estate.package("Night")
    if "through" in way:
        estate.variable("FIRST", WORD)
    value = "#DW.FIRST" if "through" in way else WORD
    if "option" in way:
        load = estate.procedure("Load", code.format('<%=odiRef.getOption("O")%>'), on="S", options={"O": ""})
        package.step(load, options={"O": value})
    elif way == "started":
        package.step(estate.scenario("LOAD").task(code.format("#DW.X"), "S").start(f"-DW.X={value}"))
    else:
        package.assign(x, value)
        package.step(estate.procedure("Load", code.format("#DW.X"), on="S"))
    graph = harvested(estate)
    assert (WORD in repr((graph.nodes, graph.edges, graph.flows))) == readable


def test_a_withheld_option_leaves_the_sql_that_it_is_pasted_into(estate, harvested):
    insert = "insert into s.a (k) select portal(k, '{}') from s.a"
    estate.procedure("Load", insert.format('<%=odiRef.getOption("O")%>'), on="S", options={"O": WORD})
    estate.scenario("LOAD").task(insert.format(WORD), "S")
    assert not is_readable(harvested(estate))


@pytest.mark.parametrize(
    ("code", "readable"),
    [
        ("insert into s.logins values (1, '#DW.X')", False),
        ("""insert into <%=odiRef.getObjectName("L", "LOGINS", "D")%> select k, '#DW.X' from s.a""", False),
        ("insert into s.logins (who) values ('#DW.X')", True),
        ("insert into s.a values (1, '#DW.X')", True),
    ],
)
def test_a_password_column_can_be_filled_by_position(estate, harvested, code, readable):
    estate.table("S.LOGINS", "WHO, PASSWORD")
    estate.variable("X", WORD)
    estate.procedure("Load", code, on="S")
    assert is_readable(harvested(estate)) == readable


@pytest.mark.parametrize(
    "text",
    [
        "insert into logins (who, password) select nvl(k, 'none'), '{}' from a where v = 'x'; select 1, 'y' from b",
        "insert into logins (password, who) select '{}', 'etl'; select 'y'",
        "update logins set password = nvl(password, '{}')",
        "select 1 from logins where password in ('{0}', '{0}') and who in ('etl')",
        "sftp etl:{}@files.example.com",
    ],
)
def test_a_literal_that_its_place_shows_to_be_a_password(text):
    assert redact(text.format("Tulipwood7")) == text.format("REDACTED")


@pytest.mark.parametrize("strings", [f"q'[it's {WORD}]'", f"q'[it's]', '{WORD}'"])
def test_a_known_password_leaves_oracles_other_strings(estate, harvested, strings):
    estate.variable("DB_PASSWORD", WORD)
    estate.procedure("Load", f"insert into s.a (k) select f({strings}) from s.a", on="S")
    assert not is_readable(harvested(estate))


@pytest.mark.parametrize(("condition", "readable"), [("A.V = '#DW.X'", True), ("PORTAL('#DW.X') = 1", False)])
def test_in_a_mapping(estate, harvested, condition, readable):
    estate.variable("X", WORD)
    mapping = estate.mapping("Load")
    rows = mapping.filter(mapping.source(estate.table("S.B", "K, V"), "A"), condition)
    mapping.target(estate.table("S.C", "K, V"), rows, by_name=True)
    assert is_readable(harvested(estate)) == readable


def test_a_known_password_leaves_the_stored_formulas(estate, harvested):
    estate.variable("DB_PASSWORD", "Tulipwood7")
    estate.procedure(
        "Load", "insert into s.a (k) select portal(k, 'Tulipwood7') from s.a where v != 'Tulipwood7'", on="S"
    )
    mapping = estate.mapping("Map")
    mapping.target(
        estate.table("S.C", "K"), mapping.source(estate.table("S.B", "K"), "B"), {"K": "F(B.K, 'Tulipwood7')"}
    )
    graph = harvested(estate)
    assert any("REDACTED" in (node.logic or "") for node in graph.nodes.values() if node.kind == "step")
    assert "Tulipwood7" not in repr((graph.nodes, graph.flows))


@pytest.mark.parametrize(
    ("url", "left"),
    [
        ("https://hooks.zapier.com/hooks/catch/12/abc/", "https://hooks.zapier.com/REDACTED"),
        ("https://ping.example.com/v1/a81Kd0x9Qp2LmZ7c4Ty6Ue/done", "https://ping.example.com/v1/REDACTED/done"),
        ("https://data.example.com/daily_orders_2024_v2_final/a.csv", None),
        ("https://example.com/hookah/prices.csv", None),
    ],
)
def test_a_token_in_a_urls_path(url, left):
    assert redact(f"curl {url}") == f"curl {left or url}"
