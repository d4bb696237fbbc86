import tomllib

import pytest

from odigraph.assessment.settings import read_settings
from odigraph.config import Section
from odigraph.errors import InputError
from odigraph_service.reports.assessment_page import assessment_page
from odigraph_service.reports.summary import headlines
from tests.assessment.views import LOGS, factors, named, runs
from tests.graphs import Sketch, step

ORACLE_KM = {"harvested": True, "description": "AUTHOR: Oracle", "created": "2020-01-01 10:00:00"}


def hard_estate():
    sketch = Sketch()
    sketch.node("km:Ours", harvested=True, description="AUTHOR: Ann", tasks=30, type="IKM")
    sketch.dataset("S.J$A")
    sketch.dataset("S.E$_T", error_table=True)
    query = step("insert S.T < S.J$A S.B S.C S.D S.E$_T; use km:Ours", sql="select a from b connect by a = prior b")
    sketch.job("procedure:Hard", query, *["select S.B"] * 25)
    sketch.gap("procedure:Hard", "dynamic_sql")
    sketch.node(next(id_ for id_ in sketch.nodes if id_.startswith("gap")), step="step:procedure:Hard|1")
    sketch.job("mapping:Middling", "insert S.U < S.B S.C; use variable:DAY", components={"X": 10}, flow_control=True)
    sketch.job("procedure:Easy", "insert S.V < S.B")
    return sketch


def test_without_a_translator_the_result_says_that_sql_was_not_assessed(assessed):
    def said(assessment):
        hard = named(assessment.units, "Hard")
        return (
            any("portability was not assessed" in sentence for sentence in headlines(assessment)),
            "Not assessed" in [factor.facts for factor in hard.complexity.factors],
            "It was not assessed." in assessment_page(assessment),
            not hard.statements,
        )

    assert all(said(assessed(hard_estate(), translate=None)))
    assert not any(said(assessed(hard_estate())))


def test_each_factor_is_scored(assessed):
    units = assessed(hard_estate()).units
    hard, middling, easy = (named(units, name) for name in ("Hard", "Middling", "Easy"))
    assert (set(factors(hard.complexity).values()), hard.complexity.value) == ({3}, 10)
    assert (set(factors(easy.complexity).values()), easy.complexity.value) == ({1}, 3.3)
    assert list(factors(middling.complexity).values()) == [2, 2, 1, 1, 1, 2, 2]
    assert (hard.readiness, hard.risks) == ("MANUAL_REVIEW_REQUIRED", ("custom_km", "oracle_sql", "gaps"))


def test_weights_change_the_mean(assessed):
    middling = named(assessed(hard_estate(), weights={"components": 4, "cdc": 0}).units, "Middling")
    assert middling.complexity.value == round((4 * 2 + 2 + 1 + 1 + 2 + 2) / 9 / 3 * 10, 1)


@pytest.mark.parametrize(
    ("technologies", "readiness"),
    [
        (["ORACLE", "FILE", "MICROSOFT_SQL_SERVER"], "AUTOMATION_CANDIDATE"),
        (["ORACLE", "IBM_DB2_400"], "CUSTOM_CONNECTOR_NEEDED"),
        (["ORACLE", "TERADATA"], "STANDARD_MIGRATION"),
        ([None], "STANDARD_MIGRATION"),
    ],
)
def test_readiness_follows_the_sources(assessed, technologies, readiness):
    sketch = Sketch()
    for number, technology in enumerate(technologies):
        sketch.dataset(f"S.T{number}", technology=technology)
    sketch.job("procedure:Load", "insert DW.A < " + " ".join(f"S.T{n}" for n in range(len(technologies))))
    assert assessed(sketch).units[0].readiness == readiness


def test_slas_and_consumers_reach_upstream(assessed):
    sketch = Sketch()
    sketch.job("scenario:STAGE|1", "insert STG.A < SRC.A", runs=runs(900))
    sketch.job("scenario:MART|1", "insert MART.M < STG.A", runs=runs(90))
    sketch.job("scenario:SIDE|1", "insert DW.S < STG.A", runs=runs(3))
    for name in ("Board", "Tax"):
        sketch.edge("reads", sketch.node(f"consumer:{name}"), sketch.dataset("MART.M"))
    units = assessed(sketch, logs=LOGS, slas={"mart.*": 2}).units
    assert {unit.name: (*factors(unit.criticality).values(), unit.criticality.level) for unit in units} == {
        "STAGE": (3, 3, 3, "high"),
        "MART": (2, 3, 3, "high"),
        "SIDE": (1, 1, None, "low"),
    }


@pytest.mark.parametrize(
    ("name", "facts", "origin"),
    [
        ("IKM Oracle Insert", {}, "stock"),
        ("IKM Oracle Incremental Update", {}, "unknown"),
        ("IKM Oracle Insert", {"project": "SALES"}, "unknown"),
        ("IKM A", {"harvested": True, "seeded": True}, "stock"),
        ("IKM A", {"harvested": True}, "unknown"),
        ("IKM A", ORACLE_KM | {"tasks_changed": "2020-01-01 10:05:00"}, "stock"),
        ("IKM A", ORACLE_KM | {"tasks_changed": "2021-06-01 09:00:00"}, "modified"),
        ("IKM A", ORACLE_KM, "unknown"),
        ("IKM A", ORACLE_KM | {"encrypted": True}, "encrypted"),
        ("IKM A", {"harvested": True, "description": "Author: Oracle, changed by Ann"}, "custom"),
        ("IKM Acme", {}, "custom"),
    ],
)
def test_a_km_is_judged_by_evidence(assessed, name, facts, origin):
    sketch = Sketch()
    sketch.job("procedure:Load", f"use {sketch.node(f'km:{name}', **facts)}")
    [km] = assessed(sketch, custom_kms=("* acme",)).inventory.kms
    assert (km.origin, km.used_by) == (origin, ("Load",))


def test_kms_changed_in_one_minute_were_not_edited_and_copies_share_a_verdict(assessed):
    sketch = Sketch()
    sketch.job("procedure:Load", "select S.A")
    for name in "ABC":
        sketch.node(f"km:{name}", **ORACLE_KM, tasks_changed="2021-06-01 09:00:00")
    sketch.node("km:D", **ORACLE_KM, tasks_changed="2020-01-01 10:00:00", digest="1")
    sketch.node("km:E", harvested=True, digest="1")
    assert [km.origin for km in assessed(sketch).inventory.kms] == ["unknown"] * 3 + ["stock"] * 2


def test_settings_are_read():
    settings = read_settings(
        Section(tomllib.loads('wave_size = 5\nweights.cdc = 2\nslas.MART.M = 0.5\nslas."DW.*" = 8'))
    )
    assert (settings.wave_size, settings.weights, settings.slas) == (5, {"cdc": 2}, {"MART.M": 0.5, "DW.*": 8})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("weigths = 1", "weigths is not a setting"),
        ("weights.source = 1", "source is not a setting"),
        ("weights.cdc = -1", "cdc must be a number"),
        ("weights.cdc = nan", "cdc must be a number"),
        ("weights = {frequency = 0, consumers = 0, sla = 0}", "above 0"),
        ('slas.A = "soon"', "number of hours"),
        ("active_days = 0", "whole number"),
    ],
)
def test_bad_settings_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read_settings(Section(tomllib.loads(text)))
