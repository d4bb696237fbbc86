"""Rows as ODI's XML."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache
from pathlib import Path

from odigraph_service.demo.estate.layouts import NUMBER, STRING, TIMESTAMP, layout
from odigraph_service.demo.estate.rows import Row, Value

_REPOSITORY_VERSIONS = {11: "04.03.04.02", 12: "05.02.02.09"}
_FIELDS_SINCE = {"GlobalId": 12, "ILineTrt": 12, "ParScenTaskNo": 12, "MapTaskType": 12, "IDataSet": 11}
_FILE_PREFIXES = {
    "Techno": "TECH",
    "Connect": "CONN",
    "Context": "CONT",
    "Lschema": "LSC",
    "Model": "MOD",
    "Project": "PROJ",
    "Folder": "FOLD",
    "Mapping": "MAP",
    "Package": "PACK",
    "Sequence": "SEQ",
    "Ufunc": "UFN",
    "LoadPlan": "LP",
}
_OUTSIDE_LATIN_1 = re.compile(r"[^\x00-\xff]")


def write_files(folder: Path, objects: Iterable[Row]) -> Path:
    """One file for each top-level object."""
    folder.mkdir(parents=True, exist_ok=True)
    for top in objects:
        _write(folder / file_name(top), [top], top.ledger.version, smart=False)
    return folder


def write_smart_export(path: Path, objects: Iterable[Row], version: int = 12) -> Path:
    """All objects in one file. Only one of them is held at a time, so `objects` can make them as it goes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _write(path, objects, version, smart=True)
    return path


def file_name(top: Row) -> str:
    # The start of the global id keeps apart objects of one name in different folders or projects.
    name = re.sub(r"\W+", "_", top.name, flags=re.ASCII)[:80]
    return f"{_FILE_PREFIXES.get(top.kind, top.kind.upper())}_{name}_{top.guid[:6]}.xml"


def _write(path: Path, objects: Iterable[Row], version: int, *, smart: bool) -> None:
    with path.open("w", encoding="iso-8859-1", newline="\n") as file:
        file.write(_header(version, smart))
        for top in objects:
            file.write("".join(_elements(top)))
        if not smart:
            file.write('<Object class="com.sunopsis.dwg.DwgExportSummary">\n')
            file.write(_field("OtherObjectsNb", NUMBER, 1) + "</Object>\n")
        file.write("</SunopsisExport>\n")


def _header(version: int, smart: bool) -> str:
    lines = ['<?xml version="1.0" encoding="ISO-8859-1"?>', "<SunopsisExport>"]
    if version in _REPOSITORY_VERSIONS:
        flag = ' IsSmartExportFile="true"' if smart else ""
        lines.append(f'<Admin{flag} RepositoryVersion="{_REPOSITORY_VERSIONS[version]}" />')
    if version == 12:
        lines.append('<Encryption algorithm="AES" keyLength="128" containsCipherText="false"/>')
        if smart:
            lines.append('<SmartExportList materializeShortcut="false">\n</SmartExportList>')
    return "\n".join(lines) + "\n"


def _elements(top: Row) -> Iterator[str]:
    version, changed = top.ledger.version, top.ledger.changed
    referenced: dict[Row, None] = {}
    for row in top.rows():
        yield _element(row.kind, row.fields, version, changed, row.guid)
        referenced.update((value, None) for value in row.fields.values() if isinstance(value, Row))
    if version == 12:
        for row in referenced:
            yield _element("FKXRef", _cross_reference(row), version, changed, None)


def _cross_reference(row: Row) -> dict[str, Value]:
    fields: dict[str, Value] = {"RefKey": f"SNP_{row.kind.upper()}.{row.number}", "RefObjGlobalId": row.guid}
    if row.name:
        path = [step for step in row.ancestry() if step.name]
        fields["RefObjFQName"] = ".".join(step.name for step in path)
        fields["RefObjFQType"] = ".".join(f"SNP_{step.kind.upper()}" for step in path)
        fields["RefObjFQNameLengths"] = ".".join(str(len(step.name)) for step in path)
    return fields


def _element(kind: str, fields: dict[str, Value], version: int, changed: datetime, guid: str | None) -> str:
    types = layout(kind).types
    lines = _blank(kind, version, changed).copy()
    if "GlobalId" in lines:
        lines["GlobalId"] = _field("GlobalId", STRING, guid)
    for name, value in fields.items():
        if name in lines or name not in types:
            lines[name] = _field(name, types.get(name) or _type_of(value), value)
    return f'<Object class="com.sunopsis.dwg.dbobj.Snp{kind}">\n{"".join(lines.values())}</Object>\n'


@cache
def _blank(kind: str, version: int, changed: datetime) -> dict[str, str]:
    audit: dict[str, Value] = {"FirstDate": changed, "LastDate": changed, "FirstUser": "ODI", "LastUser": "ODI"}
    return {
        name: _field(name, type_, audit.get(name))
        for name, type_ in layout(kind).types.items()
        if _FIELDS_SINCE.get(name, 0) <= version
    }


def _type_of(value: Value) -> str:
    if isinstance(value, datetime):
        return TIMESTAMP
    return NUMBER if isinstance(value, int | Row) and not isinstance(value, bool) else STRING


def _field(name: str, type_: str, value: Value) -> str:
    if value is None and type_ != NUMBER:
        return f'\t<Field name="{name}" type="{type_}">null</Field>\n'
    return f'\t<Field name="{name}" type="{type_}"><![CDATA[{_content(value)}]]></Field>\n'


def _content(value: Value) -> str | int:
    if isinstance(value, str):
        text = value.replace("]]>", "]]]]><![CDATA[>")
        return text if text.isascii() else _OUTSIDE_LATIN_1.sub(lambda c: f"]]>&#{ord(c[0])};<![CDATA[", text)
    if isinstance(value, Row):
        return value.number
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}.0"
    return "null" if value is None else int(value)
