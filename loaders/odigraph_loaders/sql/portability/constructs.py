"""Finds what is particular to Oracle. It goes by words, so it also works on code that does not parse."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from odigraph.assessment.portability import Construct
from odigraph.sql_spelling import opaque

DIFFERS, SIMPLE, HARD = 1, 2, 3
_CALL = r"\s*\("
_NOW = "SYSDATE SYSTIMESTAMP CURRENT_DATE CURRENT_TIMESTAMP"
_DICTIONARY = " ".join(
    f"{scope}_{view}"
    for scope in ("ALL", "DBA", "USER")
    for view in ("TABLES", "VIEWS", "OBJECTS", "INDEXES", "CONSTRAINTS", "TAB_COLUMNS", "TAB_PARTITIONS", "SEQUENCES")
)
_ONE_ARGUMENT = r"\s*\((?:[^(),]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)"


class _Rule(NamedTuple):
    name: str
    level: int
    equivalent: str
    words: str
    """It starts with one of these."""
    then: str = ""
    """A pattern for what follows the word."""


def _functions(names: str, equivalent: str) -> list[_Rule]:
    return [_Rule(name, SIMPLE, equivalent, name, _CALL) for name in names.split(", ")]


PLSQL = _Rule("PL/SQL", HARD, "SQL scripting (BEGIN … END), or a notebook task", "")
DYNAMIC_SQL = _Rule("EXECUTE IMMEDIATE", HARD, "EXECUTE IMMEDIATE with IDENTIFIER()", "EXECUTE", r"\s+IMMEDIATE\b")
_RULES = (
    DYNAMIC_SQL,
    _Rule("CONNECT BY", HARD, "A recursive CTE", "CONNECT", r"\s+BY\b"),
    _Rule("MERGE", HARD, "MERGE INTO, with each WHERE moved to WHEN … AND", "MERGE", r"\s+INTO\b"),
    _Rule("MODEL", HARD, "Window functions, or PySpark", "DIMENSION", r"\s+BY\s*\("),
    _Rule("Analytic function", HARD, "The same window function; NULLs sort first", "OVER", _CALL),
    _Rule("KEEP (DENSE_RANK …)", HARD, "min_by() or max_by()", "KEEP", r"\s*\(\s*DENSE_RANK\b"),
    _Rule("MATCH_RECOGNIZE", HARD, "Window functions, or PySpark", "MATCH_RECOGNIZE", _CALL),
    _Rule("Multi-table INSERT", HARD, "One INSERT for each table", "INSERT", r"\s+(?:ALL|FIRST|WHEN)\b"),
    _Rule("Bulk processing", HARD, "One set-based statement", "BULK", r"\s+COLLECT\b"),
    _Rule("Bulk processing", HARD, "One set-based statement", "FORALL"),
    _Rule("Autonomous transaction", HARD, "None: each statement commits", "AUTONOMOUS_TRANSACTION"),
    _Rule("Partition exchange", HARD, "INSERT … REPLACE WHERE", "EXCHANGE", r"\s+(?:SUB)?PARTITION\b"),
    _Rule("Table function", HARD, "explode(), or a table-valued function", "TABLE", _CALL),
    _Rule(
        "XML function",
        HARD,
        "from_xml(), to_xml() or xpath()",
        "XMLTABLE XMLELEMENT XMLAGG XMLTYPE XMLQUERY XMLFOREST XMLSERIALIZE EXTRACTVALUE",
        _CALL,
    ),
    _Rule("Supplied package", HARD, "Python in a notebook task; ANALYZE TABLE for statistics", "DBMS_ UTL_"),
    _Rule("(+) outer join", SIMPLE, "LEFT JOIN or RIGHT JOIN", "(+)"),
    _Rule("Database link", SIMPLE, "A foreign catalog (Lakehouse Federation)", "@"),
    _Rule("Sequence", SIMPLE, "An identity column", "NEXTVAL CURRVAL"),
    _Rule("ROWNUM", SIMPLE, "LIMIT, or row_number()", "ROWNUM"),
    _Rule("ROWID", SIMPLE, "A key column", "ROWID ORA_ROWSCN"),
    _Rule("DUAL", SIMPLE, "SELECT without FROM", "DUAL"),
    _Rule("Data dictionary", SIMPLE, "information_schema", _DICTIONARY),
    _Rule("MINUS", SIMPLE, "EXCEPT", "MINUS"),
    _Rule("SYSDATE or SYSTIMESTAMP", SIMPLE, "current_timestamp()", "SYSDATE SYSTIMESTAMP"),
    _Rule("Date arithmetic", SIMPLE, "An INTERVAL, or timestampdiff()", _NOW, r"\s*[-+](?!\s*+INTERVAL\b)"),
    _Rule("LOG ERRORS", SIMPLE, "Expectations, and a quarantine table", "LOG", r"\s+ERRORS\b"),
    _Rule("RETURNING", SIMPLE, "A separate query", "RETURNING"),
    _Rule("FOR UPDATE", SIMPLE, "None: Delta takes no row locks", "FOR", r"\s+UPDATE\b"),
    _Rule("Flashback query", SIMPLE, "Time travel", "AS", r"\s+OF\s+(?:SCN|TIMESTAMP)\b"),
    _Rule("Named partition", SIMPLE, "A filter on the partition's key", "PARTITION SUBPARTITION", r"\s*\(\s*\w+\s*\)"),
    _Rule("Storage clause", SIMPLE, "None: leave it out", "NOLOGGING TABLESPACE PCTFREE"),
    _Rule("Storage clause", SIMPLE, "None: leave it out", "DROP REUSE", r"\s+STORAGE\b"),
    _Rule("Temporary table", SIMPLE, "A temporary view or table", "GLOBAL PRIVATE", r"\s+TEMPORARY\b"),
    _Rule("External table", SIMPLE, "read_files(), or Auto Loader", "ORGANIZATION", r"\s+EXTERNAL\b"),
    _Rule("Index", SIMPLE, "Liquid clustering", "CREATE ALTER DROP", r"\s+(?:UNIQUE\s+|BITMAP\s+)?INDEX\b"),
    _Rule("Synonym", SIMPLE, "A view", "CREATE", r"\s+(?:OR\s+REPLACE\s+)?(?:PUBLIC\s+)?SYNONYM\b"),
    _Rule("ALTER SESSION", SIMPLE, "SET, or USE SCHEMA", "ALTER", r"\s+SESSION\b"),
    _Rule("TRUNC with no unit", SIMPLE, "date_trunc('DAY', …), or a cast for a number", "TRUNC", _ONE_ARGUMENT),
    _Rule(
        "Conversion with no format", SIMPLE, "CAST, or an explicit format", "TO_CHAR TO_DATE TO_NUMBER", _ONE_ARGUMENT
    ),
    _Rule("TRUNC", SIMPLE, "date_trunc(), or floor()", "TRUNC", rf"(?!{_ONE_ARGUMENT}){_CALL}"),
    *_functions("NVL, NVL2", "coalesce() or nvl2()"),
    *_functions("DECODE", "CASE, or decode()"),
    *_functions("TO_CHAR, TO_DATE, TO_TIMESTAMP", "date_format() or to_timestamp(), with Java's patterns"),
    *_functions("LISTAGG", "listagg()"),
    *_functions("INSTR", "instr() or locate()"),
    *_functions("ADD_MONTHS, MONTHS_BETWEEN, LAST_DAY, NEXT_DAY", "The same, but a DATE result loses its time"),
    *_functions("REGEXP_SUBSTR, REGEXP_INSTR, REGEXP_REPLACE, REGEXP_LIKE", "The same, in Java's regular expressions"),
    *_functions("SYS_CONTEXT, USERENV", "current_user(), or a job parameter"),
    *_functions("SYS_GUID", "uuid()"),
    *_functions("ORA_HASH, STANDARD_HASH", "hash() or sha2(), which give other values"),
    *_functions("NUMTODSINTERVAL, NUMTOYMINTERVAL", "make_dt_interval() or make_ym_interval()"),
    *_functions("JSON_TABLE, JSON_VALUE, JSON_QUERY", "from_json(), or the : operator"),
    _Rule("Hint", DIFFERS, "None: leave it out", "/*+"),
    _Rule("|| skips NULL", DIFFERS, "concat_ws('', …), since || gives NULL", "||"),
    _Rule("'' is NULL", DIFFERS, "NULL, since an empty string is a value", "''"),
)
_BY_WORD: dict[str, list[tuple[_Rule, re.Pattern[str]]]] = defaultdict(list)
for _rule in _RULES:
    for _word in _rule.words.split():
        _BY_WORD[_word].append((_rule, re.compile(_rule.then)))
# Besides plain words, these can start a construct: DBMS_ and UTL_ packages, (+), a link's @, a hint, || and ''.
_WORD = re.compile(r"(?:DBMS|UTL)_(?=\w+\s*\.)|\(\s*\+\s*\)|(?<=[\w\"])@(?=\w)|/\*\+|\|\||''|[\w$#]+")


def constructs_in(text: str, first_line: int) -> tuple[Construct, ...]:
    """Returns each construct once for each line that it is on."""
    return tuple(dict.fromkeys(_found(masked(text, "oracle").upper(), first_line)))


def construct(rule: _Rule, line: int) -> Construct:
    return Construct(rule.name, line, rule.level, rule.equivalent)


def masked(text: str, dialect: str) -> str:
    """Returns the text without what its comments, strings and quoted names hold. Lines stay where they are."""
    return opaque(dialect).sub(_mask, text)


def _found(text: str, line: int) -> Iterator[Construct]:
    counted = 0
    for match in _WORD.finditer(text):
        word = "(+)" if match[0][0] == "(" else match[0].rpartition("_")[2] if match[0].endswith("VAL") else match[0]
        for rule, following in _BY_WORD.get(word, ()):
            if following.match(text, match.end()):
                line += text.count("\n", counted, match.start())
                counted = match.start()
                yield construct(rule, line)


def _mask(match: re.Match[str]) -> str:
    text = match[0]
    if match.lastgroup == "string":
        stand_in = "''" if text == "''" else "'_'"
    else:
        stand_in = '"_"' if match.lastgroup == "quoted" else "/*+*/" if text.startswith("/*+") else " "
    return stand_in + "\n" * text.count("\n")
