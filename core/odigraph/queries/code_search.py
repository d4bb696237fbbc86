"""Finds the lines of code that hold a text."""

from collections.abc import Iterator
from dataclasses import dataclass

from odigraph import ids
from odigraph.errors import InputError
from odigraph.model import Kind, ScenarioStatus, StepNode
from odigraph.queries.bounds import check_bounds
from odigraph.queries.entities import version_of
from odigraph.queries.reader import Nodes
from odigraph.queries.search import DEFAULT_LIMIT
from odigraph.queries.versions import status_of
from odigraph.stores.protocol import Snapshot

_CHARACTERS_AROUND = 80


@dataclass(frozen=True, slots=True)
class CodeMatch:
    """`part` is the step's attribute in which `line` counts: `code`, `source_code` or `sql`."""

    job_kind: Kind
    job: str
    version: str | None
    step: str
    part: str
    line: int
    text: str
    dormant: bool
    job_id: str
    step_id: str
    status: ScenarioStatus | None


def search_code(snapshot: Snapshot, text: str, limit: int = DEFAULT_LIMIT) -> list[CodeMatch]:
    """Finds the text in any letter case, with any run of blanks as one. Code that never runs comes last."""
    check_bounds(limit=limit)
    if not (wanted := " ".join(text.lower().split())):
        raise InputError("The text to search for is empty.")
    nodes = Nodes(snapshot)
    live: list[CodeMatch] = []
    dormant: list[CodeMatch] = []
    for step in snapshot.scan_nodes(StepNode):
        # A name that a template or a variable gives stands only in the SQL after substitution.
        lines = [*_lines(wanted, code=step.code, source_code=step.source_code)] or [*_lines(wanted, sql=step.sql)]
        if lines:
            is_dormant, job = nodes.is_dormant(step.id), nodes[ids.job_of(step.id)]
            place = job.kind, job.name, version_of(job), step.name
            found = dormant if is_dormant else live
            found += [
                CodeMatch(*place, *line, is_dormant, job.id, step.id, status_of(job))
                for line in lines[: limit - len(found)]
            ]
            if len(live) == limit:
                break
    return [*live, *dormant][:limit]


def _lines(wanted: str, **parts: str | None) -> Iterator[tuple[str, int, str]]:
    first_word = wanted.partition(" ")[0]
    for part, code in parts.items():
        for number, line in enumerate(code.split("\n"), 1) if code and first_word in code.lower() else ():
            squeezed = " ".join(line.split())
            if (at := squeezed.lower().find(wanted)) >= 0:
                start, end = max(at - _CHARACTERS_AROUND, 0), at + len(wanted) + _CHARACTERS_AROUND
                yield part, number, "…" * (start > 0) + squeezed[start:end] + "…" * (end < len(squeezed))
