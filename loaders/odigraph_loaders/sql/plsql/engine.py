"""Ties the interpreter to stored code: calls, packages with their state, and triggers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain

from odigraph.gap_reasons import Reason
from odigraph.ids import parts
from odigraph.model import Operation
from odigraph_loaders.names import ObjectName
from odigraph_loaders.sql.host import StatementResult
from odigraph_loaders.sql.plsql import interpreter
from odigraph_loaders.sql.plsql.contents import NEVER, NULL, UNKNOWN, Content, either, record, widened
from odigraph_loaders.sql.plsql.effects import (
    CodeRun,
    DynamicCodeUse,
    Effects,
    EffectsPosition,
    RunTimeAction,
    no_effects,
)
from odigraph_loaders.sql.plsql.expressions import evaluate
from odigraph_loaders.sql.plsql.frames import CallOutcome, Frame, OutOfSteps, PassedArgument
from odigraph_loaders.sql.plsql.layouts import layout_of, unknown
from odigraph_loaders.sql.plsql.library import Stored, define, routine_id, routines_of
from odigraph_loaders.sql.plsql.routines import Read, resting_value
from odigraph_loaders.sql.plsql.scopes import (
    CodeContext,
    CodeLibrary,
    DeclaredCursor,
    DeclaredPackage,
    DeclaredRoutine,
    DeclaredTrigger,
    DeclaredType,
    PlsqlScope,
    RoutineSummary,
    TypeLayout,
    Unit,
    VariableSlot,
)
from odigraph_loaders.sql.plsql.sinks import ForwardedValue
from odigraph_loaders.sql.plsql.summaries import Summaries
from odigraph_loaders.sql.plsql.supplied import SuppliedCall, call_supplied
from odigraph_loaders.sql.plsql.symbols import Binding
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.syntax.source import object_name
from odigraph_loaders.trace import Access, Call, ValueOrigin

MAX_STEPS = 300_000
"""Statements interpreted for one block or routine. Each pass of a loop counts, as do long SQL and large arguments."""
_ORIGINS_PER_STEP = 5
_NAMESAKE = (
    "The caller's schema has no {name}, so {schema}.{name} is followed, as inferred. "
    "If that is meant, harvest a file with: CREATE PUBLIC SYNONYM {name} FOR {schema}.{name};"
)


class Engine:
    """Runs calls of routines through their summaries, within a budget of steps."""

    def __init__(self) -> None:
        self._current: Summaries | None = None
        self._steps = 0
        self._is_busy = False
        """A summary is being worked out."""
        self._unsettled: list[DeclaredPackage] = []
        """Packages that were first met meanwhile. What their variables may hold is worked out afterwards."""

    @property
    def _summaries(self) -> Summaries:
        """Most statements call no routine, and need none."""
        self._current = self._current or Summaries(self)
        return self._current

    def attempt(self, frame: Frame, line: int | None, text: str = "") -> "_Attempt":
        """Begins work with a fresh budget of steps. If it fails, `text` is searched for known tables."""
        self._current, self._steps = None, 0
        return _Attempt(frame, line, text)

    @contextmanager
    def own_budget(self) -> Iterator[None]:
        spent, self._steps = self._steps, 0
        try:
            yield
        finally:
            self._steps = spent

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise OutOfSteps

    def run(self, body: tree.Body, frame: Frame, scope: PlsqlScope) -> None:
        interpreter.run(body, frame, scope)

    def layout(self, declared: tree.TypeName | DeclaredType | None, frame: Frame, scope: PlsqlScope) -> TypeLayout:
        return layout_of(declared, frame, scope)

    def supplied(
        self, name: tree.DottedName, arguments: Sequence[PassedArgument], frame: Frame, scope: PlsqlScope
    ) -> Content | None:
        return call_supplied(SuppliedCall(name, arguments, frame, scope, is_function=True))

    def evaluate(self, expression: tree.Expression, frame: Frame, scope: PlsqlScope) -> Content:
        return evaluate(expression, frame, scope)

    def call(
        self, routine: DeclaredRoutine, arguments: Sequence[Content | None], frame: Frame, line: int
    ) -> CallOutcome:
        self._parameters(routine)
        summary, binding = self._summary(routine, arguments, frame.read)
        if (code := routine.scope.home.harvested) and code.is_namesake and routine.scope.home is not frame.home:
            frame.gap(Reason.UNKNOWN_ROUTINE, _NAMESAKE.format(name=code.name, schema=code.schema), line)
        if routine.job:
            own, own_binding = self._summary(routine, self._parameters(routine), resting_value)
            frame.effects.events.append(_call_of(routine.job, own.effects, line))
            effects = _callers_share(summary, binding, own, own_binding)
        else:
            frame.effects.events.append(CodeRun(routine))
            effects = summary.effects.bound(binding)
        self.spend(1 + (len(effects.flows) + len(effects.events)) // 20)
        if routine.job or routine.scope.home is not frame.home:
            effects = effects.relined(lambda _: line)
        frame.effects.extend(effects.catchable() if routine.scope.home.session.dialect.name != "oracle" else effects)
        frame.shape_writes((access._replace(line=line) for access in effects.accesses()), frozenset())
        for slot, content in summary.touched.items():
            frame.notice(slot, content.mapped(binding.applied))
        writes = {slot: content.mapped(binding.applied) for slot, content in summary.writes.items()}
        parameters = [writes.pop(slot, None) for slot in routine.parameters or ()]
        for slot, content in writes.items():
            frame.write(slot, content)
        frame.live &= summary.returns
        result = summary.result.mapped(binding.applied) if summary.result else UNKNOWN if summary.returns else NEVER
        self.spend(binding.work // _ORIGINS_PER_STEP)
        return CallOutcome(result, parameters)

    def _parameters(self, routine: DeclaredRoutine) -> list[Content | None]:
        """Arguments of which nothing is known."""
        if routine.parameters is None:
            scratch = Frame(self, routine.scope, resting_value)
            routine.parameters = tuple(
                VariableSlot(layout_of(p.type, scratch, routine.scope)) for p in routine.node.parameters
            )
        return [UNKNOWN if each.layout.empty is NULL else unknown(each.layout.empty) for each in routine.parameters]

    def own_effects(self, routine: DeclaredRoutine, frame: Frame | None = None) -> Effects:
        """Returns what a routine does whoever calls it. `frame` holds the variables around a nested routine."""
        summary, binding = self._summary(routine, self._parameters(routine), frame.read if frame else resting_value)
        sinks = summary.sinks
        handed = (each for own in sinks.handed.values() for each in own if not each.is_callees_own)
        flows = [*summary.effects.flows, *chain.from_iterable(sinks.flows.values())]
        return Effects(flows, [*summary.effects.events, *handed]).bound(binding)

    def _summary(
        self, routine: DeclaredRoutine, arguments: Sequence[Content | None], read: Read
    ) -> tuple[RoutineSummary, Binding]:
        if self._is_busy:
            return self._summaries.of(routine, arguments, read)
        with self._busy():
            found = self._summaries.of(routine, arguments, read)
        if not self._unsettled:
            return found
        self._settle_variables()
        return self._summary(routine, arguments, read)

    @contextmanager
    def _busy(self) -> Iterator[None]:
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False

    def run_alone(self, routine: DeclaredRoutine, frame: Frame) -> None:
        frame.effects.extend(self.own_effects(routine))

    def run_uncalled(self, routines: Iterable[DeclaredRoutine], frame: Frame, since: EffectsPosition) -> None:
        ran = frame.effects.ran(since)
        uncalled = (routine for routine in routines if routine not in ran and routine.node.body)
        frame.effects.extend(of_outermost({routine: self.own_effects(routine, frame) for routine in uncalled}))

    def members(self, package: DeclaredPackage) -> PlsqlScope:
        if package.members is None:
            package.members = package.scope.child(package.name)
            # What its initialisation calls is solved apart, since it runs only once and so cannot use drafts.
            summaries, self._current = self._current, None
            try:
                self._initialise(package, package.members)
            except BaseException:
                package.members = None
                raise
            finally:
                self._current = summaries
            if self._unsettled and not self._is_busy:
                self._settle_variables()
        return package.members

    def _initialise(self, package: DeclaredPackage, scope: PlsqlScope) -> None:
        frame, code = Frame(self, scope, resting_value), scope.home.harvested
        blocks = [part.block for part in (package.specification, package.body) if part]
        declarations = tuple(node for block in blocks for node in block.declarations)
        interpreter.declare(declarations, frame, scope, partial(routine_id, code) if code else None)
        for block in blocks:
            inner = tree.Block((), block.body, block.handlers)
            interpreter.run_block(inner, frame, scope.child())
        package.initialisation = frame.effects
        for entity in scope.entities.values():
            if isinstance(slot := entity.row if isinstance(entity, DeclaredCursor) else entity, VariableSlot):
                slot.package, package.values[slot] = package, frame.read(slot)
        if not all(slot.is_constant for slot in package.values):
            self._unsettled.append(package)

    def _settle_variables(self) -> None:
        """Any of a package's routines may have run before, so a variable may hold whatever any of them leaves in it."""
        packages: list[DeclaredPackage] = []
        changed = False
        with self._busy():
            while changed or self._unsettled:
                changed = any([self._grow_variables(package, widened) for package in packages])  # noqa: C419
                while self._unsettled:
                    packages.append(self._unsettled.pop())
                    changed |= self._grow_variables(packages[-1], either) or len(packages) > 1

    def _grow_variables(self, package: DeclaredPackage, combine: Callable[[Content, Content], Content]) -> bool:
        changed = False
        for routine in routines_of(package):
            summary, binding = self._summary(routine, self._parameters(routine), resting_value)
            for slot in summary.writes.keys() & package.values.keys():
                content = combine(package.values[slot], summary.writes[slot].mapped(binding.applied))
                changed |= content != package.values[slot]
                package.values[slot] = content
        return changed

    def create(self, node: tree.Statement, frame: Frame, scope: PlsqlScope) -> None:
        """Code that a harvested routine creates is no job of its own, so what it does counts for that routine."""
        home = CodeContext(scope.home.session, CodeLibrary())
        if isinstance(node, Stored):
            define(node, home, None)
        units = list(home.library.untraced)
        for unit in units:
            self.run_unit(unit, frame)
        for routine in (routine for unit in units for routine in routines_of(unit)):
            frame.effects.extend(self.own_effects(routine))

    def run_unit(self, unit: Unit, frame: Frame) -> None:
        """Traces what belongs to none of the unit's routines."""
        match unit:
            case DeclaredPackage():
                self.members(unit)
                frame.effects.extend(unit.initialisation)
            case DeclaredTrigger():
                self._run_trigger(unit, frame)
            case tree.Wrapped():
                frame.gap(Reason.ENCRYPTED, f"{'.'.join(unit.name)} is wrapped, so its code cannot be read.", unit.line)

    def _run_trigger(self, trigger: DeclaredTrigger, frame: Frame) -> None:
        node, scope = trigger.node, trigger.scope.child()
        if node.table is None:
            interpreter.run((node.body,), frame, scope)
            return
        table, columns = scope.table(node.table)[:2]
        row = Content(frozenset({ValueOrigin(table, None)}))
        if columns:
            row = record((column, Content(frozenset({ValueOrigin(table, column)}))) for column in columns)
        for alias in node.rows:
            slot = scope.entities[f":{alias}"] = frame.local(scope, alias)
            slot.row_of = table
            frame.write(slot, row)
        frame.effects.events.append(scope.access(node.table, Operation.SELECT, node.line, node.columns))
        # SQL Server shows the old and the new rows as tables.
        session = scope.home.session
        pseudo_tables = [ObjectName(row, scope.schema) for row in node.rows if session.dialect.name == "tsql"]
        for name in pseudo_tables:
            session.objects.set_synonym(name, object_name(node.table))
        interpreter.run((node.body,), frame, scope)
        for name in pseudo_tables:
            session.objects.set_synonym(name, None)


