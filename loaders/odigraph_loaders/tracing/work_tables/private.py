"""Which tables are private to a run, and which of their contents each command sees."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from odigraph.model import Operation
from odigraph.walks import reached
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.trace import Access, Call, Table, Trace, dataset_id

MayUse = Callable[[str, Table], bool]
"""Whether a job that the run calls may work on the table."""


class RunCommand(NamedTuple):
    """One command of a run."""

    trace: Trace
    places: tuple[SchemaBinding, ...]
    unit: str | None = None
    """The step whose tasks share their work tables."""
    variant: int = 0
    """Tells apart the passes through one unit with different variable values."""
    on_failure: bool = False


class WorkTableContent(NamedTuple):
    """What a private table holds within one pass through a unit, from one emptying to the next."""

    table: str
    unit: str | None
    variant: int
    generation: int


def is_error_table(table: Table, places: Sequence[SchemaBinding], catalog: Catalog) -> bool:
    name = table.name.upper()
    if name.startswith("E$_") or name == "SNP_CHECK_TAB":
        return True
    return name.startswith(_prefixes(table, places, "ERR_PRF")) and not catalog.described(table)


def _prefixes(table: Table, places: Sequence[SchemaBinding], token: str) -> tuple[str, ...]:
    return tuple(place.prefixes[token].upper() for place in places if place.database(work=True) == table.database)


def tables_in(trace: Trace) -> set[Table]:
    tables = {access.table for access in trace.accesses}
    for flow in trace.flows:
        tables.add(flow.origin.table)
        tables.add(flow.target)
    for gap in trace.gaps:
        tables.update(gap.mentions)
    for definition in trace.definitions:
        tables.add(definition.table)
    return tables


class WorkTables:
    """Finds a run's private tables, and follows their contents. `predecessors` has the units just before each."""

    def __init__(
        self,
        run: Sequence[RunCommand],
        catalog: Catalog,
        predecessors: Mapping[str | None, Sequence[str]],
        may_use: MayUse,
    ) -> None:
        self.by_name: set[str] = set()
        """The dataset ids of C$, I$ and #temp tables."""
        self.integration: set[str] = set()
        """These are the I$ tables among them."""
        self._run = run
        self._predecessors = predecessors
        self.named = [tables_in(command.trace) for command in run]
        """The tables that each command names."""
        candidates = self._classify(catalog)
        self.private = self.by_name | _scratch_tables(run, candidates, may_use) if candidates else set()
        self._first: dict[tuple[int, str], WorkTableContent] = {}
        self._emptied_at: dict[tuple[int, str], list[int | None]] = defaultdict(list)
        self._last: dict[tuple[str, str | None], dict[int, WorkTableContent]] = defaultdict(dict)
        self._filled: set[WorkTableContent] = set()
        self._starts_empty: set[WorkTableContent] = set()
        if self.private:
            self._follow_contents()

    def contents(self, command: int, table: str, line: int | None) -> list[WorkTableContent]:
        """Returns the contents that a command works on at a line. There are several where the line does not tell."""
        first, lines = self._first[command, table], self._emptied_at.get((command, table), [])
        known = [each for each in lines if each is not None]
        low, high = 0, len(lines)
        if line is not None and sorted(known) == lines:
            low, high = sum(each < line for each in known), sum(each <= line for each in known)
        return [first._replace(generation=first.generation + later) for later in range(low, high + 1)]

    def with_inherited(self, content: WorkTableContent) -> list[WorkTableContent]:
        """Returns the content, and what earlier steps left in its table."""
        if not self._inherits(content):
            return [content]

        def left_by(unit: str | None) -> list[WorkTableContent]:
            return [content] if unit == content.unit else list(self._last.get((content.table, unit), {}).values())

        def earlier(unit: str | None) -> Sequence[str]:
            left = left_by(unit)
            return self._predecessors.get(unit, ()) if not left or any(map(self._inherits, left)) else ()

        return [each for unit in reached([content.unit], earlier) for each in left_by(unit)]

    def is_filled(self, content: WorkTableContent) -> bool:
        return not self._filled.isdisjoint(self.with_inherited(content))

    def _inherits(self, content: WorkTableContent) -> bool:
        # ODI gives the work tables of unrelated steps the same name.
        own = content.table in self.by_name and content in self._filled
        return content.generation == 0 and content not in self._starts_empty and not own

    def _classify(self, catalog: Catalog) -> set[str]:
        """Returns the tables that could be scratch tables."""
        undescribed = {table for table in set[Table]().union(*self.named) if not catalog.described(table)}
        accesses = (access for each in self._run for access in each.trace.accesses) if undescribed else ()
        done = {(dataset_id(access.table), access.operation) for access in accesses if access.table in undescribed}
        candidates = set()
        for (_, places, *_), named in zip(self._run, self.named, strict=True):
            for table in named & undescribed:
                if is_error_table(table, places, catalog):
                    continue
                candidates.add(id_ := dataset_id(table))
                name = table.name.upper()
                if name.startswith(("#", "@")) and not table.is_file:
                    self.by_name.add(id_)
                # A prefix without the dollar sign, such as Hive's C_, may begin the name of an ordinary table.
                is_plausible = "$" in name or {(id_, Operation.CREATE), (id_, Operation.SELECT)} <= done
                if is_plausible and any(catalog.is_work_table(table, place) for place in places):
                    self.by_name.add(id_)
                    if name.startswith(("I$_", *_prefixes(table, places, "INT_PRF"))):
                        self.integration.add(id_)
        return candidates

    def _follow_contents(self) -> None:
        read: set[WorkTableContent] = set()
        touched: set[WorkTableContent] = set()
        for position, (trace, _, unit, variant, _) in enumerate(self._run):
            if not (own := self.private.intersection(map(dataset_id, self.named[position]))):
                continue
            fed = set(map(dataset_id, {flow.target for flow in trace.flows}))
            for table in own:
                current = self._last[table, unit].setdefault(variant, WorkTableContent(table, unit, variant, 0))
                self._first[position, table] = current
            for table, access in _accesses_to(trace, self.private):
                current = self._last[table, unit][variant]
                if access.clears or access.operation is Operation.CREATE:
                    # In 12c a task may read a table before the one that fills it, so only used-up contents end.
                    if current in read and (current in self._filled or self._inherits(current)):
                        current = self._last[table, unit][variant] = current._replace(generation=current.generation + 1)
                        self._emptied_at[position, table].append(access.line)
                    elif current not in touched:
                        self._starts_empty.add(current)
                touched.add(current)
                if access.operation is Operation.SELECT:
                    read.add(current)
                elif access.operation.fills or (access.operation is Operation.CREATE and table in fed):
                    self._filled.add(current)


