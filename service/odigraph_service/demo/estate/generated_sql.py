"""The tasks of a generated scenario step, in the manner of the stock loading and integration KMs."""

import re
from collections.abc import Iterable, Iterator

from odigraph_service.demo.estate.models import DatastoreRow
from odigraph_service.demo.estate.procedures import ProcedureTask
from odigraph_service.demo.estate.queries import LoadQuery


def load_tasks(query: LoadQuery) -> Iterator[ProcedureTask]:
    """Sources on another server come through C$ tables. An updating IKM, or flow control, adds an I$ table."""
    model = query.target.model
    on = model.logical_schema
    tables: dict[str, str] = {}
    loaded: list[str] = []
    for alias, source in query.sources.items():
        if source.model.server == model.server:
            tables[alias] = _data_name(source)
        else:
            tables[alias] = _object_name(f"%COL_PRF{len(loaded)}{alias}", on, "W")
            loaded.append(tables[alias])
            yield from _stage(query, alias, tables[alias])

    select = _select(query, tables)
    target = _data_name(query.target)
    if query.options.get("TRUNCATE_TARGET_TABLE") or query.options.get("TRUNCATE"):
        yield ProcedureTask("Truncate target table", f"truncate table {target}", on, model.technology)
    merges = "Update" in query.ikm or "Merge" in query.ikm
    if merges or query.options.get("FLOW_CONTROL"):
        flow = _object_name(f"%INT_PRF{query.target.name}", on, "W")
        loaded.append(flow)
        yield from _work_table(query, flow, query.target, query.columns)
        yield ProcedureTask(
            "Fill flow table", f"insert into {flow} ({_list(query.columns)})\n{select}", on, model.technology
        )
        if query.options.get("FLOW_CONTROL") and query.target.primary_key:
            yield from _check(query, flow)
        select = f"select {_list(query.columns)}\nfrom {flow}"
    if merges:
        yield ProcedureTask("Merge rows", _merge(query, target, loaded[-1]), on, model.technology)
    else:
        yield ProcedureTask(
            "Insert new rows", f"insert into {target} ({_list(query.columns)})\n{select}", on, model.technology
        )
    yield ProcedureTask("Commit", "/* commit */", on, model.technology)
    for table in loaded:
        yield _drop(query, table)


def _stage(query: LoadQuery, alias: str, work: str) -> Iterator[ProcedureTask]:
    source, model = query.sources[alias], query.target.model
    text = " ".join([*query.columns.values(), *query.conditions, *query.group_by, *query.having])
    used = set(re.findall(rf"\b{re.escape(alias)}\.([\w$#]+)", text))
    columns = [name for name in source.columns if name in used] or list(source.columns)
    select = f"select\n  {_list(f'{alias}.{name} {name}' for name in columns)}\nfrom {_data_name(source)} {alias}"
    yield from _work_table(query, work, source, columns)
    yield ProcedureTask(
        "Load work table",
        f"insert into {work} ({_list(columns)})\nvalues ({_list(f':{name}' for name in columns)})",
        model.logical_schema,
        model.technology,
        source=select + (_file_layout(source) if source.is_file else ""),
        source_on=source.model.logical_schema,
        source_technology=source.model.technology,
    )


def _file_layout(file: DatastoreRow) -> str:
    entries = ["DWG_TABLE", f"TABLE_NAME={file.name}", f"LOAD_FILE={_data_name(file)}", "FILE_FORMAT=D", ""]
    for position, name in enumerate(file.columns, 1):
        entries += ["DWG_COL", f"COL_NAME={name}", "TYPE_NAME=STRING", f"ORDER={position}", ""]
    return "\n/*$$SNPS_START_KEYSNP$CR" + "SNP$CR".join(entries) + "$$SNPS_END_KEY*/"


def _work_table(query: LoadQuery, name: str, like: DatastoreRow, columns: Iterable[str]) -> Iterator[ProcedureTask]:
    model = query.target.model
    types = {"STRING": "VARCHAR2(255)", "VARCHAR2": "VARCHAR2(255)", "NUMERIC": "NUMBER"}
    declared = {column: str(like.columns[column].fields["SourceDt"]) for column in columns}
    definitions = _list(f"{column} {types.get(type_, type_)}" for column, type_ in declared.items())
    yield _drop(query, name)
    yield ProcedureTask(
        "Create work table", f"create table {name} (\n  {definitions}\n)", model.logical_schema, model.technology
    )


def _drop(query: LoadQuery, name: str) -> ProcedureTask:
    model = query.target.model
    return ProcedureTask(
        "Drop work table", f"drop table {name}", model.logical_schema, model.technology, ignore_errors=True
    )


def _select(query: LoadQuery, tables: dict[str, str]) -> str:
    clauses = {
        "select": _list(query.columns.values()),
        "from": _list(f"{table} {alias}" for alias, table in tables.items()) or "dual",
        "where": "\n  and ".join(f"({condition})" for condition in query.conditions),
        "group by": _list(query.group_by),
        "having": " and ".join(query.having),
    }
    return "\n".join(f"{word} {text}" for word, text in clauses.items() if text)


def _check(query: LoadQuery, flow: str) -> Iterator[ProcedureTask]:
    model = query.target.model
    errors = _object_name(f"%ERR_PRF{query.target.name}", model.logical_schema, "W")
    columns = _list(query.columns)
    rejected = " or ".join(f"{name} is null" for name in query.target.primary_key)
    keep = f"insert into {errors} (ERR_MESS, {columns})\nselect 'No key', {columns}\nfrom {flow}\nwhere {rejected}"
    yield ProcedureTask("Keep rejected rows", keep, model.logical_schema, model.technology)
    yield ProcedureTask(
        "Remove rejected rows", f"delete from {flow} where {rejected}", model.logical_schema, model.technology
    )


def _merge(query: LoadQuery, target: str, flow: str) -> str:
    key = [name for name in query.target.primary_key if name in query.columns] or list(query.columns)[:1]
    updates = _list(f"T.{name} = S.{name}" for name in query.columns if name not in key)
    return (
        f"merge into {target} T\nusing {flow} S\non ({' and '.join(f'T.{name} = S.{name}' for name in key)})\n"
        + (f"when matched then update set {updates}\n" if updates else "")
        + f"when not matched then insert ({_list(query.columns)})\n"
        + f"values ({_list(f'S.{name}' for name in query.columns)})"
    )


def _list(items: Iterable[str]) -> str:
    return ",\n  ".join(items)


def _data_name(table: DatastoreRow) -> str:
    return _object_name(table.resource, table.model.logical_schema, "D")


def _object_name(name: str, logical_schema: str, location: str) -> str:
    return f'<?= odiRef.getObjectName("L", "{name}", "{logical_schema}", "{location}") ?>'
