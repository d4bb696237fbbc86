"""How a variable's value gets from the task that sets it to the tasks that use it.

A value is text for a task's parameter: a constant, or a reference to a job parameter or to an earlier task's output.
Where ODI keeps the value between sessions, or the path taken decides it, it goes through a table.
"""

import re
from collections.abc import Callable, Iterable

from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.jobs.workflow import Entry, Workflow, condition, output_of
from odigraph_service.bundle.variables import SESSION, OdiVariable, Variables, obstacle_in

Values = dict[str, str | None]
"""The value of each variable. None depends on the path taken. A variable that is absent has its first value."""

_RUN = "{{job.run_id}}"
_REFERENCE = re.compile(r"#(\w+\.\w+)")
_OPERATORS = {
    "=": "EQUAL_TO",
    "<>": "NOT_EQUAL",
    "!=": "NOT_EQUAL",
    ">": "GREATER_THAN",
    ">=": "GREATER_THAN_OR_EQUAL",
    "<": "LESS_THAN",
    "<=": "LESS_THAN_OR_EQUAL",
}
_CASTS = {"NUMBER": "CAST(nullif({}, '') AS DECIMAL(38,10))", "DATE": "CAST(nullif({}, '') AS TIMESTAMP)"}

_STORE = """-- Keeps a variable's value for later tasks and runs.
INSERT INTO {table} (name, value, run_id, set_at)
SELECT :odi_name, :odi_value, :odi_run_id, current_timestamp();
"""
_READ = """-- A variable's value: what this run set, what it was given, what an earlier run kept, or the default.
SELECT coalesce(
  max_by(value, set_at) FILTER (WHERE run_id = :odi_run_id),
  nullif(:odi_given, ''),
  max_by(value, set_at) FILTER (WHERE :odi_is_kept = 'true'),
  :odi_default
) AS value
FROM {table}
WHERE name = :odi_name;
"""
_NUMBER = """-- Numbers the runs, as ODI numbers its sessions. A run's own id is too long for many a column.
-- To go on from ODI's last number, insert a row for ODI.SESSION with that value and nothing else.
INSERT INTO {table} (name, run_id, set_at)
SELECT 'ODI.SESSION', :odi_run_id, current_timestamp();

SELECT CAST(coalesce(max(CAST(value AS BIGINT)), 0) + count(DISTINCT run_id) AS STRING) AS value
FROM {table}
WHERE name = 'ODI.SESSION'
  AND coalesce(set_at, TIMESTAMP '1900') <=
    (SELECT min(set_at) FROM {table} WHERE name = 'ODI.SESSION' AND run_id = :odi_run_id);
"""
_ADD = """-- Adds to a numeric variable.
SELECT regexp_replace(
  CAST(CAST(:odi_value AS DECIMAL(28,6)) + CAST(:odi_increment AS DECIMAL(28,6)) AS STRING), '[.]?0*$', ''
) AS value;
"""


def joined_values(every: Iterable[Values]) -> Values:
    """The values where several paths meet. A variable on which they disagree becomes None."""
    paths = list(every)
    names = dict.fromkeys(name for path in paths for name in path)
    return {name: paths[0].get(name) if len({path.get(name, name) for path in paths}) == 1 else None for name in names}


