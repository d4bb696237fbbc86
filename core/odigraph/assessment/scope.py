"""Which units are left out of the waves, and which the user has put in a wave of their choice."""

from collections.abc import Collection, Mapping

from odigraph.assessment.settings import Settings
from odigraph.assessment.work import UnitWork
from odigraph.errors import InputError
from odigraph.liveness import is_marked_dormant
from odigraph.model import Kind
from odigraph.names import fits

EXCLUDED = "Excluded in the settings, so it stays in ODI"
NEVER_RUNS = "Nothing runs it"
RETIRED = "It has not run lately, and nothing needs it"


def pinned_waves(works: Mapping[str, UnitWork], settings: Settings) -> dict[str, int]:
    """The first pattern that matches a unit decides."""
    patterns = list(settings.pins.items())[::-1]
    return {unit: wave for pattern, wave in patterns for unit in _named(works, pattern, "waves")}


def reasons_to_leave_out(
    works: Mapping[str, UnitWork], kept: Collection[str], idle: Collection[str], settings: Settings
) -> dict[str, str]:
    """An export without any scenario says nothing of which designs run, so they all stay in."""
    has_scenarios = any(job.kind is Kind.SCENARIO for work in works.values() for job in work.jobs)
    reasons = {
        unit: NEVER_RUNS
        for unit, work in works.items()
        if (unit in idle and (has_scenarios or work.kind is Kind.REUSABLE_MAPPING)) or is_marked_dormant(work.head)
    }
    reasons |= dict.fromkeys(works.keys() - kept, RETIRED)
    return reasons | {unit: EXCLUDED for pattern in settings.exclude for unit in _named(works, pattern, "exclude")}


def _named(works: Mapping[str, UnitWork], pattern: str, setting: str) -> list[str]:
    """The units that a pattern fits, by the name of the design or a scenario, or by PROJECT/FOLDER/NAME."""
    found = [unit for unit, work in works.items() if any(fits(name, pattern) for name in _names(work))]
    if not found:
        from difflib import get_close_matches

        near = get_close_matches(pattern, [work.name for work in works.values()])
        hint = f" Did you mean: {', '.join(near)}?" if near else ""
        raise InputError(f"assess.{setting} in the settings has '{pattern}', which names no unit.{hint}")
    return found


def _names(work: UnitWork) -> list[str]:
    path = "/".join(filter(None, (work.head.project, work.head.folder, work.name)))
    return [path, *(job.name for job in work.jobs)]
