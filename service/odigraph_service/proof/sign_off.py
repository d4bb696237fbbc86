"""One verdict for each table of a wave, from its wiring, its logic and its values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from odigraph.comparison import Comparison
from odigraph.comparison.answer import TableProgress
from odigraph.comparison.logic import LogicComparison, LogicStatus, TableLogic
from odigraph.model import DatasetNode, WriteEdge
from odigraph.queries.entities import entity
from odigraph.queries.versions import Versions, left_out_in_words
from odigraph.stores.protocol import Direction, Snapshot
from odigraph.wording import counted
from odigraph_service.reconciliation.answer import Reconciliation, TableValues, TableVerdict

NOT_CHECKED = "not_checked"
ASSUMPTIONS = (
    "Numbers are taken as exact, and a cast that keeps 10 or more decimals as no change.",
    "The tables are taken to have ODI's types, keys and mandatory columns. Text is taken never to be empty.",
    "The order of the jobs, their schedules, their parameters' values and their handling of errors are not compared.",
)


class SignOffOutcome(StrEnum):
    """What the checks of one table come to."""

    DIFFERENT = "different"
    OPEN = "open"
    """Nothing differs, but a check that was asked for proves nothing yet."""
    PASSED = "passed"
    """Each check that was asked for."""


@dataclass(frozen=True, slots=True)
class TableSignOff:
    id: str
    """The dataset's."""
    table: str
    outcome: SignOffOutcome
    wiring: str
    logic: str
    values: str
    not_checked: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SignOffSummary:
    """The first two count flows, `unread_code` counts statements and cells, and the others count tables."""

    not_observed: int
    only_in_unity: int
    tables: int
    passed: int
    not_migrated: int
    rerouted: int
    uncertain_tables: int
    different_logic: int
    logic_to_review: int
    unread_code: int
    different_values: int
    unproven_values: int


@dataclass(frozen=True, slots=True)
class SignOff:
    """`wiring`, `logic` and `values` are None where that check was not asked for."""

    verdict: str
    summary: SignOffSummary
    tables: list[TableSignOff]
    not_checked: list[str]
    logic: LogicComparison | None
    wiring: Comparison | None
    values: Reconciliation | None
    context: str | None
    harvested_at: str


def sign_off(
    snapshot: Snapshot,
    targets: Sequence[DatasetNode],
    wiring: Comparison | None,
    logic: LogicComparison | None,
    values: Reconciliation | None,
) -> SignOff:
    names = {(each.name, each.database) for each in targets}
    if wiring:
        flows = [each for each in wiring.flows if (each.target_table, each.target_database) in names]
        wiring = replace(
            wiring, flows=flows, tables=[each for each in wiring.tables if (each.table, each.database) in names]
        )
    wired = {(each.table, each.database): each for each in wiring.tables} if wiring else {}
    judged = {each.id: each for each in logic.tables} if logic else {}
    counted_rows = {each.id: each for each in values.tables} if values else {}
    tables = []
    for node in targets:
        own_logic, own_values = judged.get(node.id), counted_rows.get(node.id)
        is_bypassed = bool(own_logic and own_logic.status is LogicStatus.BYPASSED)
        progress = wired.get((node.name, node.database))
        states = (
            NOT_CHECKED if not wiring else "bypassed" if is_bypassed else _wiring_state(progress),
            own_logic.status.value if own_logic else NOT_CHECKED,
            NOT_CHECKED
            if not values
            else "bypassed"
            if is_bypassed
            else own_values.verdict
            if own_values
            else "missing",
        )
        tables.append(
            TableSignOff(node.id, entity(node).label, _outcome(states), *states, tuple(_caveats(own_logic, own_values)))
        )
    tables.sort(key=lambda each: (list(SignOffOutcome).index(each.outcome), each.logic == "not_migrated", each.table))
    summary = _summary(tables, wiring, logic)
    checks = {"wiring": (wiring, "--lineage"), "logic": (logic, "--sql"), "values": (values, "--values")}
    unchecked = [f"No table's {name}: give {option}." for name, (result, option) in checks.items() if not result]
    if values and values.harvested_at != snapshot.info.harvested_at:
        unchecked.append(f"The queries for the values were written from the harvest of {values.harvested_at}.")
    asked = " and ".join(name for name, (result, _) in checks.items() if result).replace(" and ", ", ", not unchecked)
    outcomes = Counter(each.outcome for each in tables)
    verdict = (
        f"Of {counted(len(tables), 'table')}, {outcomes[SignOffOutcome.PASSED]:,} passed on {asked},"
        f" {outcomes[SignOffOutcome.DIFFERENT]:,} differed and {outcomes[SignOffOutcome.OPEN]:,} stayed open."
    ) + f" {counted(summary.unread_code, 'piece')} of code could not be read." * bool(summary.unread_code)
    versions = Versions(snapshot)
    writes = snapshot.edges([node.id for node in targets], Direction.IN, WriteEdge)
    unchecked += left_out_in_words(versions.left_out(write.source for write in writes))
    unchecked += ASSUMPTIONS if logic else ()
    info = snapshot.info
    return SignOff(verdict, summary, tables, unchecked, logic, wiring, values, info.context, info.harvested_at)


def _wiring_state(progress: TableProgress | None) -> str:
    if progress is None:
        return "no_flows"
    if progress.differs:
        return "different"
    if progress.not_migrated or progress.gaps:
        return "not_migrated" if progress.not_migrated else "uncertain"
    return "rerouted" if progress.rerouted else "match"


def _outcome(states: Sequence[str]) -> SignOffOutcome:
    if "different" in states:
        return SignOffOutcome.DIFFERENT
    shown = set(states) - {NOT_CHECKED, "no_flows"}
    return SignOffOutcome.PASSED if shown and shown <= {"match", "rerouted", "bypassed"} else SignOffOutcome.OPEN


def _caveats(logic: TableLogic | None, values: TableValues | None) -> Iterator[str]:
    yield from logic.assumptions if logic else ()
    if values:
        yield from [values.reason] if values.verdict not in (TableVerdict.MATCH, TableVerdict.DIFFERENT) else ()
        yield from (f"The values of {each.column}: {each.reason}" for each in values.omitted)


def _summary(
    tables: Sequence[TableSignOff], wiring: Comparison | None, logic: LogicComparison | None
) -> SignOffSummary:
    progress = wiring.tables if wiring else []
    return SignOffSummary(
        not_observed=sum(each.not_observed for each in progress),
        only_in_unity=sum(each.only_in_unity for each in progress),
        tables=len(tables),
        passed=sum(each.outcome is SignOffOutcome.PASSED for each in tables),
        not_migrated=sum("not_migrated" in (each.wiring, each.logic) for each in tables),
        rerouted=sum(each.wiring == "rerouted" for each in tables),
        uncertain_tables=sum(each.wiring == "uncertain" for each in tables),
        different_logic=sum(each.logic == LogicStatus.DIFFERENT for each in tables),
        logic_to_review=sum(each.logic == LogicStatus.REVIEW for each in tables),
        unread_code=len(logic.unread) if logic else 0,
        different_values=sum(each.values == TableVerdict.DIFFERENT for each in tables),
        unproven_values=sum(each.values not in (NOT_CHECKED, "bypassed", "match", "different") for each in tables),
    )
