"""What follows a table to another schema or server, and references to things that are gone."""

import pytest

from odigraph.diff.dangling import spells
from odigraph.diff.matching import Keys
from odigraph.model import Kind, node_from
from odigraph_service.demo.estate import Estate
from tests.diff.shop import PORTABLE_LOAD, breaks, listed, shop, stored, table, with_sandbox


def test_only_the_schemas_that_moved_are_taken_out_of_an_expression():
    assert Keys({}, {"DW"}).unqualified('dw.A + "DW".B + X.DW.C + MYDW.D') == "A + B + X.DW.C + MYDW.D"


@pytest.mark.parametrize(("text", "found"), [("call dw.tidy(1)", True), ("TIDY_UP", False), ("I$TIDY", False)])
def test_a_name_is_spelt_as_a_whole_word_in_any_case(text, found):
    assert spells(text, node_from("routine:db|DW|TIDY", Kind.ROUTINE, "DW.TIDY")) is found


def test_views_and_routines_follow_their_schema_or_their_server(tmp_path):
    def graph(name, schema, place, **options):
        code = "".join(f"create procedure {each}.TIDY as begin null; end;\n/\n" for each in (schema, "LOGS"))
        config = f'[scripts]\n"*.sql" = "{place}:{schema}"'
        return stored(tmp_path / name, with_sandbox(shop(load=None)), config, scripts=code, **options)

    answer = graph("old", "DW", "DB").diff(graph("new", "DW_DEV", "SANDBOX", context="DEV"))
    # Both are paired, and the code of one spells its schema.
    assert listed(answer.jobs) == {("changed", "DW_DEV.TIDY")}


def test_a_table_in_a_work_schema_follows_it(compared):
    old, new = Estate(), Estate()
    for estate, work in ((old, "WORK"), (new, "SCRATCH")):
        estate.schema("DW", work=work)
        kept = table("DW", "KEPT").replace('"D"', '"W"')
        shop(estate, load=PORTABLE_LOAD).procedure("Keep", f"insert into {kept} (N) values (1)", on="DW")
    answer = compared(old, new)
    assert [(each.old.schema, each.new.schema, each.logical_schemas) for each in answer.matches] == [
        ("WORK", "SCRATCH", ("DW",))
    ]
    assert not answer.changed


def test_only_a_name_that_is_wrong_in_the_other_context_is_left_behind(tmp_path):
    estate = with_sandbox(shop(), ("SRC", "STG_DEV", "DW"))
    answer = stored(tmp_path / "old", estate).diff(stored(tmp_path / "new", estate, context="DEV"))
    assert [each.reason for each in answer.breaks] == ["is now STG_DEV.ORDERS, but the old name is hard-coded"]


def test_a_removed_thing_breaks_only_the_steps_that_still_name_it(compared):
    old, new = shop(), shop()
    for estate, dropped in ((old, "#DW.SINCE"), (new, "#DW.OTHER")):
        estate.procedure("Still", "commit", "delete from DW.SALES where ID < #DW.SINCE", on="DW")
        estate.procedure("Mended", f"delete from DW.SALES where ID < {dropped}", on="DW")
    old.variable("SINCE", 1)
    [broken] = compared(old, new).breaks
    assert [(each.name, each.step) for each in broken.dependents] == [("Still", "Task 2")]


def test_a_function_removed_with_its_calls_breaks_nothing(compared):
    old = shop(total="TWICE(S.TOTAL)")
    old.function("TWICE($(n))", "2 * $(n)")
    assert not compared(old, shop(total="2 * S.TOTAL /* was TWICE */")).breaking


def test_unparsable_code_that_no_longer_names_a_removed_table_is_not_hurt(compared):
    old, new = shop(load="frobnicate ((( STG.ORDERS"), shop(load="frobnicate ((( STG.OTHER", orders=None)
    assert breaks(compared(old, new)) == {}


def test_other_parameters_are_found_among_other_unknown_calls(tmp_path):
    def graph(name, parameters):
        estate = shop(load="begin DW.P; DW.Q; end;")
        estate.procedure("Other", "begin DW.HIDDEN.RUN; end;", on="DW")
        code = "".join(f"create procedure DW.{each} is begin null; end;\n/\n" for each in (f"P {parameters}", "Q"))
        return stored(tmp_path / name, estate, scripts=code)

    assert breaks(graph("old", "").diff(graph("new", "(n number)"))) == {("retyped", "DW.P"): {"Load": "fails"}}


def test_a_lost_private_synonym_does_not_explain_its_name_in_another_schema(tmp_path):
    def graph(name, source, script):
        return stored(tmp_path / name, shop(load=f"insert into DW.SALES (ID) select ID from {source}"), scripts=script)

    old = graph("old", "FEED", "create synonym DW.FEED for STG.ORDERS;")
    assert ("removed", "STG.FEED") not in breaks(old.diff(graph("new", "STG.FEED", "commit;")))
