"""Writes one target of a mapping or interface in its load mode, with no work tables."""

from collections.abc import Sequence

from odigraph.logic.form import Load, LoadMode, Query
from odigraph.model import History
from odigraph_loaders.sql.databricks import TranslatedTable
from odigraph_service.bundle.answer import UnconvertibleError
from odigraph_service.bundle.code.checks import Quarantine
from odigraph_service.bundle.code.syntax import quoted
from odigraph_service.bundle.code.writer import CodeScope, ScriptWriter, with_columns

_OPEN_END = "TO_DATE('2400-01-01', 'YYYY-MM-DD')"
_HISTORY_NOTE = (
    "As in Oracle's own KM, a current row has the flag 1 and ends on 2400-01-01, and an old row has the flag 0."
)


def query_of(load: Load) -> Query:
    if load.query is None or load.query.problems:
        problems = load.query.problems if load.query else ("Its query is not known",)
        raise UnconvertibleError(" ".join(f"{problem.rstrip('.')}." for problem in problems))
    if set(load.query.other_dialects) - {load.query.dialect, "generic"}:
        raise UnconvertibleError(
            f"It mixes expressions in {load.query.dialect} and {load.query.other_dialects[0]} SQL."
        )
    return load.query


def load_statements(writer: ScriptWriter, load: Load, quarantine: Quarantine | None, *, empties: bool) -> list[str]:
    """With `empties`, the target's old rows go."""
    query, target = query_of(load), writer.table(load.target)
    sql, scope = (
        query.sql,
        CodeScope(query.dialect, spelled={name.replace('"', "").upper(): id_ for name, id_ in query.tables}),
    )
    own = CodeScope(spelled={"TARGET_TABLE": load.target})
    filled = with_columns(target, (column.name for column in load.columns))
    is_plain = load.mode in (LoadMode.APPEND, LoadMode.REPLACE)
    statements: list[str] = []
    if "recycles_errors" in load.checks:
        writer.script.remarks.differences["Rejected rows are not recycled into the next load."] = None
    if quarantine and "flow_control" in load.checks and (checks := quarantine.in_flow(load)):
        statements += writer.define("INCOMING", "incoming", sql, scope, filled)
        statements += quarantine.divert("INCOMING", filled, checks, "F")
        sql, scope = quarantine.valid_rows(filled), CodeScope()
    if is_plain:
        inserted = [column.name for column in load.columns if column.inserted]
        if len(inserted) < len(load.columns):
            statements += writer.define("INCOMING", "incoming", sql, scope, filled)
            sql, scope = f"SELECT {', '.join(map(quoted, inserted))} FROM INCOMING", CodeScope()
        statements += writer.insert(with_columns(target, inserted), sql, scope, overwrite=empties)
    else:
        statements += writer.define("INCOMING", "valid" if statements else "incoming", sql, scope, filled)
        merge = _slowly_changing(writer, load, target) if load.mode is LoadMode.SLOWLY_CHANGING else _merge(load)
        if empties:
            statements += writer.statements("DELETE FROM TARGET_TABLE", own)
            writer.changed([load.target])
        statements += writer.statements(merge, own)
    writer.changed([load.target])
    statements += writer.forget("INCOMING") + writer.forget("CHECKED")
    if quarantine and "static_control" in load.checks and (checks := quarantine.in_table()):
        statements += quarantine.divert("TARGET_TABLE", target, checks, "S") + writer.forget("CHECKED")
    return statements


def _matching(key: Sequence[str], left: str = "T", right: str = "S") -> str:
    if not key:
        raise UnconvertibleError("It updates its target, and no update key was harvested.")
    return " AND ".join(f"{left}.{quoted(name)} = {right}.{quoted(name)}" for name in key)


def _inserting(values: dict[str, str]) -> str:
    return f" WHEN NOT MATCHED THEN INSERT ({', '.join(map(quoted, values))}) VALUES ({', '.join(values.values())})"


def _updating(values: dict[str, str]) -> str:
    return " WHEN MATCHED THEN UPDATE SET " + ", ".join(f"T.{quoted(name)} = {value}" for name, value in values.items())


