"""Each routine is interpreted once for each shape of its arguments, on symbols.

A call to a routine that is still being interpreted, or that lies too deep in the stack, uses what is known of it so
far. The caller is then interpreted again whenever that changes. So cycles and long chains take linear time.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from heapq import heappop, heappush

from odigraph_loaders.sql.plsql.contents import Content, conformed, shallow, widened
from odigraph_loaders.sql.plsql.effects import CodeRun, DynamicCodeUse, Effects, no_effects
from odigraph_loaders.sql.plsql.frames import OutOfSteps, Runtime, Values
from odigraph_loaders.sql.plsql.routines import Read, Shapes, interpret, resting_value
from odigraph_loaders.sql.plsql.scopes import DeclaredRoutine, RoutineSummary, VariableSlot
from odigraph_loaders.sql.plsql.sinks import Sinks
from odigraph_loaders.sql.plsql.symbols import Binding
from odigraph_loaders.sql.plsql.texts import ANY_TEXT, holes
from odigraph_loaders.trace import Table

MAX_TEXT_DEPTH = 16
"""Through how many nested calls a known text is followed. Beyond that, SQL that is made of it is a gap."""
_MAX_NESTED_CALLS = 24
_SHAPES_KEPT = 256
_CHANGES_BEFORE_WIDENING, _CHANGES_BEFORE_KEEPING_EFFECTS = 2, 20
_MAX_PIECES_HANDED_BACK = 16
_NO_TEXTS: frozenset[Table] = frozenset()


@dataclass(eq=False, slots=True)
class _Draft:
    """A summary that may still change."""

    number: int
    routine: DeclaredRoutine
    shapes: Shapes
    texts_of: frozenset[Table]
    reads: Values
    text_path: tuple[DeclaredRoutine, ...]
    """The routines that have passed a known text on to here."""
    summary: RoutineSummary
    callers: dict["_Draft", None] = field(default_factory=dict)
    uses_drafts: bool = False
    is_queued: bool = False
    changes: int = 0


_Queue = list[tuple[tuple[int, int], _Draft]]
"""A heap by round. Within one the youngest comes first, since callees are younger than their callers."""


class Summaries:
    """Works out the summaries of routines, and repeats those of a cycle of calls until they settle."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._active: list[_Draft] = []
        self._drafts: dict[DeclaredRoutine, list[_Draft]] = {}
        self._job_queue: _Queue = []
        self._local_queue: _Queue = []
        self._count = self._round = self._passed = 0

    def of(
        self, routine: DeclaredRoutine, arguments: Sequence[Content | None], read: Read
    ) -> tuple[RoutineSummary, Binding]:
        """`read` gives the caller's variables. An argument is None where the default applies."""
        summary, binding = self._find(routine, arguments, read, _NO_TEXTS)
        if not summary.wants_text:
            return summary, binding
        given = [
            *zip(routine.parameters or (), arguments, strict=True),
            *((slot, read(slot)) for slot in summary.reads),
        ]
        run = {event.origin.table for event in summary.effects.events if isinstance(event, DynamicCodeUse)}
        wanted = frozenset(
            slot.symbol
            for slot, content in given
            if content and slot.symbol in summary.wants_text and _is_worth_passing(content, is_run=slot.symbol in run)
        )
        # What is appended to a buffer whose text was given up is lost as well.
        buffers = (slot for slot in summary.reads if slot in summary.writes and slot.symbol in summary.wants_text)
        if wanted and not run and any(ANY_TEXT in (read(slot).texts or ()) for slot in buffers):
            return summary, binding
        path = self._active[-1].text_path if self._active else ()
        if wanted and routine not in path and len(path) < MAX_TEXT_DEPTH:
            return self._find(routine, arguments, read, wanted, (*path, routine))
        return summary, binding

    def _find(
        self,
        routine: DeclaredRoutine,
        arguments: Sequence[Content | None],
        read: Read,
        texts_of: frozenset[Table],
        text_path: tuple[DeclaredRoutine, ...] = (),
    ) -> tuple[RoutineSummary, Binding]:
        binding = Binding()

        outer_shapes: Values = {}

        def outer(slot: VariableSlot) -> Content:
            if slot not in outer_shapes:
                outer_shapes[slot] = _shape(slot, read(slot), binding, texts_of)
            return outer_shapes[slot]

        def fits(reads: Values) -> bool:
            return all(outer(slot) == seen for slot, seen in list(reads.items()))

        pairs = zip(routine.parameters or (), arguments, strict=True)
        shapes = tuple(content and _shape(slot, content, binding, texts_of) for slot, content in pairs)
        while True:
            final = routine.summaries.get((shapes, texts_of), [])
            if summary := next((each for each in final if fits(each.reads)), None):
                return summary, binding
            drafts = [
                each for each in self._drafts.get(routine, ()) if (each.shapes, each.texts_of) == (shapes, texts_of)
            ]
            draft = next((each for each in drafts if fits(each.reads)), None)
            if draft is None:
                # It starts with the variables that its siblings read, or it might come to misfit as they do.
                known = [slot for each in final for slot in each.reads] + [s for each in drafts for s in each.reads]
                draft = self._new_draft(routine, shapes, texts_of, {slot: outer(slot) for slot in known}, text_path)
                if routine.job and not texts_of and len(self._active) >= _MAX_NESTED_CALLS:
                    self._enqueue(draft)
                else:
                    self._run(draft, outer, is_charged=bool(texts_of))
                    if not draft.uses_drafts:
                        self._drafts[routine].remove(draft)
                        _keep(draft)
                        return draft.summary, binding
                    # A nested routine is a new object each time its parent runs, so it cannot wait for another run.
                    while not routine.job and self._local_queue and self._local_queue[0][1].number >= draft.number:
                        self._run_next(self._local_queue)
                    if not fits(draft.reads):
                        continue
            if self._active:
                draft.callers[self._active[-1]] = None
                self._active[-1].uses_drafts = True
                return draft.summary, binding
            self._solve()
            if fits(draft.reads):
                return draft.summary, binding

    def _new_draft(
        self,
        routine: DeclaredRoutine,
        shapes: Shapes,
        texts_of: frozenset[Table],
        reads: Values,
        path: tuple[DeclaredRoutine, ...],
    ) -> _Draft:
        siblings = self._drafts.setdefault(routine, [])
        if sum(not each.texts_of for each in siblings) >= _SHAPES_KEPT:
            raise OutOfSteps
        self._count += 1
        nothing = RoutineSummary(no_effects(), {}, {}, {}, None, False, _NO_TEXTS, Sinks())
        siblings.append(_Draft(self._count, routine, shapes, texts_of, reads, path, nothing))
        return siblings[-1]

    def _enqueue(self, draft: _Draft) -> None:
        if not draft.is_queued:
            draft.is_queued = True
            if not draft.routine.job:
                heappush(self._local_queue, ((0, -draft.number), draft))
                return
            # One that this round has passed waits for the next, and so takes in many changes at once.
            is_passed = bool(draft.changes) and draft.number >= self._passed
            heappush(self._job_queue, ((self._round + is_passed, -draft.number), draft))

    def _run_next(self, queue: _Queue) -> None:
        (round_, _), draft = heappop(queue)
        if draft.routine.job:
            self._round, self._passed = round_, draft.number
        draft.is_queued = False
        self._run(draft, None, is_charged=False)

    def _solve(self) -> None:
        while queue := self._local_queue or self._job_queue:
            self._run_next(queue)
        for drafts in self._drafts.values():
            for draft in drafts:
                _keep(draft)
        self._drafts.clear()

    def _run(self, draft: _Draft, outer: Read | None, *, is_charged: bool) -> None:
        """Without the caller's variables, one that was not read before has its resting shape.

        Texts can multiply from call to call, so the steps spent on them are charged to the caller.
        """

        def read(slot: VariableSlot) -> Content:
            if slot not in draft.reads:
                draft.reads[slot] = (
                    outer(slot) if outer else _shape(slot, resting_value(slot), Binding(), draft.texts_of)
                )
            return draft.reads[slot]

        old, routine = draft.summary, draft.routine
        self._active.append(draft)
        try:
            with self._runtime.own_budget() if routine.job and not is_charged else nullcontext():
                new = interpret(routine, draft.shapes, read, old.sinks, self._runtime)._replace(reads=dict(draft.reads))
        finally:
            self._active.pop()
        if draft.changes >= _CHANGES_BEFORE_WIDENING:
            new = _united(old, new, with_effects=draft.changes >= _CHANGES_BEFORE_KEEPING_EFFECTS)
        draft.summary = new
        if new[1:] != old[1:] or _as_set(new.effects) != _as_set(old.effects):
            draft.changes += 1
            for caller in draft.callers:
                self._enqueue(caller)


