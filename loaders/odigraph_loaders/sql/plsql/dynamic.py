"""Dynamic SQL: each text that the statement may have is traced, and what is only known at run time is a gap."""

import itertools
from collections.abc import Iterator, Sequence

from odigraph.gap_reasons import Reason
from odigraph_loaders.sql.host import StatementResult
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.calls import store
from odigraph_loaders.sql.plsql.contents import NULL, Content, any_of, from_result
from odigraph_loaders.sql.plsql.effects import Effects, Event, NodeUses, run_as_code
from odigraph_loaders.sql.plsql.embedded import run_sql
from odigraph_loaders.sql.plsql.frames import CHARACTERS_PER_STEP, Frame, PassedArgument, State
from odigraph_loaders.sql.plsql.run_time_names import hides_no_lineage, with_scratch_names
from odigraph_loaders.sql.plsql.scopes import PlsqlScope
from odigraph_loaders.sql.plsql.texts import Piece, PossibleText, UnknownPiece
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.sql.script.lexer import tokens
from odigraph_loaders.sql.script.splitter import split
from odigraph_loaders.trace import Gap, Input, marker

_FIRST_MARKER = 800_000


def execute(
    code: Content,
    label: str,
    binds: Sequence[PassedArgument],
    frame: Frame,
    scope: PlsqlScope,
    line: int,
    *,
    key: object,
) -> Content:
    """Gives the rows of a query. `key` tells this place in the code from others."""
    possible = sorted(set(map(_without_own_schema, texts.unforked(code.as_texts(label)))), key=texts.order)
    holes = list(texts.holes(possible))
    frame.effects.events.extend(run_as_code(origin for hole in holes for origin in hole.origins))
    mark, before = frame.effects.mark, frame.state()
    rows: list[Content] = []
    after: State = None
    fixed_line, frame.fixed_line = frame.fixed_line, frame.fixed_line or line
    for text in possible:
        if any(isinstance(piece, str) or piece.marker for piece in text.pieces):
            frame.resume(before)
            rows += _Attempt(binds, frame, scope, key).best(text)
            after = frame.merged(after, frame.state())
    frame.fixed_line = fixed_line
    # Whatever the statement raises, the code after it counts.
    frame.resume(after if after is not None else before)
    effects = frame.effects.cut(mark)
    frame.effects.extend(effects.relined(lambda _: line).catchable())
    doubtful = (text for text in possible if not hides_no_lineage(text))
    if labels := sorted({hole.label for hole in texts.holes(doubtful) if not hole.marker}):
        written = " ".join(piece for text in possible for piece in text.pieces if isinstance(piece, str))
        detail = f"The dynamic SQL depends on {', '.join(labels)}, which is only known at run time."
        frame.gap(Reason.DYNAMIC_SQL, detail, line, written)
    return any_of(rows) if rows else Content(shaping=code.shaping)


