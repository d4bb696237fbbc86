"""One activation of a block or routine, as the interpreter sees it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from odigraph.gap_reasons import Reason
from odigraph.model import Operation
from odigraph.names import dotted
from odigraph_loaders.failures import failure
from odigraph_loaders.sql.notes import Note
from odigraph_loaders.sql.plsql.contents import NONE, Content, Origins, alternatives, either, widened
from odigraph_loaders.sql.plsql.effects import EffectsPosition, no_effects
from odigraph_loaders.sql.plsql.routes import Subscript
from odigraph_loaders.sql.plsql.scopes import (
    DeclaredPackage,
    DeclaredRoutine,
    DeclaredType,
    PlsqlScope,
    TypeLayout,
    VariableSlot,
)
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import Access, Gap, TracedFlow

CHARACTERS_PER_STEP = 50
_ROW_WRITES = (Operation.INSERT, Operation.UPDATE, Operation.MERGE, Operation.DELETE)

Values = dict[VariableSlot, Content]
State = Values | None
"""A state is None where no path leads."""


class OutOfSteps(BaseException):
    """The budget of steps is spent. This is no Exception, which the statement tracer would blame on its statement."""


class PassedArgument(NamedTuple):
    """An argument of a call, after evaluation."""

    name: str | None
    content: Content
    family: str | None = None
    variable: tree.DottedName | None = None
    """What receives the value of an OUT parameter."""
    key: Subscript | None = None


class CallOutcome(NamedTuple):
    """What a call hands back."""

    result: Content
    parameters: Sequence[Content | None]
    """What each OUT parameter holds afterwards."""


class Runtime(Protocol):
    """The parts of the engine that the parts below it call back."""

    def spend(self, steps: int) -> None: ...

    def own_budget(self) -> AbstractContextManager[None]: ...

    def members(self, package: DeclaredPackage) -> PlsqlScope: ...

    def call(
        self, routine: DeclaredRoutine, arguments: Sequence[Content | None], frame: "Frame", line: int
    ) -> CallOutcome: ...

    def layout(
        self, declared: tree.TypeName | DeclaredType | None, frame: "Frame", scope: PlsqlScope
    ) -> TypeLayout: ...

    def supplied(
        self, name: tree.DottedName, arguments: Sequence[PassedArgument], frame: "Frame", scope: PlsqlScope
    ) -> Content | None: ...

    def evaluate(self, expression: tree.Expression, frame: "Frame", scope: PlsqlScope) -> Content: ...

    def run_uncalled(self, routines: Iterable[DeclaredRoutine], frame: "Frame", since: EffectsPosition) -> None: ...

    def create(self, node: tree.Statement, frame: "Frame", scope: PlsqlScope) -> None: ...

    def run(self, body: tree.Body, frame: "Frame", scope: PlsqlScope) -> None: ...


class Frame:
    """The variables, pending jumps and effects of one activation of a block or routine."""

    def __init__(self, runtime: Runtime, scope: PlsqlScope, outer: Callable[[VariableSlot], Content]) -> None:
        """`outer` gives what a variable from outside the frame held when the frame began."""
        self.runtime = runtime
        self.home = scope.home
        self.effects = no_effects()
        self.values: Values = {}
        self.live = True
        """This is False in code that no path reaches. It is still traced, since it must still compile."""
        self.locals: set[VariableSlot] = set()
        self.filters: Origins = NONE
        """What decides whether the current statement runs, and so which rows it writes."""
        self.conditions: Origins = NONE
        """What decides whether the current assignment happens."""
        self.locked: Origins = NONE
        """The columns that were read FOR UPDATE or returned by DML. A LOB among them is written in its row."""
        self.result: Content | None = None
        self.watchers: list[Values] = []
        """For each enclosing block with handlers, all that was assigned in it."""
        self.jumps: dict[tuple[str, str | None], Values] = {}
        """The states that are on their way to a label, a loop's end or the routine's end."""
        self.jumps_taken = 0
        self.swept: frozenset[VariableSlot] = frozenset()
        """The collections that stand for their current element, in a loop over all of them."""
        self.loop_heads: dict[object, Values] = {}
        self.parsed: dict[object, tree.Body] = {}
        """Dynamic SQL, so that a loop meets the same nodes again."""
        self.scratch_tables: set[str] = set()
        """The tables that it has created under names that are only known at run time."""
        self.fatal_calls: set[tree.Invoke] = set()
        code = scope.home.harvested
        self.label = scope.label
        self.routine = code and dotted(
            code.schema, code.name, scope.label if scope.label != code.name.upper() else None
        )
        """The name of the harvested code that runs in it."""
        self.fixed_line: int | None = None
        """This is the line of the EXECUTE whose text is running."""
        self.named: list[Content] = []
        """The values that the current expression has named."""
        self.tests: tuple[Note, ...] = ()
        """The conditions of the IFs around the current statement."""
        self.loop_rules: tuple[Note, ...] = ()
        """What chooses the rows of the loops around it."""
        self._outer = outer
        self._scopes: dict[object, PlsqlScope] = {}

    def scope_for(self, node: object, parent: PlsqlScope, label: str | None = None) -> PlsqlScope:
        """Returns the same scope on each pass, so that a loop sees the same variables again."""
        if node not in self._scopes:
            self._scopes[node] = parent.child(label)
        return self._scopes[node]

    def local(self, scope: PlsqlScope, name: str) -> VariableSlot:
        slot = scope.entities.get(name.upper())
        if not isinstance(slot, VariableSlot):
            slot = scope.entities[name.upper()] = VariableSlot()
        self.locals.add(slot)
        return slot

    def read(self, slot: VariableSlot) -> Content:
        return self.values[slot] if slot in self.values else self._initial(slot)

    def _initial(self, slot: VariableSlot) -> Content:
        if slot in self.locals:
            return slot.layout.empty
        if slot.is_constant and slot.package and slot in slot.package.values:
            return slot.package.values[slot]
        return self._outer(slot)

    def write(self, slot: VariableSlot, content: Content) -> None:
        self.values[slot] = content
        self.notice(slot, content)

    def notice(self, slot: VariableSlot, content: Content) -> None:
        for seen in self.watchers:
            seen[slot] = either(seen[slot], content) if slot in seen else content

    def state(self) -> State:
        return dict(self.values) if self.live else None

    def resume(self, state: State) -> None:
        self.live = state is not None
        if state is not None:
            self.values = dict(state)

    def merged(self, left: State, right: State, *, widen: bool = False) -> State:
        if left is None or right is None:
            return right if left is None else left
        combine, merged = widened if widen else either, dict(left)
        for slot, content in right.items():
            if slot not in left:
                merged[slot] = combine(self._initial(slot), content)
            elif left[slot] is not content:
                merged[slot] = combine(left[slot], content)
        for slot in left.keys() - right.keys():
            merged[slot] = combine(left[slot], self._initial(slot))
        return merged

    def reunited(self, states: Sequence[State], fork: object) -> State:
        """Merges the arms of a branch. Texts that differ between them remember their arm."""
        reached = [state for state in states if state is not None]
        if not reached:
            return None
        united = reached[0]
        for state in reached[1:]:
            united = self.merged(united, state) or {}
        for slot, content in united.items():
            if content is not reached[0].get(slot) and any(len(part.texts or ()) > 1 for part in content.parts()):
                arms = [state[slot] if slot in state else self._initial(slot) for state in reached]
                if len({tuple(part.texts for part in arm.parts()) for arm in arms}) > 1:
                    united[slot] = alternatives(arms, fork)
        return united

    def jump(self, kind: str, label: str | None) -> None:
        if (state := self.merged(self.jumps.get((kind, label)), self.state())) is not None:
            self.jumps[kind, label] = state
        self.jumps_taken += 1
        self.live = False

    def land(self, kind: str, *labels: str | None) -> None:
        """Adds the paths that jumped here."""
        for label in labels:
            if (kind, label) in self.jumps:
                self.resume(self.merged(self.state(), self.jumps.pop((kind, label))))

    def gap(self, reason: Reason, detail: str, line: int | None, text: str = "") -> None:
        self.effects.events.append(Gap(reason, detail, line, self.home.session.mentions(text) if text else ()))

    def give_up(self, error: BaseException, line: int | None, text: str) -> None:
        """Code that passes a limit, or that odigraph misreads, ends as a gap beside what was found in it."""
        if isinstance(error, OutOfSteps | RecursionError):
            self.gap(Reason.TOO_LARGE, "The code has too many paths, or nests too deeply, to follow.", line, text)
        else:
            self.gap(Reason.INTERNAL_ERROR, f"odigraph could not follow the code: {failure(error)}.", line, text)

    def shape_writes(self, accesses: Iterable[Access], shaping: Origins) -> None:
        """The rows that the accesses write were chosen by `shaping` and by the enclosing conditions."""
        if origins := shaping | self.filters:
            for access in accesses:
                if access.operation in _ROW_WRITES:
                    self.effects.flows.extend(TracedFlow(origin, access.table, None, access.line) for origin in origins)
