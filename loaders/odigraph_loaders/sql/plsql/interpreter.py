"""Control flow. Every path is taken: branches are united, and loops run until nothing changes."""

from collections.abc import Callable
from itertools import count

from odigraph.gap_reasons import Reason
from odigraph.model import Operation, Subtype
from odigraph_loaders.sql.notes import negated
from odigraph_loaders.sql.plsql import handlers
from odigraph_loaders.sql.plsql.actions import perform, rows_of
from odigraph_loaders.sql.plsql.contents import NONE, Content, conformed, through
from odigraph_loaders.sql.plsql.expressions import evaluate, open_cursor
from odigraph_loaders.sql.plsql.formulas import noted, noted_test
from odigraph_loaders.sql.plsql.frames import Frame, State, Values
from odigraph_loaders.sql.plsql.library import Stored, define
from odigraph_loaders.sql.plsql.scopes import DeclaredCursor, DeclaredRoutine, DeclaredType, PlsqlScope, VariableSlot
from odigraph_loaders.sql.plsql.texts import unforked
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import Access, DefinedColumn

_ROUNDS_BEFORE_WIDENING = 2
_TESTS_KEPT = 100
"""Only so many earlier arms of one IF are noted, so that a very long chain of ELSIF takes linear time."""
_DICTIONARY_VIEWS = ("USER_", "ALL_", "DBA_")


def run(body: tree.Body, frame: Frame, scope: PlsqlScope) -> None:
    labels = [statement.name for statement in body if isinstance(statement, tree.Label)]
    if not labels:
        _run_once(body, frame, scope)
        return
    mark, entry = frame.effects.mark, frame.state()
    _run_once(body, frame, scope)
    # A GOTO that leads backwards makes a loop.
    arrivals: dict[str, State] = {}
    for round_ in count():
        if not _backward_jumps(labels, arrivals, frame, widen=round_ >= _ROUNDS_BEFORE_WIDENING):
            return
        frame.effects.cut(mark)
        frame.jumps |= {("goto", label): dict(state) for label, state in arrivals.items() if state is not None}
        frame.resume(entry)
        _run_once(body, frame, scope)


def _backward_jumps(labels: list[str], arrivals: dict[str, State], frame: Frame, *, widen: bool) -> bool:
    """Returns whether any brought something new."""
    earlier = dict(arrivals)
    for label in labels:
        if ("goto", label) in frame.jumps:
            arrivals[label] = frame.merged(
                arrivals.get(label), _carried(frame.jumps.pop(("goto", label)), {}), widen=widen
            )
    return arrivals != earlier


def _run_once(body: tree.Body, frame: Frame, scope: PlsqlScope) -> None:
    for statement in body:
        frame.runtime.spend(1)
        match statement:
            case tree.Sql() | tree.Assign():
                perform(statement, frame, scope)
            case tree.Block():
                run_block(statement, frame, frame.scope_for(statement, scope, statement.label))
            case tree.Conditional():
                _branch(statement, frame, scope)
            case tree.Loop():
                _loop(statement, frame, frame.scope_for(statement, scope, statement.label))
            case tree.Jump():
                _jump(statement, frame)
            case tree.Label():
                frame.land("goto", statement.name)
            case tree.Directive():
                frame.gap(Reason.UNSUPPORTED, f"A client's {statement.kind} command stands in code.", statement.line)
            case _ if isinstance(statement, Stored) and scope.home.harvested:
                frame.runtime.create(statement, frame, scope)
            case _ if isinstance(statement, Stored):
                define(statement, scope.home, scope.home.session.objects.schema)
            case _ if isinstance(statement, tree.Declaration):
                declare((statement,), frame, scope)
            case _:
                perform(statement, frame, scope)


def _jump(jump: tree.Jump, frame: Frame) -> None:
    if jump.kind == "raise":
        frame.live = False
    else:
        frame.jump(jump.kind, jump.label)


def declare(declarations: tree.Body, frame: Frame, scope: PlsqlScope, job: Callable[[str], str] | None = None) -> None:
    """`job` names the node of each routine, in a harvested package."""
    known = {routine.node for routine in scope.routines()}
    for node in declarations:
        if isinstance(node, tree.Routine) and node not in known:
            scope.add_routine(DeclaredRoutine(node, scope, job(node.name[-1]) if job else None))
    for node in declarations:
        match node:
            case tree.VariableDeclaration():
                layout = frame.runtime.layout(node.type, frame, scope)
                frame.named.clear()
                content = evaluate(node.default, frame, scope) if node.default else layout.empty
                content = noted(content, node.name, node.source, frame)
                slot = frame.local(scope, node.name)
                slot.layout, slot.is_constant = layout, node.mode == "constant"
                frame.write(slot, conformed(content, layout.empty))
            case tree.Cursor():
                cursor = scope.entities.get(node.name.upper())
                if not isinstance(cursor, DeclaredCursor):
                    cursor = scope.entities[node.name.upper()] = DeclaredCursor(node, scope)
                frame.locals.add(cursor.row)
            case tree.Type():
                scope.entities[node.name[-1].upper()] = DeclaredType(node, scope)
            case tree.ErrorCode():
                scope.entities[node.name] = node
            case tree.TableVariable():
                definition = scope.home.session.declare(node.name, list(map(DefinedColumn, node.columns)))
                frame.effects.events.extend([definition, Access(definition.table, Operation.CREATE)])
            case tree.Untraceable():
                perform(node, frame, scope)


