"""Changes one field of an export at a time, in every object that has it, and asks whether `diff` notices.

python -m tests.diff.every_field [Step.KoRetry ...]      on a 12c and an 11g estate
"""

import copy
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree

import odigraph
from odigraph.errors import OdigraphError
from odigraph_service.demo.estate import Estate, schedule
from tests.harvesting import Harvested

NO_BEARING = re.compile(
    "|".join(
        [
            # Who changed it and when, and ODI's own bookkeeping.
            r".*\.(First|Last|VLast)(Date|User)|.*\.(GlobalId|ExtVersion|IntVersion|IndChange|Rep(Guid|Version))",
            # Numbers and names by which rows refer to each other. Changing one breaks the file, and not a job.
            r".*\.(I[A-Z]\w*|\w+ITxt|\w*Guid|\w*No|Nno|SeqId|ParILpStep|FkType|SnpsTable|TxtOrd|RefKey|OrdType)",
            r"FKXRef\..*|MapRef\..*|Join\.PkIMod|LineTrtUe\.OrdTrt|LpVar\.VarName|Var\.VarType|Mtxt\.FullTxt",
            # Labels, and copies of names that a number decides.
            r"(Connect\.Con|Model\.Mod|Project\.Project|Techno\.Techno|Ufunc\.Group|Pschema\.Ext|DataSet\.Ds)Name",
            r"(ExecUnit|ExecUnitGrp|MapConn|MapCp|PhyNode)\.Name|SrcSet\.SrcSetName|SubModel\..*|Context\.Context.*",
            r"Table\.Table(Name|Alias)|Join\.PkTableName|JoinCol\.PkColName|Model\.TechIntName|Pschema\.PschemaType",
            r"(Pop|SourceTab|ScenStep)\.(LschemaName|ModCode|TableName|ResName|GenInfo)|ScenTask\.Task(Name\d|Type)",
            # What ODI Studio keeps for its own editors, or works out from other fields.
            r".*\.(IsHidden|IndShow|IsFrozen|IsParsed|IsValid|TextOnly|PropOrder|PropType|AttrType|Cardinality)",
            r".*\.(MetadataVersion|PushedByHint|NodeType|RevType|IndDb|SortPos|CpOrder|TabOrd|OptCtxCode)",
            r"UserExit\.Position|PopCol\.Pos|ScenTask\.OrdTrt",
            # Not compared, as the manual says: how ODI connects, how it names work tables, and a start's seconds.
            r"Connect\.(ConnectType|IndJndi|JavaDriver|On\w+Commit)|Context\.DefCont|PlanAgent\.SSecond",
            r"Pschema\.(\w+Prf\w+|WschemaName|DefConPschema)|.*ObjPattern",
        ]
    )
)
OTHER_TEXTS = {"0": "1", "1": "0", "true": "false", "false": "true", "Y": "N", "N": "Y"}
OTHER_CHOICES = {
    "Cond.CondType": "F",
    "LpStep.ExceptBehavior": "I",
    "PlanAgent.StatPlan": "D",
    "Sequence.Incr": "5",
    "Table.FileFormat": "F",
    "Table.TableType": "V",
    "VarScen.VarDatatype": "N",
}


