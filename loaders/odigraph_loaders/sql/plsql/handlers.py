"""Which failures an exception handler swallows."""

from collections.abc import Container, Iterator

from odigraph.model import Operation
from odigraph_loaders.sql.plsql.effects import Event, RunTimeAction
from odigraph_loaders.sql.plsql.scopes import PlsqlScope
from odigraph_loaders.sql.script import tree
from odigraph_loaders.trace import Access, Call

_MISSING = frozenset(["942", "4043", "12003", "208", "3701", "UNDEFINED_TABLE", "42P01"])
_EXISTING = frozenset(["955", "2714", "DUPLICATE_TABLE", "42P07"])
_DICTIONARY = ("SYS.", "SYSOBJECTS", "INFORMATION_SCHEMA.", "PG_TABLES", "PG_CLASS", "SYSCAT.", "DBC.")
_DDL = (Operation.CREATE, Operation.DROP, Operation.TRUNCATE, Operation.ALTER)
_ERROR_CODES = ("SQLCODE", "SQLSTATE", "ERROR_NUMBER")


def guarded(
    events: list[Event], block: tree.Block, scope: PlsqlScope, fatal_calls: Container[tree.Invoke]
) -> list[Event]:
    """Marks what fails without a sign: a CREATE whose table is there, or anything else whose table is not."""
    swallowed = {codes: _swallows(block, codes, scope, fatal_calls) for codes in (_MISSING, _EXISTING)}
    marked: list[Event] = []
    for event in events:
        action = event.action if isinstance(event, RunTimeAction) else event
        creates = isinstance(action, Access) and action.operation is Operation.CREATE
        if isinstance(action, Access | Call) and swallowed[_EXISTING if creates else _MISSING]:
            # The identity only tells this handler from the others, until the trace numbers them.
            action = action._replace(handler=action.handler or id(block))
            event = event._replace(action=action._replace(guarded=True)) if isinstance(event, RunTimeAction) else action
        marked.append(event)
    return marked


def _swallows(block: tree.Block, codes: frozenset[str], scope: PlsqlScope, fatal_calls: Container[tree.Invoke]) -> bool:
    for errors, body in block.handlers:
        for error in errors:
            entity, _ = scope.find((error,)) or (None, 0)
            if error == "OTHERS" or (entity.code if isinstance(entity, tree.ErrorCode) else error.strip("'")) in codes:
                return _outcomes(body, codes, fatal_calls) != {"raises"}
    return False


def _outcomes(body: tree.Body, codes: frozenset[str], fatal_calls: Container[tree.Invoke]) -> set[str]:
    """Returns how the statements may end for that error: "raises", "leaves" by another jump, or "goes on"."""
    outcomes = {"goes on"}
    for statement in body:
        if "goes on" not in outcomes:
            break
        own = {"goes on"}
        if isinstance(statement, tree.Jump):
            own = {"raises" if statement.kind == "raise" else "leaves"}
        elif isinstance(statement, tree.Invoke) and statement in fatal_calls:
            own = {"raises"}
        elif isinstance(statement, tree.Block) and not statement.handlers:
            own = _outcomes(statement.body, codes, fatal_calls)
        elif isinstance(statement, tree.Conditional):
            own = set()
            for condition, arm, _ in statement.arms:
                truth = _truth(condition, codes) if condition else None
                if truth is not False:
                    own |= _outcomes(arm, codes, fatal_calls)
                if truth:
                    break
        outcomes = outcomes - {"goes on"} | own
    return outcomes


def _truth(condition: tree.Expression, codes: frozenset[str]) -> bool | None:
    """Evaluates a test of the error's code, such as `SQLCODE != -942`. Returns None for any other condition."""
    leaves = list(_leaves(condition))
    names = [leaf.path[-1].upper() for leaf in leaves if isinstance(leaf, tree.DottedName)]
    if not names or any(name not in _ERROR_CODES for name in names):
        return None
    operators = {operator for leaf in leaves if isinstance(leaf, tree.OperatorChain) for operator in leaf.operators}
    listed = {leaf.text.lstrip("0") for leaf in leaves if isinstance(leaf, tree.Constant)}
    return listed.isdisjoint(codes) != operators.isdisjoint(("!=", "<>", "^=", "~=", "NOT"))


def _leaves(expression: tree.Expression) -> Iterator[tree.Expression]:
    yield expression
    if isinstance(expression, tree.OperatorChain | tree.CaseExpression):
        for inner in expression.operands if isinstance(expression, tree.OperatorChain) else expression.results:
            yield from _leaves(inner)


def tests_existence(condition: tree.Expression) -> bool:
    """Recognises a test such as `IF OBJECT_ID('t') IS NOT NULL`."""
    for leaf in _leaves(condition):
        if isinstance(leaf, tree.DottedName) and leaf.path[-1].upper() in ("OBJECT_ID", "TO_REGCLASS"):
            return True
        if isinstance(leaf, tree.Sql) and any(view in leaf.text.upper() for view in _DICTIONARY):
            return True
    return False


def if_exists(event: Event) -> Event:
    """DDL under a test of existence does not fail."""
    action = event.action if isinstance(event, RunTimeAction) else event
    if isinstance(action, Access) and action.operation in _DDL:
        return RunTimeAction(action._replace(guarded=True))
    return event
