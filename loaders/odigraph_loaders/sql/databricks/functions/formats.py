"""TO_CHAR with a format model, for dates and for numbers."""

import re

from odigraph_loaders.sql.databricks import types
from odigraph_loaders.sql.databricks.date_models import ENGLISH, Element, elements, unknown_element
from odigraph_loaders.sql.databricks.values import RefusalError, SqlValue, assume, case, listed, quote_text

_PATTERNS = {"YYYY": "yyyy", "RRRR": "yyyy", "YY": "yy", "RR": "yy", "MM": "MM", "DD": "dd", "DDD": "DDD", "Q": "Q"}
_PATTERNS |= {"HH24": "HH", "HH12": "hh", "HH": "hh", "MI": "mm", "SS": "ss", "AM": "a", "PM": "a"}
_PATTERNS |= {f"FF{digits}": "S" * digits for digits in range(1, 10)}
_NAMES = {"MON": "MMM", "MONTH": "MMMM", "DY": "EEE", "DAY": "EEEE"}
_ORDINALS = {"1, 21, 31": "st", "2, 22": "nd", "3, 23": "rd"}
_LONGEST_NAME = len("September")
# The elements that Spark's patterns lack: a number, and the width that zeros fill.
_NUMBERS = {
    "D": ("DAYOFWEEK({0})", 1),
    "IW": ("WEEKOFYEAR({0})", 2),
    "IYYY": ("EXTRACT(YEAROFWEEK FROM {0})", 4),
    "WW": ("(DAYOFYEAR({0}) + 6) DIV 7", 2),
    "W": ("(DAY({0}) + 6) DIV 7", 1),
    "J": ("DATEDIFF({0}, DATE '1970-01-01') + 2440588", 7),
    "SSSSS": ("HOUR({0}) * 3600 + MINUTE({0}) * 60 + SECOND({0})", 5),
    "YYY": ("YEAR({0}) % 1000", 3),
    "YY": ("YEAR({0}) % 100", 2),
    "RR": ("YEAR({0}) % 100", 2),
    "Y": ("YEAR({0}) % 10", 1),
}
# The models that are translated look like FM999,990.00, S0000 and $9.99MI.
_NUMBER_MODEL = re.compile(
    r"(?P<fm>FM)?(?P<lead>S)?(?P<dollar>\$)?(?P<whole>[09][09,]*)?(?P<fraction>\.[09]*)?(?P<trail>S|MI|PR)?"
)


def format_date(time: SqlValue, model: str) -> SqlValue:
    """'DD-MON' is `CONCAT(DATE_FORMAT(d, 'dd-'), UPPER(DATE_FORMAT(d, 'MMM')))`. FM turns padding off, and on again."""
    parts: list[str] = []
    pattern, padded = "", True
    for element in [*elements(model), None]:
        if element and element.name == "FM":
            padded = not padded
            continue
        if element and element.name == "FF":
            element = Element(f"FF{time.type.scale or types.TIMESTAMP.scale}", element.text)
        letters = _letters(element, padded) if element else None
        # Two elements with the same letter would be read as one.
        if pattern and (
            letters is None or (letters[:1] == pattern[-1] and (letters[0].isalpha() or letters[0] == "'"))
        ):
            parts.append(f"DATE_FORMAT({time}, {quote_text(pattern)})")
            pattern = ""
        if letters is not None:
            pattern += letters
        elif element:
            parts.append(_computed(time, element, padded))
    return SqlValue(parts[0] if len(parts) == 1 else f"CONCAT({listed(parts)})", types.TEXT)


def _letters(element: Element, padded: bool) -> str | None:
    """Returns the element in Spark's patterns, if they have it."""
    name, text = element
    if not name:
        return text if re.fullmatch(r"[-/,.;: _]*", text) else "'" + text.replace("'", "''") + "'"
    if name in _NAMES:
        assume(ENGLISH)
        return _NAMES[name] if text[:2].istitle() and (not padded or len(_NAMES[name]) == 3) else None
    if name not in _PATTERNS or (name in ("AM", "PM") and text.islower()) or (name in ("YY", "RR") and not padded):
        return None
    return _PATTERNS[name] if padded or name.startswith("FF") else _PATTERNS[name][0]


