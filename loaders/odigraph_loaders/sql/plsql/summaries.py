"""Each routine is interpreted once for each shape of its arguments, on symbols. Recursion is iterated until stable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from odigraph.model import FlowType
from odigraph_loaders.sql.plsql import tree
from odigraph_loaders.sql.plsql.contents import Content, conformed, record, widened
from odigraph_loaders.sql.plsql.effects import Effects, RunAsCode, no_effects
from odigraph_loaders.sql.plsql.expressions import evaluate
from odigraph_loaders.sql.plsql.frames import Frame, Runtime, Values
from odigraph_loaders.sql.plsql.interpreter import run_block
from odigraph_loaders.sql.plsql.scopes import Routine, Slot, Summary
from odigraph_loaders.sql.plsql.symbols import Binding, is_symbolic
from odigraph_loaders.sql.plsql.texts import ANY_TEXT, holes, unforked
from odigraph_loaders.trace import Table

_SHAPES_KEPT = 256
_MAX_PIECES_HANDED_BACK = 16
_NO_TEXTS: frozenset[Table] = frozenset()

Read = Callable[[Slot], Content]
Shapes = tuple[Content | None, ...]


@dataclass(slots=True)
class _Activation:
    routine: Routine
    with_texts: bool
    lowest: int
    """The depth of the outermost activation whose unfinished summary this one has used."""


class Summaries:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._active: list[_Activation] = []
        self._estimates: dict[Routine, Summary] = {}
        self._provisional: list[tuple[Routine, object, Summary, int]] = []
        """Summaries that rest on an estimate, with its depth. They hold for the current round only."""
        self._changes = 0

    def of(self, routine: Routine, arguments: Sequence[Content | None], read: Read) -> tuple[Summary, Binding]:
        """`read` gives the caller's variables. An argument is None where the default applies."""
        summary, binding = self._find(routine, arguments, read, _NO_TEXTS)
        given = [
            *zip(routine.parameters or (), arguments, strict=True),
            *((slot, read(slot)) for slot in summary.reads),
        ]
        run = {event.origin.table for event in summary.effects.events if isinstance(event, RunAsCode)}
        wanted = frozenset(
            slot.symbol
            for slot, content in given
            if content and slot.symbol in summary.wants_text and _is_worth_passing(content, is_run=slot.symbol in run)
        )
        # What is appended to a buffer whose text was given up is lost as well.
        buffers = (slot for slot in summary.reads if slot in summary.writes and slot.symbol in summary.wants_text)
        if wanted and not run and any(ANY_TEXT in (read(slot).texts or ()) for slot in buffers):
            return summary, binding
        if wanted and all(active.routine is not routine for active in self._active):
            return self._find(routine, arguments, read, wanted)
        return summary, binding

    def _find(
        self, routine: Routine, arguments: Sequence[Content | None], read: Read, texts_of: frozenset[Table]
    ) -> tuple[Summary, Binding]:
        binding = Binding()

        def shape(slot: Slot, content: Content) -> Content:
            return binding.abstract(
                slot.symbol, conformed(content, slot.layout.empty), with_texts=slot.symbol in texts_of
            )

        @cache
        def outer(slot: Slot) -> Content:
            return shape(slot, read(slot))

        def fits(summary: Summary) -> bool:
            return all(outer(slot) == seen for slot, seen in summary.reads.items())

        pairs = zip(routine.parameters or (), arguments, strict=True)
        shapes = tuple(None if content is None else shape(slot, content) for slot, content in pairs)
        key = shapes, texts_of
        for summary in routine.summaries.get(key, ()):
            if fits(summary):
                return summary, binding
        for other, other_key, summary, depth in self._provisional:
            if other is routine and other_key == key and fits(summary):
                self._rests_on(depth)
                return summary, binding
        for depth, active in enumerate(self._active):
            if active.routine is routine and not active.with_texts:
                self._rests_on(depth)
                summary = self._estimates.setdefault(routine, Summary(no_effects(), {}, {}, {}, None, False, _NO_TEXTS))
                for slot in summary.reads:
                    outer(slot)
                binding.blurs_elements = True
                return summary, binding
        return self._settle(routine, key, lambda: self._interpret(routine, shapes, outer), bool(texts_of)), binding

    def _rests_on(self, depth: int) -> None:
        self._active[-1].lowest = min(self._active[-1].lowest, depth)

    def _settle(self, routine: Routine, key: object, interpret: Callable[[], Summary], with_texts: bool) -> Summary:
        """Only the outermost routine of a cycle iterates; the others are interpreted once in each of its rounds."""
        depth, start = len(self._active), len(self._provisional)
        activation = _Activation(routine, with_texts, depth + 1)
        self._active.append(activation)
        try:
            while True:
                changes = self._changes
                del self._provisional[start:]
                summary = interpret()
                if routine in self._estimates and not with_texts:
                    summary = self._improve(routine, summary)
                if activation.lowest != depth or self._changes == changes:
                    break
        finally:
            self._active.pop()
        if activation.lowest < depth:
            self._provisional[start:] = [(*entry[:3], activation.lowest) for entry in self._provisional[start:]]
            self._provisional.append((routine, key, summary, activation.lowest))
            self._rests_on(activation.lowest)
            return summary
        for settled, settled_key, final, _ in [*self._provisional[start:], (routine, key, summary, depth)]:
            if len(settled.summaries) >= _SHAPES_KEPT:
                settled.summaries.clear()
            kept = settled.summaries.setdefault(settled_key, [])
            kept[:] = [*kept[-_SHAPES_KEPT:], final]
            if not with_texts:
                self._estimates.pop(settled, None)
        del self._provisional[start:]
        return summary

    def _improve(self, routine: Routine, new: Summary) -> Summary:
        old = self._estimates[routine]
        known = old.effects.without(new.effects)
        summary = Summary(
            Effects(new.effects.flows + known.flows, new.effects.events + known.events),
            old.reads | new.reads,
            _widened(old.writes, new.writes),
            _widened(old.touched, new.touched),
            widened(old.result, new.result) if old.result and new.result else new.result or old.result,
            old.returns or new.returns,
            old.wants_text | new.wants_text,
        )
        if any(summary.effects.without(old.effects)) or summary[1:] != old[1:]:
            self._changes += 1
        self._estimates[routine] = summary
        return summary

    def _interpret(self, routine: Routine, shapes: Shapes, outer: Read) -> Summary:
        reads: Values = {}

        def read(slot: Slot) -> Content:
            if slot not in reads:
                reads[slot] = outer(slot)
            return reads[slot]

        node, slots = routine.node, routine.parameters or ()
        scope = routine.scope.child(node.name[-1])
        frame = Frame(self._runtime, scope, read)
        touched: Values = {}
        frame.watchers.append(touched)
        frame.locals.update(slots)
        for position, (parameter, slot, shape) in enumerate(zip(node.parameters, slots, shapes, strict=True), 1):
            scope.entities[parameter.name.upper()] = scope.entities[f"${position}"] = slot
            scope.receiver = slot if parameter.name == "SELF" else scope.receiver
            if parameter.mode != "out" and (shape or parameter.default):
                frame.write(slot, shape or evaluate(parameter.default or tree.NULL, frame, routine.scope))
        returned = self._runtime.layout(node.returns, frame, routine.scope)
        with scope.home.afresh():
            run_block(node.body or tree.Block((), ()), frame, scope)
        frame.land("return", None)

        outs = [slot for parameter, slot in zip(node.parameters, slots, strict=True) if parameter.mode.endswith("out")]
        writes = {slot: content for slot, content in frame.values.items() if slot not in frame.locals}
        writes = writes | {slot: frame.read(slot) for slot in outs} if frame.live else {}
        result = frame.result and conformed(frame.result, returned.empty)
        if outs and node.returns and scope.home.session.dialect.name == "postgres":
            names = (parameter.name for parameter in node.parameters if parameter.mode.endswith("out"))
            row = record(zip(names, map(frame.read, outs), strict=True))
            result = conformed(result, row) if result else row
        # Another call may take other ways than this one did.
        writes = {slot: content.retexted(unforked) for slot, content in writes.items()}
        result = result and result.retexted(unforked)
        effects = frame.effects.distinct()
        handed_back = (origin for content in (*writes.values(), result) if content for origin in content.all_origins)
        wanted = {
            origin.table for origin in handed_back if is_symbolic(origin) and origin.subtype.type is FlowType.DIRECT
        }
        wanted |= {event.origin.table for event in effects.events if isinstance(event, RunAsCode)}
        touched = {slot: content.retexted(unforked) for slot, content in touched.items() if slot not in frame.locals}
        return Summary(effects, reads, writes, touched, result, frame.live, frozenset(wanted))


def _is_worth_passing(content: Content, *, is_run: bool) -> bool:
    """Text that is only handed back is far more often a document than SQL, once it has grown many unknown pieces."""
    texts = [text for part in content.parts() for text in part.texts or ()]
    if is_run or not texts:
        return bool(texts)
    return ANY_TEXT not in texts and len(texts) + sum(1 for _ in holes(texts)) <= _MAX_PIECES_HANDED_BACK


def _widened(old: Values, new: Values) -> Values:
    return old | {slot: widened(old[slot], content) if slot in old else content for slot, content in new.items()}