def _accesses_to(trace: Trace, tables: set[str]) -> Iterator[tuple[str, Access]]:
    return ((id_, access) for access in trace.accesses if (id_ := dataset_id(access.table)) in tables)


def _scratch_tables(run: Sequence[RunCommand], candidates: set[str], may_use: MayUse) -> set[str]:
    """Returns the tables that a normal run creates, reads and leaves dropped.

    The database drops a temporary one itself.

    One that a called job may use in the meantime is how the two exchange data, so it stays in the graph.
    """
    traces = [command.trace for command in run if not command.on_failure]
    standing: dict[str, Table] = {}
    used, shared = set(), set()
    for action in (action for trace in traces for action in _in_order(trace)):
        if isinstance(action, Call):
            shared |= {id_ for id_, table in standing.items() if may_use(action.job, table)}
        elif (id_ := dataset_id(action.table)) not in candidates:
            continue
        elif action.operation is Operation.CREATE:
            standing[id_] = action.table
        elif action.operation is Operation.SELECT and id_ in standing:
            used.add(id_)
        elif action.operation is Operation.DROP:
            standing.pop(id_, None)
    temporary = {dataset_id(item.table) for trace in traces for item in trace.definitions if item.type == "temporary"}
    return {table for table in used - shared if table not in standing or table in temporary}


def _in_order(trace: Trace) -> list[Access | Call]:
    actions: list[Access | Call] = [*trace.accesses]
    for call in sorted(trace.calls, key=lambda call: -call.after_accesses):
        actions.insert(call.after_accesses, call)
    return actions
