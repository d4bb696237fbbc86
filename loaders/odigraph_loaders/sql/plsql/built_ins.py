"""The database's own functions and packages: which touch no table, and what they make of a known text."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from odigraph.model import Subtype
from odigraph_loaders.sql.dialects import Dialect
from odigraph_loaders.sql.host import Path
from odigraph_loaders.sql.plsql import texts
from odigraph_loaders.sql.plsql.contents import NULL, Content, any_of, collection, computed, through
from odigraph_loaders.sql.plsql.texts import NULL_TEXT, PossibleText, Texts
from odigraph_loaders.sql.query.functions import is_pseudo_column

_HARMLESS_PACKAGES = """
    ANYDATA APEX_DEBUG APEX_JSON APEX_STRING APEX_UTIL DBMS_ALERT DBMS_APPLICATION_INFO DBMS_ASSERT DBMS_CRYPTO
    DBMS_DB_VERSION DBMS_ERRLOG DBMS_FLASHBACK DBMS_LOB DBMS_LOCK DBMS_METADATA DBMS_MONITOR DBMS_OBFUSCATION_TOOLKIT
    DBMS_OUTPUT DBMS_PARALLEL_EXECUTE DBMS_PROFILER DBMS_RANDOM DBMS_RESULT_CACHE DBMS_ROWID DBMS_SESSION DBMS_SQL
    DBMS_STANDARD DBMS_STATS DBMS_TRACE DBMS_TRANSACTION DBMS_UTILITY DBMS_XPLAN HTF HTP JSON_ARRAY_T JSON_ELEMENT_T
    DBMS_XMLDOM DBMS_XMLPARSER DBMS_XSLPROCESSOR OWA OWA_COOKIE
    JSON_OBJECT_T PG_CATALOG SDO_GEOM SDO_UTIL STANDARD SYSFUN SYSIBM SYSLIB TD_SYSFNLIB UTL_CALL_STACK UTL_COMPRESS
    UTL_ENCODE UTL_FILE UTL_I18N UTL_INADDR UTL_LMS UTL_MAIL UTL_MATCH UTL_RAW UTL_RECOMP UTL_SMTP UTL_URL XMLTYPE
    ANYDATASET ANYTYPE APEX_ERROR APEX_ESCAPE APEX_STRING_UTIL CTX_DDL CTX_DOC CTX_OUTPUT CTX_QUERY CTX_REPORT
    DBMS_DESCRIBE DBMS_HPROF DBMS_PCLXUTIL DBMS_PREPROCESSOR DBMS_RESUMABLE DBMS_SHARED_POOL DBMS_SPACE DBMS_SQLTUNE
    DBMS_SYSTEM DBMS_TYPES DBMS_WARNING DBMS_WORKLOAD_REPOSITORY JSON_SCALAR_T ORDSYS OWA_PATTERN OWA_TEXT OWA_UTIL
    DBMS_DEBUG DBMS_TTS ODCICONST SDO_CS SDO_LRS SDO_TUNE UTL_GDK UTL_NLA
"""
_HARMLESS_PROCEDURES = """
    SP_ADDEXTENDEDPROPERTY SP_GETAPPLOCK SP_HELP SP_HELPTEXT SP_RECOMPILE SP_REFRESHVIEW SP_RELEASEAPPLOCK SP_SPACEUSED
    SP_UPDATEEXTENDEDPROPERTY SP_UPDATESTATS SP_ADDROLE SP_ADDROLEMEMBER SP_CONFIGURE SP_DROPEXTENDEDPROPERTY
    SP_DROPROLEMEMBER SP_FULLTEXT_DATABASE SP_REFRESHSQLMODULE SP_SET_SESSION_CONTEXT SP_SEQUENCE_GET_RANGE
    DBMS_REFRESH.ADD DBMS_REFRESH.CHANGE DBMS_REFRESH.DESTROY DBMS_REFRESH.MAKE DBMS_REFRESH.SUBTRACT
    DBMS_XDB.CHANGEPRIVILEGES DBMS_XDB.CREATEFOLDER DBMS_XDB.EXISTSRESOURCE DBMS_XDB.SETACL DBMS_JOB.BROKEN
    DBMS_JOB.REMOVE DBMS_SCHEDULER.DISABLE DBMS_SCHEDULER.DROP_JOB DBMS_SCHEDULER.ENABLE DBMS_MVIEW.EXPLAIN_MVIEW
