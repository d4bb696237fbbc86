"""A cursor loop whose rounds do not depend on one another, as the statements that it runs for each row."""

import re
from collections.abc import Iterator, Mapping

from odigraph_loaders.sql.script.lexer import Token
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.block_syntax import BlockAssignment, BlockCall, BlockSql, Body, If, is_needless
from odigraph_service.bundle.code.syntax import head_of, inserted, key_at, keys, quoted, rewritten

_HAS_STATE = "Its cursor loop carries {} from one row to the next."
_LONGEST_VALUE = 10_000


def assigned_in(body: Body) -> Iterator[str]:
    for statement in body:
        if isinstance(statement, BlockAssignment):
            yield statement.variable
        elif isinstance(statement, If):
            yield from (name for _, arm in statement.arms for name in assigned_in(arm))


def row_statements(body: Body, types: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each statement with its condition. `x := r.a; INSERT INTO t VALUES (x)` is `INSERT INTO t VALUES (r.a)`."""
    return list(_Round(types, set(assigned_in(body))).run(body, {}, ""))


class _Round:
    def __init__(self, types: Mapping[str, str], assigned: set[str]) -> None:
        self._types = types
        self._assigned = assigned

    def run(self, body: Body, values: dict[str, str], when: str) -> Iterator[tuple[str, str]]:
        for statement in body:
            match statement:
                case BlockAssignment(name, value) if name in self._types:
                    if "NEXTVAL" in value.upper():
                        raise UnconvertibleError(_HAS_STATE.format("a sequence"))
                    values[name] = self._typed(self._filled(value, values), self._types[name])
                case BlockSql(text, ()):
                    yield self._statement(text, values), when
                case If():
                    yield from self._branches(statement, values, when)
                case BlockCall() if is_needless(statement):
                    continue
                case _:
                    raise UnconvertibleError(
                        "Its cursor loop does more for each row than compute values and write them."
                    )

    def _branches(self, choice: If, values: dict[str, str], when: str) -> Iterator[tuple[str, str]]:
        conditions = [self._filled(condition, values) for condition, _ in choice.arms if condition]
        tests = " ".join(f"WHEN {each} THEN {at}" for at, each in enumerate(conditions))
        taken = f"CASE {tests} ELSE {len(conditions)} END"
        outcomes = [dict(values) for _ in range(len(conditions) + 1)]
        for at, (_, body) in enumerate(choice.arms):
            own = f"{taken} = {at}" if at else f"({conditions[0]})"
            yield from self.run(body, outcomes[at], f"{when} AND {own}" if when else own)
        for name in sorted(self._assigned):
            results = [outcome.get(name) for outcome in outcomes]
            if None not in results and len(set(results)) > 1:
                arms = " ".join(f"WHEN {each} THEN {result}" for each, result in zip(conditions, results, strict=False))
                values[name] = f"CASE {arms} ELSE {results[-1]} END"

    def _statement(self, sql: str, values: Mapping[str, str]) -> str:
        """Only in the VALUES of an INSERT can a variable's name not be a column's."""
        head = head_of(sql, "oracle")
        if self._assigned.isdisjoint(keys(sql, "oracle")):
            return sql
        if head.verb == "INSERT" and (parts := inserted(head.rest, "oracle"))[1]:
            columns = f"({', '.join(map(quoted, parts[0]))})" if parts[0] else ""
            row = ", ".join(self._filled(each, values) for each in parts[1])
            return f"INSERT INTO {head.written} {columns} VALUES ({row})"
        raise UnconvertibleError("Its cursor loop uses a variable of its own in an UPDATE, a DELETE or a query.")

    def _filled(self, expression: str, values: Mapping[str, str]) -> str:
        def value(found: list[Token], index: int) -> tuple[int, str] | None:
            name = found[index].key
            if name not in self._assigned or "." in (key_at(found, index - 1), key_at(found, index + 1)):
                return None
            if (
                name not in values
                or any(token.key == "SELECT" for token in found)
                or len(values[name]) > _LONGEST_VALUE
            ):
                raise UnconvertibleError(_HAS_STATE.format(name))
            return 1, values[name]

        return rewritten(expression, "oracle", value)

    @staticmethod
    def _typed(value: str, type_: str) -> str:
        """A NUMBER without a precision holds any value as it is."""
        return f"({value})" if re.fullmatch(r"NUMBER", type_, re.IGNORECASE) else f"CAST({value} AS {type_})"
