"""The assessment in the two parts that the page shows: its summary, and one list at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from odigraph.assessment.answer import Assessment, Finding, Level, Readiness
from odigraph.assessment.counts import INVENTORY_PARTS
from odigraph.assessment.listings import Count
from odigraph.errors import InputError
from odigraph_service.reports.sheets import Cell, sheets
from odigraph_service.reports.summary import basis, headlines, title

MAX_SHOWN_ROWS = 2_000
_LEADING_FINDINGS = 8


@dataclass(frozen=True, slots=True)
class AssessmentSummary:
    """The first view of an assessment.

    `listings` holds the lists' titles by key. Counts lack their ids.

    `wider_parts` count the whole estate, although the assessment is of what one table needs.
    """

    title: str
    basis: str
    headlines: tuple[str, ...]
    counts: tuple[Count, ...]
    findings: tuple[Finding, ...]
    listings: dict[str, str]
    wider_parts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AssessmentListing:
    """One list of an assessment. `nodes` holds for each row the id of the node that it is about, where there is one."""

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    nodes: tuple[str | None, ...]
    total: int


def summary(assessment: Assessment) -> AssessmentSummary:
    inventory = assessment.inventory
    return AssessmentSummary(
        title(inventory),
        basis(inventory),
        tuple(headlines(assessment)),
        tuple(replace(count, ids=()) for count in _counts(assessment)),
        assessment.findings[:_LEADING_FINDINGS],
        {sheet.key: sheet.title for sheet in sheets(assessment)},
        tuple(INVENTORY_PARTS) if inventory.target else (),
    )


def listing(assessment: Assessment, key: str, part: str | None, label: str | None) -> AssessmentListing:
    """With `part` and `label`, only the rows behind that count."""
    sheet = next((sheet for sheet in sheets(assessment) if sheet.key == key), None)
    count = next((count for count in _counts(assessment) if (count.part, count.label) == (part, label)), None)
    if sheet is None or (label and count is None):
        raise InputError("The assessment has no such list.")
    wanted = set(count.ids) if count else None
    row_ids = sheet.ids or ("",) * len(sheet.rows)
    chosen = [(id_, row) for id_, row in zip(row_ids, sheet.rows, strict=True) if wanted is None or id_ in wanted]
    shown, nodes = chosen[:MAX_SHOWN_ROWS], _nodes(assessment)
    is_wider = bool(assessment.inventory.target) and hasattr(assessment.inventory, key)
    return AssessmentListing(
        (f"{count.part}: {count.label}" if count else sheet.title) + ", in the whole estate" * is_wider,
        sheet.columns,
        tuple(row for _, row in shown),
        tuple(nodes.get(id_) for id_, _ in shown),
        len(chosen),
    )


def _counts(assessment: Assessment) -> Iterator[Count]:
    """The inventory's, and one for each wave and each figure of the headlines, so that those lead to rows too."""

    def count(part: str, label: str, listing: str, ids: Iterable[str]) -> Count:
        chosen = tuple(ids)
        return Count(part, label, len(chosen), listing, chosen)

    moving = [unit for unit in assessment.units if unit.wave]
    for label, units in {
        "Units that move": moving,
        "May suit automation": (unit for unit in moving if unit.readiness is Readiness.AUTOMATION_CANDIDATE),
        "To review by hand": (unit for unit in moving if unit.readiness is Readiness.MANUAL_REVIEW_REQUIRED),
        "In no wave": (unit for unit in assessment.units if not unit.wave),
    }.items():
        yield count("Plan", label, "units", (unit.id for unit in units))
    serious = (finding.id for finding in assessment.findings if finding.severity is Level.HIGH)
    yield count("Plan", "Serious findings", "findings", serious)
    for wave in assessment.waves:
        yield count("Units in each wave", f"Wave {wave.number}", "units", wave.units)
    yield from assessment.inventory.counts


def _nodes(assessment: Assessment) -> dict[str, str | None]:
    inventory = assessment.inventory
    nodes: dict[str, str | None] = {finding.id: finding.subject for finding in assessment.findings}
    nodes |= {unit.id: unit.id if unit.id in unit.jobs else unit.jobs[-1] for unit in assessment.units if unit.jobs}
    for rows in (inventory.jobs, inventory.tables, inventory.kms, inventory.definitions):
        nodes |= {row.id: row.id for row in rows}
    return nodes
