"""Users' text files, in whichever encoding their editor or spreadsheet saved them."""

from pathlib import Path

from charset_normalizer import from_bytes

from odigraph.errors import InputError

MAX_TEXT_BYTES = 64 << 20
"""Of a script or a settings file, which is read whole."""

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """The text without its byte-order mark. Line ends stay as they are."""
    return str(from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best() or "")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{path}: a text file may be at most {MAX_TEXT_BYTES >> 20} MB")
    return decode(data)
