"""What a design writes to a harvested view also lands in the tables behind it."""

from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.model import Naming, Operation
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.trace import Access, Gap, Table, Trace, TracedFlow, dataset_id


def behind_view(write: Access, flows: Sequence[TracedFlow], catalog: Catalog, above: tuple[Table, ...] = ()) -> Trace:
    """Returns what a write to a view does to its base tables. `above` are the views that led here."""
    trace, bases = Trace(), catalog.views.get(dataset_id(write.table))
    events = ("INSERT", "UPDATE") if write.operation is Operation.MERGE else (write.operation.name,)
    if bases is None or bases.intercepted.issuperset(events) or write.table in above:
        return trace
    landings: dict[Table, dict[str | None, str]] = {}
    for column in sorted(write.columns):
        base, name = bases.columns.get(column, (bases.others, column))
        if base:
            landings.setdefault(base.table, {})[column] = name
        else:
            detail = f"It is not known where a write to {write.table}.{column} lands"
            trace.gaps.append(Gap(Reason.UNRESOLVED_COLUMN, detail, write.line, (bases.first.table,)))
    for table, names in landings.items():
        access = write._replace(table=table, columns=frozenset(names.values()), naming=Naming.HARD_CODED, through=None)
        own = [f._replace(target=table, column=names.get(f.column)) for f in flows if not f.column or f.column in names]
        trace.extend(Trace(own, [access]))
        trace.extend(behind_view(access, own, catalog, (*above, write.table)))
    return trace
