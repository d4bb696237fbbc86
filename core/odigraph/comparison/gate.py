"""The conditions under which a comparison blocks a cut-over."""

from collections.abc import Iterable

from odigraph.comparison.answer import DIFFERENCES, Status, Summary
from odigraph.errors import InputError

_UNCERTAIN = "uncertain_tables"
CONDITIONS: dict[str, tuple[str, ...]] = {
    **{status.value: (status.value,) for status in Status if status is not Status.MATCHED},
    "uncertain": (_UNCERTAIN,),
    "difference": DIFFERENCES,
    "any": (*DIFFERENCES, Status.NOT_MIGRATED, _UNCERTAIN),
}
"""Each with the counts of the summary that must be zero."""


def gated_counts(conditions: Iterable[str]) -> list[str]:
    """Each text is a condition, or several with commas between them."""
    names = [name.strip().lower().replace("-", "_") for text in conditions for name in text.split(",")]
    for name in names:
        if name not in CONDITIONS:
            raise InputError(f"--fail-on {name} is not one of: {', '.join(CONDITIONS)}.")
    return list(dict.fromkeys(str(count) for name in names for count in CONDITIONS[name]))


def breaches(summary: Summary, counts: Iterable[str]) -> dict[str, int]:
    return {count: getattr(summary, count) for count in counts if getattr(summary, count)}
