"""A diff as a comment on a pull request."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from odigraph.diff import wording
from odigraph.diff.answer import Break, Diff, Difference, DifferenceStatus, FlowDifference, LogicChange
from odigraph.impact.wording import titled
from odigraph.markdown import escaped
from odigraph.wording import UNPRINTABLE

MAX_COMMENT_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is left for what a pipeline adds."""
_OPEN_ROWS = 10
_NAMES_PER_LIST = 10
_LONGEST_TEXT = 400


class _CommentSection(NamedTuple):
    title: str
    entries: Iterable[str]
    total: int
    folded: bool


def markdown(answer: Diff, limit: int | None = MAX_COMMENT_BYTES) -> str:
    """Lists are cut so that the whole is at most `limit` bytes, and each cut says how much it left out."""
    head = "\n".join(_head(answer)) + "\n"
    parts = list(_parts(answer, None if limit is None else _NAMES_PER_LIST))
    frames = sum(_size(_block(part, [])) for part in parts)
    room = None if limit is None else limit - _size(head) - frames
    blocks = []
    for position, part in enumerate(parts):
        # The first part, which has the breaks if there are any, gets half. What one leaves goes to the next.
        shares = min(len(parts), 2) if position == 0 else len(parts) - position
        entries = list(part.entries if room is None else _fitting(part.entries, room // shares))
        room = None if room is None else room - sum(_size(entry) + 1 for entry in entries)
        blocks.append(_block(part, entries))
    return head + "".join(blocks)


def _size(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def _fitting(entries: Iterable[str], room: int) -> Iterator[str]:
    for entry in entries:
        room -= _size(entry) + 1
        if room < 0:
            return
        yield entry


def _code(text: str) -> str:
    """In a code span, a name can be no link, tag, mention or emphasis."""
    text = UNPRINTABLE.sub(" ", text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"


def _head(answer: Diff) -> Iterator[str]:
    yield f"## Lineage: {wording.verdict(answer).removesuffix('.')}\n"
    if sections := wording.sections(answer):
        yield f"| | {' | '.join(status.title() for status in DifferenceStatus)} |"
        yield "|---|--:|--:|--:|"
        for section in sections:
            counts = section.counts
            yield f"| {section.title} | {' | '.join(f'{counts[status]:,}' for status in DifferenceStatus)} |"
        yield ""
    yield from (f"> {escaped(note)}\n" for note in answer.notes)
    yield _code(wording.compared(answer))


def _parts(answer: Diff, most: int | None) -> Iterator[_CommentSection]:
    twins = wording.twins(answer)
    if answer.breaks:
        breaks = (_break(broken, twins, most) for broken in answer.breaks)
        yield _CommentSection("Breaking changes", breaks, len(answer.breaks), folded=False)
    if answer.tagged:
        places = (f"- {_code(f'{each.holder.name} {wording.spread_in_words(each)}')}" for each in answer.tagged)
        yield _CommentSection("Tagged data in new places", places, len(answer.tagged), folded=False)
    if answer.logic:
        changes = (_logic(change, most) for change in answer.logic)
        yield _CommentSection("Changed logic", changes, len(answer.logic), len(answer.logic) > _OPEN_ROWS)
    if answer.gaps:
        gaps = (f"- {_code(gap.place)}: {_code(gap.detail)}" for gap in answer.gaps)
        yield _CommentSection("Gaps that could hide more", gaps, len(answer.gaps), len(answer.gaps) > _OPEN_ROWS)
    if answer.matches:
        matches = (
            f"- {_code(wording.place(match.old))} → {_code(wording.place(match.new))}: "
            f"{match.datasets:,} by {_code(wording.basis(match))}"
            for match in answer.matches
        )
        yield _CommentSection("Schemas taken to be the same", matches, len(answer.matches), folded=True)
    for title, items in wording.sections(answer):
        yield _CommentSection(
            title, map(partial(_difference, twins=twins, most=most), items), len(items), len(items) > _OPEN_ROWS
        )


def _block(part: _CommentSection, entries: Sequence[str]) -> str:
    body = "".join(f"{entry}\n" for entry in entries)
    if left_out := part.total - len(entries):
        body += f"\n_{left_out:,} more left out to fit a comment. `--all` lists everything._\n"
    if part.folded:
        return f"\n<details><summary>{part.title} ({part.total:,})</summary>\n\n{body}\n</details>\n"
    return f"\n### {part.title}\n\n{body}"


def _some(most: int | None, lines: Sequence[str]) -> Iterator[str]:
    yield from lines[:most]
    if most is not None and len(lines) > most:
        yield f"and {len(lines) - most:,} more"


def _break(broken: Break, twins: Collection[str], most: int | None) -> str:
    lines = [
        *_some(
            most, [f"**{each.effect}** {_code(f'{titled(each)} {wording.usage(each)}')}" for each in broken.dependents]
        )
    ]
    for effect, names in wording.consequences(broken).items():
        lines.append(f"then **{effect}**: {', '.join(_some(most, list(map(_code, names))))}")
    return "\n  - ".join(
        [f"- **{broken.harm.title()}** {_code(f'{wording.subject(broken.subject, twins)} {broken.reason}')}", *lines]
    )


def _logic(change: LogicChange, most: int | None) -> str:
    lines = list(_some(most, list(map(_code, wording.remarks(change)))))
    for what, names in wording.reached(change).items():
        lines.append(f"reaches **{what}**: {', '.join(_some(most, list(map(_code, names))))}")
    return "\n  - ".join([f"- {_code(wording.changed_load(change))}", *lines])


def _difference(item: Difference | FlowDifference, twins: Collection[str], most: int | None) -> str:
    job = f" in {_code(titled(item.job))}" if isinstance(item, FlowDifference) and item.job else ""
    remarks = _some(most, list(map(_code, wording.remarks(item))))
    return "\n  - ".join([f"- {item.status.title()} {_code(wording.subject(item, twins))}{job}", *remarks])
