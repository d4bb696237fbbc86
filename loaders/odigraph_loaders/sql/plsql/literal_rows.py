"""The texts in a query that reads no table, which often lists the names for dynamic SQL."""

from odigraph_loaders.sql.plsql import tree
from odigraph_loaders.sql.plsql.contents import Content, Field, alternatives, record
from odigraph_loaders.sql.plsql.frames import Frame
from odigraph_loaders.sql.plsql.grammar.expressions import ExpressionParser
from odigraph_loaders.sql.plsql.grammar.reader import ParseError
from odigraph_loaders.sql.plsql.scopes import Scope


def with_literals(row: Content, query: tree.Sql, frame: Frame, scope: Scope) -> Content:
    """For a union of rows from DUAL, and for the elements of one collection."""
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
    return row._replace(fields=tuple(Field(name, own._replace(texts=found.texts)) for (name, own), found in columns))


class _RowParser(ExpressionParser):
    def rows(self) -> list[tuple[tree.Expression, ...]]:
        rows = [self._row()]
        while self.accept("UNION"):
            self.accept("ALL")
            rows.append(self._row())
        if not self.done:
            raise ParseError("the end")
        return rows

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
        return value is tree.UNKNOWN or (isinstance(value, tree.Name) and value.path[-1] == "COLUMN_VALUE")
