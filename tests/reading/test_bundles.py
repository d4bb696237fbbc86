"""What a loader gets, in every version of ODI, and what it never gets."""

import hashlib
import io
import re

import pytest

from odigraph_loaders.reading.cache.sealing import SealedFile, key_of
from odigraph_loaders.reading.cache.units import index_if_intact
from odigraph_loaders.redaction import mask_logged
from odigraph_loaders.repository.objects import LongText
from odigraph_loaders.repository.tables import TABLES
from tests.harvesting import Harvested
from tests.reading.exports import export, only, procedure, row

SCENARIO = row("Scen", ScenNo=1, ScenName="S", ScenVersion="001") + row("ScenTask", ScenNo=1, Nno=0, ScenTaskNo=1)
PACKAGE = row("Package", IPackage=1, PackName="P")


def piece(order, text, side="D", **fields):
    return row("ScenTxt", ScenNo=1, Nno=0, ScenTaskNo=1, OrdType=side, TxtOrd=order, Txt=text, **fields)


def test_pieces_are_joined_in_order_before_they_are_redacted(staged, tmp_path):
    pieces = [
        piece(10, "null"),
        piece(2, "fied by tiger -- is "),
        piece(0, "alter user a identi"),
        piece(0, "select 1", "C"),
    ]
    [task] = only(staged(export(tmp_path / "a.xml", *pieces, SCENARIO)), "SNP_SCEN").rows("SNP_SCEN_TASK")
    assert (task["DEF_TXT"], task["COL_TXT"]) == ("alter user a identified by REDACTED -- is null", "select 1")


def test_encrypted_text_is_flagged_and_dropped(staged, tmp_path):
    variable = row("Var", IVar=1, VarName="V", ITxtVarIn=4) + row("TxtHeader", ITxt=4, Enc=1, Txt="xyz")
    result = staged(export(tmp_path / "a.xml", SCENARIO, piece(0, "xyz", Enc=1), variable))
    [task] = only(result, "SNP_SCEN").rows("SNP_SCEN_TASK")
    assert (task["DEF_IND_ENC"], task.get("DEF_TXT")) == ("1", None)
    assert only(result, "SNP_VAR").texts == {"4": LongText("", encrypted=True)}


def test_master_design_and_run_time_texts_are_numbered_apart(staged, tmp_path):
    server = row("Connect", IConnect=1, ConName="C", ITxtJavaUrl=1) + row("Mtxt", ITxt=1, Txt="master")
    plan = row("LoadPlan", ILoadPlan=1, LoadPlanName="L", ITxtDesc=1) + row("ExpTxtHeader", ITxt=1, Txt="run time")
    result = staged(export(tmp_path / "a.xml", server, plan, procedure(1, "A", "design")))
    texts = [only(result, table).texts["1"].text for table in ("SNP_CONNECT", "SNP_TRT", "SNP_LOAD_PLAN")]
    assert texts == ["master", "design", "run time"]


def test_an_option_value_goes_with_its_user_and_is_named_from_another_file(staged, tmp_path):
    values = [
        row("UeUsed", IUeOrig=7, IInstance=3, IUserExit=n, ShortValue=value) for n, value in ((8, "T"), (9, "tiger"))
    ]
    users = row("Pop", IPop=3, PopName="Decoy") + PACKAGE + row("Step", IStep=3, IPackage=1)
    options = [row("UserExit", IUserExit=n, ITrt=1, UeName=name) for n, name in ((8, "TABLE"), (9, "PASSWORD"))]
    result = staged(
        export(tmp_path / "a.xml", *values, row("UeOrig", IUeOrig=7, SnpsTable="SNP_STEP"), users),
        export(tmp_path / "b.xml", procedure(1, "A", "x"), *options),
    )
    used = only(result, "SNP_PACKAGE").rows("SNP_UE_USED")
    assert [(value["UE_NAME"], value["SHORT_VALUE"]) for value in used] == [("TABLE", "T"), ("PASSWORD", "REDACTED")]
    assert not only(result, "SNP_POP").rows("SNP_UE_USED")


