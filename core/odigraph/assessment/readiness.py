"""What to do with a unit, and how soon."""

import re
from collections.abc import Collection

from odigraph.assessment.answer import Readiness, Score
from odigraph.assessment.complexity import MANUAL_ABOVE
from odigraph.assessment.listings import Activity, Usage

_AUTOMATED = frozenset({"ORACLE", "MICROSOFT_SQL_SERVER", "FILE"})
_HOST = re.compile(r"400|ISERIES|MAINFRAME|VSAM|ADABAS|ATTUNITY|Z_?OS|OS_?390|(?<![A-Z])IMS(?![A-Z])")
_PRIORITY_DAYS = 90


def readiness(
    usage: Usage, reason_to_keep: str | None, complexity: Score, technologies: Collection[str | None]
) -> tuple[Readiness, str]:
    """The first rule that matches. `technologies` are those of its sources, with None for one that is not known."""
    if reason_to_keep is None:
        return (
            Readiness.DEPRECATE,
            f"{usage.evidence}, and nothing that is needed schedules it, runs it or reads from it",
        )
    category, reason = _category(complexity, technologies)
    kept = f". It has not run lately, but {reason_to_keep}" if usage.status is Activity.UNUSED else ""
    return category, reason + kept


def _category(complexity: Score, technologies: Collection[str | None]) -> tuple[Readiness, str]:
    sources = f"Its sources are {', '.join(sorted(each or 'of unknown technology' for each in technologies))}"
    if complexity.value > MANUAL_ABOVE:
        return Readiness.MANUAL_REVIEW_REQUIRED, f"Its complexity of {complexity.value} is above {MANUAL_ABOVE}"
    if not technologies:
        return Readiness.STANDARD_MIGRATION, "It has no sources of its own"
    if _AUTOMATED.issuperset(technologies):
        return Readiness.AUTOMATION_CANDIDATE, sources
    if any(_HOST.search(each or "") for each in technologies):
        return Readiness.CUSTOM_CONNECTOR_NEEDED, sources
    return Readiness.STANDARD_MIGRATION, sources


def priority(frequency: tuple[float, str] | None, complexity: Score) -> tuple[float | None, str]:
    """Runs are brought to 90 days, however long the logs are."""
    if frequency is None:
        return None, "No log or schedule tells how often it runs"
    runs = round(frequency[0] * _PRIORITY_DAYS)
    formula = f"({runs:,} runs in {_PRIORITY_DAYS} days / 10) * (10 - {complexity.value}), by {frequency[1]}"
    return round(runs / 10 * (10 - complexity.value), 1), formula
