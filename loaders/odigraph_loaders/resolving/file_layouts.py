"""Reads a flat file's layout from its datastore, or from the comment that describes it to ODI's file driver."""

import re
from collections.abc import Mapping, Sequence

from odigraph.model import FileField, FileLayout

_HEXADECIMAL = re.compile(r"(?:\\u|0x)([0-9a-f]{4})|([0-9a-f]{2})", re.IGNORECASE)
_NULL_ON_ERROR = ("1", "2")
_DRIVER_KEYS = {
    "FILE_SEP_LINE": "FILE_SEP_ROW",
    "LINE_OFFSET": "FILE_POS",
    "LENGTH": "BYTES",
    "ACTION_ON_ERROR": "COL_NULL_IF_ERR",
    "DEC_SEP": "COL_DEC_SEP",
}
"""The columns of the repository that the file driver's keys stand for."""


def file_layout(table: Mapping[str, str], columns: Sequence[Mapping[str, str]]) -> FileLayout:
    """The arguments are rows of SNP_TABLE and SNP_COL."""
    is_fixed_width = table.get("FILE_FORMAT") == "F"
    fields = tuple(
        FileField(
            name=column.get("COL_NAME", ""),
            start=_count(column.get("FILE_POS")) if is_fixed_width else None,
            width=(_count(column.get("BYTES")) or _count(column.get("LONGC"))) if is_fixed_width else None,
            format=column.get("COL_FORMAT") or None,
            decimal_separator=column.get("COL_DEC_SEP") or None,
            null_on_error=column.get("COL_NULL_IF_ERR") in _NULL_ON_ERROR,
            record_codes=column.get("REC_CODE_LIST") or None,
        )
        for column in columns
    )
    return FileLayout(
        is_fixed_width=is_fixed_width,
        separator=_characters(table.get("FILE_SEP_FIELD", "")) or None,
        quote=table.get("FILE_ENC_FIELD") or None,
        row_separator=_characters(table.get("FILE_SEP_ROW", "")) or None,
        header_rows=_count(table.get("FILE_FIRST_ROW")),
        decimal_separator=table.get("FILE_DEC_SEP") or None,
        fields=fields,
    )


def _count(text: str | None) -> int:
    return int(text) if text and text.isdecimal() else 0


def _characters(text: str) -> str:
    r"""ODI spells a comma `\u002c`, `0x002c` or, in 10g, `2C`."""
    if _HEXADECIMAL.sub("", text):
        return text
    return _HEXADECIMAL.sub(lambda code: chr(int(code[1] or code[2], 16)), text)


def described_file(comment: str) -> tuple[FileLayout, dict[str, str]]:
    """Reads the layout and the fields' types from `SNP$CRFILE_FORMAT=DSNP$CR…SNP$CRCOL_NAME=IDSNP$CRTYPE_NAME=…`."""
    rows: list[dict[str, str]] = [{}]
    for key, _, value in (entry.partition("=") for entry in comment.split("SNP$CR")):
        rows += [{}] if key.strip() == "COL_NAME" else []
        if value.strip("\r\n"):
            rows[-1][_DRIVER_KEYS.get(key.strip(), key.strip())] = value.strip("\r\n")
    table, *columns = rows
    return file_layout(table, columns), {each.get("COL_NAME", ""): each.get("TYPE_NAME", "") for each in columns}