@dataclass(slots=True)
class _Attempt:
    """Turns a failure into a gap beside what was found, so that one statement never costs its neighbours."""

    frame: Frame
    line: int | None
    text: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None or not isinstance(error, OutOfSteps | Exception):
            return False
        self.frame.give_up(error, self.line, self.text)
        return True


def of_outermost(own: Mapping[DeclaredRoutine, Effects]) -> Effects:
    """A routine that is called counts through its callers, who know more about its arguments."""
    called = {callee for routine, effects in own.items() for callee in effects.ran() - {routine}}
    combined, ran = no_effects(), set[object]()
    for routine in sorted(own, key=called.__contains__):
        if routine not in ran:
            combined.extend(own[routine])
            ran |= own[routine].ran()
    return combined


def _callers_share(summary: RoutineSummary, binding: Binding, own: RoutineSummary, own_binding: Binding) -> Effects:
    """Returns what a call of a job does beyond what that job does whoever calls it."""
    if summary is own:
        given = Effects(
            [], [event for event in own.effects.events if isinstance(event, DynamicCodeUse | StatementResult)]
        )
        effects = given.bound(binding).without(given.bound(own_binding))
    else:
        effects = summary.effects.bound(binding).without(own.effects.bound(own_binding))
    for symbol in summary.used:
        resting = own_binding.origins(symbol) if symbol in own.used else ()
        effects.events.extend(
            ForwardedValue(origin, summary.sinks, symbol, None, is_callees_own=origin == symbol and summary is own)
            for origin in binding.origins(symbol)
            if origin not in resting
        )
    return effects


def _call_of(job: str, own: Effects, line: int) -> Call | RunTimeAction:
    """A stand-alone routine whose table is gone keeps its caller from compiling. A package body fails when it runs."""
    in_package = len(parts(job)) > 3
    is_static = any(isinstance(event, Access | Call) for event in own.events)
    return Call(job, line) if is_static and not in_package else RunTimeAction(Call(job, line), is_dynamic=False)
