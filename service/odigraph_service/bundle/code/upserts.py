"""Joins the UPDATE and the INSERT with which an incremental update empties its I$ table into one MERGE.

    UPDATE t T SET (T.b) = (SELECT S.b FROM i S WHERE T.k = S.k) WHERE (k) IN (SELECT k FROM i WHERE IND_UPDATE = 'U');
    INSERT INTO t (k, b) SELECT k, b FROM i S WHERE IND_UPDATE = 'I';

Apart, the INSERT would need the flow as it was before the UPDATE, and so a table to hold it.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from odigraph.model import StepNode
from odigraph_service.bundle.code.syntax import parenthesized, reader_of, words

_UPDATE = re.compile(
    r"UPDATE (?P<target>[^(]+?) T SET \( (?P<columns>[^()]+) \) = \( SELECT (?P<values>.+) FROM (?P<flow>[^()]+?) S"
    r" WHERE (?P<on>[^()]+) \) WHERE \( (?P<key>[^()]+) \) IN \("
    r" SELECT (?P=key) FROM (?P=flow) WHERE IND_UPDATE = 'U' \)"
)
_INSERT = re.compile(
    r"INSERT INTO (?P<target>[^(]+?)(?: T)? \( (?P<columns>[^()]+) \)"
    r" SELECT (?P<values>.+) FROM (?P<flow>[^()]+?)(?: S)?"
    r" WHERE IND_UPDATE = 'I'"
)
_LONGEST = 100_000


def as_merges(steps: Sequence[StepNode]) -> Iterator[StepNode]:
    """The same steps. Of each such pair, the first has the MERGE and the second has nothing to do."""
    replaced: dict[str, str] = {}
    for first, second in pairwise(steps):
        updating, inserting = _plain_sql(first), _plain_sql(second)
        if updating and inserting and (merge := _merge(updating, inserting)):
            replaced |= {first.id: merge, second.id: ""}
    for step in steps:
        yield replace(step, sql=replaced[step.id] or None) if step.id in replaced else step


def _plain_sql(step: StepNode) -> str | None:
    """The step's SQL, if it could be one of such a pair and is all that the step does."""
    is_candidate = step.sql and "IND_UPDATE" in step.sql and len(step.sql) < _LONGEST and step.dialect == "oracle"
    is_special = step.source_code or step.ignores_errors or step.sql_doubt or step.sql_by_variant
    return step.sql if is_candidate and not is_special else None


def _merge(updating: str, inserting: str) -> str | None:
    update, insert = _UPDATE.fullmatch(_spaced(updating)), _INSERT.fullmatch(_spaced(inserting))
    if not (update and insert) or (update["target"], update["flow"]) != (insert["target"], insert["flow"]):
        return None
    columns, values = update["columns"].split(" , "), parenthesized(reader_of(f"({update['values']})", "oracle"))
    matching = {f"T.{name} = S.{name}" for name in update["key"].split(" , ")}
    # In a MERGE, a name without its alias could be the target's.
    is_qualified = all(value.startswith(("S.", "'", "SYS")) for value in values)
    if set(update["on"].split(" AND ")) != matching or len(columns) != len(values) or not is_qualified:
        return None
    return (
        f"MERGE INTO {update['target']} T USING {update['flow']} S ON ({update['on']} AND S.IND_UPDATE = 'U')"
        f" WHEN MATCHED THEN UPDATE SET {', '.join(map(' = '.join, zip(columns, values, strict=True)))}"
        f" WHEN NOT MATCHED THEN INSERT ({insert['columns']}) VALUES ({insert['values']}) WHERE S.IND_UPDATE = 'I'"
    )


def _spaced(sql: str) -> str:
    """Spells SQL in one way, for matching: `update s.t /* x */ set a=1` becomes `UPDATE S.T SET A = 1`."""
    text, end = "", 0
    for token in words(sql, "oracle"):
        is_joined = (
            not text
            or token.key == "."
            or text.endswith((".", ":"))
            or (token.start == end and text.endswith("GETSESSION"))
        )
        text, end = text + " " * (not is_joined) + (token.key or token.text), token.end
    return text.replace('ODIREF.GETSESSION( "SESS_NO" )', 'odiRef.getSession("SESS_NO")')
