"""Runs Databricks SQL on local Spark, which has no Unity Catalog."""

import logging
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from odigraph.sql_spelling import spelling
from odigraph_loaders.sql.databricks import quote_text
from odigraph_service.rehearsal.scheduler import TaskError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MAX_ERROR_CHARACTERS = 600

_NAME = r"(?:`(?:[^`]|``)++`|\w++)"
_SPARK = spelling("spark")
_RAW_STRING = r"(?<!\w)[rR]'[^']*+'"
"""A backslash escapes nothing in r'C:\\'."""
_TOKEN = re.compile(
    rf"{_SPARK.comment}|{_RAW_STRING}|(?P<text>(?=')(?:{_SPARK.string}))|{_SPARK.string}|(?P<end>;)"
    rf"|(?<![\w:`)\]]):(?P<parameter>[A-Za-z_]\w*)|(?P<name>{_NAME}(?:\.{_NAME})*+)",
    re.DOTALL,
)
_LEADING_COMMENTS = re.compile(rf"(?:\s|{_SPARK.comment})*+", re.DOTALL)
_SCRIPT = re.compile(r"(?:\w+\s*:\s*)?BEGIN\b", re.IGNORECASE)
_MERGE_INTO = re.compile(r"\bMERGE\s+INTO\s+\Z", re.IGNORECASE)
_NEW_SCHEMA = re.compile(rf"CREATE\s+SCHEMA\s+(?:IF\s+NOT\s+EXISTS\s+)?({_NAME})\.({_NAME})", re.IGNORECASE)
# Unity Catalog does not enforce keys, so none of these changes a row.
_UNITY_ONLY = re.compile(
    r"CREATE\s+(VOLUME|CATALOG)\b|GRANT\b|SET\s+ANSI_MODE\b"
    rf"|ALTER\s+TABLE\s+{_NAME}(\.{_NAME})*\s+(ADD|DROP)\s+(CONSTRAINT\s+{_NAME}\s+)?(PRIMARY|FOREIGN)\s+KEY",
    re.IGNORECASE,
)


class Warehouse:
    """Each catalog.schema is a schema of its own here, with a prefix that keeps it from other rehearsals."""

    def __init__(self, spark: "SparkSession", scratch: Path, files: Mapping[str, Path]) -> None:
        """`files` stand in for paths in volumes. Any other path in a volume leads into the scratch folder."""
        self._spark, self._scratch, self._files = spark, scratch, files
        self._prefix = f"r{secrets.token_hex(4)}_"
        self._schemas: dict[tuple[str, str], str] = {}
        # PySpark would print each error once more, with Java's stack.
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            logging.getLogger(name).disabled = True

    def run_file(self, text: str, parameters: Mapping[str, str]) -> dict[str, str]:
        """A file has a session of its own, so its variables and temporary views end with it."""
        session, first_row = self._spark.newSession(), {}
        for line, statement in statements(text):
            if created := _NEW_SCHEMA.match(statement):
                schema = self._schemas.setdefault(_key(created.groups()), f"{self._prefix}{len(self._schemas)}_")
                statement = f"CREATE SCHEMA IF NOT EXISTS {schema}"
            if not _UNITY_ONLY.match(statement):
                with self._errors(f"Line {line}: "):
                    rows = session.sql(self._local(statement, parameters)).collect()
                first_row = {name: _text(value) for row in rows[:1] for name, value in row.asDict().items()}
        return first_row

    def rows(self, query: str) -> list[Any]:
        with self._errors():
            return self._spark.sql(self._local(query, {})).collect()

    def has_table(self, name: str) -> bool:
        with self._errors():
            return (local := self._local(name, {})) != name and self._spark.catalog.tableExists(local)

    def _local(self, statement: str, parameters: Mapping[str, str]) -> str:
        """Parameters become literals here, since Spark does not bind them when Delta's parser is installed."""

        def replacement(token: re.Match[str]) -> str:
            if name := token["parameter"]:
                if name not in parameters:
                    raise TaskError(f"The parameter {name} has no value.")
                return quote_text(parameters[name])
            if token[0].startswith("'/Volumes/"):
                path = re.sub(r"\\(.)", r"\1", token[0][1:-1])
                return quote_text((self._files.get(path) or self._scratch / path.replace("/", "_")).as_posix())
            parts = re.findall(_NAME, token["name"] or "")
            schema = self._schemas.get(_key(parts[:2])) if len(parts) > 2 else None
            if schema and _MERGE_INTO.search(statement, max(token.start() - 80, 0), token.start()):
                # Delta 4.4 fails where a subquery of the source reads the target, unless the two are spelled apart.
                schema = schema.upper()
            return ".".join([schema, *parts[2:]]) if schema else token[0]

        return _TOKEN.sub(replacement, statement)

    @contextmanager
    def _errors(self, place: str = "") -> Iterator[None]:
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        try:
            yield
        except (PySparkException, Py4JJavaError) as error:
            # Java's stack ends with the first cause, such as the overflow that made a write fail.
            causes = re.findall(r"^Caused by: [\w.$]+: (.*)", str(error), re.MULTILINE)
            coded = re.findall(r"\[[A-Z_.]{5,}\] .*", "\n".join([*str(error).splitlines()[:2], *causes]))
            message = (coded or causes or [str(error).strip().partition("\n")[0]])[-1].partition(" SQLSTATE")[0]
            for names, schema in self._schemas.items():
                message = re.sub(
                    rf"(`?spark_catalog`?\.)?`?{schema}`?", ".".join(names).replace("\\", ""), message, flags=re.I
                )
            raise TaskError(place + message[:MAX_ERROR_CHARACTERS]) from None


def statements(text: str) -> Iterator[tuple[int, str]]:
    """The statements, each with the number of its first line. A script, from BEGIN to END, is one statement."""
    ends = [token.start() for token in _TOKEN.finditer(text) if token["end"]]
    start, line = 0, 1
    for end in (*ends, len(text)):
        first = min(match.end(), end) if (match := _LEADING_COMMENTS.match(text, start)) else start
        line += text.count("\n", start, first)
        if _SCRIPT.match(text, first):
            yield line, text[first:]
            return
        if first < end:
            yield line, text[first:end]
        line += text.count("\n", first, end)
        start = end + 1


def _key(names: Iterable[str]) -> tuple[str, str]:
    catalog, schema = (name.strip("`").lower() for name in names)
    return catalog, schema


def _text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
