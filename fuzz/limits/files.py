"""Files that are refused."""

import io
import zipfile
from collections.abc import Callable
from pathlib import Path

from fuzz.limits.trial import Trial, command
from tests.serving import save, shop

MB = 2**20
HEADER = b"source_table_full_name,target_table_full_name\n"
_HARVEST = command("harvest input --workers 1")
_COMPARE = command("compare unity --lineage input")


def _file(start: bytes, size: int = 0, name: str = "input") -> Callable[[Path], None]:
    """NULs, which take no room on the disk, fill it up to `size`."""

    def write(folder: Path) -> None:
        with (folder / name).open("wb") as file:
            file.write(start)
            file.truncate(max(size, len(start)))

    return write


def _lineage(start: bytes, size: int = 0) -> Callable[[Path], object]:
    return lambda folder: (save(shop(), str(folder / "odigraph.db")), _file(start, size)(folder))


def _large_object(folder: Path) -> None:
    with (folder / "input").open("wb") as file:
        file.write(b'<?xml version="1.0"?>\n<SunopsisExport>\n<Object class="SnpTxt"><Field name="Txt">')
        file.writelines(b"x" * MB for _ in range(128))
        file.write(b"</Field></Object>\n</SunopsisExport>")


def _bomb(folder: Path) -> None:
    with zipfile.ZipFile(folder / "input", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.sql", b" " * (64 * MB + 1))


def _crowded_zip(folder: Path) -> None:
    with zipfile.ZipFile(folder / "input", "w") as archive:
        for number in range(500_001):
            archive.writestr(zipfile.ZipInfo(f"{number}.xml"), b"")


def _nested_zips(folder: Path) -> None:
    content = b""
    for _ in range(9):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            archive.writestr("a.zip", content)
        content = file.getvalue()
    (folder / "input").write_bytes(content)


_LARGE_SQL = _file(b"commit;", 64 * MB + 1, "a.sql")
_DEEP_SETTING = _file(b"[variables]\n" + b"a." * 50 + b"a = 1", name="odigraph.toml")
_LONG_JSON_LINE = b"[" + b'{"source_table_full_name": "a"},' * 1000

TRIALS = [
    Trial("export: one object", _large_object, _HARVEST, 2, "at most 128 MB"),
    Trial("script: harvest", _LARGE_SQL, command("harvest a.sql"), 2, "at most 64 MB"),
    Trial("script: sql", _LARGE_SQL, command("sql a.sql"), 2, "at most 64 MB"),
    Trial("zip: expansion", _bomb, _HARVEST, 2, "200 times its size"),
    Trial("zip: files", _crowded_zip, _HARVEST, 2, "500,000 files"),
    Trial("zip: nesting", _nested_zips, _HARVEST, 2, "more than 8 deep"),
    Trial("settings: nesting", _DEEP_SETTING, _HARVEST, 2, "more than 50 deep"),
    Trial("lineage: not UTF-8", _lineage(HEADER + b"caf\xe9,b\n", 32 * MB + 1), _COMPARE, 2, "over 32 MB"),
    Trial("lineage: JSON on many lines", _lineage(b"[\n{}", 512 * MB + 1), _COMPARE, 2, "over 512 MB"),
    Trial("lineage: JSON on one line", _lineage(_LONG_JSON_LINE, 512 * MB + 1), _COMPARE, 2, "over 512 MB"),
    Trial("lineage: title", _lineage(b"Title\n" * 50 + HEADER + b"a,b\n"), _COMPARE, 2, "no column source_table"),
]