def _shape(slot: VariableSlot, content: Content, binding: Binding, texts_of: frozenset[Table]) -> Content:
    content = shallow(conformed(content, slot.layout.empty))
    return binding.abstract(slot.symbol, content, with_texts=slot.symbol in texts_of)


def _as_set(effects: Effects) -> set[object]:
    """Cursors and nested routines are new objects in each run, so which of them ran is no change."""
    return {*effects.flows, *(event for event in effects.events if not isinstance(event, CodeRun))}


def _keep(draft: _Draft) -> None:
    summaries = draft.routine.summaries
    if len(summaries) >= _SHAPES_KEPT:
        for key in [key for key in summaries if key[1]] or list(summaries):
            del summaries[key]
    kept = summaries.setdefault((draft.shapes, draft.texts_of), [])
    kept[:] = [*kept[-_SHAPES_KEPT:], draft.summary]


def _united(old: RoutineSummary, new: RoutineSummary, *, with_effects: bool) -> RoutineSummary:
    """From here on a summary only grows, so that a cycle settles."""
    known = old.effects.without(new.effects) if with_effects else no_effects()
    return new._replace(
        effects=Effects(new.effects.flows + known.flows, new.effects.events + known.events),
        writes=_widened(old.writes, new.writes),
        touched=_widened(old.touched, new.touched),
        result=widened(old.result, new.result) if old.result and new.result else new.result or old.result,
        returns=old.returns or new.returns,
        wants_text=old.wants_text | new.wants_text,
        used=tuple(dict.fromkeys((*old.used, *new.used))),
    )


def _is_worth_passing(content: Content, *, is_run: bool) -> bool:
    """Text that is only handed back is far more often a document than SQL, once it has grown many unknown pieces."""
    texts = [text for part in content.parts() for text in part.texts or ()]
    if is_run or not texts:
        return bool(texts)
    return ANY_TEXT not in texts and len(texts) + sum(1 for _ in holes(texts)) <= _MAX_PIECES_HANDED_BACK


def _widened(old: Values, new: Values) -> Values:
    return old | {slot: widened(old[slot], content) if slot in old else content for slot, content in new.items()}
