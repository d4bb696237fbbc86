"""One SQL file of a bundle, and all that it needs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from textwrap import fill, indent

from odigraph.wording import UNPRINTABLE
from odigraph_loaders.sql.databricks import quote_text
from odigraph_service.bundle.answer import Remarks
from odigraph_service.bundle.manifest import SourceFile
from odigraph_service.bundle.names import without_references
from odigraph_service.bundle.variables import OdiVariable

_WIDTH = 110


@dataclass(slots=True)
class SqlFileDraft:
    """The parts of one SQL file while it is written. The dictionaries without values are sets that keep their order."""

    heading: list[str] = field(default_factory=list)
    preamble: dict[str, None] = field(default_factory=dict)
    """The statements that open its files and check its parameters."""
    declarations: dict[str, str] = field(default_factory=dict)
    """The type of each local variable."""
    body: list[str] = field(default_factory=list)
    """Comments, and statements with their semicolons."""
    is_compound: bool = False
    variables: dict[OdiVariable, None] = field(default_factory=dict)
    datasets: dict[str, None] = field(default_factory=dict)
    files: dict[SourceFile, None] = field(default_factory=dict)
    sequences: dict[str, None] = field(default_factory=dict)
    routines: dict[str, None] = field(default_factory=dict)
    """The ids of the stored procedures whose code it holds."""
    has_scratch_tables: bool = False
    remarks: Remarks = field(default_factory=Remarks)

    def text(self) -> str:
        body = [*self.preamble, *self.body]
        if all(part.startswith("--") for part in body):
            body.append("SELECT 'Nothing to do' AS result;")
        named = set(re.findall(r"\w+", " ".join(body))) if self.declarations else ()
        declared = "\n".join(f"DECLARE {name} {type_};" for name, type_ in self.declarations.items() if name in named)
        if self.is_compound or declared:
            body = [nested("BEGIN", [declared, *body] if declared else body) + "\nEND;"]
        return joined([*map(prose, self.heading), "", *body]).lstrip() + "\n"


def comment(text: str) -> str:
    """Nothing in the text can end the comment, join the next line to it, or pass for a parameter."""
    lines = (UNPRINTABLE.sub(" ", line.expandtabs(4)).rstrip() for line in text.strip("\r\n").splitlines())
    safe = (line.replace("{{", "{ {").replace("${", "$ {") + (" ." if line.endswith("\\") else "") for line in lines)
    return "\n".join(f"-- {line}".rstrip() for line in safe) or "--"


def prose(text: str) -> str:
    return comment(fill(text, _WIDTH, break_long_words=False, break_on_hyphens=False))


def failure(message: str) -> str:
    return f"SELECT raise_error({quote_text(without_references(message))});"


def joined(parts: Iterable[str]) -> str:
    """A blank line follows each statement, and a comment stays on top of what it describes."""
    return "".join(part + ("\n\n" if part.endswith(";") else "\n") for part in parts).rstrip()


def nested(opening: str, parts: Sequence[str]) -> str:
    """SQL scripting has no empty statement, so a body of comments alone gets an empty block."""
    body = parts if any(not part.startswith("--") for part in parts) else [*parts, "BEGIN END;"]
    return f"{opening}\n{indent(joined(body), '  ')}"


def subquery(query: str) -> str:
    return f"({' '.join(query.split())})" if len(query) < 80 and "'" not in query else nested("(", [query]) + "\n)"


def ignoring_errors(parts: Sequence[str], handler: Sequence[str] = ()) -> str:
    on_error = nested("BEGIN", handler) + "\nEND;" if handler else "BEGIN END;"
    return nested("BEGIN", [f"DECLARE EXIT HANDLER FOR SQLEXCEPTION {on_error}", *parts]) + "\nEND;"