"""
_ORACLE_FUNCTIONS = """
    ABS ACOS ADD_MONTHS ANY_VALUE APPENDCHILDXML ASCII ASCIISTR ASIN ATAN ATAN2 AVG BFILENAME BIN_TO_NUM BITAND
    CARDINALITY CAST CEIL CHARTOROWID CHECKSUM CHR CLASSIFIER COALESCE COLLATION COLLECT COMPOSE CONCAT CONTAINS
    CONVERT CORR COS COSH COUNT CUBE CUME_DIST CURSOR CV DECODE DECOMPOSE DELETEXML DELETING DENSE_RANK DEREF DUMP
    EMPTY_BLOB EMPTY_CLOB EXISTSNODE EXP EXTRACT EXTRACTVALUE FIRST FIRST_VALUE FLOOR FROM_TZ GREATEST GROUPING
    GROUPING_ID GROUP_ID HEXTORAW INITCAP INSERTING INSTR INSTR2 INSTR4 INSTRB INSTRC LAG LAST LAST_DAY LAST_VALUE
    LEAD LEAST LENGTH LENGTH2 LENGTH4 LENGTHB LENGTHC LISTAGG LN LNNVL LOG LOWER LPAD LTRIM MATCH_NUMBER MAX MEDIAN
    MIN MOD MONTHS_BETWEEN MULTISET NANVL NCHR NEW_TIME NEXT NEXT_DAY NTH_VALUE NTILE NULLIF NUMTODSINTERVAL
    NUMTOYMINTERVAL NVL NVL2 POWER POWERMULTISET PRESENTNNV PRESENTV PREV PREVIOUS RANK RATIO_TO_REPORT RAWTOHEX
    RAWTONHEX REF REMAINDER REPLACE REVERSE ROLLUP ROUND ROWIDTOCHAR ROW_NUMBER RPAD RTRIM SCN_TO_TIMESTAMP SCORE SET
    SIGN SIN SINH SOUNDEX SQLERRM SQRT STANDARD_HASH SUBSTR SUBSTR2 SUBSTR4 SUBSTRB SUBSTRC SUM SYSTIMESTAMP
    LOCALTIMESTAMP TABLE TAN TANH TIMESTAMP_TO_SCN TRANSLATE TREAT TRIM TRUNC TZ_OFFSET UNISTR UPDATEXML UPDATING
    UPPER USERENV VALIDATE_CONVERSION VALUE VARIANCE VSIZE WIDTH_BUCKET WM_CONCAT
    ALL ANY SOME CATSEARCH MAKE_REF MATCHES
"""
_ORACLE_PREFIXES = """
    APPROX_ BIT_ BITMAP_ CORR_ COVAR_ CURRENT_ JSON KURTOSIS_ NLS ODCI ORA_ PERCENT REGEXP_ REGR_ SDO_ SKEWNESS_ STATS_
    STDDEV SYS_ TO_ VAR_ XML
"""
_METHODS = """
    EXIST EXISTSNODE EXTRACT GETCLOBVAL GETNUMBERVAL GETROOTELEMENT GETSTRINGVAL GET GET_ARRAY GET_DATE GET_NUMBER
    GET_OBJECT GET_SIZE GET_STRING NODES QUERY STRINGIFY TO_CLOB TO_STRING TRANSFORM VALUE
"""
_KEYWORDS = """
    ABSENT ALL ANY ARRAY BOTH CONTENT CONVERSION DAY DOCUMENT EMPTY ERROR FALSE FORMAT HOUR INFINITE KEY LEADING MINUTE
    MONTH NAN NCHAR_CS ON PRETTY RETURNING SECOND SELF SOME TIMEZONE_ABBR TIMEZONE_HOUR TIMEZONE_MINUTE TIMEZONE_REGION
    TRAILING TRUE USING WITH WRAPPER YEAR