def estate(version):
    """A little of everything."""
    made = Estate(version)
    orders = made.table("SRC.ORDERS", "ID NUMBER(10) NOT NULL, SHOP NUMBER(4), NOTE VARCHAR2(20)", key="ID")
    shops = made.table("SRC.SHOPS", "SHOP NUMBER(4), NAME VARCHAR2(20)", key="SHOP, NAME")
    sales = made.table("DW.SALES", "ID NUMBER(10), NAME VARCHAR2(20)", key="ID")
    orders.references("SHOP, NOTE", shops)
    sales.condition("POSITIVE", "ID > 0")
    made.files("IN", "/in").table("RATES", "DAY STRING(8), RATE NUMERIC(5)", resource="rates.csv")
    since = made.variable("SINCE", "7", query="select max(ID) from DW.SALES", on="DW")
    made.sequence("KEYS", on="DW", native="KEYS_SEQ")
    made.function("TIDY($(x))", "trim($(x))")
    if version == 12:
        load = made.mapping("Load")
        joined = load.join(load.source(orders, "O"), load.source(shops, "S"), "O.SHOP = S.SHOP")
        grouped = load.aggregate(load.filter(joined, "O.ID > #SINCE"), {"ID": "max(O.ID)", "NAME": "S.NAME"}, "A")
        load.target(sales, grouped, {"ID": "A.ID", "NAME": "TIDY(A.NAME)"})
        load.design(ikm="IKM Oracle Incremental Update", options={"TRUNCATE_TARGET_TABLE": True})
    else:
        load = made.interface("Load", sales)
        load.source(orders, "O")
        load.source(shops, "S")
        load.join("O.SHOP = S.SHOP").filter("O.ID > #SINCE").map({"ID": "O.ID", "NAME": "TIDY(S.NAME)"})
        rest = made.interface("Rest", sales)
        rest.source(shops, "S")
        rest.map({"ID": "S.SHOP"}).dataset("MINUS").source(orders, "O")
        rest.map({"ID": "O.ID"})
        load.kms(made.km("IKM Append", {"TRUNCATE": False}).task("commit"), options={"TRUNCATE": True})
    copying = made.procedure("Copy", options={"ALL": True, "TAG": "7"})
    copying.task(
        "insert into DW.SALES values (:ID, :NOTE)", "DW", source="select ID, NOTE from ORDERS", source_on="SRC"
    )
    copying.task('update DW.SALES set NAME = <%=odiRef.getOption("TAG")%>', "DW", when="ALL")
    package = made.package("Night", since, load)
    package.step(copying, options={"TAG": "8"})
    package.assign(since, "9")
    package.evaluate(since, ">", "3").ko(package.steps[0])
    package.step("OdiSleep -DELAY=1")
    scenario = made.scenario(package)
    plan = made.load_plan("PLAN")
    plan.root.parallel(scenario).on_error(plan.exception("Tell", scenario))
    plan.root.run(scenario).assign(since)
    plan.root.case(since).when("=", "1", scenario).steps[0].assign(since, "5")
    schedule(plan, "01:30")
    return made


class Export:
    def __init__(self, version, folder):
        self._folder = folder
        path = estate(version).write(folder / "old.xml")
        self._tree = etree.parse(path)
        (folder / "old").mkdir()
        self._old = odigraph.open(Harvested(folder / "old", path).location)

    def fields(self):
        """Those that have a value, and the run settings even where they have none."""
        named = {name for name, field in _fields(self._tree) if field.text != "null" or is_run_setting(name)}
        return sorted(name for name in named if not NO_BEARING.fullmatch(name))

    def notices(self, wanted):
        tree = copy.deepcopy(self._tree)
        for name, field in _fields(tree):
            if name == wanted and (field.text != "null" or is_run_setting(name)):
                field.text = etree.CDATA(OTHER_CHOICES.get(name) or _changed(field))
        with TemporaryDirectory(dir=self._folder) as folder:
            tree.write(path := Path(folder, "new.xml"))
            try:
                answer = self._old.diff(odigraph.open(Harvested(Path(folder), path).location))
            except OdigraphError:
                return True  # The harvest refuses it, so it cannot pass a gate either.
        return answer.changed or bool(answer.matches)


def is_run_setting(name):
    return bool(re.search(r"Commit|Isol|PlanComp|ExitCode|Retry|MaxErr|MaxCec|Timeout|Priority|IndUd|Esc", name))


def _fields(tree):
    for holder in tree.iter("Object"):
        kind = holder.get("class").rpartition(".")[2].removeprefix("Snp")
        yield from ((f"{kind}.{field.get('name')}", field) for field in holder.iter("Field"))


def _changed(field):
    text = field.text or ""
    if text == "null":
        return "2"
    if field.get("name") in ("Pos", "OrdTrt", "DsOrder"):
        return str(1000 - int(text))
    if text in OTHER_TEXTS:
        return OTHER_TEXTS[text]
    return str(int(text) + 1) if text.isdigit() else "X" if len(text) < 3 else f"{text}2"


def main():
    missed = []
    for version in (12, 11):
        with TemporaryDirectory() as folder:
            export = Export(version, Path(folder))
            fields = [name for name in export.fields() if name in sys.argv or not sys.argv[1:]]
            missed += (own := [name for name in fields if not export.notices(name)])
            print(f"{version}: {len(fields) - len(own)} of {len(fields)} fields", *own, flush=True)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
