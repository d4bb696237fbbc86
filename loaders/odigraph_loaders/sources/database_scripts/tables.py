"""Makes the scripts' tables and views known to the catalog."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile

from odigraph_loaders.failures import contained
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.database_scripts.declaring import of_kind
from odigraph_loaders.sources.database_scripts.rivals import LocatedObject, conflict, precedence
from odigraph_loaders.trace import Gap, Table, Trace, dataset_id

Columns = tuple[str, ...]


def _nearness(file: str, other: str) -> int:
    """Counts the folders that the two paths start with in common."""
    pairs = zip(file.split("/")[:-1], other.split("/")[:-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


class ScriptTables:
    def __init__(
        self, objects: Sequence[LocatedObject], catalog: Catalog, report: Callable[[LocatedObject, Gap], None]
    ) -> None:
        """A star needs its source's columns, in whichever file they are, so a definition may wait for another."""
        self._catalog = catalog
        self._created: dict[str, dict[str, tuple[LocatedObject, Table, Columns]]] = defaultdict(dict)
        """By dataset id and file."""
        traces: dict[int, tuple[LocatedObject, Trace]] = {}
        tables = sorted(of_kind(objects, "table"), key=lambda item: precedence(item.script))
        views = sorted(of_kind(objects, "view"), key=lambda item: precedence(item.script))
        pending = list(enumerate(tables + of_kind(objects, "alteration") + views))
        while pending:
            waiting = []
            for index, item in pending:
                with contained(f"line {item.entry.line} of {item.file}", partial(report, item)):
                    traces[index] = item, self._declare(item)
                    if any(definition.columns is None for definition in traces[index][1].definitions):
                        waiting.append((index, item))
            pending = waiting[::-1] if len(waiting) < len(pending) else []
        self.traces = [traces[index] for index in sorted(traces) if traces[index][0].entry.kind != "view"]
        """Of each table and each alteration."""

    def _declare(self, item: LocatedObject) -> Trace:
        catalog, (session, trace) = self._catalog, item.traced()
        if item.entry.kind == "alteration" and (altered := session.table(item.entry.name)).columns:
            catalog.declare_table(altered.table, altered.columns)
        for table, skipped in session.objects.automatic.items():
            catalog.skipped_columns[dataset_id(table)] = frozenset(skipped)
        for view, bases in session.objects.views.items():
            catalog.views[dataset_id(view)] = bases
        for table, _, columns, _ in trace.definitions:
            names = tuple(column.name for column in columns or ())
            catalog.declare_table(table, names)
            if names and item.entry.kind == "table":
                self._created[dataset_id(table)][item.file] = item, table, names
        return trace

    def own_columns(self, files: Sequence[str]) -> dict[str, dict[str, Columns]]:
        """Returns columns by file and dataset id, where the file's own or nearest definition is not the catalog's."""
        own: dict[str, dict[str, Columns]] = defaultdict(dict)
        for id_, by_file in self._created.items():
            *_, (last, _, in_force) = by_file.values()
            if all(columns == in_force for _, _, columns in by_file.values()):
                continue
            equals = [
                file for file, (item, _, _) in by_file.items() if precedence(item.script) == precedence(last.script)
            ]
            for file in files:
                meant = file if file in by_file else max(reversed(equals), key=partial(_nearness, file))
                if by_file[meant][2] != in_force:
                    own[file][id_] = by_file[meant][2]
        return own

    def conflicts(self) -> Iterator[tuple[Table, list[str], Gap]]:
        """Yields the tables to which files of equal standing give different columns, with those files."""
        for by_file in self._created.values():
            top = max(precedence(item.script) for item, _, _ in by_file.values())
            rivals = [each for each in by_file.values() if precedence(each[0].script) == top]
            if len({tuple(map(item.dialect.key, columns)) for item, _, columns in rivals}) > 1:
                table, files = rivals[-1][1], [item.file for item, _, _ in rivals]
                outcome = "Each file's own statements use its own columns, and other code uses the nearest file's."
                yield table, files, conflict(str(table), files, outcome, (table,))
