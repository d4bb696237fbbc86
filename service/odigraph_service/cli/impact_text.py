"""An impact answer for a person: the verdict, then the evidence, the mends and the gaps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from odigraph import ids
from odigraph.impact.answer import Affected, Cause, Change, Effect, Impact, Link, MendAction, RelevantGap, Verdict
from odigraph.impact.evidence import CHAIN_END, fair_share
from odigraph.impact.wording import CHANGED, RELEVANCE, reason, titled, verdict_in_words
from odigraph.iterables import grouped
from odigraph.model import Kind
from odigraph.queries.entities import Entity
from odigraph.wording import counted, listed, spoken
from odigraph_service.cli.layout import TreeNode, and_more, heading, left_out, provenance, tree, wrapped
from odigraph_service.cli.output import Line, Style, Styled

_STYLES: dict[Effect, Style] = {
    Effect.SILENT: "magenta",
    Effect.EMPTIED: "magenta",
    Effect.FAILS: "red",
    Effect.BLOCKED: "yellow",
    Effect.STALE: "cyan",
    Effect.DORMANT: "dim",
}
_ATTEMPTS = {Cause.READS: "read", Cause.WRITES: "write", Cause.RUNS: "run", Cause.OVERFLOWS: "store a longer value of"}
_MOST_NAMES = 12
_MOST_SENTENCES = 6
MOST_IN_TREE = 50


def impact_lines(answer: Impact, *, everything: bool = False) -> Iterator[Line]:
    """Long lists are shortened, unless `everything` is asked for."""
    names, sentences, branches = (None, None, None) if everything else (_MOST_NAMES, _MOST_SENTENCES, MOST_IN_TREE)
    yield from _verdict(answer, names, sentences)
    if len(answer.verdicts) > 1:
        yield from heading("Each on its own")
        yield from verdict_lines(answer.verdicts)
    for note in answer.notes:
        yield ""
        yield from wrapped(note)
    if answer.affected:
        yield from heading("Evidence")
        yield from _evidence(answer, branches, sentences)
    if answer.mends:
        yield from heading("How to fix")
        yield from _mends(answer, names)
    yield from gap_lines(answer.gaps, answer.other_gaps, sentences)
    yield ""
    if answer.truncated:
        yield [Styled("Cut short by --depth or --limit: more is affected than is shown.", "yellow")]
    yield provenance(answer.context, answer.harvested_at)


def _verdict(answer: Impact, most_names: int | None, most_sentences: int | None) -> Iterator[Line]:
    names = listed(list(map(titled, answer.subjects)), most_names)
    event = f"If {names} {'is' if len(answer.subjects) == 1 else 'are'} {CHANGED[answer.change]}"
    event += f" to {answer.to}" if answer.to else ""
    if not answer.affected:
        yield [Styled(f"{event}, nothing that was traced is affected.", "bold")]
        return
    yield [Styled(f"{event}:", "bold")]
    yield ""
    verb = "may" if answer.change is Change.RETYPE else "would"
    for effect in Effect:
        items = answer.with_effect(effect)
        if effect in (Effect.SILENT, Effect.EMPTIED):
            paragraphs = _shortened(list(_sentences(items, verb, most_names)), most_sentences)
        else:
            paragraphs = list(_by_kind(items, most_names))
        for number, paragraph in enumerate(paragraphs):
            lead = "may fail" if effect is Effect.FAILS and answer.change is Change.RETYPE else effect
            yield from wrapped(paragraph, Styled(f"  {'' if number else lead:<9}", _STYLES[effect]))
    if owners := sorted({item.owner for item in answer.affected if item.owner and item.effect is not Effect.DORMANT}):
        yield from wrapped(listed(owners, most_names), Styled("  owners   ", "bold"))


def verdict_lines(verdicts: Iterable[Verdict]) -> Iterator[Line]:
    for verdict in verdicts:
        lead = Styled(f"  {verdict.worst or 'nothing':<9}", _STYLES[verdict.worst] if verdict.worst else "green")
        to = f" to {verdict.to}" if verdict.to else ""
        yield from wrapped(f"{verdict.change} {verdict.name}{to} ({verdict_in_words(verdict)})", lead)


def _shortened(sentences: list[str], most: int | None) -> list[str]:
    if most is None or len(sentences) <= most:
        return sentences
    return [*sentences[:most], and_more(len(sentences) - most)]


def _sentences(items: Sequence[Affected], verb: str, most: int | None) -> Iterator[str]:
    """Jobs that would do the same share a sentence."""
    deeds = [_deed(item, via) for item in items for via in (item.via, *item.also_via)]
    for deed, doers in grouped(deeds, lambda pair: pair[1]).items():
        yield f"{_jobs([job for job, _ in doers], most)} {verb} {deed}"


def _deed(item: Affected, via: Sequence[Link]) -> tuple[Entity, str]:
    last = via[-1]
    if last.cause is Cause.RECREATES:
        how = "its old place" if last.source.kind is Kind.DATASET else "its old form"
        return item, f"silently create {last.source.label} again in {how}, and still succeed."
    if item.effect is Effect.SILENT:
        return item, f"fail to {_attempt(last)}. {' '.join(item.notes)}"
    error = next(link for link in via if link.cause not in (Cause.DEFINED_BY, Cause.FED_BY))
    clearer = last.job or last.source
    fails = "failing" if error.target.id == clearer.id else f"{titled(error.target)} fails"
    return clearer, f"empty {item.label} before {fails} to {_attempt(error)}."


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
    chosen = fair_share([(item.id, item.effect) for item in answer.affected], most)
    shown = [item for item in items if item.id in chosen]
    stale_columns = Counter(ids.dataset_of(item.id) for item in answer.affected if item.kind is Kind.COLUMN)
    # A chain may pass an item for a milder cause than that of its effect, and the effect is then left unsaid.
    effects = {(item.id, item.via[-1].cause): item.effect for item in items if item.via}
    roots: dict[str, TreeNode] = {}
    branches: dict[tuple[int, str, Cause], TreeNode] = {}
    chains = [(item, via) for item in shown for via in (item.via, *item.also_via[:most_chains])]
    for item, via in chains:
        start = via[0].source
        branch = roots.setdefault(start.id, TreeNode([Styled(titled(start), "bold")]))
        for position, link in enumerate(via):
            if position == CHAIN_END and via[position - 1].target != link.source:
                key = id(branch), "", link.cause
                if key not in branches:
                    branches[key] = TreeNode([Styled("… further down a long chain", "dim")])
                    branch.children.append(branches[key])
                branch = branches[key]
            key = id(branch), link.target.id, link.cause
            if key not in branches:
                branches[key] = TreeNode(_label(link, effects.get((link.target.id, link.cause)), ()))
                branch.children.append(branches[key])
            branch = branches[key]
        remarks = [counted(stale_columns[item.id], "stale column")] if stale_columns[item.id] else []
        remarks += [_lowered(note) for note in item.notes if item.effect is not Effect.SILENT]
        remarks += [f"only until {' or '.join(item.masked_by)} creates it again"] if item.masked_by else []
        branch.label = _label(via[-1], item.effect, remarks)
    for root in roots.values():
        yield from tree(root)
    yield from left_out(items, len(shown))


def _label(link: Link, effect: Effect | None, remarks: Sequence[str]) -> list[str | Styled]:
    lead = [Styled(f"{effect} ", _STYLES[effect])] if effect else []
    return [*lead, titled(link.target), Styled(f"  {'; '.join([reason(link, 'it'), *remarks])}", "dim")]


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:].removesuffix(".")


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
        if mend.action is not MendAction.EDIT and mend.jobs:
            text += f" For: {_jobs(mend.jobs, most)}."
        yield from wrapped(text, "  - ")
    yield from left_out(edits, most, "  - ")


def gap_lines(gaps: Sequence[RelevantGap], other_gaps: int, most: int | None) -> Iterator[Line]:
    if not gaps:
        if other_gaps:
            yield ""
            yield f"No gap is known to touch this. `odigraph gaps` lists {other_gaps:,} elsewhere."
        return
    yield from heading("Gaps that could hide more")
    for gap in gaps[:most]:
        yield from wrapped(f"{gap.place} ({RELEVANCE[gap.relevance]}): {gap.detail or spoken(gap.reason)}", "  - ")
    if others := other_gaps + len(gaps) - len(gaps[:most]):
        yield f"  {counted(others, 'more gap')} in the graph: see `odigraph gaps`."
