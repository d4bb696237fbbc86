"""Streams the <Object> elements of an XML export as rows."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, cast

from lxml import etree

from odigraph_loaders.reading.exports.layouts import CONTROL_CHARACTERS, RowLayouts, mapping_of

MAX_OBJECT_CHARACTERS = 128 << 20
SNIFF_BYTES = 1 << 14
WORK_REPOSITORY = "SNP_LOC_REPW"
"""The table of a row that stands for the export's header, where that names the repository that it came from."""

_CHUNK_CHARACTERS = 1 << 20
_END = "</Object>"
_ROOT = re.compile(rb"[^<]{0,8}(?:\s|<\?[^>]*>|<!--.*?-->)*+<(!DOCTYPE\s+)?SunopsisExport\b", re.DOTALL)
_CUT_SHORT = re.compile(rb"<\?xml[^>]*+>?\s*+(.*)")
_ENCODING = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")
_ORIGIN = re.compile(r'<Admin\s[^<>]*\bOrigin(?:Work)?RepositoryID="(\d+)"')
_CONTROL = re.compile(f"[{CONTROL_CHARACTERS}]")
_BYTE_ORDER_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_LAYOUTS = RowLayouts()


class MalformedExportError(Exception):
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(line, message)
        self.line = line
        self.message = message


def _root(start: bytes) -> re.Match[bytes] | None:
    return _ROOT.match(start.replace(b"\0", b""))  # Without its zero bytes, UTF-16 markup reads as ASCII.


def is_export(start: bytes) -> bool:
    """True as well of a file that ends within what every export begins with."""
    begun = _CUT_SHORT.fullmatch(start)
    return bool(_root(start) or (begun and b"<SunopsisExport".startswith(begun[1])))


def read_rows(stream: IO[bytes]) -> Iterator[tuple[str, dict[str, str]]]:
    """The table and values of each object that odigraph uses."""
    text = _as_text(stream)
    try:
        yield from _rows(text)
    except UnicodeDecodeError as error:
        offset = stream.tell() - len(error.object) + error.start
        stream.seek(0)
        line = 1 + sum(stream.read(min(SNIFF_BYTES, left)).count(b"\n") for left in range(offset, 0, -SNIFF_BYTES))
        raise MalformedExportError(line, f"the export is not in the encoding it declares, {text.encoding}") from None
    finally:
        text.detach()


def _as_text(stream: IO[bytes]) -> io.TextIOWrapper:
    start = stream.read(SNIFF_BYTES)
    stream.seek(0)
    if (root := _root(start)) and root[1]:
        line = root[0].count(b"\n") + 1
        raise MalformedExportError(line, "ODI writes no DOCTYPE, and a file that could declare entities is not read")
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)
    encoding = marked or (declared[1].decode() if (declared := _ENCODING.match(start)) else "utf-8")
    if not marked and (b"\0" in start[:2] or encoding.lower().startswith("utf-16")):
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le" if start[1] == 0 else "utf-8"
    try:
        return io.TextIOWrapper(stream, encoding)
    except LookupError:
        raise MalformedExportError(1, f"the export declares an unknown encoding, {encoding}") from None


def _rows(text: io.TextIOWrapper) -> Iterator[tuple[str, dict[str, str]]]:
    """lxml reads the document, except for runs of objects in a layout that it has already read many times."""
    parser = etree.XMLPullParser(tag="Object", resolve_entities=False, huge_tree=True, remove_comments=True)
    buffer = text.read(_CHUNK_CHARACTERS)
    position = declaration.end() if (declaration := _DECLARATION.match(buffer)) else 0
    lines_passed, lines_parsed = buffer.count("\n", 0, position), 0
    after_object = False
    if origin := _ORIGIN.search(buffer, 0, SNIFF_BYTES):
        yield WORK_REPOSITORY, {"REP_SHORT_ID": origin[1]}
    try:
        while True:
            if after_object:
                rows, end = _LAYOUTS.read(buffer, position)
                yield from rows
                lines_passed += buffer.count("\n", position, end)
                position = end
            end = buffer.find(_END, position) + len(_END)
            if end >= len(_END):
                lines_parsed += buffer.count("\n", position, end)
                parser.feed(_CONTROL.sub(" ", buffer[position:end]))
                position, after_object = end, False
                for _, element in parser.read_events():
                    after_object = True
                    yield from _parsed_row(cast(etree._Element, element))
            elif (held := len(buffer) - position) >= MAX_OBJECT_CHARACTERS:
                message = f"one object may be at most {MAX_OBJECT_CHARACTERS >> 20} MB"
                raise MalformedExportError(lines_passed + lines_parsed + 1, message)
            elif more := text.read(min(max(_CHUNK_CHARACTERS, held), MAX_OBJECT_CHARACTERS - held)):
                buffer, position = buffer[position:] + more, 0
            else:
                parser.feed(buffer[position:].rstrip("\x1a"))  # DOS tools end a file with Ctrl-Z.
                parser.close()
                return
    except etree.XMLSyntaxError as error:
        # The parser's own message can quote the file, secrets included.
        line = lines_passed + (error.lineno or lines_parsed + 1)
        raise MalformedExportError(line, "the export is truncated or is not well-formed XML") from None


def _parsed_row(element: etree._Element) -> Iterator[tuple[str, dict[str, str]]]:
    class_name = element.get("class", "")
    table, columns = mapping_of(class_name)
    names = tuple([field.get("name", "") for field in element])
    _LAYOUTS.notice(class_name, names)
    if columns:
        values = ((columns[name], field.text) for name, field in zip(names, element, strict=True) if name in columns)
        yield table, {column: value for column, value in values if value and value != "null"}
    if (parent := element.getparent()) is not None:
        del parent[: parent.index(element)]
