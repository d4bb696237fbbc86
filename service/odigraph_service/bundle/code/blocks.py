"""Converts straight-line PL/SQL to plain statements or, where it has variables or branches, to SQL scripting."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from odigraph_loaders.sql.databricks import BoundVariable, TranslatedColumn, TranslatedTable, delta_type
from odigraph_loaders.sql.script.lexer import Token
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code import block_syntax as syntax
from odigraph_service.bundle.code import idioms
from odigraph_service.bundle.code.block_syntax import (
    RAISE,
    ROLLBACK,
    ROW_COUNT,
    BlockCall,
    BlockSql,
    Body,
    Declaration,
    If,
    ParsedBlock,
    is_needless,
)
from odigraph_service.bundle.code.loops import assigned_in, row_statements
from odigraph_service.bundle.code.rows import for_each_row
from odigraph_service.bundle.code.script import comment, failure, ignoring_errors, nested, subquery
from odigraph_service.bundle.code.statements import StatementConverter
from odigraph_service.bundle.code.syntax import head_of, key_at, keys, reader_of, until
from odigraph_service.bundle.code.writer import CodeScope
from odigraph_service.bundle.names import slug, unused

_ANCHORED = re.compile(r"(.+)\.([^.]+)%\s*TYPE", re.IGNORECASE)
_DEEPEST_CALL = 30
_MOST_CALLS = 500


class StoredRoutine(NamedTuple):
    """The code of a stored routine, with what its names mean."""

    id: str
    code: str
    scope: CodeScope


FindRoutine = Callable[[str, Sequence[str]], StoredRoutine | None]
"""Finds a routine, given the id of the calling step or routine and the name that it calls."""


class _Frame(NamedTuple):
    caller: str
    scope: CodeScope
    cursors: dict[str, str]
    routines: tuple[str, ...] = ()
    """The ids of those whose code is being written out, the outermost first."""

    def without(self, variable: str) -> "_Frame":
        others = {name: each for name, each in self.scope.locals.items() if name != variable}
        return self._replace(scope=replace(self.scope, locals=others))


class BlockConverter:
    def __init__(self, statements: StatementConverter, find_routine: FindRoutine) -> None:
        self._statements = statements
        self._writer = statements.writer
        self._find_routine = find_routine
        self._calls = 0
        self._lost: set[str] = set()
        """The variables that a loop has set. Their last values are not kept."""

    def convert(self, code: str, step: str, scope: CodeScope) -> list[str]:
        """Statements with their semicolons, and comments."""
        if scope.dialect != "oracle":
            raise UnconvertibleError(f"It is procedural code in the dialect {scope.dialect}.")
        if re.match(r"\s*(?:create|procedure|function)\b", code, re.IGNORECASE):
            raise UnconvertibleError("It creates stored code.")
        return self._block(syntax.parse_block(code), _Frame(step, scope, {}))

    def alone(self, routine: StoredRoutine) -> list[str]:
        """A stored procedure that no converted step calls."""
        if routine.scope.dialect != "oracle":
            raise UnconvertibleError(f"It is procedural code in the dialect {routine.scope.dialect}.")
        block = syntax.parse_block(routine.code)
        if block.parameters:
            raise UnconvertibleError("It has parameters, and no converted step calls it.")
        return self._block(block, _Frame(routine.id, routine.scope, {}, (routine.id,)))

    def _block(self, block: ParsedBlock, frame: _Frame) -> list[str]:
        frame = frame._replace(cursors=frame.cursors | block.cursors)
        parts: list[str] = []
        for declaration in block.declarations:
            if declaration.type.upper() != "EXCEPTION":
                frame = self._declare(declaration, frame, frame, parts)
        handlers = dict(block.handlers)
        otherwise, not_found = handlers.pop("OTHERS", None), handlers.pop("NO_DATA_FOUND", None)
        if handlers:
            raise UnconvertibleError(f"Its PL/SQL handles the exception {next(iter(handlers))}.")
        if not_found is not None and any(
            isinstance(each, BlockCall | ParsedBlock | If) and not is_needless(each) for each in block.body
        ):
            raise UnconvertibleError("Its PL/SQL handles NO_DATA_FOUND for nested code.")
        if (
            otherwise is None
            or idioms.only_raises(otherwise)
            or (idioms.only_drops(block.body) and idioms.ignores_missing(otherwise))
        ):
            return parts + self._body(block.body, frame, not_found)
        if ROLLBACK in otherwise and RAISE not in otherwise and sum(not is_needless(each) for each in block.body) > 1:
            raise UnconvertibleError("Its handler rolls back several statements, and Delta commits each.")
        with self._conditional():
            handler = self._body(tuple(each for each in otherwise if each != ROLLBACK), frame)
            return [*parts, ignoring_errors(self._body(block.body, frame, not_found), handler)]

    def _declare(self, declaration: Declaration, frame: _Frame, giver: _Frame, parts: list[str]) -> _Frame:
        """`giver` is where its first value is written: in the caller, for a parameter."""
        type_, declared = self._type(declaration, frame.scope), self._writer.script.declarations
        name = unused(f"v_{slug(declaration.name).removeprefix('v_')}", declared)
        declared[name] = re.sub(r"\ACHAR\(\d+\)", "STRING", delta_type(type_))
        variable = BoundVariable(name, type_, typed=True)
        if declaration.value:
            parts += self._assign([variable], f"SELECT {declaration.value}\nFROM DUAL", giver)
        return frame._replace(scope=replace(frame.scope, locals={**frame.scope.locals, declaration.name: variable}))

    def _type(self, declaration: Declaration, scope: CodeScope) -> str:
        if anchor := _ANCHORED.fullmatch(declaration.type):
            target = head_of(f"UPDATE {anchor[1]}", "oracle").target
            dataset = target and self._writer.dataset(target, scope)
            if dataset and (column := self._writer.estate.catalog.table(dataset).column(anchor[2].strip('"'))):
                return column.type
        elif "%" not in declaration.type and declaration.type.upper() != "BOOLEAN":
            return declaration.type
        raise UnconvertibleError(f"Its variable {declaration.name} has the type {declaration.type}.")

    def _body(self, body: Body, frame: _Frame, not_found: Body | None = None) -> list[str]:
        parts: list[str] = []
        for at, statement in enumerate(body):
            if isinstance(statement, BlockSql) and statement.into and not idioms.gives_one_row(statement.text):
                return parts + self._select_or_handle(statement, body[at + 1 :], frame, not_found)
            following = frame if isinstance(statement, syntax.BlockAssignment) else frame.without(ROW_COUNT)
            if (
                isinstance(statement, BlockSql)
                and idioms.is_counted(body[at + 1 :])
                and (count := idioms.counting(statement.text))
            ):
                # Databricks does not tell a script how many rows a statement changed, so they are counted first.
                following = self._declare(Declaration(ROW_COUNT, "NUMBER(19)"), following, frame, parts)
                parts += self._assign([following.scope.locals[ROW_COUNT]], count, frame)
            parts += self._statement(statement, frame)
            frame = frame if is_needless(statement) and statement != syntax.COMMIT else following
        return parts

    def _statement(self, statement: syntax.Statement, frame: _Frame) -> list[str]:
        match statement:
            case BlockSql(text, ()):
                self._require_kept(text, frame)
                return _ended(self._statements.convert(text, frame.scope))
            case BlockSql(text, into):
                return self._assign([self._variable(name, frame) for name in into], text, frame)
            case syntax.BlockAssignment(name, value):
                return self._assign([self._variable(name, frame)], f"SELECT {value}\nFROM DUAL", frame)
            case syntax.ExecuteImmediate(text):
                return _ended(self._statements.convert(idioms.constant(text), replace(frame.scope, locals={})))
            case If():
                return [self._if(statement, frame)]
            case syntax.ForEachRow():
                return self._loop(statement, frame)
            case ParsedBlock():
                return self._block(statement, frame)
            case BlockCall():
                return self._call(statement, frame)
        raise AssertionError(statement)

    def _variable(self, name: str, frame: _Frame) -> BoundVariable:
        if name not in frame.scope.locals:
            raise UnconvertibleError(f"It sets {name}, which is not a variable of its own.")
        return frame.scope.locals[name]

    def _require_kept(self, sql: str, frame: _Frame) -> None:
        if ROW_COUNT in sql and ROW_COUNT not in frame.scope.locals:
            raise UnconvertibleError("It uses SQL%ROWCOUNT, and not straight after an INSERT, UPDATE or DELETE.")
        for name in frame.scope.locals.keys() & keys(sql, "oracle") if self._lost else ():
            if frame.scope.locals[name].sql in self._lost:
                raise UnconvertibleError(f"It uses the value that {name} has after a cursor loop.")

    def _assign(self, variables: Sequence[BoundVariable], query: str, frame: _Frame) -> list[str]:
        self._require_kept(query, frame)
        into = TranslatedTable(
            "", tuple(TranslatedColumn(f"VALUE_{at}", each.type) for at, each in enumerate(variables, 1))
        )
        *advance, select = self._writer.next_number(query) or self._writer.statements(query, frame.scope, into)
        names = variables[0].sql if len(variables) == 1 else f"({', '.join(each.sql for each in variables)})"
        self._lost -= {each.sql for each in variables}
        self._writer.variables_changed()
        return _ended([*advance, f"SET {names} = {subquery(select)}"])

    def _select_or_handle(self, select: BlockSql, rest: Body, frame: _Frame, not_found: Body | None) -> list[str]:
        """Without a row, Oracle's SELECT INTO raises NO_DATA_FOUND, and SET would give NULL."""
        found = f"EXISTS {subquery(self._writer.statements(select.text, frame.scope)[0])}"
        self._writer.script.is_compound = True
        after = frame.without(ROW_COUNT)
        if not_found is None:
            check = nested(f"IF NOT {found} THEN", [failure("SELECT INTO found no row.")]) + "\nEND IF;"
            return [check, *self._statement(select, frame), *self._body(rest, after)]
        with self._conditional():
            following = [*self._statement(select, frame), *self._body(rest, after, not_found)]
            return [f"{nested(f'IF {found} THEN', following)}\n{nested('ELSE', self._body(not_found, after))}\nEND IF;"]

    def _if(self, choice: If, frame: _Frame) -> str:
        arms: list[str] = []
        for condition, body in choice.arms:
            opening = "ELSE"
            if condition:
                self._require_kept(condition, frame)
                test = self._writer.statements(f"SELECT 1 FROM DUAL WHERE {condition}", frame.scope)[0]
                opening = f"{'ELSEIF' if arms else 'IF'} {_condition(test)} THEN"
            with self._conditional():
                arms.append(nested(opening, self._body(body, frame)))
        return "\n".join([*arms, "END IF;"])

    def _loop(self, loop: syntax.ForEachRow, frame: _Frame) -> list[str]:
        def field_at(found: list[Token], index: int) -> tuple[int, str] | None:
            is_field = (
                found[index].key == loop.record and key_at(found, index + 1) == "." and key_at(found, index - 1) != "."
            )
            return (3, key_at(found, index + 2)) if is_field else None

        query = frame.cursors.get(loop.query, loop.query)
        bodies = row_statements(loop.body, {name: each.type for name, each in frame.scope.locals.items()})
        self._require_kept(" ".join([query, *(text for body in bodies for text in body)]), frame)
        converted = for_each_row(self._statements, query, frame.scope, bodies, frame.scope, field_at)
        self._lost |= {frame.scope.locals[name].sql for name in assigned_in(loop.body)}
        return _ended(converted)

    def _call(self, call: BlockCall, frame: _Frame) -> list[str]:
        name = ".".join(call.name)
        if is_needless(call):
            return []
        if call.name == RAISE.name:
            return [
                failure(f"The exception {call.arguments[0]} was raised." if call.arguments else "A statement failed.")
            ]
        if name == "RAISE_APPLICATION_ERROR" and len(call.arguments) > 1:
            into = TranslatedTable("", (TranslatedColumn("MESSAGE", "VARCHAR2"),))
            message = self._writer.statements(f"SELECT {call.arguments[1]}\nFROM DUAL", frame.scope, into)[0]
            return [f"SELECT raise_error(message) FROM {subquery(message)};"]
        if call == syntax.RETURN:
            raise UnconvertibleError("Its PL/SQL has a RETURN within nested code.")
        if call == ROLLBACK:
            raise UnconvertibleError("It rolls back, and Delta commits each statement.")
        routine = self._find_routine(frame.caller, call.name)
        self._calls += 1
        if routine is None or routine.id in frame.routines:
            raise UnconvertibleError(
                f"It calls {name}, which {'calls itself' if routine else 'is not one harvested procedure'}."
            )
        if len(frame.routines) >= _DEEPEST_CALL or self._calls > _MOST_CALLS:
            raise UnconvertibleError(
                f"It makes over {_MOST_CALLS} calls of stored code, or nests them over {_DEEPEST_CALL} deep."
            )
        try:
            parts = self._inlined(routine, call, frame)
        except UnconvertibleError as error:
            raise UnconvertibleError(str(error) if frame.routines else f"It calls {name}. {error}") from None
        self._writer.script.routines[routine.id] = None
        return [comment(name), *parts]

    def _inlined(self, routine: StoredRoutine, call: BlockCall, caller: _Frame) -> list[str]:
        block = syntax.parse_block(routine.code)
        frame, parts = _Frame(routine.id, routine.scope, {}, (*caller.routines, routine.id)), list[str]()
        given = {}
        for parameter, argument in zip(block.parameters, call.arguments, strict=False):
            reader = reader_of(argument, "oracle")
            name = reader.identifier().upper() if reader.peek().key == "=>" else parameter.name
            given[name] = until(reader) if reader.accept("=>") else argument
        for parameter in block.parameters:
            frame = self._declare(
                parameter._replace(value=given.get(parameter.name, parameter.value)), frame, caller, parts
            )
        return parts + self._block(block, frame)

    @contextmanager
    def _conditional(self) -> Iterator[None]:
        before = self._statements.is_conditional
        self._writer.script.is_compound = self._statements.is_conditional = True
        try:
            yield
        finally:
            self._statements.is_conditional = before


def _ended(statements: Sequence[str]) -> list[str]:
    return [f"{statement};" for statement in statements]


def _condition(query: str) -> str:
    """`SELECT 1 WHERE v > 0` tests `v > 0`."""
    plain = re.fullmatch(r"SELECT\s+1(?: AS \w+)?\s+WHERE\s+(.*)", query, re.DOTALL)
    return plain[1] if plain else f"EXISTS {subquery(query)}"
