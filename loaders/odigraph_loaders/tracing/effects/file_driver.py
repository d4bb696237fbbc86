"""SQL for ODI's file driver. It names a file by its path, and may describe it in a comment."""

import re
from collections.abc import Iterator

from odigraph.model import Operation
from odigraph_loaders.names import ResolvedTable
from odigraph_loaders.tracing.effects.files import FileRecorder
from odigraph_loaders.tracing.effects.record import CommandRecord
from odigraph_loaders.tracing.listing import Edit, Listing
from odigraph_loaders.tracing.variables.syntax import SQL

FILE_KEY = "$$SNPS_START_KEY"

# ODI describes a file to its driver in a comment: /*$$SNPS_START_KEY ... $$SNPS_END_KEY*/.
_DESCRIPTION = re.compile(r"/\*\$\$SNPS_START_KEY(.*?)(?:\$\$SNPS_END_KEY\s*\*/|\*/|\Z)", re.DOTALL)
# The file driver writes a heading line for CREATE HEADER (id, name).
_HEADER = re.compile(r"\A\s*create\s+header\s*\(([^)]*)\)?", re.IGNORECASE)
_KEYWORDS = frozenset({"SELECT", "FROM", "WHERE", "AND", "OR", "AS", "INSERT", "INTO", "VALUES", "TABLE"})
_WORD = re.compile(r"[\w$#]++(?!\s*\()")
_BEFORE_NAME = r"\b(?:from|join|into|update|(?:create|drop|truncate)\s+table)\s+"
_ANY_NAME = r""""[^"]+"|'[^']+'|[^\s(),;]+"""


def with_file_words(
    listing: Listing, record: CommandRecord, directory: str
) -> tuple[Listing, dict[str, ResolvedTable]]:
    """Returns plain SQL, in which a word stands for each file, and the files by those words."""
    settings = _settings(listing.text)
    listing = listing.edited((*match.span(), " ") for match in _DESCRIPTION.finditer(listing.text))
    path = next((value for key, value in settings if key == "LOAD_FILE"), None)
    columns = tuple(value for key, value in settings if key == "COL_NAME")
    if path and (header := _HEADER.match(listing.text)):
        names = header[1].strip()
        listing = listing.edited([(*header.span(), f"insert into TABLE ({names}) values ({_nulls(names)})")])
    # A path may hold blanks, so those that are known are looked for first.
    known = sorted([*record.paths, *([path] if path else [])], key=lambda text: (-len(text), text))
    name = "|".join([*(rf"{re.escape(text)}(?![^\s(),;])" for text in known), _ANY_NAME])
    files: dict[str, ResolvedTable] = {}
    edits: list[Edit] = []
    for match in re.finditer(f"{_BEFORE_NAME}({name})", SQL.without_comments(listing.text), re.IGNORECASE):
        on_line = FileRecorder(record, listing.line_at(match.start(1)))
        written = path or match[1].strip("\"'")
        inside = written.replace("\\", "/").startswith(f"{directory}/")
        file = on_line.named(written, "" if inside else directory, as_written=True)
        access = on_line.access(file, Operation.SELECT)
        word = f"ODIFILE{len(files)}"
        files[word] = ResolvedTable(
            file, columns or on_line.columns(file) or None, access.confidence, access.naming, access.through
        )
        edits.append((*match.span(1), word))
    known_columns = {column.upper() for file in files.values() for column in file.columns or ()}
    listing = listing.edited(edits)
    return listing.edited(_quoted_columns(listing.text, known_columns - _KEYWORDS)), files


def _quoted_columns(text: str, columns: set[str]) -> Iterator[Edit]:
    """The driver accepts names that are reserved in SQL."""
    for start, end, quoted in SQL.stretches(text):
        for word in () if quoted else _WORD.finditer(text, start, end):
            if word[0].upper() in columns:
                yield *word.span(), f'"{word[0]}"'


def _settings(text: str) -> list[tuple[str, str]]:
    description = _DESCRIPTION.search(text)
    entries = (entry.partition("=") for entry in description[1].split("SNP$CR")) if description else ()
    return [(key.strip(), value.strip()) for key, _, value in entries if value.strip()]


def _nulls(names: str) -> str:
    return ", ".join("null" for _ in names.split(","))
