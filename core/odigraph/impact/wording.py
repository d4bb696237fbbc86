"""An answer in words, for the terminal, the web page and spreadsheets."""

from collections.abc import Iterator
from typing import NamedTuple

from odigraph.impact.answer import Cause, Effect, Impact, Link
from odigraph.model import JOB_KINDS, Confidence, Kind
from odigraph.queries.entities import Entity
from odigraph.wording import spoken

_VERBS = {
    Cause.READS: "reads",
    Cause.WRITES: "writes",
    Cause.RUNS: "runs",
    Cause.USES: "uses",
    Cause.RECREATES: "recreates",
    Cause.GENERATED_FROM: "was generated from",
    Cause.DEFINED_BY: "is a view on",
    Cause.STOPPED_BY: "is no longer run by",
    Cause.CLEARED_BY: "is cleared before the error in",
    Cause.LOADED_BY: "misses its load by",
    Cause.FED_BY: "takes data from",
    Cause.FILTERED_BY: "depends on",
}


class AffectedRow(NamedTuple):
    """An affected item, flat."""

    effect: Effect
    kind: Kind
    name: str
    database: str | None
    version: str | None
    distance: int
    confidence: Confidence
    owner: str | None
    evidence: str
    notes: str
    masked_by: str
    mend: str
    id: str


def titled(thing: Entity) -> str:
    """A job's name says little without its kind."""
    return thing.label if thing.kind in (Kind.DATASET, Kind.COLUMN) else f"{spoken(thing.kind)} {thing.label}"


def reason(link: Link, source: str | None = None) -> str:
    """Why the link's target is affected, as words that follow its name. `source` replaces the source's name."""
    place = [titled(link.job)] if link.job and link.job.id not in (link.source.id, link.target.id) else []
    # A package's step is often named after the job that it runs, and a mapping's after its target.
    if link.step and link.step not in (link.source.name, link.target.name, link.job and link.job.name):
        place.append(f"step '{link.step}'")
    place += [f"line {link.line}"] if link.line else []
    place += [link.confidence] if link.confidence is not Confidence.EXACT else []
    name = source or (titled(link.source) if link.source.kind in JOB_KINDS else link.source.label)
    return f"{_VERBS[link.cause]} {name}" + (f" ({', '.join(place)})" if place else "")


def affected_rows(answer: Impact) -> Iterator[AffectedRow]:
    for item in answer.affected:
        yield AffectedRow(
            item.effect,
            item.kind,
            item.name,
            item.database,
            item.version,
            item.distance,
            item.confidence,
            item.owner,
            "; ".join(f"{titled(link.target)} {reason(link)}" for link in item.via),
            " ".join(item.notes),
            ", ".join(item.masked_by),
            " ".join(dict.fromkeys(reference.mend for reference in item.references if reference.mend)),
            item.id,
        )