def run_block(block: tree.Block, frame: Frame, scope: PlsqlScope) -> None:
    start = frame.effects.mark
    declare(block.declarations, frame, scope)
    if block.handlers:
        _run_guarded(block, frame, scope)
    else:
        run(block.body, frame, scope)
    if block.label:
        frame.land("exit", block.label)
    # A cursor or routine that nothing uses must still compile, so its tables count.
    for entity in scope.entities.values():
        if isinstance(entity, DeclaredCursor) and entity not in frame.effects.ran(start):
            open_cursor(entity, (), frame)
    if routines := scope.routines():
        frame.runtime.run_uncalled(routines, frame, start)


def _run_guarded(block: tree.Block, frame: Frame, scope: PlsqlScope) -> None:
    mark, entry, filters = frame.effects.mark, frame.state(), frame.filters
    seen: Values = {}
    frame.watchers.append(seen)
    run(block.body, frame, scope)
    frame.watchers.pop()
    end, finished = frame.effects.mark, frame.state()
    # An exception may come after any of the assignments.
    raised = entry if entry is None else frame.merged(entry, entry | seen)
    for handler in block.handlers:
        frame.resume(raised)
        frame.filters = filters
        run(handler.body, frame, scope)
        finished = frame.merged(finished, frame.state())
    frame.resume(finished)
    events = frame.effects.events
    events[mark.events : end.events] = handlers.guarded(
        events[mark.events : end.events], block, scope, frame.fatal_calls
    )


def _branch(branch: tree.Conditional, frame: Frame, scope: PlsqlScope) -> None:
    filters, conditions, jumps = frame.filters, frame.conditions, frame.jumps_taken
    ends: list[State] = []
    tested = skipping = NONE
    checks_existence = False
    enclosing = failed = frame.tests
    for condition, body, source in branch.arms:
        frame.tests = failed
        if condition is not None:
            frame.named.clear()
            test = evaluate(condition, frame, scope)
            if source:
                note = noted_test(source, frame)
                frame.tests, failed = (*failed, note), (*failed[-_TESTS_KEPT:], negated(note))
            tested |= test.all_origins | test.all_shaping
            checks_existence |= handlers.tests_existence(condition)
            checks_existence |= any(origin.table.name.startswith(_DICTIONARY_VIEWS) for origin in tested)
            frame.filters = filters | through(tested, Subtype.FILTER)
            frame.conditions |= through(test.all_origins, Subtype.CONDITIONAL)
        entry, mark, entry_filters = frame.state(), frame.effects.mark, frame.filters
        run(body, frame, scope)
        if checks_existence:
            frame.effects.events[mark.events :] = map(handlers.if_exists, frame.effects.events[mark.events :])
        ends.append(frame.state())
        skipping |= frame.filters
        frame.resume(entry)
        frame.filters = entry_filters
    frame.tests = enclosing
    frame.resume(frame.reunited(ends, branch))
    # An arm that jumps away decides whether the statements after the branch run.
    frame.filters, frame.conditions = skipping if frame.jumps_taken > jumps else filters, conditions


def _loop(loop: tree.Loop, frame: Frame, scope: PlsqlScope) -> None:
    filters, row = frame.filters, Content()
    slot = None
    if loop.rows is not None and loop.variable is not None:
        row = rows_of(loop.rows, frame, scope.parent or scope).inner()
        slot = frame.local(scope, loop.variable.name)
        slot.is_constant = isinstance(loop.rows, tree.NumberRange)
        frame.write(slot, row)
    # Unlabelled jumps that are already on their way belong to an enclosing loop.
    outer = {key: frame.jumps.pop(key) for key in list(frame.jumps) if key in (("exit", None), ("continue", None))}
    mark = frame.effects.mark
    head = frame.merged(frame.loop_heads.get(loop), frame.state()) if frame.live else None
    found = scope.find((loop.sweeps,)) if loop.sweeps else None
    elements = {found[0]: frame.read(found[0])} if found and isinstance(found[0], VariableSlot) else {}
    swept, frame.swept = frame.swept, frame.swept.union(elements)
    loop_rules = frame.loop_rules
    frame.loop_rules += tuple(rule for note in row.notes.all for rule in note.rules)
    for round_ in count():
        frame.effects.cut(mark)
        frame.resume(head and head | elements)
        frame.filters = filters | row.all_shaping
        if slot:
            frame.write(slot, row)
        if loop.condition is not None:
            frame.filters |= through(evaluate(loop.condition, frame, scope).all_origins, Subtype.FILTER)
        run(loop.body, frame, scope)
        frame.land("continue", None, loop.label)
        grown = frame.merged(head, _carried(frame.state(), head), widen=round_ >= _ROUNDS_BEFORE_WIDENING)
        is_settled, head = head is None or grown == head, None if head is None else grown
        if is_settled:
            break
    if head is not None:
        frame.loop_heads[loop] = head
        head = head | {each: frame.read(each) for each in elements if frame.live}
    frame.swept, frame.loop_rules = swept, loop_rules
    frame.resume(head if loop.rows is not None or loop.condition is not None else None)
    frame.land("exit", None, loop.label)
    frame.jumps.update(outer.items())
    frame.filters = filters


def _carried(state: State, head: State) -> State:
    """The next pass may take other ways than this one did."""
    if state is None or head is None:
        return state
    return {
        slot: content if content is head.get(slot) else content.retexted(unforked) for slot, content in state.items()
    }
