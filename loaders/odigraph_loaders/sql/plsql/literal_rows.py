"""The texts in a query's select list, which often holds dynamic SQL or the names for it."""

import re

from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.contents import Content, RecordField, alternatives, record
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.scopes import PlsqlScope
from odigraph_loaders.sql.plsql.variables import pasted, resolve
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.grammar.expressions import ProceduralExpressionParser
from odigraph_loaders.sql.script.grammar.reader import ParseError

_LONE_CALL = re.compile(r"select\s+([\w.]+)\s*\(", re.IGNORECASE)
_NO_TEXT = frozenset({"void", "numeric", "integer", "bigint", "int", "boolean"})
# A string starts a statement in SELECT 'DROP TABLE ' || table_name FROM user_tables.
_BUILDS_SQL = re.compile(
    r"'\s*(?:insert\s+into|update|delete\s+from|merge\s+into|begin|alter|create|drop|truncate|grant|analyze|select)\s",
    re.IGNORECASE,
)


def with_literals(row: Content, query: tree.Sql, frame: Frame, scope: PlsqlScope) -> Content:
    """Adds the texts that a row can hold, for a union of rows from DUAL and for the elements of one collection."""
    if _calls_for_a_number(query, frame, scope):
        return row
    parser, mark = _RowParser(query.text, scope.home.session.dialect), frame.effects.mark
    try:
        rows = parser.rows()
    except ParseError:
        return row
    if not row.fields or any(len(values) != len(row.fields) for values in rows):
        return row
    contents = [record((None, frame.runtime.evaluate(value, frame, scope)) for value in values) for values in rows]
    frame.effects.cut(mark)
    columns = zip(row.fields, alternatives(contents, query).columns(), strict=True)
    return row._replace(
        fields=tuple(RecordField(name, own._replace(texts=found.texts)) for (name, own), found in columns)
    )


def _calls_for_a_number(query: tree.Sql, frame: Frame, scope: PlsqlScope) -> bool:
    """PL/pgSQL calls its audit functions as `SELECT log(...) INTO code`, which is not worth a second reading."""
    call = _LONE_CALL.match(query.text)
    found = call and resolve(tuple(map(scope.home.session.dialect.fold, call[1].split("."))), frame, scope)
    routines = found[0] if found and isinstance(found[0], list) else []
    return bool(routines) and all(each.node.returns and each.node.returns.path[-1] in _NO_TEXT for each in routines)


def with_built_sql(row: Content, query: tree.Sql, frame: Frame, scope: PlsqlScope) -> Content:
    """`SELECT 'DELETE FROM t WHERE n < ' || MAX(n) FROM marks` gives a statement with one unknown piece."""
    if not (row.ordered and _BUILDS_SQL.search(query.text)):
        return row
    parser = _RowParser(query.text, scope.home.session.dialect)
    try:
        values = parser.only_select_list()
    except ParseError:
        return row
    if len(values) != len(row.fields or ()):
        return row

    def texts_of(node: tree.Expression, column: Content) -> texts.Texts:
        if isinstance(node, tree.Constant):
            return pasted(node.text, frame).as_texts("")
        if isinstance(node, tree.OperatorChain) and set(node.operators) in ({"||"}, {"+"}):
            return texts.concatenated(texts_of(operand, column) for operand in node.operands)
        return texts.literal(
            texts.UnknownPiece(".".join(node.path) if isinstance(node, tree.DottedName) else "a query", column.origins)
        )

    fields = (
        RecordField(name, own._replace(texts=texts_of(value, own)) if isinstance(value, tree.OperatorChain) else own)
        for (name, own), value in zip(row.fields or (), values, strict=True)
    )
    return row._replace(fields=tuple(fields))


class _RowParser(ProceduralExpressionParser):
    def rows(self) -> list[tuple[tree.Expression, ...]]:
        rows = [self._row()]
        while self.accept("UNION"):
            self.accept("ALL")
            rows.append(self._row())
        if not self.done:
            raise ParseError("the end")
        return rows

    def only_select_list(self) -> tuple[tree.Expression, ...]:
        self.expect("SELECT")
        self.accept("DISTINCT")
        values = self.listed(self._value)
        self.skip_to(("UNION", "MINUS", "EXCEPT", "INTERSECT"))
        if not self.done:
            raise ParseError("the end")
        return values

    def _row(self) -> tuple[tree.Expression, ...]:
        self.expect("SELECT")
        values = self.listed(self._value)
        self.skip_to(("FROM", "UNION"))
        if self.accept("FROM", "TABLE"):
            elements = self.expression()
            if len(values) > 1 or not self._is_element(values[0]):
                raise ParseError("COLUMN_VALUE")
            if self.token.kind == "word" and not self.at("UNION"):
                self.take()
            return (elements,)
        if self.accept("FROM"):
            self.accept("SYS", ".")
            self.expect("DUAL")
        return values

    def _value(self) -> tree.Expression:
        value = self.expression()
        self.skip_to((",", "INTO", "BULK", "FROM", "UNION"))
        return value

    @staticmethod
    def _is_element(value: tree.Expression) -> bool:
        return value is tree.UNKNOWN or (isinstance(value, tree.DottedName) and value.path[-1] == "COLUMN_VALUE")
