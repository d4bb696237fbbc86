"""Tags, and where their data ends up."""

import pytest

import odigraph
from odigraph.config import Config, Consumer, DeclaredFlow, load_config
from odigraph.errors import InputError, NameLookupError
from odigraph_service.demo.estate import Estate
from tests.command_line import output_of

REPORTS = (
    Consumer("Newsletter", ("DW.COPY.V",), "application", "Marketing"),
    Consumer("Whole table", ("DW.TOTALS",)),
    Consumer("Other column", ("DW.COPY.ID",)),
)


@pytest.fixture
def graph(harvested):
    def run(*commands, tags=("*.MAIL*",), **settings):
        estate = Estate()
        estate.table("STG.PEOPLE", "ID, MAIL, TOWN")
        estate.table("STG.MAILS", "ID")
        for name in ("COPY", "LOWERED", "TOTALS", "FILTERED", "LAST"):
            estate.table(f"DW.{name}", "ID, V")
        estate.procedure("Load", *commands or ["commit"], on="DW")
        config = Config(tags={"personal": tags}, consumers=REPORTS, owners={"DW.*": "Warehouse"}, **settings)
        return odigraph.open(harvested(estate, config=config).location)

    return run


def arrivals(graph):
    return {holder.name: holder.arrives for holder in graph.lineage("tag:personal", "downstream").holders}


def test_the_register_says_how_the_data_arrives(graph):
    assert arrivals(
        graph(
            "insert into dw.copy select id, mail from stg.people",
            "insert into dw.lowered select case when v like '%.org' then 1 end, lower(v) from dw.copy",
            "insert into dw.totals select count(v), max(id) from dw.lowered",
            "insert into dw.filtered select id, town from stg.people where mail is null",
        )
    ) == {
        "STG.PEOPLE.MAIL": "tagged",
        "DW.COPY.V": "unchanged",
        "Newsletter": "unchanged",
        "DW.LOWERED.ID": "transformed",
        "DW.LOWERED.V": "transformed",
        "DW.TOTALS.ID": "aggregated",
        "DW.TOTALS.V": "aggregated",
        "Whole table": "aggregated",
    }


def test_a_longer_way_that_keeps_the_value_outranks_a_short_one_that_changes_it(graph):
    found = graph(
        "insert into dw.lowered (v) select lower(mail) from stg.people",
        "insert into dw.copy (v) select mail from stg.people",
        "insert into dw.lowered (v) select v from dw.copy",
        "insert into dw.last (v) select v from dw.lowered",
    )
    [last] = [holder for holder in found.lineage("tag:personal", "downstream").holders if holder.name == "DW.LAST.V"]
    assert (last.arrives, last.origin, last.source) == ("unchanged", "STG.PEOPLE.MAIL", "DW.LOWERED.V")
    assert (last.job, last.owner) == ("Load", "Warehouse")


def test_a_file_is_named_by_its_path(graph):
    found = graph(declared_flows=(DeclaredFlow("STG.PEOPLE.MAIL", "/out/mails.csv.MAIL"),))
    assert "/out/mails.csv.MAIL" in arrivals(found)


def test_a_flow_of_unknown_columns_may_carry_it_on(graph):
    found = graph(
        "insert into dw.last (v) select v from dw.filtered", declared_flows=(DeclaredFlow("STG.PEOPLE", "DW.FILTERED"),)
    )
    assert arrivals(found) == {"STG.PEOPLE.MAIL": "tagged", "DW.FILTERED": "unknown", "DW.LAST.V": "unknown"}


def test_code_that_could_not_be_traced_is_listed(graph):
    [gap] = graph("begin send_out('stg.people'); end;").lineage("tag:personal", "downstream").gaps
    assert gap.job == "Load"


@pytest.mark.parametrize(
    ("pattern", "columns"),
    [
        ("*.mail*", {"MAIL"}),
        ("MAIL", {"MAIL"}),
        ("*AI*", {"MAIL"}),
        ("PEOPLE.*", {"ID", "MAIL", "TOWN"}),
        ("stg.people", {"ID", "MAIL", "TOWN"}),
    ],
)
def test_a_patterns_last_part_names_the_column(graph, pattern, columns):
    found = graph(tags=(pattern,))
    assert set(arrivals(found)) == {f"STG.PEOPLE.{column}" for column in columns}
    assert found.show("STG.PEOPLE.MAIL").attributes["tags"] == ["personal"]


def test_patterns_that_match_nothing_are_named(graph):
    assert graph(tags=("*.MAIL", "*.PHONE")).lineage("tag:personal", "downstream").unmatched == ("*.PHONE",)
    with pytest.raises(InputError, match=r"marks no column: none matches \*\.PHONE"):
        graph(tags=("*.PHONE",)).lineage("tag:personal")


def test_an_unknown_tag_gets_the_known_ones(graph):
    with pytest.raises(NameLookupError) as raised:
        graph().lineage("tag:private")
    assert raised.value.candidates == ("tag:personal",)


def test_lineage_takes_several_names_and_ends_at_consumers(graph):
    found = graph("insert into dw.copy select id, mail from stg.people")
    answer = found.lineage(["STG.PEOPLE.ID", "DW.TOTALS.V"], "downstream")
    assert {node.name: node.distance for node in answer.nodes if node.distance} == {
        "DW.COPY.ID": 1,
        "Whole table": 1,
        "Other column": 2,
    }
    assert {node.name for node in found.lineage("STG.PEOPLE").nodes if node.kind == "consumer"} == {
        "Newsletter",
        "Other column",
    }


@pytest.mark.parametrize("output", ["text", "csv", "json", "mermaid"])
def test_every_format_names_the_report(graph, capsys, output):
    store = graph("insert into dw.copy select id, mail from stg.people").store.location
    printed = output_of(capsys, "lineage", "TAG:Personal", "--downstream", "--format", output, "--store", store).out
    assert "Newsletter" in printed
    assert "Other column" not in printed


def test_tags_are_read_in_any_case_and_need_patterns(tmp_path):
    path = tmp_path / "odigraph.toml"
    path.write_text('[tags]\nPersonal = "*.MAIL"\npersonal = [" *.PHONE"]\n')
    assert load_config(path).tags == {"personal": ("*.MAIL", "*.PHONE")}
    path.write_text("[tags]\npersonal = []\n")
    with pytest.raises(InputError, match=r"tags\.personal must list patterns"):
        load_config(path)
