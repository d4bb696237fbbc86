"""The conditions under which a comparison blocks a cut-over."""

from collections.abc import Iterable

from odigraph.comparison.answer import DIFFERENCES, Status
from odigraph.errors import InputError

_UNCERTAIN = "uncertain_tables"
_TO_REVIEW = ("logic_to_review", "unread_code")
_DIFFERENCES = (*DIFFERENCES, "different_logic", "different_values")
CONDITIONS: dict[str, tuple[str, ...]] = {
    **{status.value: (status.value,) for status in Status if status is not Status.MATCHED},
    "uncertain": (_UNCERTAIN,),
    "review": _TO_REVIEW,
    "difference": _DIFFERENCES,
    "any": (*_DIFFERENCES, Status.NOT_MIGRATED, _UNCERTAIN, *_TO_REVIEW, "unproven_values"),
}
"""Each condition has the counts of the summary that must be zero."""


def gated_counts(conditions: Iterable[str], *, has_wiring: bool = True, has_logic: bool = False) -> list[str]:
    """Each text is a condition, or several with commas between them."""
    names = [name.strip().lower().replace("-", "_") for text in conditions for name in text.split(",")]
    for name in names:
        if name not in CONDITIONS:
            raise InputError(f"--fail-on {name} is not one of: {', '.join(CONDITIONS)}.")
        if name == "review" and not has_logic:
            raise InputError("--fail-on review needs --sql.")
        if name in (*DIFFERENCES, Status.REROUTED, "uncertain") and not has_wiring:
            raise InputError(f"--fail-on {name} needs --lineage or --warehouse.")
    return list(dict.fromkeys(str(count) for name in names for count in CONDITIONS[name]))


def breaches(summary: object, counts: Iterable[str]) -> dict[str, int]:
    """The summary of a comparison of wiring alone has no counts for logic and values."""
    return {count: number for count in counts if (number := getattr(summary, count, 0))}
