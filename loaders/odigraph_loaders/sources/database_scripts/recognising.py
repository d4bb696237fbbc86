"""Tells a script's dialect from its words, or else from the scripts beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

from odigraph.sql_spelling import spelling

_CHARACTERS_READ = 50_000
# Each sign counts once, and the first dialect wins a tie. A sign is a run of words and symbols, parted by spaces.
_SIGNS = {
    "oracle": """varchar2, nvarchar2, package body, dbms_output, dbms_stats, dbms_sql, from dual, execute immediate,
        ( + ), number (, sysdate, segment creation, : new ., . nextval, connect by""",
    "tsql": """] . [, . [, from [, into [, join [, table [, view [, update [, dbo ., declare @, set nocount,
        set ansi_nulls, set xact_abort, set identity_insert, ( nolock ), identity ( 1, ( max ), getdate (, or alter,
        create proc, select top, into #, table #, uniqueidentifier, datetime2, nonclustered, begin tran, begin try,
        @ @ rowcount""",
    "postgres": """plpgsql, language sql, as $, do $, search_path, : : text, : : date, : : numeric, : : int,
        : : integer, : : regclass, owner to, character varying, without time zone, using btree, alter table only,
        pg_catalog, on conflict, raise notice, bigserial, jsonb, bytea""",
    "mysql": "engine =, auto_increment, on duplicate key, table `, from `, into `",
    "teradata": "create multiset, create volatile, primary index",
    "hive": "stored as, row format, insert overwrite table, lateral view, tblproperties",
}
_PHRASES = {name: [f" {sign.strip()} " for sign in signs.split(",")] for name, signs in _SIGNS.items()}
_CLIENT_LINE = re.compile(
    r"""\n[ \t]*+(?: (?P<oracle>/) | (?P<tsql>go;?) | (?P<mysql>delimiter[ \t]+\S+) | (?P<postgres>\\[a-z].*)
    | (?P<teradata>\.(?:logon|quit|if)\b.*) )[ \t\r]*+$""",
    re.MULTILINE | re.VERBOSE,
)
_TSQL_PARAMETER = re.compile(r" procedure [\w .]{1,200}(?:\( )?@ ")
_comment, _string, *_ = spelling("oracle")
_PROSE = re.compile(rf"{_comment}|{_string}|\n[ \t]*+(?:prompt|rem)\b[^\n]*+", re.DOTALL)
_TOKEN = re.compile(r"\w+|\S")


def dialect_by_signs(label: str, text: str) -> str | None:
    if label.lower().endswith(".hql"):
        return "hive"
    code = _PROSE.sub(lambda found: "\n" if found[0][0] == "\n" else " ", f"\n{text[:_CHARACTERS_READ].lower()}")
    words = f" {' '.join(_TOKEN.findall(code))} "
    scores = {name: sum(phrase in words for phrase in phrases) for name, phrases in _PHRASES.items()}
    for name in {line.lastgroup for line in _CLIENT_LINE.finditer(code)}:
        scores[name or ""] += 2
    scores["tsql"] += bool(_TSQL_PARAMETER.search(words))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def dialects_by_neighbours(recognised: Mapping[str, str | None]) -> dict[str, str]:
    """Returns, for each file without signs, the commonest dialect in the nearest folder that has any."""
    counts: dict[PurePosixPath, Counter[str]] = defaultdict(Counter)
    for label, dialect in recognised.items():
        for folder in PurePosixPath(label).parents if dialect else ():
            counts[folder][dialect or ""] += 1
    found = {}
    for label in (label for label, dialect in recognised.items() if not dialect):
        if nearest := next((counts[folder] for folder in PurePosixPath(label).parents if folder in counts), None):
            found[label] = nearest.most_common(1)[0][0]
    return found
