"""What a join or a lookup is set to do, and the FROM clause of several tables with their joins.

No public export has an outer join or a lookup with other than its default rules, so settings are recognised by a word.
"""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from odigraph_loaders.sources.mappings.diagram import ComponentRole, ConnectorPoint, DiagramComponent
from odigraph_loaders.sources.mappings.logic.blocks import CLAUSE, SelectBlock, clause

_TYPES = ("natural", "cross", "full", "left", "right")
_ORACLE_OUTER = re.compile(r"\(\s*\+\s*\)")


def setting(owner: DiagramComponent | ConnectorPoint, *words: str) -> str:
    """Returns the value of the first property whose name has one of the words."""
    values = (value for name, value in owner.settings.items() if any(word in name for word in words))
    return next(values, "").strip()


def join_type(component: DiagramComponent) -> str:
    """A lookup keeps the rows that match nothing, unless it is set to return no row for them."""
    written = component.settings.get("JOIN_TYPE", "").lower()
    if component.role is ComponentRole.LOOKUP:
        return "inner" if "inner" in written or "NO_ROW" in _word(setting(component, "NO_MATCH")) else "left"
    return next((each for each in _TYPES if each in written), "inner")


def sides(component: DiagramComponent) -> tuple[list[ConnectorPoint], list[ConnectorPoint]]:
    """Returns the outputs that reach a join from the left and from the right, or a lookup's driver and its table."""
    inputs = component.inputs
    roles = {point: f"{point.settings.get('JOIN_INPUT_ROLE', '')} {point.name}".upper() for point in inputs}
    right = [point for point in inputs if roles[point].startswith(("RIGHT", "LOOKUP", " LOOKUP"))] or inputs[1:]
    left = [point for point in inputs if point not in right]
    return [up for point in left for up in point.upstream], [up for point in right for up in point.upstream]


class LookupChoice(NamedTuple):
    """Which one of several matching rows a lookup takes."""

    position: int
    is_reversed: bool
    order: str


def choice_of(lookup: DiagramComponent) -> LookupChoice | None:
    """Returns None where the lookup takes all rows, or fails on a second one."""
    rule, order = _word(setting(lookup, "MULTIPLE_MATCH")), setting(lookup, "ORDERBY", "ROWS_ORDER")
    if not any(word in rule for word in ("FIRST", "LAST", "NTH", "ANY")):
        return None
    position = setting(lookup, "NTH") if "NTH" in rule else ""
    return LookupChoice(int(position) if position.isdecimal() else 1, "LAST" in rule, order)


def defaults_of(lookup: DiagramComponent, names: Set[str]) -> dict[str, str]:
    """Returns each attribute's value where no row matches. ODI lists them as in ` ID -1 NAME 'None'`."""
    text = lookup.settings.get("$LAD$", "")
    pieces = re.split(
        rf" ({'|'.join(map(re.escape, sorted(names))) or '(?!)'})(?= |$)(?=[^']*+(?:'[^']*+'[^']*+)*+$)", text
    )
    return {name: value.strip() for name, value in zip(pieces[1::2], pieces[2::2], strict=True) if value.strip()}


def lookup_note(lookup: DiagramComponent) -> str:
    if choice := choice_of(lookup):
        row = "the last" if choice.is_reversed else "the first" if choice.position == 1 else f"row {choice.position}"
        return f"Of several matches it takes {row}" + (f", by {choice.order}" if choice.order else "")
    return "It fails if several rows match" if "ERROR" in _word(setting(lookup, "MULTIPLE_MATCH")) else ""


def _word(value: str) -> str:
    return "_".join(value.upper().split())


class Join(NamedTuple):
    condition: str
    blocks: Set[SelectBlock]
    """Those that the condition names."""
    optional: SelectBlock | None = None
    """The side that an outer join fills with nulls."""
    is_full: bool = False


def from_clause(blocks: Sequence[SelectBlock], joins: Sequence[Join], filters: Sequence[str] = ()) -> tuple[str, bool]:
    """Returns the FROM and WHERE clauses, and whether some order of the outer joins honours them all."""
    if any(_ORACLE_OUTER.search(text) for text in (*filters, *(join.condition for join in joins))):
        # Oracle refuses `a.id = b.id(+)` in an ON.
        tables = f"{CLAUSE}FROM {', '.join(block.source for block in blocks)}"
        conditions = [*(join.condition for join in joins), *filters]
        return tables + clause("WHERE", conditions), not any(join.optional for join in joins)
    waiting, pending, placed = list(blocks), list(joins), set[SelectBlock]()
    text, late, is_honoured = "", [], True
    while waiting:
        ready = [block for block in waiting if all(_is_ready(join, block, placed) for join in pending)]
        is_honoured &= bool(ready)
        linked = (each for each in ready if any(each in j.blocks and j.blocks <= placed | {each} for j in pending))
        block = next(linked, (ready or waiting)[0]) if placed else (ready or waiting)[0]
        waiting.remove(block)
        is_first = not placed
        placed.add(block)
        due = (
            [] if is_first else [join for join in pending if join.blocks <= placed and join.optional in (None, *placed)]
        )
        pending = [join for join in pending if join not in due]
        outer = [join for join in due if join.optional]
        if outer:
            keyword = "FULL JOIN" if any(join.is_full for join in outer) else "LEFT JOIN"
            late += [join.condition for join in due if not join.optional]
        else:
            keyword = "FROM" if is_first else "JOIN" if due else "CROSS JOIN"
        text += f"{CLAUSE}{keyword} {block.source}" + clause("  ON", [join.condition for join in outer or due])
    return text + clause("WHERE", [*late, *(join.condition for join in pending), *filters]), is_honoured


def _is_ready(join: Join, block: SelectBlock, placed: Set[SelectBlock]) -> bool:
    """The optional side of an outer join comes after all that it is joined to."""
    return join.optional is not block or (bool(placed) and join.blocks <= placed | {block})