class VariableTasks:
    """`shared_file` is given the name and text of a SQL file that all jobs share, and returns its path."""

    def __init__(self, variables: Variables, table: str, shared_file: Callable[[str, str], str]) -> None:
        self._variables = variables
        self._table = table
        self._shared_file = shared_file
        self.uses_table = False

    def value(self, job: Workflow, entry: Entry, values: Values, variable: OdiVariable) -> tuple[Entry, str]:
        if (known := values.get(variable.name)) is not None:
            return entry, known
        if variable is SESSION:
            entry = job.sql("number_session", entry, self._on_table("number_session", _NUMBER), {"odi_run_id": _RUN})
            values[variable.name] = output_of(entry)
            return entry, output_of(entry)
        if obstacle := obstacle_in(variable.default) or (
            "names another variable" * bool(_REFERENCE.search(variable.default))
        ):
            raise UnconvertibleError(f"The default of {variable.name} {obstacle}.")
        if variable.name not in values and not variable.is_stored:
            return entry, job.first_value(variable)
        parameters = {
            "odi_name": variable.name,
            "odi_run_id": _RUN,
            "odi_given": job.first_value(variable),
            "odi_is_kept": str(variable.is_stored).lower(),
            "odi_default": variable.default,
        }
        entry = job.sql(f"read_{variable.parameter}", entry, self._on_table("read", _READ), parameters)
        values[variable.name] = output_of(entry)
        return entry, output_of(entry)

    def parameters(
        self, job: Workflow, entry: Entry, values: Values, variables: Iterable[OdiVariable]
    ) -> tuple[Entry, dict[str, str]]:
        parameters = {}
        for variable in variables:
            entry, parameters[variable.parameter] = self.value(job, entry, values, variable)
        return entry, parameters

    def text(self, job: Workflow, entry: Entry, values: Values, text: str) -> tuple[Entry, str]:
        """`T_#P.YEAR` becomes `T_{{job.parameters.year}}`."""
        if obstacle := obstacle_in(text):
            raise UnconvertibleError(f"The value {obstacle}.")
        pieces = _REFERENCE.split(self._variables.qualified(text))
        for at in range(1, len(pieces), 2):
            if (variable := self._variables.find(pieces[at])) is None:
                raise UnconvertibleError(f"The value names {pieces[at]}, which was not harvested.")
            entry, pieces[at] = self.value(job, entry, values, variable)
        return entry, "".join(pieces)

    def store(self, job: Workflow, entry: Entry, variable: OdiVariable, value: str) -> Entry:
        parameters = {"odi_name": variable.name, "odi_value": value, "odi_run_id": _RUN}
        return job.sql(f"keep_{variable.parameter}", entry, self._on_table("keep", _STORE), parameters)

    def incremented(
        self, job: Workflow, entry: Entry, values: Values, variable: OdiVariable, step: str
    ) -> tuple[Entry, str]:
        entry, value = self.value(job, entry, values, variable)
        parameters = {"odi_value": value, "odi_increment": step}
        entry = job.sql(f"increment_{variable.parameter}", entry, self._shared_file("increment", _ADD), parameters)
        return entry, output_of(entry)

    def test(
        self, job: Workflow, name: str, entry: Entry, values: Values, variable: OdiVariable, operator: str, other: str
    ) -> tuple[Entry, Entry]:
        """The ways on where the comparison holds, and where it does not."""
        operator = operator.strip().upper()
        entry, left = self.value(job, entry, values, variable)
        entry, right = self.text(job, entry, values, other)
        # A condition task compares for equality as text, and for order as numbers.
        is_equality = _OPERATORS.get(operator, "") in ("EQUAL_TO", "NOT_EQUAL")
        is_integer = variable.type == "NUMBER" and bool(re.fullmatch(r"0|-?[1-9]\d*", right))
        if operator in _OPERATORS and right and (is_integer or (is_equality and variable.type == "VARCHAR2")):
            return job.branch(name, entry, condition(left, _OPERATORS[operator], right))
        cast = _CASTS.get(variable.type, "{}").format
        if operator in _OPERATORS:
            holds = f"{cast(':odi_left')} {operator} {cast(':odi_right')}"
        elif operator == "IN":
            item = cast("btrim(item, ' \\'')")
            holds = f"exists(split(:odi_right, ','), item -> {item} = {cast(':odi_left')})"
        else:
            raise UnconvertibleError(f"It compares {variable.name} by the operator {operator or 'none'}.")
        sql = f"-- Compares a variable with a value.\nSELECT CASE WHEN {holds} THEN 'yes' ELSE 'no' END AS value;\n"
        path = self._shared_file(
            f"{variable.type}_{_OPERATORS.get(operator, operator)}".lower().replace("varchar2", "text"), sql
        )
        entry = job.sql(f"compare_{variable.parameter}", entry, path, {"odi_left": left, "odi_right": right})
        return job.branch(name, entry, condition(output_of(entry), right="yes"))

    def _on_table(self, name: str, sql: str) -> str:
        self.uses_table = True
        return self._shared_file(name, sql.format(table=self._table))
