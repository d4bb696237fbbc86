"""Finds the SQL in a folder of Databricks code: SQL files, and the SQL cells of notebooks."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from odigraph.comparison.logic import UnreadCode
from odigraph.errors import InputError
from odigraph.text import read_text
from odigraph_loaders.sql.equivalence import SqlScript

_LANGUAGES = {".sql": "sql", ".ddl": "sql", ".hql": "sql", ".py": "python", ".scala": "scala", ".r": "r"}
_ARCHIVES = (".dbc", ".zip", ".whl", ".jar")
_SEPARATOR = re.compile(r"^(?:--|#|//) COMMAND -{5,}[ \t]*$", re.MULTILINE)
_MAGIC = re.compile(r"^(?:--|#|//) MAGIC ?", re.MULTILINE)
_HEADING = re.compile(r"^(?:--|#|//) (?:Databricks notebook source|DBTITLE ).*", re.MULTILINE)
_CELL_LANGUAGE = re.compile(r"\A(\s*)%([\w-]+)")
_WITHOUT_DATA = ("md", "md-sandbox", "run", "pip")
_HARMLESS_CALLS = re.compile(r"print|dbutils\.widgets\.\w+|spark\.conf\.set")


@dataclass(slots=True)
class MigratedCode:
    """The SQL that was found in the user's files, and the code there that could not be read."""

    scripts: list[SqlScript] = field(default_factory=list)
    unread: list[UnreadCode] = field(default_factory=list)


def read_code(paths: Iterable[Path]) -> MigratedCode:
    code = MigratedCode()
    for path in paths:
        if not path.exists():
            raise InputError(f"--sql {path}: there is no such file or folder.")
        inside = (each for each in sorted(path.rglob("*")) if not _is_hidden(each.relative_to(path)))
        for file in (each for each in (inside if path.is_dir() else [path]) if each.is_file()):
            _read(file, code)
    code.scripts = list({Path(script.path).resolve(): script for script in code.scripts}.values())
    if not (code.scripts or code.unread):
        raise InputError("--sql found no code. It reads .sql files, and notebooks as .sql, .py, .scala, .r or .ipynb.")
    return code


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def _read(file: Path, code: MigratedCode) -> None:
    suffix, name = file.suffix.lower(), file.as_posix()
    if suffix in _ARCHIVES:
        code.unread.append(UnreadCode(name, "It is an archive. Export the notebooks as source files."))
    if suffix != ".ipynb" and suffix not in _LANGUAGES:
        return
    text = read_text(file).replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    try:
        cells = list(_jupyter_cells(text) if suffix == ".ipynb" else _source_cells(text, _LANGUAGES[suffix]))
    except (ValueError, LookupError, TypeError, AttributeError):
        code.unread.append(UnreadCode(name, "It is not a notebook that can be read.", text))
        return
    # Each cell keeps its number of lines, so that a statement's line is that of the file.
    parts, line = [], 1
    for language, cell in cells:
        if magic := _CELL_LANGUAGE.match(cell):
            language, cell = magic[2].lower(), magic[1] + cell[magic.end() :]
        sql = cell if language == "sql" else _spark_sql(cell) if language == "python" else None
        if sql is None and language not in _WITHOUT_DATA and cell.strip():
            first = line + cell[: len(cell) - len(cell.lstrip())].count("\n")
            code.unread.append(UnreadCode(f"{name}:{first}", f"It is {language.title()} code.", cell.strip()))
        sql = sql or ""
        parts.append(sql + "\n" * (cell.count("\n") - sql.count("\n")))
        line += cell.count("\n")
    if "".join(parts).strip():
        code.scripts.append(SqlScript(name, ";".join(parts)))


def _source_cells(text: str, language: str) -> Iterator[tuple[str, str]]:
    for cell in _SEPARATOR.split(_HEADING.sub("", text)):
        plain = _MAGIC.sub("", cell)
        yield language, plain if _CELL_LANGUAGE.match(plain) else cell


def _jupyter_cells(text: str) -> Iterator[tuple[str, str]]:
    notebook = json.loads(text)
    facts = notebook.get("metadata", {})
    language = facts.get("application/vnd.databricks.v1+notebook", {}).get("language")
    language = language or facts.get("language_info", {}).get("name") or "python"
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            yield language.lower(), "".join(cell["source"]) + "\n"


def _spark_sql(python: str) -> str | None:
    """The SQL of a cell that does nothing but pass fixed texts to `spark.sql`."""
    try:
        body = ast.parse(python).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    sql = ""
    for statement in body:
        match statement:
            case ast.Expr(ast.Call(call, [ast.Constant(str(text)) as first], [])) if ast.unparse(call) == "spark.sql":
                ending = "\n;" if "--" in text.rpartition("\n")[2] else ";"
                sql += "\n" * (first.lineno - 1 - sql.count("\n")) + text + ending
            case ast.Expr(ast.Call(call, args, [])) if _HARMLESS_CALLS.fullmatch(ast.unparse(call)):
                if not all(isinstance(arg, ast.Constant) for arg in args):
                    return None
            case ast.Expr(ast.Constant()):
                pass
            case _:
                return None
    return sql
