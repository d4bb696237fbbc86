"""Converts one SQL statement of a task. A table that the code creates and the graph does not hold is a work table."""

import re
from collections.abc import Sequence

from odigraph_loaders.sql.databricks import TranslatedColumn, TranslatedTable
from odigraph_loaders.sql.script.grammar.reader import ParseError
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.folding import NamedQuery
from odigraph_service.bundle.code.syntax import (
    StatementHead,
    aliased,
    assignments,
    head_of,
    inserted,
    keys,
    quoted,
    reader_of,
    until,
)
from odigraph_service.bundle.code.writer import CodeScope, ScriptWriter, with_columns
from odigraph_service.bundle.names import slug

_ON_CONSTRAINT = re.compile(
    r"(?:ADD|DROP|MODIFY|ENABLE|DISABLE)[\s(]+(?:\w*VALIDATE\s+)?(?:CONSTRAINT|PRIMARY|FOREIGN)\b", re.IGNORECASE
)
_KM_PREFIX = re.compile(r"([CI])\$_\d*")


class StatementConverter:
    """Converts single SQL statements. `scratch` has the work tables that outlive one step of a scenario."""

    def __init__(self, writer: ScriptWriter, scratch: dict[str, NamedQuery]) -> None:
        self.writer = writer
        self._scratch = scratch
        self._work: dict[str, TranslatedTable] = {key: rows.table for key, rows in scratch.items()}
        self._dropped: set[str] = set()
        self.is_conditional = False
        """The statements are in a branch or a handler, so nothing is known of their order."""
        writer.rows |= scratch

    def convert(self, sql: str, scope: CodeScope, *, ignores_errors: bool = False) -> list[str]:
        head = head_of(sql, scope.dialect)
        dataset = head.target and self.writer.dataset(head.target, scope)
        key = head.target.name.upper() if head.target else ""
        if head.verb == "ALTER TABLE" and _ON_CONSTRAINT.match(head.rest):
            self.writer.script.remarks.notes["Changes to constraints are left out: Delta enforces no keys."] = None
            return []
        if head.verb.endswith("SYNONYM") and _KM_PREFIX.match(key):
            return []
        if not dataset and key and (key in self._work or head.verb in ("CREATE TABLE", "CREATE VIEW")):
            return self._on_work_table(key, head, sql, scope)
        if head.verb in ("DROP TABLE", "DROP VIEW") and not dataset:
            return []
        if dataset:
            self.writer.table(dataset)
            if head.verb.startswith("CREATE"):
                return self._created(dataset, head, sql, scope, ignores_errors)
            self._dropped |= {dataset} if head.verb.startswith("DROP") else set()
        self._fill_with_nothing(sql, scope)
        statements = self.writer.statements(sql, scope)
        self.writer.changed([dataset] if dataset else scope.datasets if statements else ())
        return [re.sub(r"\A(DROP (?:TABLE|VIEW)) (?!IF EXISTS)", r"\1 IF EXISTS ", each) for each in statements]

    def insert(
        self, head: StatementHead, columns: Sequence[str], scope: CodeScope, query: str, query_scope: CodeScope
    ) -> list[str]:
        """The query may run on another database than the target does."""
        dataset = head.target and self.writer.dataset(head.target, scope)
        key = head.target.name.upper() if head.target else ""
        if not dataset and key not in self._work:
            raise UnconvertibleError(f"Nothing that was harvested says what {head.written} is.")
        table = self.writer.table(dataset) if dataset else self._work[key]
        into = with_columns(table, columns) if columns else table
        self._fill_with_nothing(query, query_scope)
        if not dataset and key not in self.writer.plan.tables:
            return self._fill(key, into, query, query_scope)
        statements = self.writer.insert(into, query, query_scope)
        self.writer.changed([dataset or key])
        return statements

    def _created(
        self, dataset: str, head: StatementHead, sql: str, scope: CodeScope, ignores_errors: bool
    ) -> list[str]:
        """The setup job has created the table already, and a KM's CREATE fails in silence where its table exists."""
        catalog = self.writer.estate.catalog
        is_needless = ignores_errors and dataset not in self._dropped and head.verb == "CREATE TABLE"
        if is_needless and catalog.datasets[dataset].described:
            return []
        translated = self.writer.translate(sql, scope)
        catalog.learn(dataset, translated.translation.columns)
        if is_needless and "SELECT" in keys(sql, scope.dialect):
            raise UnconvertibleError("It fills a new table only if that does not exist, and the setup job creates it.")
        if is_needless:
            return []
        for rows in translated.needs:
            if rows.query and rows.key:
                self.writer.store(rows.key)
        if any(rows.query for rows in translated.needs):
            raise UnconvertibleError("It creates a table straight from a file.")
        self.writer.changed([dataset])
        return self.writer.finished(translated)

    def _on_work_table(self, key: str, head: StatementHead, sql: str, scope: CodeScope) -> list[str]:
        writer = self.writer
        if self.is_conditional or not _KM_PREFIX.match(key) or head.verb in ("MERGE", "ALTER TABLE"):
            writer.store(key)
        if key in writer.plan.tables:
            return self._on_stored_table(key, head, sql, scope)
        reader = reader_of(head.rest, scope.dialect)
        if head.verb.startswith("CREATE"):
            writer.rows.pop(key, None)
            self._work[key] = table = TranslatedTable(
                _plain_name(key), self._columns_of(key, sql, scope), scope.dialect
            )
            until(reader, "AS")
            return self._fill(key, table, until(reader), scope) if reader.accept("AS") else []
        if head.verb.startswith(("DROP", "TRUNCATE")) or (
            head.verb == "DELETE" and "WHERE" not in keys(sql, scope.dialect)
        ):
            writer.rows.pop(key, None)
            return []
        try:
            if head.verb == "INSERT":
                columns, values, query = inserted(head.rest, scope.dialect)
                return self.insert(head, columns, scope, query or f"SELECT {', '.join(values)} FROM DUAL", scope)
            if key not in writer.rows:
                return []
            query = self._after_change(key, head, scope)
        except ParseError:
            writer.store(key)
            raise
        self._fill_with_nothing(query, scope)
        return writer.define(key, _plain_name(key), query, scope, self._work[key])

    def _on_stored_table(self, key: str, head: StatementHead, sql: str, scope: CodeScope) -> list[str]:
        writer = self.writer
        if head.verb.startswith("CREATE"):
            columns = self._columns_of(key, sql, scope)
            self._work[key] = table = TranslatedTable(writer.scratch_table(_plain_name(key)), columns, scope.dialect)
            writer.rows[key] = NamedQuery(key, table, reads={key})
            if not _KM_PREFIX.match(key):
                self._scratch[key] = writer.rows[key]
        self._fill_with_nothing(sql, scope)
        translated = writer.translate(sql, scope)
        if head.verb.startswith("CREATE") and (folded := [rows for rows in translated.needs if rows.query]):
            writer.store(folded[0].key)
            raise UnconvertibleError("It creates a table straight from a file.")
        statements = writer.finished(translated)
        writer.changed([key])
        if head.verb.startswith("DROP"):
            return [f"{head.verb} IF EXISTS {self._work[key].name}"]
        return statements

    def _columns_of(self, key: str, creation: str, scope: CodeScope) -> tuple[TranslatedColumn, ...]:
        self.writer.rows[key] = NamedQuery(key, TranslatedTable(_plain_name(key), ()))
        try:
            self._fill_with_nothing(creation, scope)
            return self.writer.translate(creation, scope).translation.columns
        finally:
            del self.writer.rows[key]

    def _fill(self, key: str, into: TranslatedTable, query: str, scope: CodeScope) -> list[str]:
        writer, table = self.writer, self._work[key]
        if key in writer.rows or self.is_conditional:
            writer.store(key)
        statements = writer.define(key, table.name, query, scope, into)
        if into.columns != table.columns:
            values = (quoted(each.name) if each in into.columns else "NULL" for each in table.columns)
            statements += writer.define(
                key, table.name, f"SELECT {', '.join(values)} FROM {quoted(key)}", CodeScope(), table
            )
        return statements

    def _fill_with_nothing(self, sql: str, scope: CodeScope) -> None:
        """A work table that is read before it is filled is stored, so that it is there."""
        if empty := self._work.keys() - self.writer.rows.keys():
            for key in empty & keys(sql, scope.dialect):
                self.writer.store(key)

    def _after_change(self, key: str, head: StatementHead, scope: CodeScope) -> str:
        """The rows that a change leaves, as a query.

        `UPDATE w SET a = 1 WHERE c` is `SELECT CASE WHEN c THEN 1 ELSE a END, b FROM w`, and `DELETE FROM w WHERE c`
        is `SELECT a, b FROM w WHERE CASE WHEN c THEN 1 ELSE 0 END = 0`.
        """
        reader = reader_of(head.rest, scope.dialect)
        alias = aliased(reader, "SET", "WHERE")
        changes = dict(assignments(reader)) if head.verb == "UPDATE" else {}
        changes = {reader_of(name, scope.dialect).path()[-1].upper(): value for name, value in changes.items()}
        condition = until(reader) if reader.accept("WHERE") else "1 = 1"
        if not reader.done or scope.dialect != "oracle":
            raise ParseError("the end of the statement")
        values = (
            f"CASE WHEN {condition}\nTHEN {changes[name.upper()]}\nELSE {quoted(name)} END"
            if name.upper() in changes
            else quoted(name)
            for name in (column.name for column in self._work[key].columns)
        )
        kept = f" WHERE CASE WHEN {condition}\nTHEN 1 ELSE 0 END = 0" if head.verb == "DELETE" else ""
        return f"SELECT {', '.join(values)} FROM {head.written} {alias}{kept}"


def _plain_name(key: str) -> str:
    """`C$_0ORDERS` becomes `orders_source`, and `I$_ORDERS` becomes `orders_flow`."""
    prefix = _KM_PREFIX.match(key)
    return f"{slug(key[prefix.end() :])}_{'source' if prefix[1] == 'C' else 'flow'}" if prefix else slug(key)
