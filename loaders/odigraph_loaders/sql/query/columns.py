"""Decides what a name in an expression stands for."""

import re

from odigraph.gap_reasons import Reason
from odigraph.model import Subtype
from odigraph_loaders.sql.host import Host, Path
from odigraph_loaders.sql.query.functions import is_pseudo_column, is_session_value
from odigraph_loaders.sql.query.ledger import StatementLedger
from odigraph_loaders.sql.query.relations import Lineage, RowSet, TableRead, UnknownColumns, carry, in_order, merged
from odigraph_loaders.sql.query.scope import QueryScope, RangeVariable
from odigraph_loaders.sql.syntax.cursor import find
from odigraph_loaders.sql.syntax.source import leaves, object_name
from odigraph_loaders.sql.syntax.tokens import word, word_at
from odigraph_loaders.trace import MARKER

_RESERVED = frozenset({"LEVEL", "ROWNUM", "ROWID", "SYSDATE", "UID", "USER"})
"""Without quotes these are never columns in Oracle, even of a table that has one by that name."""
_SIGILS = (":", "@", "#", "&")
_XML_METHODS = ("VALUE", "QUERY", "EXIST", "NODES")


class ColumnResolver:
    """Resolves a name to a column in scope, a variable, a bind or a call, or else records a gap."""

    def __init__(self, ledger: StatementLedger, host: Host) -> None:
        self._ledger, self._host = ledger, host
        self._source, self._dialect = ledger.source, ledger.source.dialect
        self.range_names: set[str] = set()
        """Every alias and table name in the statement so far, in or out of scope."""
        self._qualified: set[tuple[str, str]] | None = None

    def resolve(self, path: Path, scope: QueryScope, offset: int) -> Lineage:
        if self._source.has_markers and self._source.markers(".".join(path)):
            return self._pasted(path, offset)
        if path[0][:1] in _SIGILS and not (len(path) > 1 and scope.range(path[:-1])):
            return self._bind(path)
        if len(path) == 1:
            return self._unqualified(path[0], scope, offset)
        found = self.qualified(path, scope, offset)
        return self._dotted(path, scope, offset) if found is None else found

    def qualified(self, path: Path, scope: QueryScope, offset: int) -> Lineage | None:
        """Returns a column after the name of its table. What follows it is an attribute of that column."""
        named = scope.named.get(self._dialect.key(path[0]), ())
        if len(path) == 2 and len(named) == 1 and (found := named[0].relation.find(path[1])) is not None:
            scope.touched.append(named[0])  # By far the most common case
            return found
        for length in range(min(len(path) - 1, 4), 0, -1):
            member = scope.range(path[:length], path[length])
            if member:
                is_absent = not (member.relation.unknowns or member.relation.has(path[length]))
                if is_absent and not self._is_pseudo(path[length], offset) and self._host.variable(path):
                    return self.variable(path)  # A record that is called as the table is
                scope.touched.append(member)
                lineage = self.of(member.relation, path[length], offset)
                if lineage is None:
                    return self._missing(path, [member], offset)
                return lineage if length == len(path) - 1 else carry(lineage, Subtype.TRANSFORMATION, {})
        return None

    def receiver(self, path: Path, scope: QueryScope) -> Lineage | None:
        """Returns the column whose method the path names."""
        if len(path) > 2:
            return self.qualified(path[:-1], scope, 0)
        if self._dialect.name != "tsql" or path[0][:1] in _SIGILS:
            return None
        is_column = any(member.relation.has(path[0]) for level in scope.outwards() for member in level.ranges)
        return self._unqualified(path[0], scope, 0) if is_column or path[1].upper() in _XML_METHODS else None

    def of(self, relation: RowSet, name: str, offset: int) -> Lineage | None:
        """Returns a column that the SQL says the relation has."""
        found = relation.find(name)
        if found is not None:
            return found
        if self._is_pseudo(name, offset) and not is_session_value(name):
            return {}
        if isinstance(relation, TableRead):
            return relation.assume(name)
        return self._guess(name, relation.unknowns, offset, certain=True) if relation.unknowns else None

    def variable(self, path: Path) -> Lineage | None:
        value = self._host.variable(path)
        return None if value is None else self._ledger.notes.variable(value)

    def sequence(self, path: Path) -> None:
        if not self._ledger.is_pasted(".".join(path)):
            objects = self._ledger.objects
            node = objects.names.sequence(objects.qualified(object_name(path)))
            if node:
                self._ledger.uses.add(node)

    def _unqualified(self, name: str, scope: QueryScope, offset: int) -> Lineage:
        if name in _RESERVED and self._dialect.name == "oracle" and self._is_pseudo(name, offset):
            return {}
        if len(scope.ranges) == 1 and (found := scope.ranges[0].relation.find(name)) is not None:
            scope.touched.append(scope.ranges[0])
            return found
        key = self._dialect.key(name)
        candidates: list[tuple[RangeVariable, UnknownColumns]] = []
        certain = True
        level: QueryScope | None = scope
        while level:
            if candidates:
                certain = certain and not any(m.relation.unknowns or m.relation.has(name) for m in level.ranges)
            elif key in level.joined:
                return level.joined[key]
            elif owners := [(m, found) for m in level.ranges if (found := m.relation.find(name)) is not None]:
                if len(owners) > 1:
                    owners = [owner for owner in owners if name in owner[0].relation.names()] or owners
                if len(owners) > 1:
                    return self._ambiguous(name, [found for _, found in owners], offset)
                scope.touched.append(owners[0][0])
                return owners[0][1]
            elif key in level.aliases:
                return level.aliases[key]
            else:
                candidates = [(member, unknown) for member in level.ranges for unknown in member.relation.unknowns]
            level = level.parent
        if self._is_pseudo(name, offset):
            return {}
        seen = [pair for pair in candidates if _shows(*pair, name) or self._is_qualified(pair[0], name)]
        if (variable := self.variable((name,))) is not None:
            # In Oracle a column hides a variable, so it wins wherever the SQL shows that there is one.
            is_column = self._dialect.name == "oracle" and candidates and (seen or self._is_fetched(name, offset))
            if not is_column:
                return variable
        whole = scope.range((name,))
        if whole and (whole.is_function or (self._dialect.name == "postgres" and not candidates)):
            return merged(entry.lineage for entry in whole.relation.entries())
        if variable is None and (result := self._call((name,), offset)) is not None:
            return result
        if not candidates:
            free = self._host.free((name,))
            return in_order(free.origins) if free else self._missing((name,), scope.ranges, offset)
        candidates = seen if len(seen) == 1 else candidates
        scope.touched.append(candidates[0][0])
        return self._guess(name, [unknown for _, unknown in candidates], offset, certain=certain)

    def _is_qualified(self, member: RangeVariable, name: str) -> bool:
        """Returns whether the statement has `member.name` anywhere, as in `SELECT k FROM a, b GROUP BY a.k`."""
        if self._qualified is None:
            tokens, spelled, key = list(leaves(self._source.items)), self._source.spelled, self._dialect.key
            dots = (at for at in range(1, len(tokens) - 1) if word(tokens[at]) == ".")
            self._qualified = {(key(spelled(tokens[at - 1])), key(spelled(tokens[at + 1]))) for at in dots}
        return (self._dialect.key(member.name or ""), self._dialect.key(name)) in self._qualified

    def _is_fetched(self, name: str, offset: int) -> bool:
        """In `SELECT SUM(x) INTO x FROM t` the first x is a column: the variable is what the query is to fill."""
        items = self._source.items
        into = find(items, ("INTO",)) if word_at(items, 0) == "SELECT" else len(items)
        if into == len(items) or offset > items[into].start:
            return False
        if name not in map(word, items[into : find(items, ("FROM",), into)]):
            return False
        sole = re.compile(
            rf"(?:(?:select|distinct|,)\s*{re.escape(name)}\s*(?:,|into\b)|\(\s*{re.escape(name)}\s*\))", re.I
        )
        return self._host.is_unset((name,)) or bool(sole.search(self._source.text, 0, items[into].end + 1))

    def _guess(self, name: str, unknowns: list[UnknownColumns], offset: int, *, certain: bool) -> Lineage:
        """Returns a column of the one relation whose columns are unknown. With several, it is ambiguous."""
        seen = [unknown for unknown in unknowns if unknown.table and unknown.table.has(name)]
        unknown, *others = seen if len(seen) == 1 else unknowns
        if any(other.table is not unknown.table or other.lineage != unknown.lineage for other in others):
            return self._ambiguous(name, [each.tables() for each in unknowns], offset)
        if unknown.is_vague:
            detail = f"The columns behind a star are not known, so {name} cannot be matched by position."
            self._gap(Reason.UNKNOWN_COLUMNS, detail, unknown.lineage, offset)
        return (unknown.table.assume(name, certain=certain) if unknown.table else {}) | unknown.lineage

    def _dotted(self, path: Path, scope: QueryScope, offset: int) -> Lineage:
        if path[-1].upper() in ("NEXTVAL", "CURRVAL"):
            self.sequence(path[:-1])
            return {}
        if (variable := self.variable(path)) is not None:
            return variable
        if (result := self._call(path, offset)) is not None:
            return result
        if free := self._host.free(path):
            return in_order(free.origins)
        ranges = [member for level in scope.outwards() for member in level.ranges]
        has_structs = self._dialect.name in ("hive", "spark") and any(member.relation.unknowns for member in ranges)
        if has_structs or any(member.relation.has(path[0]) for member in ranges):
            return carry(self._unqualified(path[0], scope, offset), Subtype.TRANSFORMATION, {})
        if self._dialect.name == "oracle" and path[-2] not in self.range_names:
            # A package's constant, or its function without arguments. The host reports it if its body is absent.
            self._host.call(path, (), self._source.line_at(offset))
            return {}
        return self._missing(path, [], offset)

    def _bind(self, path: Path) -> Lineage:
        if (variable := self.variable(path)) is not None:
            return variable
        inputs, name = self._source.inputs, ".".join(path)[1:]
        found = inputs.get(name) or next((value for key, value in inputs.items() if key.upper() == name.upper()), None)
        return in_order(found.origins) if found else {}

    def _pasted(self, path: Path, offset: int) -> Lineage:
        text = ".".join(path)
        if MARKER.sub("", text).strip("0123456789.:"):
            self._ledger.is_pasted(text, self._source.line_at(offset))
            return {}
        return merged(in_order(self._source.inputs[key].origins) for key in self._source.markers(text))

    def _call(self, path: Path, offset: int) -> Lineage | None:
        value = self._host.call(path, None, self._source.line_at(offset))
        return None if value is None else self._ledger.notes.variable(value)

    def _is_pseudo(self, name: str, offset: int) -> bool:
        if is_pseudo_column(name, self._dialect):
            return not (offset and self._source.text[offset] in '"[`')
        return name.upper() in self._source.lowering.generated

    def _ambiguous(self, name: str, candidates: list[Lineage], offset: int) -> Lineage:
        tables: Lineage = {origin._replace(column=None): None for lineage in candidates for origin in lineage}
        listed = ", ".join(dict.fromkeys(str(origin.table) for origin in tables))
        self._gap(
            Reason.AMBIGUOUS_COLUMN, f"{name} could belong to any of {listed or 'several tables'}.", tables, offset
        )
        return tables

    def _missing(self, path: Path, ranges: list[RangeVariable], offset: int) -> Lineage:
        tables = merged(member.relation.whole() for member in ranges if isinstance(member.relation, TableRead))
        self._gap(Reason.UNRESOLVED_COLUMN, f"{'.'.join(path)} is no known column or variable.", tables, offset)
        return tables

    def _gap(self, reason: Reason, detail: str, lineage: Lineage, offset: int) -> None:
        self._ledger.gap(reason, detail, self._source.line_at(offset), (origin.table for origin in lineage))


def _shows(member: RangeVariable, unknown: UnknownColumns, name: str) -> bool:
    """Returns whether there is a sign that the name is one of the unknown columns."""
    return unknown.table.has(name) if unknown.table else member.is_function and name == "COLUMN_VALUE"
