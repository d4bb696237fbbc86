import tomllib

import pytest

from odigraph.config import Section
from odigraph.errors import InputError
from tests.catalogs.wiring import compared, statuses

TWO_DATABASES = "ONE:DW.A.X>ONE:DW.T.X TWO:DW.A.X>TWO:DW.U.X"


def settings(text):
    return Section(tomllib.loads(text), path="unity.")


@pytest.mark.parametrize(
    ("maps", "text", "unity"),
    [
        (["stg = C.Bronze", "DW=`c`.`gold`"], "", "bronze.raw_a.cust_id>gold.dim_t.cust_id"),
        ({"STG": "c.bronze", "DW.DIM_T": "c.x.t"}, "", "bronze.raw_a.cust_id>x.t.cust_id"),
        (["STG=c.b", "DW=c.g", "DW.DIM_T.CUST_ID=id"], "", "b.raw_a.cust_id>g.dim_t.id"),
        (["DW=c.g"], "schemas = {STG = 'c.b', DW = 'c.overridden'}", "b.raw_a.cust_id>g.dim_t.cust_id"),
        ([], "schemas.'*' = 'c.all'\ntables.'DW.DIM_*' = 'c.g.d_*'", "all.raw_a.cust_id>g.d_t.cust_id"),
        ([], "tables.'*.???_*' = 'c.*.*'\ncolumns.'*.*_ID' = '*_key'", "stg.a.cust_key>dw.t.cust_key"),
        (
            [],
            "schemas = {STG = ['c.b', 'c.s'], DW = 'c.g'}",
            "b.raw_a.cust_id>s.raw_a.cust_id s.raw_a.cust_id>g.dim_t.cust_id",
        ),
    ],
)
def test_names_map(tmp_path, maps, text, unity):
    result = compared(tmp_path, "STG.RAW_A.CUST_ID>DW.DIM_T.CUST_ID", unity, maps, settings(text))
    assert statuses(result) == {"STG.RAW_A.CUST_ID>DW.DIM_T.CUST_ID": "matched"}


def test_a_server_picks_the_database(tmp_path):
    result = compared(tmp_path, TWO_DATABASES, "g.a.x>g.t.x g.a.x>g.u.x", ["two:DW=c.g"])
    assert statuses(result) == {"DW.A.X>DW.T.X": "not_migrated", "DW.A.X>DW.U.X": "matched"}


def test_a_copy_between_two_tables_that_became_one_is_rerouted(tmp_path):
    result = compared(tmp_path, "SRC.A.X>STG.A.X STG.A.X>DW.T.X", "b.a.x>g.t.x", ["S*=c.b", "DW=c.g"])
    assert statuses(result) == {"SRC.A.X>STG.A.X": "rerouted", "STG.A.X>DW.T.X": "matched"}


def test_ignored_targets_are_counted_and_not_compared(tmp_path):
    ignoring = settings("ignore = ['*.E$_*', '*._loaded']")
    result = compared(tmp_path, "S.A.X>D.T.X S.A.X>D.E$_T.X", "s.a.x>d.t.x s.a.y>d.t._loaded", settings=ignoring)
    assert (statuses(result), result.summary.ignored) == ({"S.A.X>D.T.X": "matched"}, 1)


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ([], r"No table that ODI loads is mapped.*\n.*\n  --map DW=c.gold"),
        (["DW"], "needs an ODI name and a Unity name"),
        (["DW=c.*"], "more stars"),
        (["DWH=c.gold"], "DWH=c.gold matches nothing in the graph. Did you mean DW"),
        (["OTHER:DW=c.gold"], "matches nothing in the graph"),
        (["DW=c.nothing"], "DW=c.nothing matches nothing in the lineage.*schemas are: c.bronze, c.gold"),
        (["DW=c.gold", "STG=c.elsewhere"], "(?s)STG=c.elsewhere matches nothing in the lineage.*--map STG=c.bronze"),
        (["DW=c.gold", "DW.T.NOPE=x"], "matches no column"),
        (["DW=c.gold", "DW.T.X=a", "DW.T.X=b"], "not the only name"),
        (["STG=c.bronze"], "No table that ODI loads is mapped"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(tmp_path, maps, message):
    with pytest.raises(InputError, match=message):
        compared(tmp_path, "STG.A.X>DW.T.X", "bronze.a.x>gold.t.x", maps)


def test_a_schema_on_two_databases_needs_its_server(tmp_path):
    with pytest.raises(InputError, match="Use ONE:DW or TWO:DW"):
        compared(tmp_path, TWO_DATABASES, "g.a.x>g.t.x", ["DW=c.g"])


def test_a_rule_that_is_ahead_of_the_migration_only_warns(tmp_path):
    result = compared(tmp_path, "S.A.X>D.T.X D.T.X>M.R.X", "s.a.x>d.t.x", ["S=c.s", "D=c.d", "M=c.marts"])
    assert result.warnings == ["--map M=c.marts matches nothing in the lineage, which has no table such as c.marts.r."]
    assert result.summary.not_migrated == 1


@pytest.mark.parametrize(
    ("rule", "miswired"),
    [
        ("M.REVENUE=c.d.sales_fcat", "d.t.y>d.sales_fact.amount"),
        ("M.REVENUE=c.d.turnover", "d.t.y>d.daily_revenue.x"),
        ("M=c.marts", "d.t.y>reporting.daily_revenue.x"),
    ],
    ids=["misspelt table", "another name", "another schema and name"],
)
def test_a_mistaken_rule_cannot_pass_a_migrated_table_off_as_not_migrated(tmp_path, rule, miswired):
    with pytest.raises(InputError, match=f"{rule} matches nothing in the lineage"):
        compared(tmp_path, "S.A.X>D.T.X D.T.X>M.REVENUE.X", f"s.a.x>d.t.x {miswired}", ["S=c.s", "D=c.d", rule])


def test_suggestions_are_not_applied(tmp_path):
    flows = "S.A.X>D.T.X S.CUSTOMER.ID>D.T.ID S.CUSTOMER.NAME>D.T.NAME S.UNLIKE.P>D.T.P"
    result = compared(
        tmp_path, flows, "b.a.x>d.t.x b.customers.id>d.t.id b.customers.name>d.t.name b.z.q>d.t.p", ["D=c.d"]
    )
    assert [one.rule for one in result.suggestions] == ["S=c.b", "S.CUSTOMER=c.b.customers"]
    assert result.summary.matched == 0


def test_a_misspelt_schema_is_refused_while_others_are_migrated(tmp_path):
    with pytest.raises(InputError, match=r"M=c\.glod matches nothing in the lineage"):
        compared(tmp_path, "S.A.X>D.T.X D.T.X>M.R.X", "s.a.x>d.t.x d.t.x>gold.other.y", ["S=c.s", "D=c.d", "M=c.glod"])
