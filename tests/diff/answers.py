"""Answers made directly, so that their wording is tested without a harvest."""

from dataclasses import astuple, fields

from odigraph import ids
from odigraph.diff.answer import (
    Break,
    Dependent,
    Detail,
    Diff,
    Difference,
    DifferenceStatus,
    FlowDifference,
    Harm,
    LogicChange,
    Match,
    Reach,
    SchemaLocation,
    Spread,
    Version,
)
from odigraph.gap_reasons import Reason
from odigraph.impact import Affected, Effect
from odigraph.model import Confidence, Kind, Subtype
from odigraph.queries.entities import Entity
from odigraph.queries.gaps import GapRecord
from odigraph.register import Arrival, Holder


def thing(name, kind=Kind.DATASET, database=None):
    return Entity(ids.node_id(kind, name), kind, name, database, None)


JOB = thing("Load", Kind.PROCEDURE)


def answer(**parts):
    empty = {field.name: () for field in fields(Diff)}
    sides = {"old": Version("PROD", "Monday"), "new": Version(None, "Friday")}
    return Diff(**empty | sides | {"changed": True, "breaking": "breaks" in parts} | parts)


def differs(name, *details, status="changed", kind=Kind.DATASET, database=None):
    return Difference(
        *astuple(thing(name, kind, database)), DifferenceStatus(status), tuple(Detail(*each) for each in details)
    )


def flow(*details, status="added", subtype=Subtype.IDENTITY, job=JOB, expression=None):
    details = tuple(Detail(*each) for each in details)
    return FlowDifference(
        DifferenceStatus(status), "A.X", "B.Y", subtype, job, None, None, expression, details, "from", "to"
    )


def dependent(name="Load", step=None, line=None, owner=None, confidence=Confidence.EXACT):
    return Dependent(*astuple(thing(name, Kind.PROCEDURE)), Effect.FAILS, "reads", step, line, owner, confidence)


def affected(name, effect=Effect.STALE, kind=Kind.DATASET):
    return Affected(*astuple(thing(name, kind)), effect, 2, (), Confidence.EXACT, None, (), (), (), ())


def broken(name="STG.ORDERS", dependents=(), downstream=(), database=None):
    return Break(thing(name, database=database), Harm.REMOVED, "was removed", tuple(dependents), tuple(downstream))


def logic(*details, tables=(), owners=(), truncated=False):
    reach = Reach(tuple(map(thing, tables)), (), tuple(owners), truncated)
    return LogicChange(JOB, thing("DW.SALES"), tuple(Detail(*each) for each in details), reach)


def spread(source=None, job=None, owner=None, before=None):
    facts = owner, None, "origin", source, job, None, None, Confidence.EXACT, "held"
    return Spread("tag:personal", Holder("DW.SALES.NOTE", "table", Arrival.UNCHANGED, *facts), before)


def gap():
    return GapRecord(Kind.PROCEDURE, "Load", None, None, Reason.ENCRYPTED, "Hidden", None, None, "", False, "", "", "")


def match(*logical_schemas):
    return Match(SchemaLocation("live", "DW"), SchemaLocation("test", "DW_DEV"), logical_schemas, 2)


def of_every_kind():
    return answer(
        notes=("Mind the export.",),
        breaks=(broken(dependents=[dependent()], downstream=[affected("DW.SALES")]),),
        tagged=(spread("STG.ORDERS.NOTE", "Load"),),
        logic=(logic(("filter", None, "ID > 1"), ("load mode", "append", "merge"), tables=["T"], owners=["Ann"]),),
        matches=(match("DW"),),
        datasets=(differs("STG.ORDERS", status="removed"), differs("DW.SALES", ("keys", "ID", None))),
        flows=(flow(expression="X + 1"), flow(("expression", "X", "-X"), status="changed", job=None, expression="-X")),
        gaps=(gap(),),
    )
