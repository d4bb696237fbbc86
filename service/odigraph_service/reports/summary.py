"""An assessment in a few sentences, the same in the terminal, the workbook and the page."""

from collections.abc import Iterator

from odigraph.assessment.answer import CAVEATS, Assessment, Level, Readiness
from odigraph.assessment.listings import Inventory
from odigraph.wording import counted


def title(inventory: Inventory) -> str:
    return f"What must move to deliver {inventory.target}" if inventory.target else "ODI to Databricks assessment"


def basis(inventory: Inventory) -> str:
    context = f"Context {inventory.context}" if inventory.context else "No context"
    has_logs = inventory.logs_from and inventory.logs_to
    logs = f"run logs from {inventory.logs_from:.10} to {inventory.logs_to:.10}" if has_logs else "no run logs"
    return f"{context}, harvested on {inventory.harvested_at[:10]}, with {logs}."


def headlines(assessment: Assessment) -> Iterator[str]:
    units = assessment.units
    moving = [unit for unit in units if unit.wave]
    retiring = f" {len(units) - len(moving):,} more can be retired." if len(moving) < len(units) else ""
    yield f"{counted(len(moving), 'unit')} of work must move, in {counted(len(assessment.waves), 'wave')}.{retiring}"
    if moving:
        automated, manual = (
            sum(unit.readiness is category for unit in moving)
            for category in (Readiness.AUTOMATION_CANDIDATE, Readiness.MANUAL_REVIEW_REQUIRED)
        )
        yield f"Automation may suit {automated:,} of those that move, and {manual or 'none'} must be reviewed by hand."
    if statements := [statement for unit in moving for statement in unit.statements]:
        drafts = sum(statement.transpiles for statement in statements)
        yield f"{drafts:,} of their {len(statements):,} SQL statements and expressions have an untested draft."
    if serious := sum(finding.severity is Level.HIGH for finding in assessment.findings):
        yield f"{counted(serious, 'serious finding')} should be settled first, or the faults will move too."
    yield from (finding.message for finding in assessment.findings if finding.topic in CAVEATS)
