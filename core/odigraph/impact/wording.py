"""An answer in words, for the terminal, the web page and spreadsheets."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from odigraph.impact.answer import Affected, Cause, Change, Effect, Impact, Link, Relevance, Total, Verdict
from odigraph.impact.evidence import CHAIN_END
from odigraph.iterables import grouped
from odigraph.model import JOB_KINDS, Confidence, Kind
from odigraph.queries.entities import Entity
from odigraph.wording import counted, spoken

_VERBS = {
    Cause.READS: "reads",
    Cause.WRITES: "writes",
    Cause.RUNS: "runs",
    Cause.USES: "uses",
    Cause.RECREATES: "recreates",
    Cause.GENERATED_FROM: "was generated from",
    Cause.DEFINED_BY: "is a view on",
    Cause.STOPPED_BY: "is no longer started by",
    Cause.CLEARED_BY: "is cleared, and left empty by the error in",
    Cause.LOADED_BY: "is not loaded properly by",
    Cause.FED_BY: "takes data from",
    Cause.FILTERED_BY: "has its rows chosen by",
    Cause.STARTS: "starts",
    Cause.COMPILED_WITH: "is in the same package body as",
    Cause.INTERRUPTED_BY: "may be stopped by the error in",
    Cause.OVERFLOWS: "may have no room for the longer values of",
}
RELEVANCE = {
    Relevance.MENTIONS_SUBJECT: "it names what changes",
    Relevance.MENTIONS_AFFECTED: "it names an affected table",
    Relevance.IN_AFFECTED_JOB: "it is in an affected job",
    Relevance.COULD_NAME_ANYTHING: "its tables are unknown",
}
"""Why a gap is listed."""
EFFECTS = {
    Effect.SILENT: "the job goes wrong but still succeeds, so nobody gets an alert",
    Effect.EMPTIED: "the table is cleared and not loaded again",
    Effect.FAILS: "the job or report ends with an error",
    Effect.BLOCKED: "the job does not run, because an earlier step fails",
    Effect.STALE: "it keeps old data, or gets wrong data",
    Effect.DORMANT: "only code that never runs names what changes",
}
CHANGED = {Change.DROP: "dropped", Change.MOVE: "moved", Change.RENAME: "renamed", Change.RETYPE: "retyped"}


class AffectedRow(NamedTuple):
    """An affected item, flat. A gap's row has no effect."""

    effect: Effect | None
    kind: Kind
    name: str
    database: str | None
    version: str | None
    distance: int | None
    confidence: Confidence | None
    owner: str | None
    evidence: str
    notes: str
    masked_by: str
    mend: str
    id: str
    label: str
    """The name as it is typed, such as LOAD@001 or a file's path. A spreadsheet turns the version 001 into 1."""
    step: str | None
    line: int | None
    context: str | None
    harvested_at: str


def titled(thing: Entity) -> str:
    """A job's name says little without its kind."""
    return thing.label if thing.kind in (Kind.DATASET, Kind.COLUMN) else f"{spoken(thing.kind)} {thing.label}"


def reason(link: Link, source: str | None = None) -> str:
    """Why the link's target is affected, as words that follow its name. `source` replaces the source's name."""
    place = [titled(link.job)] if link.job and link.job.id not in (link.source.id, link.target.id) else []
    # A package's step is often named after the job that it runs, and a mapping's after its target.
    if link.step and link.step not in (link.source.name, link.target.name, link.job and link.job.name):
        place.append(f"step '{link.step}'")
    place += ["command on source"] if link.on_source else []
    place += [f"line {link.line}"] if link.line else []
    place += [link.confidence] if link.confidence is not Confidence.EXACT else []
    name = source or (titled(link.source) if link.source.kind in JOB_KINDS else link.source.label)
    return f"{_VERBS[link.cause]} {name}" + (f" ({', '.join(place)})" if place else "")


def chain_in_words(item: Affected) -> list[str]:
    """Describes each link of `via`, and what is left out between them."""
    words = [f"{titled(link.target)} {reason(link)}" for link in item.via]
    if item.via_omitted:
        words.insert(CHAIN_END, f"{counted(item.via_omitted, 'more link')}")
    return words


def totals_in_words(totals: Iterable[Total]) -> str:
    """Returns a line such as "emptied: 1 dataset; fails: 2 procedures, 1 package"."""
    by_effect = grouped(totals, lambda total: total.effect)
    return "; ".join(
        f"{effect}: {', '.join(counted(total.count, spoken(total.kind)) for total in own)}"
        for effect, own in by_effect.items()
    )


def verdict_in_words(verdict: Verdict) -> str:
    words = totals_in_words(verdict.totals) or "nothing that was traced is affected"
    return f"{words}; {counted(verdict.gaps, 'gap')} could hide more" if verdict.gaps else words


def affected_rows(answer: Impact) -> Iterator[AffectedRow]:
    graph = answer.context, answer.harvested_at
    for item in answer.affected:
        last = item.via[-1] if item.via else None
        yield AffectedRow(
            item.effect,
            item.kind,
            item.name,
            item.database,
            item.version,
            item.distance,
            item.confidence,
            item.owner,
            "; ".join(chain_in_words(item)),
            " ".join(item.notes),
            ", ".join(item.masked_by),
            " ".join(dict.fromkeys(reference.mend for reference in item.references if reference.mend)),
            item.id,
            item.label,
            last.step if last else None,
            last.line if last else None,
            *graph,
        )


def gap_rows(answer: Impact) -> Iterator[AffectedRow]:
    """Lists the gaps for a sheet that is passed on without the rest of the answer."""
    graph = answer.context, answer.harvested_at
    for gap in answer.gaps:
        why = f"It could not be traced, and {RELEVANCE[gap.relevance]}."
        blank = None, None, None, None, None
        yield AffectedRow(
            None,
            Kind.GAP,
            gap.place,
            *blank,
            gap.detail,
            why,
            "",
            gap.remedy,
            gap.id,
            gap.place,
            gap.step,
            gap.line,
            *graph,
        )
