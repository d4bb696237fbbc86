"""Stages one file: an export, a script, or a zip of these and of further zips."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from odigraph.config import ScriptSettings
from odigraph.gap_reasons import Reason
from odigraph.text import MAX_TEXT_BYTES, decoded
from odigraph_loaders.failures import contained
from odigraph_loaders.reading.cache.sealing import SealedFile, key_of, sealed_file
from odigraph_loaders.reading.cache.units import index_if_intact, write_unit
from odigraph_loaders.reading.exports.elements import SNIFF_BYTES, MalformedExportError, is_export, read_rows
from odigraph_loaders.reading.scripts import Script, ScriptKind, kind_by_content, kind_by_name, settings_for, tidied
from odigraph_loaders.redaction import FoundSecrets, redact
from odigraph_loaders.trace import Gap

MAX_ZIP_DEPTH = 8
MAX_ZIP_MEMBERS = 500_000
MAX_ZIP_RATIO = 200
"""How far a zip may expand, with those inside it. Real exports reach about 40."""
ZIP_ALLOWANCE_BYTES = 64 << 20
"""What any zip may expand to, however small it is."""

_SPOOL_BYTES = 16 << 20
_MAX_SHARE_OF_NULS = 0.02
"""Code that was spooled from a database can have a stray NUL. A file with more, such as control01.ctl, is binary."""
_OTHER_ZIPS = frozenset({".xlsx", ".xlsm", ".docx", ".pptx", ".vsdx", ".ods", ".odt", ".jar", ".war", ".whl"})
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


class Export(NamedTuple):
    label: str
    unit: SealedFile
    packed_index: bytes


class ScriptFile(NamedTuple):
    script: Script
    found: FoundSecrets


class Skipped(NamedTuple):
    label: str


class BadFile(NamedTuple):
    label: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.label}{f', line {self.line}' if self.line else ''}: {self.message}"


class Misread(NamedTuple):
    """A file that could not be read, and that costs the harvest only a gap."""

    label: str
    gap: Gap


Outcome = Export | ScriptFile | Skipped | BadFile | Misread


class _Budget:
    """What is left for the zips within one file to expand to."""

    def __init__(self, zipped_bytes: int) -> None:
        self._bytes = max(ZIP_ALLOWANCE_BYTES, zipped_bytes * MAX_ZIP_RATIO)
        self._members = MAX_ZIP_MEMBERS

    def spend(self, members: list[zipfile.ZipInfo]) -> bool:
        """The stated sizes can be trusted, since zipfile never reads beyond them."""
        self._bytes -= sum(member.file_size for member in members)
        self._members -= len(members)
        return self._bytes >= 0 and self._members >= 0


def is_clutter(name: str) -> bool:
    """What version control and macOS leave beside a user's files, old copies included."""
    return name in (".git", ".svn", ".hg", "__MACOSX") or name.startswith("._")


class _Staging(NamedTuple):
    folder: Path
    budget: _Budget
    settings_for: Callable[[str], tuple[ScriptSettings, ...]]


def stage_file(path: Path, root: Path, folder: Path, settings: Sequence[ScriptSettings] = ()) -> list[Outcome]:
    """`root` is the input that holds the file."""
    label = path.as_posix()
    try:
        stream = path.open("rb")
    except OSError as error:
        return [BadFile(label, None, f"cannot be read: {error.strerror}")]
    with stream:
        budget = _Budget(os.fstat(stream.fileno()).st_size)
        return _stage(stream, label, _Staging(folder, budget, partial(settings_for, root=root, settings=settings)), 0)


def _stage(stream: IO[bytes], label: str, staging: _Staging, depth: int) -> list[Outcome]:
    outcomes: list[Outcome] = []
    with contained(label, lambda gap: outcomes.append(Misread(label, gap))):
        outcomes.extend(_outcomes(stream, label, staging, depth))
    return outcomes


