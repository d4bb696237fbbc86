"""How ODI lays out a row in XML.

ODI writes all objects of a class alike. A pattern made from that layout reads them several times faster than an XML
parser, which builds a node for each field. It accepts only what is plainly well-formed, and leaves the rest to lxml.
"""

import re
from collections import Counter
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

from odigraph_loaders.repository.references import REFERENCE_COLUMNS
from odigraph_loaders.repository.tables import TABLES

CONTROL_CHARACTERS = r"\x01-\x08\x0b\x0c\x0e-\x1f"
"""XML forbids these, but ODI exports whatever was pasted into a command."""

SIGHTINGS_WORTH_A_PATTERN = 150
_MAX_LAYOUTS_OF_A_CLASS = 6
_MAX_COUNTED_LAYOUTS = 10_000

_COLUMNS = {name: table.columns for name, table in TABLES.items()} | REFERENCE_COLUMNS
_TXT_FIELDS = {"SNP_TXT_HEADER": "FULL_TEXT", "SNP_MTXT": "FULL_TXT", "SNP_EXP_TXT_HEADER": "FULL_TXT"}
_SPACE = r"[ \t\n]*+"
_OBJECT = re.compile(rf'{_SPACE}<Object class="([^"]*+)">')
_PLAIN = rf"[^\]\0{CONTROL_CHARACTERS}]*+"
_CHARACTER_DATA = rf"{_PLAIN}(?:\](?!\]>){_PLAIN})*+"


@lru_cache(maxsize=1024)
def mapping_of(class_name: str) -> tuple[str, dict[str, str]]:
    """A class's table, and the column of each field that is read: SnpLineTrt.DefITxt is SNP_LINE_TRT.DEF_I_TXT."""
    table = re.sub(r"(?<!^)(?=[A-Z])", "_", class_name.rpartition(".")[2]).upper()
    columns = {"".join(map(str.capitalize, column.split("_"))): column for column in _COLUMNS.get(table, ())}
    if table in _TXT_FIELDS:
        columns["Txt"] = _TXT_FIELDS[table]
    return table, columns


class _Layout(NamedTuple):
    pattern: re.Pattern[str]
    table: str
    columns: tuple[str, ...]
    """One for each of the pattern's groups."""


def _compile(class_name: str, fields: tuple[str, ...]) -> _Layout:
    table, columns = mapping_of(class_name)
    pattern = ""
    for field in fields:
        value = rf"(?:null\]|({_CHARACTER_DATA})\])" if field in columns else rf"{_CHARACTER_DATA}\]"
        pattern += rf'{_SPACE}<Field name="{field}" type="[A-Za-z.]*+">(?:null|<!\[CDATA\[{value}\]>)</Field>'
    wanted = tuple(columns[field] for field in fields if field in columns)
    return _Layout(re.compile(f"{pattern}{_SPACE}</Object>"), table, wanted)


class RowLayouts:
    def __init__(self) -> None:
        self._sightings: Counter[tuple[str, tuple[str, ...]]] = Counter()
        self._known: dict[str, list[_Layout]] = {}

    def notice(self, class_name: str, fields: tuple[str, ...]) -> None:
        """Counts an object that the XML parser had to read."""
        if len(self._sightings) > _MAX_COUNTED_LAYOUTS:
            return
        self._sightings[class_name, fields] += 1
        if self._sightings[class_name, fields] == SIGHTINGS_WORTH_A_PATTERN and "".join(fields).isalnum():
            known = self._known.setdefault(class_name, [])
            if len(known) < _MAX_LAYOUTS_OF_A_CLASS:
                known.append(_compile(class_name, fields))

    def read(self, text: str, position: int) -> tuple[list[tuple[str, dict[str, str]]], int]:
        """The rows from `position` up to the first thing that is not an object in a known layout, and where that is."""
        rows = []
        while start := _OBJECT.match(text, position):
            for pattern, table, columns in self._known.get(start[1], ()):
                if body := pattern.match(text, start.end()):
                    if columns:
                        values = body.groups()
                        rows.append((table, dict(compress(zip(columns, values, strict=False), values))))
                    position = body.end()
                    break
            else:
                break
        return rows, position
