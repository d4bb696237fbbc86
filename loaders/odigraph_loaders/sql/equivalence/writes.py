"""All that one side does to one table, with its views and layers written out."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from sqlglot import exp

from odigraph.iterables import grouped
from odigraph_loaders.sql.equivalence.blocks import Action, BlockSource, Write
from odigraph_loaders.sql.equivalence.changes import ChangeReader, empties, only_defines, only_inserts
from odigraph_loaders.sql.equivalence.codebase import Codebase
from odigraph_loaders.sql.equivalence.expressions import TermRows
from odigraph_loaders.sql.equivalence.facts import without_null_handling
from odigraph_loaders.sql.equivalence.flattening import flattened
from odigraph_loaders.sql.equivalence.functions import EXACT_SCALE, SEQUENCE_TABLE, cast, stored, type_of
from odigraph_loaders.sql.equivalence.queries import QueryReader, union_all
from odigraph_loaders.sql.equivalence.rewrites import make
from odigraph_loaders.sql.equivalence.scripts import CALL_MARK, ScriptStatement, name_parts
from odigraph_loaders.sql.equivalence.terms import GENERATED, NULL, Term, TermType, UnreadableError, literal, names_of

MAX_TABLE_READS = 300
"""This limits one table's load, once each use of a view or a CTE is written out."""


