"""One pass over a routine's body, on symbols, which gives its summary."""

from collections.abc import Callable

from odigraph.model import FlowType, Subtype
from odigraph_loaders.sql.plsql.contents import UNKNOWN, Content, Origins, conformed, record
from odigraph_loaders.sql.plsql.effects import DynamicCodeUse, Effects, inferred
from odigraph_loaders.sql.plsql.expressions import evaluate
from odigraph_loaders.sql.plsql.frames import Frame, OutOfSteps, Runtime, Values
from odigraph_loaders.sql.plsql.interpreter import run_block
from odigraph_loaders.sql.plsql.scopes import DeclaredRoutine, PlsqlScope, RoutineSummary, VariableSlot
from odigraph_loaders.sql.plsql.sinks import ForwardedValue, Sinks
from odigraph_loaders.sql.plsql.symbols import is_symbolic
from odigraph_loaders.sql.plsql.texts import unforked
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import ValueOrigin

Read = Callable[[VariableSlot], Content]
Shapes = tuple[Content | None, ...]


def resting_value(slot: VariableSlot) -> Content:
    """Returns what a variable holds where no assignment to it is in sight."""
    return slot.package.values.get(slot, UNKNOWN) if slot.package else UNKNOWN


def interpret(routine: DeclaredRoutine, shapes: Shapes, read: Read, sinks: Sinks, runtime: Runtime) -> RoutineSummary:
    """`read` gives the outer variables. The summary's `reads` are left for the caller to fill in."""
    node, slots = routine.node, routine.parameters or ()
    scope = routine.scope.child(node.name[-1])
    frame = Frame(runtime, scope, read)
    touched: Values = {}
    frame.watchers.append(touched)
    frame.locals.update(slots)
    for position, (parameter, slot, shape) in enumerate(zip(node.parameters, slots, shapes, strict=True), 1):
        scope.entities[parameter.name.upper()] = scope.entities[f"${position}"] = slot
        scope.receiver = slot if parameter.name == "SELF" else scope.receiver
        if parameter.mode != "out" and (shape or parameter.default):
            frame.write(slot, shape or evaluate(parameter.default or tree.NULL, frame, routine.scope))
    returned = runtime.layout(node.returns, frame, routine.scope)
    _run_body(routine, frame, scope)

    outs = [slot for parameter, slot in zip(node.parameters, slots, strict=True) if parameter.mode.endswith("out")]
    writes = {slot: content for slot, content in frame.values.items() if slot not in frame.locals}
    writes = writes | {slot: frame.read(slot) for slot in outs} if frame.live else {}
    result = frame.result and conformed(frame.result, returned.empty)
    if outs and node.returns and scope.home.session.dialect.name == "postgres":
        names = (parameter.name for parameter in node.parameters if parameter.mode.endswith("out"))
        row = record(zip(names, map(frame.read, outs), strict=True))
        result = conformed(result, row) if result else row
    is_disputed = bool(scope.home.harvested and scope.home.harvested.is_disputed)

    def handed_back(content: Content) -> Content:
        content = content.retexted(unforked)  # Another call may take other ways than this one did.
        return content.mapped(_all_inferred) if is_disputed else content

    writes = {slot: handed_back(content) for slot, content in writes.items()}
    touched = {slot: handed_back(content) for slot, content in touched.items() if slot not in frame.locals}
    result = result and handed_back(result)
    effects = (frame.effects.inferred() if is_disputed else frame.effects).distinct()
    # A package variable that may keep its value is not worth a run for each text that it can have.
    given = [
        origin for slot, each in writes.items() for origin in each.all_origins if not _is_kept(origin, slot, routine)
    ]
    given += result.all_origins if result else ()
    wanted = {origin.table for origin in given if is_symbolic(origin) and origin.subtype.type is FlowType.DIRECT}
    wanted |= {event.origin.table for event in effects.events if isinstance(event, DynamicCodeUse)}
    effects = _without_sinks(effects, sinks) if routine.job else effects
    used = tuple(sorted(sinks.flows.keys() | sinks.handed.keys(), key=_order))
    return RoutineSummary(effects, {}, writes, touched, result, frame.live, frozenset(wanted), sinks, used)


def _is_kept(origin: ValueOrigin, slot: VariableSlot, routine: DeclaredRoutine) -> bool:
    return bool(routine.job and slot.package) and origin.table == slot.symbol and origin.subtype is Subtype.IDENTITY


def _run_body(routine: DeclaredRoutine, frame: Frame, scope: PlsqlScope) -> None:
    """A job that cannot be followed has a gap of its own, and costs its callers nothing."""
    node, code = routine.node, scope.home.harvested
    try:
        with scope.home.afresh():
            run_block(node.body or tree.Block((), ()), frame, scope)
    except (OutOfSteps, Exception) as error:
        if not (routine.job and code):
            raise
        frame.give_up(error, node.line, "\n".join(code.text.split("\n")[node.line - 1 : node.last_line]))
        frame.live = True
    frame.land("return", None)


def _without_sinks(effects: Effects, sinks: Sinks) -> Effects:
    """Moves what starts at a symbol into `sinks`."""
    handed = [event for event in effects.events if isinstance(event, ForwardedValue) and is_symbolic(event.origin)]
    flows = [flow for flow in effects.flows if is_symbolic(flow.origin)]
    sinks.fill(flows, handed)
    return effects.without(Effects(flows, [*handed])) if flows or handed else effects


def _all_inferred(origins: Origins) -> Origins:
    return frozenset(map(inferred, origins))


def _order(origin: ValueOrigin) -> tuple[object, ...]:
    return origin.table, origin.column or "", origin[2:]