"""
_VALUE_WORDS = frozenset(_KEYWORDS.split())
_PACKAGES = frozenset(_HARMLESS_PACKAGES.split())
_FUNCTIONS = frozenset(f"{_ORACLE_FUNCTIONS} {_HARMLESS_PROCEDURES}".split())
_PREFIXES = tuple(_ORACLE_PREFIXES.split())
BUILT_IN_METHODS = frozenset(_METHODS.split())
_PATTERN_SYNTAX = frozenset("\\.^$*+?()[]{}|")
# The placeholders are %s, %d, %I for a name and %L for a literal, perhaps with a position as in %2$s.
_FORMAT_PLACEHOLDER = re.compile(r"%(?:(\d{1,3})\$)?([sdIL%])")


def plain_name(path: Path) -> str:
    """Returns the name in upper case, without the owner of the supplied packages."""
    return ".".join(path).upper().removeprefix("SYS.").removeprefix("MDSYS.").removeprefix("CTXSYS.")


@lru_cache(maxsize=4096)
def is_harmless(path: Path) -> bool:
    name = plain_name(path)
    if "." in name:
        return name.partition(".")[0] in _PACKAGES or name in _FUNCTIONS
    return name in _FUNCTIONS or name.startswith(_PREFIXES)


@lru_cache(maxsize=4096)
def is_list_constructor(path: Path) -> bool:
    return plain_name(path).startswith(("ODCI", "DBMS_DEBUG_VC2COLL", "KU$_VCNT", "APEX_T_"))


def is_keyword(name: str, dialect: Dialect) -> bool:
    """Returns whether a lone word in an expression is the language's own, or a bind, rather than a function's name."""
    return name in _VALUE_WORDS or is_pseudo_column(name, dialect) or not name[0].isalpha()


def function_result(path: Path, arguments: Sequence[Content]) -> Content:
    """Returns the result of a built-in, or of a function whose body is absent: its arguments flow."""
    name = plain_name(path)
    if is_list_constructor(path):
        return collection(arguments)
    if name in ("TREAT", "CAST") and arguments and arguments[0].fields:
        return arguments[0]
    if name == "DECODE" and len(arguments) > 2:
        default = arguments[-1] if len(arguments) % 2 == 0 else NULL
        return chosen([arguments[0], *arguments[1:-1:2]], [*arguments[2::2], default])
    if name in ("NVL2", "IIF") and arguments:
        return chosen(arguments[:1], arguments[1:])
    if all(argument.texts is None for argument in arguments):
        return computed(arguments)
    rule = _TEXT_RULES.get(name) or (_unchanged if name.startswith("DBMS_ASSERT.") else None)
    return computed(arguments, rule([argument.as_texts(f"{name}(…)") for argument in arguments]) if rule else None)


def chosen(conditions: Sequence[Content], results: Sequence[Content]) -> Content:
    result, decided_by = any_of(results).unplaced(), computed(conditions)
    origins = through(result.origins) | through(decided_by.origins, Subtype.CONDITIONAL)
    return result._replace(origins=origins, shaping=result.shaping | decided_by.shaping)


Rule = Callable[[list[Texts]], Texts | None]


def _unchanged(arguments: list[Texts]) -> Texts:
    return arguments[0]


def _unformatted(arguments: list[Texts]) -> Texts | None:
    return arguments[0] if len(arguments) == 1 else None


def _enclosed(before: str, after: str) -> Rule:
    return lambda arguments: texts.concatenated([texts.literal(before), arguments[0], texts.literal(after)])


def _first_not_null(arguments: list[Texts]) -> Texts:
    found: set[PossibleText] = set()
    for argument in arguments:
        found.update(text for text in argument if text.pieces)
        if all(any(isinstance(piece, str) for piece in text.pieces) for text in argument):
            return texts.bounded(found)
    return texts.bounded(found | arguments[-1])


def _replace(arguments: list[Texts]) -> Texts | None:
    olds = texts.known(arguments[1]) if len(arguments) > 1 else None
    if olds is None or len(olds) != 1:
        return None
    return texts.replaced(arguments[0], olds[0], arguments[2] if len(arguments) > 2 else NULL_TEXT)


def _regexp_replace(arguments: list[Texts]) -> Texts | None:
    """The result is known only where the pattern is plain text and the replacement has no back-reference."""
    if len(arguments) != 3 or not _PATTERN_SYNTAX.isdisjoint("".join(texts.known(arguments[1]) or ())):
        return None
    has_reference = any("\\" in piece for text in arguments[-1] for piece in text.pieces if isinstance(piece, str))
    return None if has_reference else _replace(arguments)


def _trim(*, left: bool, right: bool) -> Rule:
    def trimmed(text: PossibleText, characters: str) -> PossibleText:
        pieces = list(text.pieces)
        if left and pieces and isinstance(pieces[0], str):
            pieces[0] = pieces[0].lstrip(characters)
        if right and pieces and isinstance(pieces[-1], str):
            pieces[-1] = pieces[-1].rstrip(characters)
        return text.with_pieces(pieces)

    def rule(arguments: list[Texts]) -> Texts | None:
        sets = [" "] if len(arguments) == 1 else None if left and right else texts.known(arguments[1])
        return frozenset(trimmed(text, sets[0]) for text in arguments[0]) if sets and len(sets) == 1 else None

    return rule


def _of_known(compute: Callable[..., str]) -> Rule:
    """Makes the rule for a function of a known string, and of further arguments that have one value each."""

    def rule(arguments: list[Texts]) -> Texts | None:
        subjects, *options = map(texts.known, arguments)
        if subjects is None or any(option is None or len(option) != 1 for option in options):
            return None
        try:
            return texts.with_strings(arguments[0], lambda text: compute(text, *(each[0] for each in options if each)))
        except (ValueError, TypeError, OverflowError):
            return None

    return rule


def _substring(text: str, start: str, length: str | None = None) -> str:
    rest = text[int(start) - 1 if int(start) > 0 else int(start) :]
    return rest if length is None else rest[: max(int(length), 0)]


def _left_padded(text: str, width: str, filler: str = " ") -> str:
    return text.rjust(min(int(width), 4000), filler)[: int(width)]


def _format(arguments: list[Texts]) -> Texts | None:
    """Evaluates PostgreSQL's `format('DROP TABLE %I', name)` and Oracle's UTL_LMS.FORMAT_MESSAGE."""
    templates = texts.known(arguments[0])
    if templates is None or len(templates) != 1:
        return None
    parts, end, position = [], 0, 0
    for placeholder in _FORMAT_PLACEHOLDER.finditer(templates[0]):
        parts.append(texts.literal(templates[0][end : placeholder.start()] + "%" * (placeholder[2] == "%")))
        end = placeholder.end()
        if placeholder[2] != "%":
            position = int(placeholder[1] or position + 1)
            if position >= len(arguments):
                return None
            quote = texts.literal({"s": "", "d": "", "I": '"', "L": "'"}[placeholder[2]])
            parts += [quote, arguments[position], quote]
    return texts.concatenated([*parts, texts.literal(templates[0][end:])]) if parts else None


_TEXT_RULES: dict[str, Rule] = {
    "UPPER": lambda arguments: texts.with_strings(arguments[0], str.upper),
    "LOWER": lambda arguments: texts.with_strings(arguments[0], str.lower),
    "CONCAT": texts.concatenated,
    "REPLACE": _replace,
    "REGEXP_REPLACE": _regexp_replace,
    "INITCAP": lambda arguments: texts.with_strings(arguments[0], str.title),
    **dict.fromkeys(["FORMAT", "UTL_LMS.FORMAT_MESSAGE"], _format),
    "TRIM": _trim(left=True, right=True),
    "LTRIM": _trim(left=True, right=False),
    "RTRIM": _trim(left=False, right=True),
    "LPAD": _of_known(_left_padded),
    "QUOTENAME": _enclosed("[", "]"),
    "QUOTE_IDENT": _enclosed('"', '"'),
    **dict.fromkeys(["QUOTE_LITERAL", "DBMS_ASSERT.ENQUOTE_LITERAL"], _enclosed("'", "'")),
    **dict.fromkeys(["SUBSTR", "SUBSTRING"], _of_known(_substring)),
    **dict.fromkeys(["CHR", "CHAR", "NCHAR"], _of_known(lambda code: chr(int(code)))),
    **dict.fromkeys(["NVL", "COALESCE", "ISNULL", "IFNULL"], _first_not_null),
    **dict.fromkeys(["TO_CHAR", "TO_CLOB", "CAST"], _unformatted),
}
