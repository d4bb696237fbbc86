"""Compares all that the two sides do to one table."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from odigraph.comparison.logic import Aspect, LogicFinding
from odigraph_loaders.sql.equivalence.alignment import aligned
from odigraph_loaders.sql.equivalence.blocks import Action, Write
from odigraph_loaders.sql.equivalence.changes import empties
from odigraph_loaders.sql.equivalence.codebase import Codebase
from odigraph_loaders.sql.equivalence.differences import DIFFERENT, REVIEW, WriteComparison
from odigraph_loaders.sql.equivalence.outlines import outline_differences
from odigraph_loaders.sql.equivalence.scripts import ScriptStatement
from odigraph_loaders.sql.equivalence.terms import UnreadableError
from odigraph_loaders.sql.equivalence.writes import TableLoad

MAX_WRITES = 40
"""Into one table. Each may have to be compared with each."""


@dataclass(slots=True)
class TableComparison:
    findings: list[LogicFinding] = field(default_factory=list)
    """None means that the two were shown equal."""
    assumptions: set[str] = field(default_factory=set)
    bypassed: set[str] = field(default_factory=set)
    """ODI's tables on the way that the other side does without."""


def compare_table(
    odi: Codebase,
    new: Codebase,
    table: str,
    is_ignored: Callable[[str], bool] = lambda column: False,
    without: Collection[str] = (),
) -> TableComparison:
    """`without` names the values of ODI's code to take as NULL."""
    return _Comparer(odi, new, table, is_ignored, without, (table,)).result