class _Attempt:
    def __init__(self, binds: Sequence[PassedArgument], frame: Frame, scope: PlsqlScope, key: object) -> None:
        self._binds, self._frame, self._scope, self._key = binds, frame, scope, key

    def best(self, text: PossibleText) -> list[Content]:
        """An unknown piece may be a value or a name. If it cannot, it is a clause, and the rest still holds."""
        frame, session = self._frame, self._scope.home.session
        mark, inputs = frame.effects.mark, session.inputs
        words = {hole: marker(_FIRST_MARKER + len(inputs) + n) for n, hole in enumerate(texts.holes([text]))}
        session.inputs = {**inputs, **{word: Input(hole.label, hole.origins) for hole, word in words.items()}}
        is_run_time = bool(words) and not any(hole.marker for hole in words)
        try:
            for reading in _readings(text.pieces):
                frame.effects.cut(mark)
                code = "".join(piece if isinstance(piece, str) else words[piece] for piece in reading)
                named = with_scratch_names(code, session.inputs, frame.scratch_tables) if is_run_time else code
                rows = self._run(named)
                effects = frame.effects.cut(mark) if named == code else frame.effects.cut(mark).inferred()
                frame.effects.extend(Effects(effects.flows, list(_explained(effects.events, words))))
                if not any(map(_is_given_up, effects.events)):
                    break
        finally:
            session.inputs = inputs
        if is_run_time and hides_no_lineage(text):
            events = frame.effects.events
            events[mark.events :] = [event for event in events[mark.events :] if not isinstance(event, Gap)]
        return rows

    def _run(self, code: str) -> list[Content]:
        frame, outer = self._frame, self._scope
        frame.runtime.spend(1 + len(code) // CHARACTERS_PER_STEP)
        # The text sees its binds and the schema's objects, and none of the caller's variables.
        scope = frame.scope_for((self._key, code), PlsqlScope(outer.home, outer.schema))
        named = all(bind.name for bind in self._binds)
        code, names = (code, [bind.name or "" for bind in self._binds]) if named else self._numbered(code)
        slots = [frame.local(scope, name) for name in names]
        for position, slot in enumerate(slots):
            frame.write(slot, self._binds[position].content if position < len(self._binds) else NULL)
        given = [frame.read(slot) for slot in slots]
        body = frame.parsed.get((self._key, code))
        if body is None:
            body = frame.parsed[self._key, code] = tuple(
                split(code, outer.home.session.dialect, Client(substitutes=False))
            )
        if len(body) == 1 and isinstance(body[0], tree.Sql):
            rows = [run_sql(body[0], frame, scope)]
        else:
            mark = frame.effects.mark
            frame.runtime.run(body, frame, scope)
            frame.live = True
            rows = [
                from_result(event)
                for event in frame.effects.events[mark.events :]
                if isinstance(event, StatementResult)
            ]
        for bind, slot, content in zip(self._binds, slots, given, strict=False):
            if bind.variable and frame.read(slot) is not content:
                store(bind.variable, frame.read(slot), frame, outer)
        return [row for row in rows if row.fields is not None]

    def _numbered(self, code: str) -> tuple[str, list[str]]:
        """In SQL each placeholder takes the next value, whatever its name. In a block each name does."""
        dialect = self._scope.home.session.dialect.name
        read = list(tokens(code, dialect))
        is_block = read[0].key in ("BEGIN", "DECLARE", "<<", "CALL")
        names: dict[object, str] = {}
        pieces, end = [], 0
        for token, following in itertools.pairwise(read):
            identity: object
            if token.key == ":" and following.kind in ("word", "number", "quoted") and dialect != "postgres":
                identity, stop = following.text.upper() if is_block else token.start, following.end
            elif token.key == "?":
                identity, stop = token.start, token.end
            elif token.key[:1] == "$" and token.key[1:].isdecimal():
                names.update({number: f":ODIBIND{number}" for number in range(len(self._binds))})
                identity, stop = int(token.key[1:6]) - 1, token.end
            else:
                continue
            pieces += [code[end : token.start], names.setdefault(identity, f":ODIBIND{len(names)}")]
            end = stop
        return "".join([*pieces, code[end:]]), list(names.values())


def _without_own_schema(text: PossibleText) -> PossibleText:
    """`USER || '.t'` is the same table as `t`."""
    pieces = list(text.pieces)
    for index, (piece, following) in enumerate(itertools.pairwise(text.pieces)):
        if piece == texts.OWN_SCHEMA and isinstance(following, str) and following.startswith("."):
            pieces[index : index + 2] = "", following[1:]
    return text.with_pieces(pieces)


def _is_given_up(event: Event) -> bool:
    """The statement tracer blames a marker where it has one, and then lists the tables that it could not trace."""
    if not isinstance(event, Gap):
        return False
    return event.reason is Reason.UNPARSABLE or (event.reason is Reason.UNRESOLVED_VARIABLE and bool(event.mentions))


def _readings(text: Sequence[Piece]) -> Iterator[Sequence[Piece]]:
    yield text
    clauses = [
        index for index, piece in enumerate(text) if isinstance(piece, UnknownPiece) and _may_be_clause(text, index)
    ]
    for dropped in dict.fromkeys(filter(None, [*((index,) for index in reversed(clauses[-3:])), tuple(clauses)])):
        yield [" " if index in dropped else piece for index, piece in enumerate(text)]
    if clauses:
        yield text


def _may_be_clause(text: Sequence[Piece], index: int) -> bool:
    """A piece that continues a name is no clause, since that would be another name without it."""
    hole, before = text[index], text[index - 1] if index else " "
    if not isinstance(before, str) or not isinstance(hole, UnknownPiece) or hole.marker:
        return False
    return before[-1] in " \t\n)'" or before.split()[-1].rpartition("=")[2].isdecimal()


def _explained(events: Sequence[Event], words: dict[UnknownPiece, str]) -> Iterator[Event]:
    """A run-time piece is reported once, for the whole statement. A piece that ODI pastes keeps its own gap."""
    original = {word: hole.marker for hole, word in words.items()}
    run_time = tuple(hole.label for hole in words if not hole.marker)
    for event in events:
        if isinstance(event, NodeUses):
            markers = (original.get(word, word) for word in event.pasted_as_code)
            yield event._replace(pasted_as_code=frozenset(filter(None, markers)))
        elif not (
            isinstance(event, Gap) and event.reason is Reason.UNRESOLVED_VARIABLE and event.detail.startswith(run_time)
        ):
            yield event