class TableLoad:
    """`bypassed` are ODI's tables to write out like layers, and `without` the names of values to take as NULL."""

    def __init__(
        self, code: Codebase, table: str, bypassed: Collection[str] = (), without: Collection[str] = ()
    ) -> None:
        self._code, self.table, self._bypassed, self._without = code, table, bypassed, without
        self._reads, self._opened, self._control = 0, [table], list[str]()
        own = code.statements.get(table, [])
        self.statements = [each for each in own if not only_defines(each.tree)]
        scripts = {each.path for each in self.statements}
        self.clears = [each for each in own if empties(each.tree) and each.path in scripts]
        self.writes: list[Write] = []
        self.problems: list[tuple[str, ScriptStatement]] = []
        """Why a statement has no normal form."""
        self.doubts: dict[str, ScriptStatement] = {}
        """Why the normal forms may not tell all."""
        self.closed_layers: set[str] = set()
        """These layers are not just the rows of queries, and so were left as tables."""
        for statements in grouped(self.statements, lambda each: each.path).values():
            self._read_script(statements)

    @property
    def tables(self) -> set[str]:
        return {each.table for write in self.writes for each in write.block.every_source() if each.table}

    def _read_script(self, statements: Sequence[ScriptStatement]) -> None:
        earlier: list[tuple[int, Write]] = []
        if failure := self._code.failing.get(statements[0].path):
            self.doubts["Its script fails on purpose."] = failure
        for statement in statements:
            self._control = list(statement.control)
            try:
                writes = [part for write in self._writes(self.table, statement, statement) for part in flattened(write)]
                for write in writes:
                    self._finish(write, statement, earlier)
            except UnreadableError as error:
                self.problems.append((str(error), statement))
            # Invalid SQL that still parses ends in these: lists of unequal length, or a position past the end.
            except (ValueError, LookupError, AttributeError, RecursionError):
                self.problems.append(("It is not valid SQL, or is nested too deeply.", statement))
            else:
                earlier += [(statement.number, write) for write in writes]
        self.writes += [write for _, write in earlier]

    def _finish(self, write: Write, statement: ScriptStatement, earlier: Sequence[tuple[int, Write]]) -> None:
        without_null_handling(write)
        types = self._code.schema(self.table).columns
        write.values = {name: stored(term, types.get(name, TermType())) for name, term in write.values.items()}
        declared = self._code.declared(self.table).items()
        for name, column in declared:
            if _is_cut(write.values.get(name, NULL), types[name], column.args["kind"]):
                reason = f"Its column {name} is created as {column.args['kind']}, which keeps less than ODI's."
                self.doubts[reason] = statement
        if write.action is Action.INSERT:
            numbered = (name for name, column in declared if column.find(exp.GeneratedAsIdentityColumnConstraint))
            filled = {name: term for name, term in write.values.items() if term != NULL}
            write.values = dict.fromkeys(numbered, GENERATED) | filled
        write.place, write.text = statement.place, statement.text
        write.timing = self._timing(write, statement, earlier)

    def _timing(self, write: Write, own: ScriptStatement, earlier: Sequence[tuple[int, Write]]) -> tuple[object, ...]:
        """Returns which of the script's other changes a statement sees, and which undo it."""
        reads = [(each.table, each.read_at) for each in write.block.every_source() if each.read_at is not None]
        touched = {name.rpartition(".")[2] for name in names_of(write.terms()) if name.startswith(f"{self.table}.")}
        touched |= write.values.keys() if write.action is Action.UPDATE else set()
        last_read = max((at for table, at in reads if table == self.table), default=-1)
        seen = sorted(
            other.action
            for at, other in earlier
            if at < last_read and (other.action is not Action.UPDATE or not touched.isdisjoint(other.values))
        )

        def changes(table: str) -> list[ScriptStatement]:
            return [each for each in self._code.statements.get(table, ()) if each.path == own.path]

        later = [(table, each) for table, at in reads for each in changes(table) if each.number > at]
        missed = {table for table, each in later if table != self.table or each.number < own.number}
        missed |= {self.table} if last_read >= 0 and empties(own.tree) else set()
        undone = [each for each in changes(self.table) if each.number > own.number]
        is_undone = any(empties(each.tree) or isinstance(each.tree, exp.Delete) for each in undone)
        is_undone &= write.action is not Action.DELETE
        return seen, sorted(missed), is_undone, list(dict.fromkeys(self._control))

    def _writes(self, table: str, statement: ScriptStatement, user: ScriptStatement | None) -> Iterator[Write]:
        """`user` is the statement of the load's own script that runs it, if there is one."""
        if statement.tree is None:
            raise UnreadableError("It is not SQL that can be read, or a kind of statement that is not compared.")
        reader = QueryReader(partial(self._rows, statement, user), statement.variables, self._without)
        columns = list(self._code.schema(table, statement).columns)
        return ChangeReader(reader, lambda: self._source(table, statement, user), columns).writes(statement.tree)

    def _source(self, table: str, statement: ScriptStatement, user: ScriptStatement | None) -> BlockSource:
        return BlockSource(
            table=table, schema=self._code.schema(table, statement), read_at=user.number if user else None
        )

    def _rows(
        self, statement: ScriptStatement, user: ScriptStatement | None, node: exp.Table
    ) -> TermRows | BlockSource:
        self._reads += 1
        if self._reads > MAX_TABLE_READS:
            raise UnreadableError(f"It reads tables more than {MAX_TABLE_READS} times once its layers are written out.")
        if not (parts := name_parts(node)):
            return BlockSource(table=node.this.sql("databricks").replace(CALL_MARK, ""))
        code = self._code
        table = code.resolved(parts, statement)
        if (created := code.definition(table, statement)) and (options := created.find(exp.OptionsProperty)):
            # A file is only the same source if it is read in the same way.
            settings = sorted(each.sql("databricks") for each in options.expressions)
            layout = [*map(str, created.find_all(exp.FileFormatProperty)), *settings, *code.declared(table, statement)]
            return BlockSource(table=f"file({', '.join(layout)})", schema=code.schema(table, statement))
        is_layer = table in code.written and (table in self._bypassed or table not in code.catalog.tables)
        is_layer = is_layer and table != self.table and not SEQUENCE_TABLE.match(table)
        if is_layer and (rows := self._layer(table, statement, user)):
            return rows
        self.closed_layers |= {table} if is_layer else set()
        return self._source(table, statement, user)

    def _layer(self, table: str, reader: ScriptStatement, user: ScriptStatement | None) -> TermRows | None:
        every = self._code.statements[table]
        before = [each for each in every if each.path == reader.path and each.number < reader.number]
        cleared = [at for at, each in enumerate(before) if empties(each.tree)]
        own = (
            before[cleared[-1] :] if cleared else [each for each in every if each in before or each.path != reader.path]
        )
        fills = [each for each in own if not only_defines(each.tree)]
        if table in self._opened or not all(only_inserts(each.tree) for each in fills):
            return None
        if not any(empties(each.tree) for each in own if each.path in {fill.path for fill in fills}):
            self.doubts[f"It reads {table}, which keeps the rows of earlier runs."] = reader
        elif len({each.path for each in fills}) > 1 or any(empties(each.tree) for each in fills[1:]):
            return None
        self._opened.append(table)
        try:
            branches = [each for fill in fills for each in self._layer_rows(table, fill, reader, user)]
        finally:
            self._opened.pop()
        is_regular = len({tuple(name for name, _ in each.columns) for each in branches}) == 1
        return union_all(branches) if is_regular else None

    def _layer_rows(
        self, table: str, fill: ScriptStatement, reader: ScriptStatement, user: ScriptStatement | None
    ) -> Iterator[TermRows]:
        is_view = isinstance(fill.tree, exp.Create) and fill.tree.kind == "VIEW"
        runner = user if is_view else fill if user and fill.path == user.path else None
        self._control += fill.control
        declared, known = self._code.declared(table, reader), self._code.catalog.tables.get(table)
        for write in self._writes(table, fill, runner):
            values = write.values
            if declared and not isinstance(fill.tree, exp.Create):
                values = {name: cast(values.get(name, NULL), each.args["kind"]) for name, each in declared.items()}
            elif known:
                values = {name: _as_stored(values.get(name, NULL), type_) for name, type_ in known.columns.items()}
            yield TermRows(write.block, list(values.items()))


def _as_stored(term: Term, column: TermType) -> Term:
    value = make(column.kind, term) if column.kind else term
    return make("round", value, literal(column.scale)) if column.scale not in (None, EXACT_SCALE) else value


def _is_cut(value: Term, column: TermType, declared: exp.DataType) -> bool:
    """A DATE drops the time of day, and an INT the cents. A plain NUMBER does not say that it has decimals."""
    if declared.is_type("date"):
        return column.kind == "time" and cast(value, declared) != value
    scale = 0 if declared.is_type(*exp.DataType.INTEGER_TYPES) else type_of(declared).scale
    if scale is None or column.scale is None or not scale < column.scale < EXACT_SCALE:
        return False
    return make("round", value, literal(scale)) != value