def _merge(load: Load) -> str:
    updated = {
        each.name: f"S.{quoted(each.name)}" for each in load.columns if each.updated and each.name not in load.key
    }
    inserted = {each.name: f"S.{quoted(each.name)}" for each in load.columns if each.inserted}
    clauses = _updating(updated) if updated and load.mode in (LoadMode.MERGE, LoadMode.UPDATE) else ""
    clauses += _inserting(inserted) if inserted and load.mode is not LoadMode.UPDATE else ""
    if not clauses or load.mode is LoadMode.DELETE:
        raise UnconvertibleError("It neither inserts nor updates a column.")
    return f"MERGE INTO TARGET_TABLE T USING INCOMING S ON ({_matching(load.key)}){clauses}"


def _slowly_changing(writer: ScriptWriter, load: Load, target: TranslatedTable) -> str:
    """One MERGE, in which a changed row comes twice: once to close the current row, and once to be inserted."""
    roles = load_history(writer, load, target)
    loaded = [column.name for column in load.columns]
    flags, starts, ends = (roles[role] for role in (History.CURRENT_FLAG, History.START, History.END))
    if not (flags or ends):
        raise UnconvertibleError("Its dimension has no column for the current flag or the end date.")
    writer.script.remarks.notes[_HISTORY_NOTE] = None
    key = roles[History.NATURAL_KEY] or load.key
    tracked = [name for name in roles[History.ADD_ROW] if name in loaded]
    current = f"{{}}.{quoted(flags[0])} = 1" if flags else f"{{}}.{quoted(ends[0])} = {_OPEN_END}"
    differs = " OR ".join(f"DECODE(C.{quoted(name)}, I.{quoted(name)}, 0, 1) = 1" for name in tracked) or "1 = 0"
    is_changed = f"C.{quoted(key[0])} IS NOT NULL AND ({differs})" if key else ""
    source = (
        f"SELECT {', '.join(f'I.{quoted(name)}' for name in loaded)}, P.IS_NEW_VERSION,"
        f" CASE WHEN {is_changed} THEN 1 ELSE 0 END AS HAS_CHANGED"
        f" FROM INCOMING I LEFT JOIN TARGET_TABLE C ON {_matching(key, 'C', 'I')} AND {current.replace('{}', 'C', 1)}"
        " CROSS JOIN (SELECT 0 AS IS_NEW_VERSION FROM DUAL UNION ALL SELECT 1 FROM DUAL) P"
        f" WHERE P.IS_NEW_VERSION = 0 OR ({is_changed})"
    )
    start = next((f"S.{quoted(name)}" for name in starts if name in loaded), "SYSDATE")
    overwritten = (name for name in roles[History.OVERWRITE] if name in loaded)
    outcomes = {name: (f"T.{quoted(name)}", f"S.{quoted(name)}") for name in overwritten}
    outcomes |= {name: (value, f"T.{quoted(name)}") for names, value in ((flags, "0"), (ends, start)) for name in names}
    updated = {name: f"CASE WHEN S.HAS_CHANGED = 1 THEN {old} ELSE {new} END" for name, (old, new) in outcomes.items()}
    inserted = {each.name: f"S.{quoted(each.name)}" for each in load.columns if each.inserted}
    inserted |= dict.fromkeys(starts, start) | dict.fromkeys(flags, "1") | dict.fromkeys(ends, _OPEN_END)
    on = f"S.IS_NEW_VERSION = 0 AND {_matching(key)} AND {current.replace('{}', 'T', 1)}"
    return f"MERGE INTO TARGET_TABLE T USING ({source}) S ON ({on}){_updating(updated)}{_inserting(inserted)}"


def load_history(writer: ScriptWriter, load: Load, target: TranslatedTable) -> dict[History, list[str]]:
    """A KM fills the flag and the dates though the mapping gives them no expression, so the model counts too."""
    columns = writer.estate.catalog.table(load.target).columns
    roles = {name: column.history for name, column in columns.items()}
    roles |= {column.name: column.history for column in load.columns if column.history}
    return {role: [name for name, own in roles.items() if own == role] for role in History}
