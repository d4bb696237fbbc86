"""An impact answer for a person: the verdict, then the evidence, the mends and the gaps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from odigraph import ids
from odigraph.impact.answer import Affected, Cause, Change, Effect, Impact, Link, MendAction, Relevance, RelevantGap
from odigraph.impact.wording import reason, titled
from odigraph.iterables import grouped
from odigraph.model import Kind
from odigraph.queries.entities import Entity
from odigraph.wording import counted, listed, spoken
from odigraph_service.cli.layout import Branch, and_more, heading, left_out, provenance, tree, wrapped
from odigraph_service.cli.output import Line, Style, Styled

_STYLES: dict[Effect, Style] = {
    Effect.SILENT: "magenta",
    Effect.EMPTIED: "magenta",
    Effect.FAILS: "red",
    Effect.BLOCKED: "yellow",
    Effect.STALE: "cyan",
    Effect.DORMANT: "dim",
}
_CHANGED = {Change.DROP: "dropped", Change.MOVE: "moved", Change.RENAME: "renamed", Change.RETYPE: "retyped"}
_RELEVANCE = {
    Relevance.MENTIONS_SUBJECT: "names the subject",
    Relevance.MENTIONS_AFFECTED: "names an affected dataset",
    Relevance.IN_AFFECTED_JOB: "in an affected job",
    Relevance.COULD_NAME_ANYTHING: "could name anything",
}
_ATTEMPTS = {Cause.READS: "read", Cause.WRITES: "write", Cause.RUNS: "run"}
_MOST_NAMES = 12
_MOST_SENTENCES = 6
_MOST_IN_TREE = 50


def impact_lines(answer: Impact, *, everything: bool = False) -> Iterator[Line]:
    """Long lists are shortened, unless `everything` is asked for."""
    names, sentences, branches = (None, None, None) if everything else (_MOST_NAMES, _MOST_SENTENCES, _MOST_IN_TREE)
    yield from _verdict(answer, names, sentences)
    for note in answer.notes:
        yield ""
        yield from wrapped(note)
    if answer.affected:
        yield from heading("Evidence")
        yield from _evidence(answer, branches, sentences)
    if answer.mends:
        yield from heading("To mend")
        yield from _mends(answer, names)
    yield from _gaps(answer, sentences)
    yield ""
    if answer.truncated:
        yield [Styled("Cut short by --depth or --limit: more is affected than is shown.", "yellow")]
    yield provenance(answer.context, answer.harvested_at)


def _verdict(answer: Impact, most_names: int | None, most_sentences: int | None) -> Iterator[Line]:
    verb = "is" if len(answer.subjects) == 1 else "are"
    event = f"If {', '.join(map(titled, answer.subjects))} {verb} {_CHANGED[answer.change]}"
    event += f" to {answer.to}" if answer.to else ""
    if not answer.affected:
        yield [Styled(f"{event}, nothing that was traced is affected.", "bold")]
        return
    yield [Styled(f"{event}:", "bold")]
    yield ""
    for effect in Effect:
        items = answer.with_effect(effect)
        if effect in (Effect.SILENT, Effect.EMPTIED):
            paragraphs = _shortened(list(_sentences(items, most_names)), most_sentences)
        else:
            paragraphs = list(_by_kind(items, most_names))
        for number, paragraph in enumerate(paragraphs):
            yield from wrapped(paragraph, Styled(f"  {'' if number else effect:<9}", _STYLES[effect]))
    if owners := sorted({item.owner for item in answer.affected if item.owner and item.effect is not Effect.DORMANT}):
        yield from wrapped(listed(owners, most_names), Styled("  owners   ", "bold"))


def _shortened(sentences: list[str], most: int | None) -> list[str]:
    if most is None or len(sentences) <= most:
        return sentences
    return [*sentences[:most], and_more(len(sentences) - most)]


def _sentences(items: Sequence[Affected], most: int | None) -> Iterator[str]:
    """Jobs that would do the same share a sentence."""
    deeds = [_deed(item, via) for item in items for via in (item.via, *item.also_via)]
    for deed, doers in grouped(deeds, lambda pair: pair[1]).items():
        yield f"{_jobs([job for job, _ in doers], most)} would {deed}"


def _deed(item: Affected, via: Sequence[Link]) -> tuple[Entity, str]:
    last = via[-1]
    if last.cause is Cause.RECREATES:
        how = "its old place" if last.source.kind is Kind.DATASET else "its old form"
        return item, f"silently create {last.source.name} again in {how}, and end green."
    if item.effect is Effect.SILENT:
        return item, f"fail to {_attempt(last)}. {' '.join(item.notes)}"
    error = next(link for link in via if link.cause is not Cause.DEFINED_BY)
    clearer = last.job or last.source
    fails = "failing" if error.target.id == clearer.id else f"{titled(error.target)} fails"
    return clearer, f"empty {item.name} before {fails} to {_attempt(error)}."


def _attempt(error: Link) -> str:
    return f"{_ATTEMPTS.get(error.cause, 'use')} {titled(error.source)}"


def _jobs(jobs: Sequence[Entity], most: int | None) -> str:
    return ("; " if most and len(jobs) > most else " and ").join(
        f"{spoken(kind)}{'s' if len(same) > 1 else ''} {listed([job.label for job in same], most)}"
        for kind, same in grouped(jobs, lambda job: job.kind).items()
    )


def _by_kind(items: Sequence[Affected], most: int | None) -> Iterator[str]:
    groups = grouped(items, lambda item: item.kind)
    for kind in sorted(groups, key=list(Kind).index):
        group = groups[kind]
        if kind is Kind.COLUMN and most is not None and len(group) > most:
            datasets = counted(len({ids.dataset_of(item.id) for item in group}), "dataset")
            yield f"{counted(len(group), 'column')} in {datasets} (--all shows them)"
        else:
            names = [
                f"{item.label} ({item.owner})" if item.owner and kind is Kind.CONSUMER else item.label for item in group
            ]
            yield f"{counted(len(group), spoken(kind))}: {listed(names, most)}"


def _evidence(answer: Impact, most: int | None, most_chains: int | None) -> Iterator[Line]:
    of_columns = any(subject.kind is Kind.COLUMN for subject in answer.subjects)
    items = [item for item in answer.affected if of_columns or item.kind is not Kind.COLUMN]
    shown = _fair_share(items, most)
    stale_columns = Counter(ids.dataset_of(item.id) for item in answer.affected if item.kind is Kind.COLUMN)
    # A chain may pass an item for a milder cause than that of its effect, and the effect is then left unsaid.
    effects = {(item.id, item.via[-1].cause): item.effect for item in items}
    roots: dict[str, Branch] = {}
    branches: dict[tuple[int, str, Cause], Branch] = {}
    chains = [(item, via) for item in shown for via in (item.via, *item.also_via[:most_chains])]
    for item, via in chains:
        start = via[0].source
        branch = roots.setdefault(start.id, Branch([Styled(titled(start), "bold")]))
        for link in via:
            key = id(branch), link.target.id, link.cause
            if key not in branches:
                branches[key] = Branch(_label(link, effects.get((link.target.id, link.cause)), ()))
                branch.children.append(branches[key])
            branch = branches[key]
        remarks = [counted(stale_columns[item.id], "stale column")] if stale_columns[item.id] else []
        remarks += [_lowered(note) for note in item.notes if item.effect is not Effect.SILENT]
        remarks += ["may be masked"] if item.masked_by else []
        branch.label = _label(via[-1], item.effect, remarks)
    for root in roots.values():
        yield from tree(root)
    yield from left_out(items, most)


def _label(link: Link, effect: Effect | None, remarks: Sequence[str]) -> list[str | Styled]:
    lead = [Styled(f"{effect} ", _STYLES[effect])] if effect else []
    return [*lead, titled(link.target), Styled(f"  {'; '.join([reason(link, 'it'), *remarks])}", "dim")]


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].removesuffix(".")


def _fair_share(items: Sequence[Affected], most: int | None) -> Sequence[Affected]:
    """The nearest of each effect and kind in turn, so that a thousand failing mappings do not crowd out the rest."""
    turns: Counter[tuple[Effect, Kind]] = Counter()
    ranked = []
    for position, item in enumerate(items):
        turns[item.effect, item.kind] += 1
        ranked.append((turns[item.effect, item.kind], position))
    return [items[position] for position in sorted(position for _, position in sorted(ranked)[:most])]


def _mends(answer: Impact, most: int | None) -> Iterator[Line]:
    mends = answer.mends
    edits = [mend for mend in mends if mend.action is MendAction.EDIT]
    hidden = set(edits[most:] if most else ())
    for mend in mends:
        if mend in hidden:
            continue
        text = mend.text
        if mend.also_moves:
            text += f" That would also move {listed(mend.also_moves, most)}."
        if mend.action is not MendAction.EDIT:
            text += f" For: {_jobs(mend.jobs, most)}."
        yield from wrapped(text, "  - ")
    yield from left_out(edits, most, "  - ")


def _gaps(answer: Impact, most: int | None) -> Iterator[Line]:
    if not answer.gaps:
        if answer.other_gaps:
            yield ""
            yield f"No gap is known to touch this. `odigraph gaps` lists {answer.other_gaps:,} elsewhere."
        return
    yield from heading("Gaps that could hide more")
    shown = answer.gaps[:most]
    yield from _gap_lines(shown)
    if others := answer.other_gaps + len(answer.gaps) - len(shown):
        yield f"  {counted(others, 'more gap')} in the graph: see `odigraph gaps`."


def _gap_lines(gaps: Iterable[RelevantGap]) -> Iterator[Line]:
    for gap in gaps:
        yield from wrapped(f"{gap.place} ({_RELEVANCE[gap.relevance]}): {gap.detail or spoken(gap.reason)}", "  - ")
