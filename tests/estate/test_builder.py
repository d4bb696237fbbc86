from datetime import datetime

import pytest
from lxml import etree

from odigraph_service.demo.estate import Estate, Typed


def rows(path, kind):
    objects = etree.parse(path).getroot().iter("Object")
    chosen = (row for row in objects if row.get("class") == f"com.sunopsis.dwg.dbobj.Snp{kind}")
    return [{field.get("name"): field.text for field in row if field.text != "null"} for row in chosen]


def small(**settings):
    estate = Estate(**settings)
    orders, sales = (
        estate.table("STG.ORDERS", "ID NUMBER(10,2) NOT NULL, AMOUNT"),
        estate.table("DW.SALES", "ID, TOTAL"),
    )
    mapping = estate.mapping("Load")
    expressions = {"ID": Typed("O.ID"), "TOTAL": "O.AMOUNT || 'O.ID' || O.ID"}
    mapping.target(sales, mapping.source(orders, "O"), expressions)
    return estate


def test_references_are_resolved_outside_strings_and_typed_text(tmp_path):
    path = small().write(tmp_path / "all.xml")
    attributes = {row["IMapAttr"]: row["Name"] for row in rows(path, "MapAttr")}
    assert [row.get("ParsedTxt") for row in rows(path, "MapExpr")] == [None, "@{R0} || 'O.ID' || @{R1}"]
    links = [(row["RefKey"], attributes[row["IRefMapAttr"]]) for row in rows(path, "MapExprRef")]
    assert links == [("R0", "AMOUNT"), ("R1", "ID")]


def test_a_column_is_read_from_its_definition(tmp_path):
    column = rows(small().write(tmp_path / "all.xml"), "Col")[0]
    fields = ("ColName", "SourceDt", "Longc", "Scalec", "ColMandatory")
    assert [column[field] for field in fields] == ["ID", "NUMBER", "10", "2", "1"]


def test_null_has_both_of_odis_forms(tmp_path):
    text = small().write(tmp_path / "all.xml").read_text("iso-8859-1")
    assert 'type="java.lang.String">null</Field>' in text
    assert 'type="com.sunopsis.sql.DbInt"><![CDATA[null]]></Field>' in text


def test_offset_changes_numbers_and_seed_changes_global_ids(tmp_path):
    def first_table(**settings):
        table = rows(small(**settings).write(tmp_path / "all.xml"), "Table")[0]
        return table["ITable"], table["GlobalId"]

    number, guid = first_table()
    assert first_table(offset=500) == ("501", guid)
    assert first_table(seed=1)[0] == number
    assert first_table(seed=1)[1] != guid


def test_the_same_description_gives_the_same_bytes(tmp_path):
    assert small().write(tmp_path / "a.xml").read_bytes() == small().write(tmp_path / "b.xml").read_bytes()


def test_a_file_names_what_it_refers_to_in_other_files(tmp_path):
    folder = small().write(tmp_path / "files")
    [mapping], [own_folder] = folder.glob("MAP_*"), folder.glob("FOLD_*")
    [reference] = [row for row in rows(mapping, "FKXRef") if row["RefKey"] == "SNP_FOLDER.1"]
    assert reference["RefObjGlobalId"] == rows(own_folder, "Folder")[0]["GlobalId"]
    assert reference["RefObjFQName"] == "DW.Loads"


@pytest.mark.parametrize("text", ["a ]]> b", "caf\u00e9 \u20ac \U0001f331", "<Object>&amp;</Object>"])
@pytest.mark.parametrize(("version", "kind"), [(10, "Txt"), (11, "TxtHeader"), (12, "TxtHeader")])
def test_any_text_survives(tmp_path, text, version, kind):
    estate = Estate(version)
    estate.procedure("P", text)
    assert [row["Txt"] for row in rows(estate.write(tmp_path / "all.xml"), kind)] == [text]


def test_10g_scenario_text_comes_in_pieces(tmp_path):
    estate = Estate(10)
    estate.scenario("S").task("x" * 600)
    assert [len(row["Txt"]) for row in rows(estate.write(tmp_path / "all.xml"), "ScenTxt")] == [250, 250, 100]


def test_generation_applies_options(tmp_path):
    estate = Estate()
    procedure = estate.procedure(
        "P", 'delete from <%=odiRef.getOption("TABLE")%>', options={"TABLE": "A", "DROP": False}
    )
    procedure.task("drop table B", when="DROP")
    package = estate.package("K")
    package.step(procedure, options={"TABLE": "C"})
    estate.scenario(package)
    assert [row["DefTxt"] for row in rows(estate.write(tmp_path / "all.xml"), "ScenTask")] == ["delete from C"]


def test_a_mapping_that_is_not_one_select_is_not_generated():
    estate = Estate()
    mapping = estate.mapping("M")
    mapping.target(estate.table("S.B", "X"), mapping.sort(mapping.source(estate.table("S.A", "X")), "A.X"))
    with pytest.raises(ValueError, match="not a single SELECT"):
        estate.scenario(mapping)


def test_any_row_can_be_added(tmp_path):
    estate = Estate()
    estate.add("VarData", VarName="DW.DAY", VarD=datetime(2024, 2, 3))
    assert rows(estate.write(tmp_path / "all.xml"), "VarData") == [
        {"VarName": "DW.DAY", "VarD": "2024-02-03 00:00:00.0"}
    ]
