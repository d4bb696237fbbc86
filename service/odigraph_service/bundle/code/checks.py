"""Flow control and static control: rows that break a constraint go to a quarantine table."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from odigraph.logic.form import Load
from odigraph.model import Constraint
from odigraph.sql_spelling import string_literal
from odigraph_loaders.sql.databricks import TranslatedColumn, TranslatedTable
from odigraph_loaders.sql.script.lexer import Token
from odigraph_service.bundle.code.syntax import key_at, keys, quoted, rewritten
from odigraph_service.bundle.code.writer import CodeScope, ScriptWriter

_OWN_COLUMNS = (
    TranslatedColumn("ODI_ERR_TYPE", "VARCHAR2(1)"),
    TranslatedColumn("ODI_ERR_MESS", "VARCHAR2(250)"),
    TranslatedColumn("ODI_CHECK_DATE", "DATE"),
    TranslatedColumn("ODI_ORIGIN", "VARCHAR2(4000)"),
)
"""These columns are named as in ODI's E$ table, so that code which reads that table still works."""


class Check(NamedTuple):
    fails: str
    """A condition on the row R, in Oracle's SQL."""
    message: str


class Quarantine:
    """`origin` names the mapping, and `reads` are the datasets that its step reads."""

    def __init__(self, writer: ScriptWriter, dataset: str, target: str, origin: str, reads: Sequence[str]) -> None:
        self._writer = writer
        self._origin = origin
        self._reads = reads
        self._target = writer.estate.catalog.table(target)
        self._spelled = {"QUARANTINE": dataset, "TARGET_TABLE": target}
        writer.estate.catalog.learn(dataset, (*_OWN_COLUMNS, *self._target.table.columns))

    def in_flow(self, load: Load) -> list[Check]:
        mandatory = [column.name for column in load.columns if column.checked_not_null]
        return [*self._checks(lambda rule: rule.checked_in_flow, mandatory, {column.name for column in load.columns})]

    def in_table(self) -> list[Check]:
        return [*self._checks(lambda rule: rule.checked_statically, self._target.mandatory, set(self._target.columns))]

    def divert(self, rows: str, table: TranslatedTable, checks: Sequence[Check], kind: str) -> list[str]:
        """As in ODI, what it rejected last time goes first. A row is listed with the first check that it fails."""
        writer, scope, origin = self._writer, CodeScope(spelled=self._spelled), string_literal(self._origin)
        names = [quoted(column.name) for column in table.columns]
        verdict = f"CASE {' '.join(f'WHEN {check.fails} THEN {string_literal(check.message)}' for check in checks)} END"
        checked = f"SELECT {', '.join(f'R.{name}' for name in names)}, {verdict} AS ODI_ERR_MESS FROM {rows} R"
        statements = writer.define("CHECKED", "checked", checked, scope)
        earlier = f"DELETE FROM QUARANTINE WHERE ODI_ORIGIN = {origin} AND ODI_ERR_TYPE = '{kind}'"
        rejection = (
            f"INSERT INTO QUARANTINE ({', '.join([*(each.name for each in _OWN_COLUMNS), *names])})"
            f" SELECT '{kind}', ODI_ERR_MESS, SYSDATE, {origin}, {', '.join(names)}"
            " FROM CHECKED WHERE ODI_ERR_MESS IS NOT NULL"
        )
        statements += [*writer.statements(earlier, scope), *writer.statements(rejection, scope)]
        writer.changed([self._spelled["QUARANTINE"]])
        return statements

    @staticmethod
    def valid_rows(table: TranslatedTable) -> str:
        return (
            f"SELECT {', '.join(quoted(each.name) for each in table.columns)} FROM CHECKED WHERE ODI_ERR_MESS IS NULL"
        )

    def _checks(
        self, is_checked: Callable[[Constraint], bool], mandatory: Sequence[str], present: set[str]
    ) -> Iterator[Check]:
        dataset = self._target.dataset
        for name in mandatory:
            yield Check(f"R.{quoted(name)} IS NULL", f"The column {name} cannot be null.")
        for rule in (*dataset.keys, *dataset.constraints):
            if not is_checked(rule) or not present.issuperset(rule.columns) or rule.type in ("index", "filter"):
                continue
            if fails := self._failure(rule):
                yield Check(fails, f"The row breaks the constraint {rule.name}.")
            else:
                self._writer.script.remarks.differences[f"The constraint {rule.name} is not checked."] = None

    def _failure(self, rule: Constraint) -> str | None:
        columns = [f"R.{quoted(name)}" for name in rule.columns]
        filled = " AND ".join(f"{column} IS NOT NULL" for column in columns)
        if rule.condition:
            return self._broken_condition(rule.condition)
        if not columns:
            return None
        if rule.type != "foreign_key":
            return f"{filled} AND COUNT(*) OVER (PARTITION BY {', '.join(columns)}) > 1"
        datasets = self._writer.estate.catalog.datasets
        parent = next((datasets[each] for each in self._reads if datasets[each].name == rule.references), None)
        if parent is None or len(rule.referenced_columns) != len(columns):
            return None
        self._spelled[name := f"PARENT_{len(self._spelled)}"] = parent.id
        pairs = (f"P.{quoted(theirs)} = {own}" for theirs, own in zip(rule.referenced_columns, columns, strict=True))
        return f"{filled} AND NOT EXISTS (SELECT 1 FROM {name} P WHERE {' AND '.join(pairs)})"

    def _broken_condition(self, condition: str) -> str | None:
        """`SAL.AMOUNT > 0`, with the datastore's alias, becomes `NOT (R.AMOUNT > 0)`."""

        def own_alias(found: list[Token], index: int) -> tuple[int, str] | None:
            return (
                (1, "R") if key_at(found, index + 1) == "." and self._target.column(key_at(found, index + 2)) else None
            )

        return None if "SELECT" in keys(condition, "oracle") else f"NOT ({rewritten(condition, 'oracle', own_alias)}\n)"
