"""Users' text files, in whichever encoding their editor or spreadsheet saved them."""

from pathlib import Path

from charset_normalizer import from_bytes

from odigraph.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    """The text without its byte-order mark. Line ends stay as they are."""
    return str(from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best() or "")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