def _outcomes(stream: IO[bytes], label: str, staging: _Staging, depth: int) -> Iterator[Outcome]:
    start = stream.read(SNIFF_BYTES)
    stream.seek(0)
    suffix = PurePosixPath(label).suffix.lower()
    if suffix in _OTHER_ZIPS:
        yield Skipped(label)
    elif suffix in (".xml", ".zip") and not start.strip(b"\0 \r\n"):
        yield BadFile(label, 1, "the file is empty, as a failed export leaves it")
    elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield from _stage_zip(stream, label, staging, depth + 1)
    elif is_export(start):
        yield _stage_export(stream, label, staging.folder)
    else:
        yield _read_script(stream, label, staging.settings_for(label))


def _stage_export(stream: IO[bytes], label: str, folder: Path) -> Export | BadFile:
    unit = sealed_file(folder, "unit", key_of(stream))
    if index := index_if_intact(unit):
        unit.path.touch()
        return Export(label, unit, index)
    stream.seek(0)
    try:
        return Export(label, unit, write_unit(unit, read_rows(stream)))
    except MalformedExportError as error:
        return BadFile(label, error.line, error.message)


def _read_script(stream: IO[bytes], label: str, settings: tuple[ScriptSettings, ...]) -> Outcome:
    kind = kind_by_name(label)
    data = stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        message = f"a script may be at most {MAX_TEXT_BYTES >> 20} MB"
        return BadFile(label, None, message) if kind else Skipped(label)
    file = script_file(data, label, kind, settings)
    if kind == "sql" and isinstance(file, Skipped):
        detail = f"{PurePosixPath(label).name} is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8."
        return Misread(label, Gap(Reason.BAD_FILE, detail))
    return file


def script_file(
    data: bytes, label: str, kind: ScriptKind | None, settings: tuple[ScriptSettings, ...]
) -> ScriptFile | Skipped:
    text, is_guessed = decoded(data, next((each.encoding for each in settings if each.encoding), None))
    text = text.rstrip("\0")
    if text.count("\0") > len(text) * _MAX_SHARE_OF_NULS:
        return Skipped(label)
    text = tidied(text)
    kind, found = kind or kind_by_content(label, text), FoundSecrets()
    if kind is None:
        return Skipped(label)
    return ScriptFile(Script(label, kind, redact(text, found), None, settings, is_guessed), found)


def _is_content(member: zipfile.ZipInfo) -> bool:
    return not member.is_dir() and not any(map(is_clutter, member.filename.split("/")))


def _stage_zip(stream: IO[bytes], label: str, staging: _Staging, depth: int) -> Iterator[Outcome]:
    if depth > MAX_ZIP_DEPTH:
        yield BadFile(label, None, f"zips are nested more than {MAX_ZIP_DEPTH} deep")
        return
    try:
        archive = zipfile.ZipFile(stream)
    except _ZIP_ERRORS:
        yield BadFile(label, None, "the zip is truncated or damaged")
        return
    members = sorted((member for member in archive.infolist() if _is_content(member)), key=lambda each: each.filename)
    if not staging.budget.spend(members):
        limits = f"{MAX_ZIP_RATIO} times its size or {MAX_ZIP_MEMBERS:,} files"
        yield BadFile(label, None, f"the zip expands to more than {limits}. If you trust it, unpack it first")
        return
    for member in members:
        inner = f"{label}/{member.filename}"
        # With the rarer methods, zipfile puts no bound on what one read expands to.
        if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            yield BadFile(inner, None, "it is encrypted, or not packed by Deflate. Unpack the zip first")
            continue
        try:
            with (
                archive.open(member) as packed,
                tempfile.SpooledTemporaryFile(_SPOOL_BYTES, dir=str(staging.folder)) as unpacked,
            ):
                shutil.copyfileobj(packed, unpacked)
                unpacked.seek(0)
                yield from _stage(unpacked, inner, staging, depth)
        except _ZIP_ERRORS:
            yield BadFile(inner, None, "it is damaged")