class _Comparer:
    def __init__(
        self,
        odi: Codebase,
        new: Codebase,
        table: str,
        is_ignored: Callable[[str], bool],
        without: Collection[str],
        compared: tuple[str, ...],
    ) -> None:
        self._odi_code, self._new_code, self._table, self._compared = odi, new, table, compared
        self.result = TableComparison()
        self._new, self._odi = TableLoad(new, table), TableLoad(odi, table, without=without)
        while staging := self._skipped_staging() - self.result.bypassed:
            self.result.bypassed |= staging
            self._odi = TableLoad(odi, table, self.result.bypassed, without)
        for write in (*self._odi.writes, *self._new.writes):
            write.values = {name: term for name, term in write.values.items() if not is_ignored(name)}
        try:
            self.result.findings = list(dict.fromkeys(self._findings()))
        except (UnreadableError, RecursionError):
            self.result.findings = [self._whole("Its formulas are too large to compare.")]

    def _skipped_staging(self) -> set[str]:
        """Returns ODI's inputs that the new code neither loads nor reads, where it reads what they are loaded from."""
        odi, new = self._odi.tables, self._new.tables
        unused = (odi - new - self._new_code.written) & self._odi_code.written
        return {table for table in unused if self._odi_code.upstream(table) & (new - odi)}

    def _findings(self) -> Iterator[LogicFinding]:
        odi, new = self._odi, self._new
        for reason, statement in new.doubts.items():
            if reason not in odi.doubts or statement.fails:
                yield LogicFinding(REVIEW, Aspect.CODE, reason, "", statement.text, place=statement.place)
        for reason, statement in odi.doubts.items():
            if reason not in new.doubts:
                yield LogicFinding(REVIEW, Aspect.CODE, f"In ODI: {reason}", statement.text)
        yield from self._changed_sources()
        if odi.problems or new.problems or max(len(odi.writes), len(new.writes)) > MAX_WRITES:
            if _wording(self._odi_code, self._table) != _wording(self._new_code, self._table):
                reasons = [*(why for why, _ in new.problems), *(f"In ODI: {why}" for why, _ in odi.problems)]
                yield self._whole(next(iter(reasons), f"It has more than {MAX_WRITES} writes."))
            return
        found = [*self._modes(), *self._writes()]
        if doubt := self._doubtful_source():
            found = [each._replace(status=REVIEW) if each.aspect is not Aspect.LOAD_MODE else each for each in found]
            found = [each._replace(reason=doubt) if each.aspect is Aspect.SOURCE else each for each in found]
        yield from found
        for layer in sorted((odi.closed_layers & new.closed_layers).difference(self._compared)):
            inner = _Comparer(self._odi_code, self._new_code, layer, lambda _: False, (), (*self._compared, layer))
            for each in inner.result.findings:
                yield each._replace(status=REVIEW, reason=f"In the layer {layer}: {each.reason}")

    def _changed_sources(self) -> Iterator[LogicFinding]:
        """The new code may have to bring ODI's sources in, but a DELETE from one is a filter that ODI lacks."""
        for table in sorted((self._new.tables & self._odi.tables) - self._odi_code.written):
            for each in self._new_code.statements.get(table, ()):
                if isinstance(each.tree, exp.Update | exp.Delete) and not empties(each.tree):
                    reason = f"The new code changes the rows of {table}, which ODI only reads."
                    yield LogicFinding(REVIEW, Aspect.SOURCE, reason, "", each.text, place=each.place)

    def _doubtful_source(self) -> str | None:
        """Returns why a table that only one side reads may hold the same rows as those of the other."""
        odi, new = self._odi.tables - self._new.tables, self._new.tables - self._odi.tables
        if closed := sorted((odi & self._odi.closed_layers) | (new & self._new.closed_layers)):
            return f"The layer {closed[0]} is not simply the rows of a query, so it was not followed."
        if unknown := sorted(new - self._new_code.catalog.tables.keys()):
            return f"No rule maps {unknown[0]} to a table of ODI's, and none of the SQL loads it."
        if any(table not in self._odi_code.catalog.tables for table in odi):
            return "ODI reads a file, and the new code does not read it in the same way."
        for code in (self._odi_code, self._new_code):
            if any(code.upstream(table) & others for own, others in ((odi, new), (new, odi)) for table in own):
                return "One side reads a table, and the other what that table is loaded from."
        return None

    def _modes(self) -> Iterator[LogicFinding]:
        odi, new = _mode(self._odi), _mode(self._new)
        place = next((each.place for each in (*self._new.clears, *self._new.statements)), "")
        if odi != new:
            # Deleting the old rows and inserting the new ones may do what a merge does, and so may a rebuild.
            is_rebuilt = any(side.clears and self._table in side.tables for side in (self._odi, self._new))
            is_alike = "append" not in (odi, new) and ("delete" in odi + new or is_rebuilt)
            status = REVIEW if is_alike else DIFFERENT
            yield LogicFinding(status, Aspect.LOAD_MODE, "The table is loaded in another mode.", odi, new, place=place)
        elif {each.control for each in self._odi.clears} != {each.control for each in self._new.clears}:
            texts = (_texts(side.clears) for side in (self._odi, self._new))
            reason = "The table is emptied under other conditions."
            yield LogicFinding(REVIEW, Aspect.LOAD_MODE, reason, *texts)._replace(place=place)

    def _writes(self) -> Iterator[LogicFinding]:
        odi, new = list(self._odi.writes), list(self._new.writes)
        is_split_alike = Counter(each.action for each in odi) == Counter(each.action for each in new)
        if is_split_alike:
            pairs = [(one, other, self._pair(one, other)) for one in odi for other in new if one.action is other.action]
            compared = [(one, other, *pair) for one, other, pair in pairs if pair]
            for one, other, findings, assumptions in sorted(compared, key=lambda each: len(each[2])):
                if one in odi and other in new:
                    odi.remove(one)
                    new.remove(other)
                    self.result.assumptions |= assumptions
                    yield from findings
        if odi or new:
            shown = list(outline_differences(self._odi.writes, self._new.writes, self._table))
            place = new[0].place if new else self._new.statements[0].place
            yield from (each._replace(place=place) for each in shown)
            if not shown and (_mode(self._odi) == _mode(self._new)):
                yield self._whole("It is built from other statements, joins or subqueries than ODI's.")

    def _pair(self, odi: Write, new: Write) -> tuple[list[LogicFinding], set[str]] | None:
        if (renamed := aligned(odi, new)) is None:
            return None
        comparison = WriteComparison(odi, renamed, self._odi_code.schema(self._table))
        return comparison.findings(), comparison.assumptions

    def _whole(self, reason: str) -> LogicFinding:
        new = [statement for _, statement in self._new.problems] or self._new.statements
        texts = _texts(self._odi.statements), _texts(self._new.statements)
        return LogicFinding(REVIEW, Aspect.CODE, reason, *texts, place=new[0].place if new else "")


def _mode(load: TableLoad) -> str:
    actions = {write.action for write in load.writes}
    if load.clears:
        return "replace" if actions else "empty the table"
    if actions <= {Action.INSERT}:
        return "insert new rows" if load.table in load.tables else "append"
    return " and ".join(sorted(actions)).replace("insert and update", "merge")


def _texts(statements: Sequence[ScriptStatement]) -> str:
    return ";\n".join(each.text for each in statements)


def _wording(code: Codebase, table: str) -> list[tuple[object, ...]]:
    """Code with the same words does the same, whether or not it is understood."""
    statements = [each for name in (table, *sorted(code.layers(table))) for each in code.statements.get(name, ())]
    return [(each.words, each.control, each.catalog, each.schema) for each in statements]
