"""The lines that name each column of a `reads` or `writes` edge."""

from collections.abc import Mapping, Sequence

from odigraph import ids
from odigraph.model import AccessEdge, Edge, StatementEdge


def packed_lines(columns: Sequence[str], lines: Mapping[str, Sequence[int]]) -> str:
    """An edge's `column_lines`, such as `4 3,7 -`: each column's lines in turn, with a dash where none names it."""
    return " ".join([_listed(lines.get(each)) for each in columns]) if lines else ""


def _listed(lines: Sequence[int] | None) -> str:
    return "-" if not lines else str(lines[0]) if len(lines) == 1 else ",".join(map(str, sorted(lines)))


def cited_lines(edge: Edge, subject: str) -> Sequence[int | None]:
    """The lines that name a column, given by its id. For a dataset, or where no line does, the edge's own line."""
    if isinstance(edge, AccessEdge) and ids.is_column(subject) and (own := lines_naming(edge, ids.parts(subject)[-1])):
        return own
    return [edge.line if isinstance(edge, StatementEdge) else None]


def lines_naming(edge: AccessEdge, column: str) -> list[int]:
    """The list is empty where only a star stands for the column, and in a graph of an earlier release."""
    pairs, wanted = zip(edge.columns, (edge.column_lines or "").split(), strict=False), column.upper()
    return [int(line) for name, lines in pairs if name.upper() == wanted and lines != "-" for line in lines.split(",")]
