"""Streams the <Object> elements of an XML export as rows."""

import re
from collections.abc import Iterator
from functools import cache
from typing import IO

from lxml import etree

from odigraph_loaders.repository.tables import TABLES

_CHUNK_BYTES = 1 << 16
_COLUMNS = {name: table.columns for name, table in TABLES.items()} | {
    "SNP_F_K_X_REF": (
        "REF_KEY",
        "REF_OBJ_GLOBAL_ID",
        "REF_OBJ_F_Q_NAME",
        "REF_OBJ_F_Q_TYPE",
        "REF_OBJ_F_Q_NAME_LENGTHS",
    ),
    "SNP_REFERENCED_OBJECT": ("OBJECT_P_KAS_STRING", "DESCRIPTION"),
}
_TEXT_FIELD_COLUMNS = {"SNP_TXT_HEADER": "FULL_TEXT", "SNP_MTXT": "FULL_TXT", "SNP_EXP_TXT_HEADER": "FULL_TXT"}


class MalformedExportError(Exception):
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(line, message)
        self.line = line
        self.message = message


@cache
def _layout(class_name: str) -> tuple[str, dict[str, str]]:
    """A class's table, and the column of each field that is read: SnpLineTrt.DefITxt is SNP_LINE_TRT.DEF_I_TXT."""
    table = re.sub(r"(?<!^)(?=[A-Z])", "_", class_name.rpartition(".")[2]).upper()
    fields = {"".join(map(str.capitalize, column.split("_"))): column for column in _COLUMNS.get(table, ())}
    if table in _TEXT_FIELD_COLUMNS:
        fields["Txt"] = _TEXT_FIELD_COLUMNS[table]
    return table, fields


def read_rows(stream: IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    """The table and values of each object that odigraph uses."""
    objects = etree.iterparse(stream, tag="Object", resolve_entities=False, huge_tree=True, remove_blank_text=True)
    try:
        for _, element in objects:
            table, fields = _layout(element.get("class", ""))
            if fields:
                yield (
                    table,
                    {
                        column: text
                        for field in element
                        if (column := fields.get(field.get("name"))) and (text := field.text) and text != "null"
                    },
                )
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise MalformedExportError(error.lineno, "the export is truncated or is not well-formed XML") from None
