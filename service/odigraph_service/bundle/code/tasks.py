"""Converts one task of a procedure or scenario: its command on the target, and the query that feeds it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from odigraph import ids
from odigraph.assessment.jobs import Jobs
from odigraph.model import (
    AccessEdge,
    ActionEdge,
    DatabaseCodeNode,
    Kind,
    RoutineNode,
    StepNode,
    only,
)
from odigraph.programs import Program
from odigraph_loaders.sql.databricks import TranslatedColumn, TranslatedTable, quote_text
from odigraph_loaders.sql.dialects import dialect_named
from odigraph_loaders.sql.script import tree
from odigraph_loaders.sql.script.directives import Client
from odigraph_loaders.sql.script.lexer import Token
from odigraph_loaders.sql.script.splitter import pieces
from odigraph_loaders.tracing.task import OPERATING_SYSTEM
from odigraph_loaders.tracing.tools.calls import BEGINS_WITH_TOOL
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.blocks import BlockConverter, StoredRoutine
from odigraph_service.bundle.code.folding import NamedQuery
from odigraph_service.bundle.code.rows import bind_at, for_each_row
from odigraph_service.bundle.code.script import subquery
from odigraph_service.bundle.code.statements import StatementConverter
from odigraph_service.bundle.code.syntax import head_of, key_at, quoted, rewritten, words
from odigraph_service.bundle.code.writer import CodeScope, ScriptWriter
from odigraph_service.bundle.variables import name_of

_DOUBTS = {
    "alternatives": "Its SQL is one of several texts, and only a run tells which.",
    "run_time": "A part of its SQL is made by a template as it runs.",
}
_DRIVER_COMMENT = re.compile(r"/\*\$\$SNPS_START_KEY(.*?)(?:\$\$SNPS_END_KEY\s*)?\*/", re.DOTALL)
_QUERIES = ("SELECT", "WITH", "(")


class CalledTask(NamedTuple):
    """A task of a job, with the ways in which that job is called."""

    program: Program
    step: StepNode
    variants: Sequence[int] = ()
    """The ways in which its job may be called here. Empty means any."""

    @property
    def sql(self) -> str:
        return self._for_callers(self.step.sql, self.step.sql_by_variant)

    @property
    def source_sql(self) -> str:
        return self._for_callers(self.step.source_sql, self.step.source_sql_by_variant)

    @property
    def sql_doubt(self) -> str:
        return self._for_callers(self.step.sql_doubt, self.step.sql_doubt_by_variant)

    def _for_callers(self, common: str | None, by_variant: Sequence[str]) -> str:
        texts = {by_variant[at] for at in self.variants or range(len(by_variant))} if by_variant else {common or ""}
        if len(texts) > 1:
            raise UnconvertibleError("Its SQL differs from caller to caller, by the values of variables.")
        return texts.pop()

    @property
    def actions(self) -> list[ActionEdge]:
        every, own = self.program.actions.get(self.step.id, []), set(self.variants)
        return [each for each in every if not own or not own.isdisjoint(each.variants or own)]


def datasets_of(actions: Iterable[ActionEdge], access_type: type[AccessEdge]) -> list[str]:
    return list(dict.fromkeys(action.target for action in only(access_type, actions)))


class TaskConverter:
    """Converts tasks to statements. With `value_type`, the task is the query of a variable."""

    def __init__(
        self, writer: ScriptWriter, scratch: dict[str, NamedQuery], jobs: Jobs, value_type: str | None = None
    ) -> None:
        self._writer = writer
        self._jobs = jobs
        self._value_type = value_type
        self._statements = StatementConverter(writer, scratch)
        self._blocks = BlockConverter(self._statements, self._routine)

    def convert(self, task: CalledTask) -> list[str]:
        """Statements with their semicolons, and comments."""
        step, job = task.step, task.program.job
        if isinstance(job, RoutineNode) and job.type != "script":
            if job.type == "trigger":
                raise UnconvertibleError("Delta has no triggers.")
            return self._blocks.alone(
                StoredRoutine(job.id, step.code or "", self._scope(task.actions, step.dialect or "oracle"))
            )
        sql, query = (step.code or "") if isinstance(job, DatabaseCodeNode) else task.sql, task.source_sql
        if doubt := _DOUBTS.get(task.sql_doubt):
            raise UnconvertibleError(doubt)
        for code, dialect, technology in (
            (step.code, step.dialect, step.technology),
            (step.source_code, step.source_dialect, step.source_technology),
        ):
            if code and code.strip() and (not dialect or BEGINS_WITH_TOOL.match(code)):
                raise UnconvertibleError(_not_sql(code, technology or ""))
        scope = self._scope(task.actions, step.dialect or "oracle", "" if query else sql)
        if task.sql_doubt == "assumed":
            self._writer.script.preamble |= dict.fromkeys(self._guards(task, f"{sql} {query}"))
        if self._value_type:
            return self._value(sql, scope, self._value_type)
        parts: list[str] = []
        if query:
            on_source = [action for action in only(AccessEdge, task.actions) if action.on_source]
            query, query_scope = self._on_files(query, self._scope(on_source, step.source_dialect or "oracle"))
            scope = self._scope([action for action in task.actions if action not in on_source], scope.dialect)
            if head_of(query, query_scope.dialect).verb not in _QUERIES:
                parts += self._script(query, task, query_scope)
            elif sql:
                bodies = [
                    (piece.text, "") for piece in pieces(sql, dialect_named(scope.dialect), Client(substitutes=False))
                ]
                converted = for_each_row(
                    self._statements, query.strip().rstrip(";"), query_scope, bodies, scope, bind_at
                )
                return [f"{statement};" for statement in converted]
        return [*parts, *self._script(sql, task, scope)]

    def _script(self, sql: str, task: CalledTask, scope: CodeScope) -> list[str]:
        parts = []
        for piece in pieces(sql, dialect_named(scope.dialect), Client(substitutes=False)):
            if (
                all(isinstance(each, tree.Directive) for each in piece.body)
                and not piece.body
                and not _is_block(piece.text)
            ):
                continue
            if len(piece.body) == 1 and isinstance(piece.body[0], tree.Sql):
                parts += [
                    f"{each};"
                    for each in self._statements.convert(piece.text, scope, ignores_errors=task.step.ignores_errors)
                ]
            else:
                code = re.sub(r"\A\{\s*(.*)\}\Z", r"\1", piece.text.strip(), flags=re.DOTALL)
                parts += self._blocks.convert(code, task.step.id, scope)
        return parts

    def _value(self, sql: str, scope: CodeScope, type_: str) -> list[str]:
        """The first value of the first row, as the text that a parameter holds."""
        sql = sql.strip().rstrip(";")
        if numbering := self._writer.next_number(sql):
            advance, query = numbering
            return [f"{advance};", f"SELECT CAST({subquery(query)} AS STRING) AS value;"]
        columns = self._writer.translate(sql, scope).translation.columns
        if not columns:
            raise UnconvertibleError("It is not a query.")
        is_date = type_ == "DATE" or columns[0].type.startswith(("DATE", "TIMESTAMP"))
        into = TranslatedTable("", (TranslatedColumn("VALUE", "DATE" if is_date else "VARCHAR2"), *columns[1:]))
        query = self._writer.statements(sql, scope, into)[0]
        value = "date_format(value, 'yyyy-MM-dd HH:mm:ss')" if is_date else "value"
        first_row = f"SELECT value FROM {subquery(query)} LIMIT 1"
        return [f"SELECT coalesce(max({value}), '') AS value\nFROM {subquery(first_row)};"]

    def _scope(self, actions: Sequence[ActionEdge], dialect: str, sql: str = "") -> CodeScope:
        datasets = datasets_of(actions, AccessEdge)
        nodes, text = self._writer.estate.catalog.datasets, sql.upper()
        unnamed = [each for each in datasets if nodes[each].table.upper() not in text]
        is_plain = sql and len(unnamed) == 1 and all(action.target in nodes for action in actions)
        return CodeScope(dialect, datasets, behind_synonym=unnamed[0] if is_plain else None)

    def _guards(self, task: CalledTask, sql: str) -> Iterator[str]:
        """A variable that is part of a name was written out with its default, so any other value must fail."""
        used = [
            self._writer.estate.variables.get(name_of(each.target))
            for each in task.actions
            if ids.kind_of(each.target) is Kind.VARIABLE
        ]
        written_out = [
            each for each in used if each.name.rpartition(".")[2] not in re.findall(r"#(?:\w+\.)?(\w+)", sql.upper())
        ] or used
        if not written_out or not all(each.default for each in written_out):
            raise UnconvertibleError("A part of its SQL is the value of a variable, which only a run can tell.")
        for variable in written_out:
            self._writer.script.variables[variable] = None
            note = f"The SQL is written for the value {variable.default} of {variable.name}, and fails with any other."
            self._writer.script.remarks.notes[note] = None
            yield f"SELECT assert_true(:{variable.parameter} = {quote_text(variable.default)}, {quote_text(note)});"

    def _on_files(self, query: str, scope: CodeScope) -> tuple[str, CodeScope]:
        """`SELECT DATE.ID FROM /in/a.txt DATE` becomes `SELECT "DATE"."ID" FROM SOURCE_FILE "DATE"`."""
        catalog = self._writer.estate.catalog
        files = [catalog.datasets[each] for each in scope.datasets if catalog.datasets[each].type == "file"]
        if len(files) != 1:
            return query, scope
        described = _DRIVER_COMMENT.search(query)
        name = re.escape(files[0].table)
        query = re.sub(
            rf"(?i)\b(FROM\s+)(?:[^\n]*?{name}[\"']?|\S+)", r"\1SOURCE_FILE", _DRIVER_COMMENT.sub("", query), count=1
        )
        found = words(query, "oracle")
        names = {token.key for at, token in enumerate(found) if "." in (key_at(found, at - 1), key_at(found, at + 1))}

        def quote(tokens: list[Token], index: int) -> tuple[int, str] | None:
            token = tokens[index]
            is_name = token.kind == "word" and token.key in names and key_at(tokens, index + 1) != "("
            is_variable = (
                "#" in token.key
                or "#" in key_at(tokens, index - 2)
                or ":" in (key_at(tokens, index - 1), key_at(tokens, index - 3))
            )
            return (1, quoted(token.key)) if is_name and not is_variable else None

        own = replace(
            scope,
            dialect="oracle",
            spelled={"SOURCE_FILE": files[0].id},
            driver_comment=described[1] if described else "",
        )
        return rewritten(query, "oracle", quote), own

    def _routine(self, caller: str, name: Sequence[str]) -> StoredRoutine | None:
        job = ids.job_of(caller) if ids.kind_of(caller) is Kind.STEP else caller
        calls = (call for call in self._jobs[job].calls if caller in (job, call.step) and call.target in self._jobs)
        spelled = f".{'.'.join(name)}"
        found = {call.target for call in calls if f".{self._jobs.nodes[call.target].name.upper()}".endswith(spelled)}
        steps = [(each, step) for each in found for step in self._jobs[each].children.get(None, ())]
        if len(steps) != 1 or not (code := steps[0][1].code):
            return None
        routine, step = steps[0]
        return StoredRoutine(routine, code, self._scope(self._jobs[routine].actions.get(step.id, []), "oracle"))


def _is_block(text: str) -> bool:
    return bool(re.match(r"begin|declare|call|exec", text, re.IGNORECASE))


def _not_sql(code: str, technology: str) -> str:
    if tool := BEGINS_WITH_TOOL.match(code):
        return f"It calls the tool {tool[0].strip()}."
    return (
        "It is an OS command." if technology == OPERATING_SYSTEM else f"It is {technology.title() or 'not SQL'} code."
    )
