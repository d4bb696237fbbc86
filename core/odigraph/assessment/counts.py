"""The inventory's counts. Each is a choice of rows from one list, so a count and its list cannot disagree."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from odigraph.assessment.answer import Assessment, Level, Readiness, Risk, Topic
from odigraph.assessment.listings import Activity, BlindSpotType, Count, Drift, Origin
from odigraph.model import Kind

_Test = Callable[[Any], object]


class _CountRule(NamedTuple):
    label: str
    listing: str
    test: _Test = lambda _: True
    even_if_none: bool = True


def _by(listing: str, field: str, labels: dict[Any, str], *, even_if_none: bool = True) -> list[_CountRule]:
    def has(value: object) -> _Test:
        return lambda row: getattr(row, field) == value

    return [_CountRule(label, listing, has(value), even_if_none) for value, label in labels.items()]


def _carries(risk: Risk) -> _Test:
    return lambda unit: risk in unit.risks


def _is_outside(start: Any) -> bool:
    return start.source not in ("odi", "tool", "unknown")


READINESS_LABELS = {
    Readiness.AUTOMATION_CANDIDATE: "Automation candidate",
    Readiness.STANDARD_MIGRATION: "Standard migration",
    Readiness.CUSTOM_CONNECTOR_NEEDED: "Custom connector needed",
    Readiness.MANUAL_REVIEW_REQUIRED: "Manual review required",
    Readiness.DEPRECATE: "Deprecate",
}
_RISKS = {
    Risk.CUSTOM_KM: "A custom KM",
    Risk.ORACLE_SQL: "Oracle-only SQL",
    Risk.RISKY_TYPES: "Risky data types",
    Risk.OS_COMMAND: "OS commands",
    Risk.DATA_QUALITY: "Data quality steps",
    Risk.DRIFT: "Scenario drift",
    Risk.OUTSIDE_SCHEDULER: "An outside scheduler",
    Risk.GAPS: "Untraced code",
}
_TOPICS = {
    Topic.USAGE_UNKNOWN: "Usage is unknown",
    Topic.PORTABILITY_UNKNOWN: "Portability was not assessed",
    Topic.NEVER_RUN: "Designs that nothing runs",
    Topic.DRIFT: "Scenarios that differ from their design",
    Topic.READ_IN_PARALLEL: "Reads in parallel with the load",
    Topic.READ_BEFORE_LOAD: "Reads before the load",
    Topic.ERRORS_IGNORED: "Loads whose errors are ignored",
    Topic.RUNS_TWICE: "Steps that run twice",
    Topic.STEP_NEVER_RUNS: "Steps that never run",
    Topic.ALWAYS_FAILS: "Jobs that always fail",
    Topic.UNLOADED_TABLE: "Tables that lack a live load",
    Topic.NO_DESIGN: "Live scenarios with no design",
    Topic.NO_KNOWN_CALLER: "Runs with no known caller",
    Topic.MODEL_DIFFERS: "Models that differ from the database",
    Topic.UNUSED: "Jobs that nothing needs",
    Topic.UNREAD_TABLE: "Tables that nothing reads",
    Topic.UNCALLED_VERSION: "Scenario versions that nobody calls",
}
_ODI_JOBS = (Kind.MAPPING, Kind.INTERFACE, Kind.PROCEDURE, Kind.PACKAGE, Kind.LOAD_PLAN, Kind.SCENARIO)
_OTHER_JOBS = {Kind.REUSABLE_MAPPING: "Reusable mappings", Kind.VIEW: "Views", Kind.ROUTINE: "Stored routines"}
_TOPOLOGY = ("data_server", "physical_schema", "logical_schema", "context", "agent", "model")
_NEED_LOGS = {"Active", "Unused", "Run with no known caller", READINESS_LABELS[Readiness.DEPRECATE]}
_LEVELS = {level: level.capitalize() for level in Level}


def _plurals(kinds: Sequence[str]) -> dict[str, str]:
    return {kind: f"{kind.replace('_', ' ').capitalize()}s" for kind in kinds}


def _scored(field: str) -> list[_CountRule]:
    def at(level: Level) -> _Test:
        return lambda unit: getattr(unit, field).level is level

    return [_CountRule(label, "units", at(level)) for level, label in _LEVELS.items()]


INVENTORY_PARTS: dict[str, list[_CountRule]] = {
    "Jobs": [*_by("jobs", "kind", _plurals(_ODI_JOBS)), *_by("jobs", "kind", _OTHER_JOBS, even_if_none=False)],
    "Usage": [
        *_by("usage", "status", {Activity.ACTIVE: "Active", Activity.UNUSED: "Unused", Activity.UNKNOWN: "Unknown"}),
        _CountRule("With failed runs", "usage", lambda row: row.failures, even_if_none=False),
        _CountRule(
            "Tables loaded but not read", "tables", lambda row: row.loaded_by and not row.read_by + row.consumers
        ),
        _CountRule("Tables read but not loaded", "tables", lambda row: not row.loaded and row.read_by + row.consumers),
    ],
    "Scenarios": [
        _CountRule("Live versions", "scenarios", lambda row: row.live),
        _CountRule("Versions that nobody calls", "scenarios", lambda row: not row.in_use),
        _CountRule("Live and drifted", "scenarios", lambda row: row.live and row.differences),
        _CountRule("With no design", "scenarios", lambda row: row.drift is Drift.NO_DESIGN),
        _CountRule("Designs with no scenario", "jobs", lambda job: job.kind in _ODI_JOBS[:4] and not job.scenarios),
    ],
    "Knowledge modules": [
        *_by("kms", "origin", {origin: origin.capitalize() for origin in Origin}),
        *_by("kms", "type", {f"{letter}KM": f"{letter}KMs" for letter in "LICJSRX"}, even_if_none=False),
    ],
    "Change data capture": [
        _CountRule("Journalized datastores", "journals"),
        _CountRule("Whose changes a job reads", "journals", lambda row: row.changes_read_by),
    ],
    "Data control": [
        _CountRule("Tables with constraints", "controls", lambda row: row.constraints),
        _CountRule("Under flow control", "controls", lambda row: row.flow_control),
        _CountRule("Under static control", "controls", lambda row: row.static_control),
        _CountRule("Recycling errors", "controls", lambda row: row.recycles_errors),
        _CountRule("Error tables", "error_tables"),
        _CountRule("Error tables that are read", "error_tables", lambda row: row.read_by),
    ],
    "Variables, sequences and functions": [
        *_by("definitions", "kind", _plurals((Kind.VARIABLE, Kind.SEQUENCE, Kind.FUNCTION))),
        _CountRule("Used by no job", "definitions", lambda row: not row.used_by),
    ],
    "Topology": _by("topology", "kind", {"technology": "Technologies", **_plurals(_TOPOLOGY)}),
    "Orchestration": [
        *_by("steps", "kind", {Kind.LOAD_PLAN: "Load plan steps", Kind.PACKAGE: "Package steps"}),
        *_by("starts", "source", {"odi": "ODI schedules", "tool": "Starts by OdiStartScen or a script"}),
        _CountRule("Starts by an outside scheduler", "starts", _is_outside),
        *_by("starts", "source", {"unknown": "Run with no known caller"}),
    ],
    "What ODI's lineage misses": _by(
        "blind_spots",
        "type",
        {
            BlindSpotType.PROCEDURE_SQL: "Procedures with SQL",
            BlindSpotType.UNMODELLED_TABLE: "Tables in no model",
            BlindSpotType.UNMODELLED_FILE: "Files in no model",
            BlindSpotType.OS_COMMAND: "OS commands",
            BlindSpotType.BUILT_SQL: "Steps that build their SQL",
            BlindSpotType.GAP: "Gaps in odigraph's lineage too",
        },
    ),
    "Data types at risk": [_CountRule("Tables with any", "risky_types")],
}
_PLAN_PARTS: dict[str, list[_CountRule]] = {
    "Readiness": _by("units", "readiness", READINESS_LABELS),
    "Complexity": _scored("complexity"),
    "Criticality": _scored("criticality"),
    "Risks": [_CountRule(label, "units", _carries(risk)) for risk, label in _RISKS.items()],
    "Severity": _by("findings", "severity", _LEVELS),
    "Findings": _by("findings", "topic", _TOPICS, even_if_none=False),
}


def counts_of(assessment: Assessment) -> Iterator[Count]:
    in_doubt = any(finding.topic is Topic.USAGE_UNKNOWN for finding in assessment.findings)
    types = sorted({row.type for row in assessment.inventory.risky_types})
    by_type = {"Data types at risk": _by("risky_types", "type", {type_: f"Tables with {type_}" for type_ in types})}
    for part, rules in (INVENTORY_PARTS | (by_type if types else {}) | _PLAN_PARTS).items():
        for label, listing, test, even_if_none in rules:
            rows = getattr(assessment if listing in ("units", "findings") else assessment.inventory, listing)
            chosen = tuple(row.id for row in rows if test(row))
            if chosen or even_if_none:
                yield Count(part, label, len(chosen), listing, chosen, in_doubt and not chosen and label in _NEED_LOGS)