def _computed(time: SqlValue, element: Element, padded: bool) -> str:
    name, text = element
    if name in _NUMBERS:
        if name == "D":
            assume(ENGLISH)
        number, width = _NUMBERS[name]
        sql = f"CAST({number.format(time)} AS STRING)"
        return f"LPAD({sql}, {width}, '0')" if padded and width > 1 else sql
    if name == "DDTH":
        endings = [(f"DAY({time}) IN ({days})", f"'{ending}'") for days, ending in _ORDINALS.items()]
        sql = f"CONCAT(DATE_FORMAT({time}, '{'dd' if padded else 'd'}'), {case(endings, quote_text('th'))})"
    elif name in _NAMES:
        sql = f"DATE_FORMAT({time}, '{_NAMES[name]}')"
        sql = f"RPAD({sql}, {_LONGEST_NAME})" if padded and len(_NAMES[name]) > 3 else sql
    elif name in ("AM", "PM", "A.M.", "P.M."):
        sql = f"DATE_FORMAT({time}, 'a')"
        sql = f"REPLACE({sql}, 'M', '.M.')" if "." in name else sql
    else:
        raise unknown_element(name)
    return f"LOWER({sql})" if text[0].islower() else sql if text[:2].istitle() else f"UPPER({sql})"


def number_model(model: str) -> re.Match[str]:
    match = _NUMBER_MODEL.fullmatch(model.upper().replace("G", ",").replace("D", "."))
    if match is None or not (match["whole"] or match["fraction"]) or (match["lead"] and match["trail"]):
        raise RefusalError("A number format has an element other than FM, 9, 0, a separator, $, S, MI and PR.")
    return match


def format_number(number: SqlValue, model: str, separators: str = ".,") -> SqlValue:
    """With '990.99', 5 is '   5.00': a place for the sign, and blanks for the nines. 1000 is '#######'."""
    parts = number_model(model)
    whole, fraction, is_compact = parts["whole"] or "", parts["fraction"] or "", bool(parts["fm"])
    first, *groups = whole.split(",")
    if any(len(group) != 3 for group in groups) or (groups and len(first) > 3):
        raise RefusalError("A number format has groups of other than three digits.")
    digits, decimals = whole.replace(",", ""), max(len(fraction) - 1, 0)
    zeros = len(digits.lstrip("9"))
    java = "0" * max(zeros, 1)
    if groups:
        java = java.rjust(4, "#")
        java = f"{java[:-3]},{java[-3:]}"
    size = f"ROUND(ABS({number}), {decimals})"
    body = f"FORMAT_NUMBER({size}, '{java}{'.' + '0' * decimals if fraction else ''}')"
    if is_compact and (optional := len(fraction) - len(fraction.rstrip("9"))):
        body = f"REGEXP_REPLACE({body}, '0{{1,{optional}}}$', '')"
    if not zeros and decimals:
        body = f"REGEXP_REPLACE({body}, '^0(?=[.][0-9])', '')"
    if separators != ".," and re.search("[GDgd]", model):
        body = f"TRANSLATE({body}, '.,', {quote_text(separators)})"
    blank = "" if is_compact else " "
    before, after = {
        None: (("-", "+" if parts["lead"] else ""), None),
        "S": (None, ("-", "+")),
        "MI": (None, ("-", blank)),
        "PR": (("<", ""), (">", blank)),
    }[parts["trail"]]
    signs = [f"IF({number} < 0, '{sign[0]}', '{sign[1]}')" if sign else None for sign in (before, after)]
    text = f"CONCAT({listed(filter(None, [signs[0], parts['dollar'] and quote_text('$'), body, signs[1]]))})"
    width = len(whole) + len(fraction) + bool(parts["dollar"]) + (2 if parts["trail"] == "PR" else 1)
    too_large = (f"{size} >= {10 ** len(digits)}", quote_text("#" * width))
    return SqlValue(case([too_large], text if is_compact else f"LPAD({text}, {width})"), types.TEXT)
