"""Splits one of Oracle's date format models into its elements."""

import re
from typing import NamedTuple

from odigraph_loaders.sql.databricks.values import RefusalError

ENGLISH = "Months and days have English names, and a week starts on Sunday (NLS_DATE_LANGUAGE, NLS_TERRITORY)."

# Longer elements come first, so that DDD is not read as DD and D.
_ELEMENT = re.compile(
    r'"(?P<quoted>[^"]*)"|(?P<marks>[^\w"]+|_)|(?P<name>FM|FX|FF[1-9]?|HH24|HH12|HH|IYYY|IW|Y,YYY|YYYY|YYY|YY|YEAR|Y|RRRR|RR'
    r"|MONTH|MON|MM|MI|DDD|DDTH|DD|DAY|DY|DL|DS|D|SSSSS|SS|WW|W|Q|J|X|[AP]\.M\.|[AP]M)",
    re.IGNORECASE,
)


class Element(NamedTuple):
    name: str
    """The name is in upper case. It is empty for punctuation and quoted text."""
    text: str
    """The text is as written, since Mon and MON differ."""


def elements(model: str) -> list[Element]:
    found, position = [], 0
    while position < len(model):
        match = _ELEMENT.match(model, position)
        if match is None:
            raise unknown_element(model[position : position + 2].upper())
        text = match[match.lastgroup or 0]
        found.append(Element("", ".") if match["name"] in ("X", "x") else Element((match["name"] or "").upper(), text))
        position = match.end()
    return found


def unknown_element(name: str) -> RefusalError:
    return RefusalError(f"The date format element {name} has no checked translation.")
