"""TO_DATE and TO_TIMESTAMP.

Oracle is lenient: with 'DD/MM/YYYY HH24:MI' it reads 5.1.2024 and 05012024. Spark is strict. So a regular expression
first takes the fields out of the text as Oracle does, and puts them in one fixed order.
"""

import re
from contextlib import suppress
from datetime import datetime

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.date_models import ENGLISH, Element, elements, unknown_element
from odigraph_loaders.sql.databricks.types import SqlType
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, assume, quote_text

_TWO_DIGITS = r"(\d\d?+)"
_NAME = "([A-Za-z]{3})[A-Za-z]*+"
# For each element: its letter in Spark's patterns, and what it matches.
_FIELDS = {
    "YYYY": ("y", r"(\d{1,4}+)"),
    **dict.fromkeys(("RRRR", "RR", "YY"), ("y", r"(\d{4}|\d\d)")),
    "MM": ("M", _TWO_DIGITS),
    **dict.fromkeys(("MON", "MONTH"), ("MMM", _NAME)),
    "DD": ("d", _TWO_DIGITS),
    "DDD": ("D", r"(\d{1,3}+)"),
    "HH24": ("H", _TWO_DIGITS),
    **dict.fromkeys(("HH", "HH12"), ("h", _TWO_DIGITS)),
    "MI": ("m", _TWO_DIGITS),
    "SS": ("s", _TWO_DIGITS),
    **dict.fromkeys(("FF", *(f"FF{digits}" for digits in range(1, 10))), ("SSSSSSS", r"(\d{1,6}+)\d*+")),
    **dict.fromkeys(("AM", "PM"), ("a", "([AaPp][Mm])")),
}
_STRPTIME = {"y": "%Y", "M": "%m", "MMM": "%b", "d": "%d", "D": "%j", "H": "%H", "h": "%I", "m": "%M", "s": "%S"}
_STRPTIME |= {"SSSSSSS": "%f", "a": "%p"}
_OPTIONAL = ("H", "m", "s", "SSSSSSS")
_COMPACT = {"YYYYMMDD": "yyyyMMdd", "YYYYMM": "yyyyMM", "DDMMYYYY": "ddMMyyyy", "MMDDYYYY": "MMddyyyy"}
_JULIAN_DAY_OF_1970 = 2440588


def parse_date(text: SqlValue, model: str, result: SqlType) -> SqlValue:
    if model.upper() == "J":
        days = f"CAST({text} AS INT) - {_JULIAN_DAY_OF_1970}"
        return SqlValue(f"CAST(DATE_FROM_UNIX_DATE({days}) AS TIMESTAMP)", types.DAY)
    pattern, letters, year = _reader(model)
    if result == types.DATE and not {"H", "h", "m", "s"} & set(letters):
        result = types.DAY
    if isinstance(text.constant, str) and (known := _parse_now(text.constant, pattern, letters, year)):
        return time_literal(known, result)
    if model.upper() in _COMPACT:
        return SqlValue(f"TO_TIMESTAMP(TRIM({text}), '{_COMPACT[model.upper()]}')", result)
    order = sorted(letters, key=list(_STRPTIME).index)
    # An absent time field becomes 0, and a present one gains a zero that does not change it.
    templates = {"H": "0${}", "m": "0${}", "s": "0${}", "SSSSSSS": "${}\\0"}
    fields = " ".join(templates.get(letter, "${}").format(letters.index(letter) + 1) for letter in order)
    sql = f"REGEXP_REPLACE({text}, {quote_text(pattern)}, {quote_text(fields)})"
    if year.startswith("R"):
        sql = f"REGEXP_REPLACE({sql}, '^(?=[5-9][0-9] )', '19')"
    if year in ("RRRR", "RR", "YY"):
        sql = f"REGEXP_REPLACE({sql}, '^(?=[0-9][0-9] )', '20')"
    # Oracle takes a missing year or month from today.
    if today := ["y"] * (not year) + ["M"] * (not {"M", "MMM", "D"} & set(letters)):
        sql, order = f"CONCAT({sql}, DATE_FORMAT(CURRENT_DATE(), ' {' '.join(today)}'))", order + today
    return SqlValue(f"TO_TIMESTAMP({sql}, '{' '.join(order)}')", result)


def date_in_any_session(text: str) -> SqlValue | None:
    """A literal such as '2024-01-31' or '31-JAN-2024' has one meaning, whichever NLS_DATE_FORMAT accepts it."""
    if re.match(r"\d{4}-\d\d-\d\d|\d\d?-[A-Za-z]{3}-\d{4}$", text):
        model = "YYYY-MM-DD HH24:MI:SS" if text[:4].isdigit() else "DD-MON-YYYY"
        if known := _parse_now(text, *_reader(model)):
            return time_literal(known, types.DATE)
    return None


def time_literal(time: datetime, result: SqlType) -> SqlValue:
    if result == types.DATE and time.time() == datetime.min.time():
        result = types.DAY
    return SqlValue(f"TIMESTAMP '{time.isoformat(' ')}'", result, never_null=True)


def _reader(model: str) -> tuple[str, list[str], str]:
    """Returns the regular expression, the letter of each of its groups, and the element that gives the year."""
    parts = [each for each in elements(model) if each.name not in ("FM", "FX")]
    pattern, letters, year, unclosed = "^ *", list[str](), "", 0
    for index, element in enumerate(parts):
        rest = [_field(each)[0] for each in parts[index:] if each.name]
        # The text may end before the time, or before any part of it.
        if letters and rest and parts[index - 1].name and all(letter in _OPTIONAL for letter in rest):
            pattern, unclosed = pattern + "(?:", unclosed + 1
        if not element.name:
            pattern += re.escape(element.text) if any(map(str.isalnum, element.text)) else r"[\W_]*+"
            continue
        letter, matches = _field(element)
        is_packed = any(each.name for each in parts[index + 1 : index + 2])
        pattern += r"(\d\d)" if element.name in ("RR", "YY") and is_packed else matches
        letters.append(letter)
        year = element.name if letter == "y" else year
    if not letters or len(set(letters)) < len(letters) or ("h" in letters) != ("a" in letters):
        raise RefusalError("A date format repeats an element, or has HH without AM.")
    if "MMM" in letters:
        assume(ENGLISH)
    return (pattern + ")?" * unclosed + " *$").replace(r"[\W_]", r"\W" if "_" not in model else r"[\W_]"), letters, year


def _field(element: Element) -> tuple[str, str]:
    if element.name not in _FIELDS:
        raise unknown_element(element.name)
    return _FIELDS[element.name]


def _parse_now(text: str, pattern: str, letters: list[str], year: str) -> datetime | None:
    match = re.match(pattern, text, re.ASCII)
    if match is None or not year or not {"M", "MMM", "D"} & set(letters):
        return None
    fields = dict(zip(letters, match.groups("0"), strict=True))
    if len(fields["y"]) == 2 and year != "YYYY":
        fields["y"] = ("19" if year != "YY" and fields["y"] >= "50" else "20") + fields["y"]
    fields["y"] = fields["y"].zfill(4)
    with suppress(ValueError):
        return datetime.strptime(" ".join(fields.values()), " ".join(_STRPTIME[letter] for letter in fields))
    return None
