"""A small estate that the tests change in one way at a time: SRC.ORDERS → STG.ORDERS → DW.SALES → DW.TOTALS."""

import odigraph
from odigraph.config import load_config
from odigraph_service.demo.estate import Estate
from tests.harvesting import Harvested

ORDERS = "ID NUMBER(10), AMOUNT NUMBER(8,2), NOTE VARCHAR2(20)"
LOAD = "insert into DW.SALES (ID, TOTAL, NOTE) select o.ID, o.AMOUNT, o.NOTE from STG.ORDERS o"
SALES = "ID NUMBER(10), TOTAL NUMBER(8,2), NOTE VARCHAR2(20)"


def table(schema, name):
    return f'<%=odiRef.getObjectName("L", "{name}", "{schema}", "D")%>'


PORTABLE_LOAD = LOAD.replace("DW.SALES", table("DW", "SALES")).replace("STG.ORDERS", table("STG", "ORDERS"))


def shop(estate=None, *, orders=ORDERS, sales=SALES, load=LOAD, staged="ID AMOUNT NOTE", total="SUM(S.TOTAL)"):
    """None leaves out the model of STG.ORDERS, the procedure, or the mapping that stages the orders."""
    estate = estate or Estate()
    source = estate.table("SRC.ORDERS", ORDERS)
    estate.table("STG.OTHER", "K")
    staging = estate.table("STG.ORDERS", orders) if orders else None
    facts, totals = estate.table("DW.SALES", sales), estate.table("DW.TOTALS", "TOTAL NUMBER")
    if staging and staged:
        stage = estate.mapping("Stage")
        stage.target(staging, stage.source(source, "O"), {c: f"O.{c}" for c in staged.split() if c in staging.columns})
    if load:
        estate.procedure("Load", load, on="DW")
    summary = estate.mapping("Sum")
    summary.target(totals, summary.source(facts, "S"), {"TOTAL": total})
    return estate


def design(estate, name):
    return next(row for row in estate.ledger.objects if row.name == name and row.kind in ("Trt", "Mapping"))


def with_sandbox(estate, schemas=("SRC_DEV", "STG_DEV", "DW_DEV")):
    for logical, physical in zip(("SRC", "STG", "DW"), schemas, strict=True):
        estate.context("DEV").map(logical, estate.server("SANDBOX").schema(physical))
    return estate


def stored(folder, estate, config=None, *, without=(), name="export.xml", scripts=None, **options):
    folder.mkdir(exist_ok=True)
    inputs = [estate.write(folder / name, without=set(without))]
    if scripts:
        inputs.append(folder / "code.sql")
        inputs[-1].write_text(scripts)
    (folder / "odigraph.toml").write_text(config or "")
    return odigraph.open(Harvested(folder, *inputs, config=load_config(folder / "odigraph.toml"), **options).location)


def listed(differences):
    return {(each.status.value, each.label) for each in differences}


def flows(answer):
    return {(flow.status.value, flow.source, flow.target) for flow in answer.flows}


def breaks(answer):
    """(harm, subject) → {dependent: effect}"""
    return {
        (each.harm.value, each.subject.label): {one.label: one.effect.value for one in each.dependents}
        for each in answer.breaks
    }
