"""What can be said of dynamic SQL in which a name is only known at run time."""

import re
from collections.abc import Mapping

from odigraph_loaders.sql.plsql.texts import PossibleText
from odigraph_loaders.trace import MARKER, Input

# In these patterns \0 stands for an unknown piece.
_HARMLESS = re.compile(
    r"""\s*+(?:
      (?:create|alter|drop)\s+(?:(?:unique|bitmap|clustered|nonclustered|columnstore)\s+)*(?:index|sequence|statistics)
    | grant | revoke | analyze | comment\s+on | lock\s+table | update\s+statistics | purge | savepoint | reindex
    | alter\s+(?:system|tablespace|user|role) | (?:create|drop)\s+(?:tablespace|role)
    | alter\s+session\s+(?:enable|disable|force|set\s+(?!current_schema|\0)\w+)
    | alter\s+(?:procedure|function|package|view|trigger|type)\s+\S+\s+compile
    | alter\s+table\s+\S+\s+(?:
          (?:add|split|modify|move|rename|merge|coalesce)\s+(?:sub)?partitions?
        | (?:add|drop|modify|enable|disable|(?:no)?check)\s+(?:(?:no)?validate\s+)?(?:constraint|primary\s+key)
        | (?:no)?(?:logging|parallel|compress) | move | shrink | (?:enable|disable)\s+row )
    # Rows go, so the table itself must be known.
    | alter\s+table\s+[^\s\0]+\s+(?:truncate|drop)\s+(?:sub)?partitions?
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# A harmless start may lead on to more: ALTER TABLE t MOVE; DELETE FROM t.
_GOES_ON = re.compile(
    r";\s*+\S|\b(?:insert\s+into|delete\s+from|merge\s+into|exec(?:ute)?\s+(?!on\b)|exchange|switch|(?:drop|truncate)\s+table)"
    r"|\bupdate\s+\S+\s+set\b",
    re.IGNORECASE,
)
# This is a dotted name with a marker in it, such as stg.tmp_ODIPASTE0X.
_NAME = re.compile(rf"(?<![\w$#.'])[\w$#.]*?{MARKER.pattern}[\w$#.]*+", re.IGNORECASE)
_CREATES = re.compile(r"\s*+create\s+(?:\w+\s+){0,2}table\s+(?:if\s+not\s+exists\s+)?", re.IGNORECASE)
_BEFORE_TABLE = re.compile(r"\b(?:table|exists|from|join|into|update|using)\s+\Z", re.IGNORECASE)


def hides_no_lineage(text: PossibleText) -> bool:
    """Recognises a text that moves no data whatever its unknown pieces: `'ALTER INDEX ' || name || ' REBUILD'`."""
    code = "".join(piece if isinstance(piece, str) else "\0" for piece in text.pieces)
    return bool(_HARMLESS.match(code)) and not _GOES_ON.search(code)


def with_scratch_names(code: str, inputs: Mapping[str, Input], created: set[str]) -> str:
    """A table that the code itself creates under a run-time name becomes a temporary one, so flows pass through it.

    `CREATE TABLE tmp_<marker> AS ...` becomes `CREATE TABLE "@TMP_{DAY}" AS ...`, and is added to `created`.
    """

    def pattern(name: str) -> str:
        return MARKER.sub(lambda found: f"{{{inputs[found[0].upper()].label}}}", name).upper()

    def renamed(name: re.Match[str]) -> str:
        is_table = _BEFORE_TABLE.search(code, max(name.start() - 20, 0), name.start())
        return f'"@{pattern(name[0])}"' if is_table and pattern(name[0]) in created else name[0]

    if (creates := _CREATES.match(code)) and (name := _NAME.match(code, creates.end())):
        created.add(pattern(name[0]))
    return _NAME.sub(renamed, code) if created else code