PLAN = row("LoadPlan", ILoadPlan=1, LoadPlanName="L")
MAPPING = row("Mapping", IMapping=1, Name="M")
LONG_TEXT = row("TxtHeader", ITxt=1, Txt="CANARY")
HIDING_PLACES = {
    "password field": row("Connect", IConnect=1, ConName="C", Pass="CANARY", JndiPwd="CANARY"),
    "url": row("Connect", IConnect=1, ITxtJavaUrl=1) + row("Mtxt", ITxt=1, Txt="jdbc:oracle:thin:a/CANARY@h:1:S"),
    "connect command": row("Connect", IConnect=1, OnConCmd="set role r identified by CANARY"),
    "default": row("Var", IVar=1, VarName="DB_PWD", DefV="CANARY"),
    "long default": row("Var", IVar=1, VarName="DB_PWD", ITxtVarValTxt=1) + LONG_TEXT,
    "url as a default": row("Var", IVar=1, VarName="SOURCE", DefV="ftp://a:CANARY@h/in"),
    "refresh query": row("Var", IVar=1, VarName="DB_PWD", ITxtVarIn=1)
    + row("TxtHeader", ITxt=1, Txt="select 'CANARY' from dual"),
    "option": procedure(2, "A", "x")
    + row("UserExit", IUserExit=1, ITrt=2, UeName="FTP_PASSWORD", ITxtValue=1)
    + LONG_TEXT,
    "package step": PACKAGE
    + row("Step", IStep=1, IPackage=1, StepName="Set it", IVar=4, ITxtVarValue=1)
    + row("Var", IVar=4, VarName="PWD")
    + LONG_TEXT,
    "scenario variable": SCENARIO + row("VarScen", ScenNo=1, VarName="DW.PWD", DefV="CANARY"),
    "scenario step": SCENARIO + row("ScenStep", ScenNo=1, Nno=0, VarName="DW.PWD", VarLongValue="CANARY"),
    "scenario refresh": SCENARIO
    + row("ScenStep", ScenNo=1, Nno=0, VarName="DW.PWD")
    + piece(0, "select 'CANARY' from t"),
    "load plan": PLAN + row("LpStepVar", ILoadPlan=1, ILpStep=1, VarName="DW.PWD", VarValue="CANARY"),
    "load plan case": PLAN
    + row("LpStep", ILoadPlan=1, ILpStep=1, VarName="DW.PWD")
    + row("LpStep", ILoadPlan=1, ILpStep=2, ParILpStep=1, VarValue="CANARY"),
    "schedule": row("PlanAgent", IPlanAgent=1) + row("VarPlanAgent", IPlanAgent=1, VarName="DW.PWD", VarValue="CANARY"),
    "mapping option": MAPPING + row("MapProp", IMapProp=1, IOwnerMapping=1, Name="PASSWORD", PropValue="CANARY"),
    "mapping option as an expression": MAPPING
    + row("MapProp", IMapProp=1, IOwnerMapping=1, Name="PASSWORD")
    + row("MapExpr", IMapExpr=1, IOwnerMapProp=1, Txt="CANARY", ParsedTxt="CANARY"),
    "session log": row("Session", SessNo=1, SessName="S", StartupVariables="CANARY")
    + row("SessTaskLog", SessNo=1, Nno=0, ScenTaskNo=1, DefTxt="delete from t where name = 'CANARY'"),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_no_secret_reaches_the_loaders(staged, tmp_path, place):
    control = row("Project", IProject=1, ProjectCode="CONTROL")
    repository = staged(export(tmp_path / "a.xml", HIDING_PLACES[place], control)).repository
    read = str([repository.load(head) for table in TABLES for head in repository.heads(table)])
    assert "CONTROL" in read
    assert "CANARY" not in read


def test_only_the_export_opens_what_is_staged_from_it(staged, tmp_path):
    file = export(tmp_path / "a.xml", procedure(1, "A", "load.sh scott tiger"))
    staged(file).close()
    [unit] = (tmp_path / "staging").iterdir()
    key, checksum = key_of(io.BytesIO(file.read_bytes())), hashlib.sha256(file.read_bytes()).digest()
    assert b"load.sh" not in unit.read_bytes()
    assert key.hex()[:16] not in unit.name
    assert index_if_intact(SealedFile(unit, key))
    assert index_if_intact(SealedFile(unit, checksum)) is None


def test_no_password_or_key_column_is_declared():
    assert not [
        column for table in TABLES.values() for column in table.columns if re.search("PASS|PWD|ENC_KEY", column)
    ]


@pytest.mark.parametrize(
    ("logged", "masked"),
    [
        ("insert into T_202401 values ('O''Neil', 4111111111, 12.5)", "insert into T_202401 values ('?', 0, 0)"),
        ("select \"A 100\", q'[it's]' from T group by 1", "select \"A 100\", '?' from T group by 1"),
        ("delete from T -- Ann's rows\nwhere A = 'x\ny'", "delete from T  \nwhere A = '?\n'"),
        ("execute immediate 'delete from T where A = ''x'''", "execute immediate 'delete from T where A = ''?'''"),
        ("select 'unclosed", "select '?'"),
    ],
)
def test_logged_statements_lose_their_values(logged, masked):
    assert mask_logged(logged) == masked


def test_a_secret_that_only_another_file_names_does_not_stay_in_the_cache(tmp_path):
    step = row("Step", IStep=3, IPackage=2, Nno=0, StepName="Prepare", StepType="VS", IVar=1, VarValue="hunter2-canary")
    export(tmp_path / "in/variable.xml", row("Var", IVar=1, VarName="DB_PASSWORD", VarType="G"))
    export(tmp_path / "in/package.xml", row("Package", IPackage=2, PackName="P"), step)
    for _ in range(2):
        Harvested(tmp_path, tmp_path / "in")
        kept = [path for path in tmp_path.rglob("*") if path.is_file() and path.parent.name != "in"]
        assert any(path.suffix == ".unit" for path in kept)
        assert not any(b"hunter2-canary" in path.read_bytes() for path in kept)
