"""ODI's journals lead to the table whose changes they hold.

A trigger on ORDERS writes the keys of changed rows to J$ORDERS. The views JV$ORDERS and JV$DORDERS join those keys
with ORDERS. Generated code names only these, so without this a change to ORDERS would seem to affect nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

from odigraph.gap_reasons import Reason
from odigraph.model import Confidence, Operation
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.trace import Access, Gap, OutputColumn, Table, Trace, ValueOrigin, dataset_id

_OWN_COLUMNS = frozenset({"JRN_SUBSCRIBER", "JRN_CONSUMED", "JRN_FLAG", "JRN_DATE", "WINDOW_ID"})


def through_journals(trace: Trace, places: Sequence[SchemaBinding], catalog: Catalog) -> Trace:
    """What reads a journal reads its table too, and the table's columns are where the values come from."""
    reads = [access for access in trace.accesses if access.operation is Operation.SELECT]
    places = list(dict.fromkeys(places)) if reads else ()
    tables = {read.table: found for read in reads if (found := _journalized(read.table, places, catalog))}
    if not tables:
        return trace

    def confidence(journal: Table) -> Confidence:
        is_sure = len(tables[journal]) == 1 and catalog.described(tables[journal][0])
        return Confidence.EXACT if is_sure else Confidence.INFERRED

    def behind(origin: ValueOrigin) -> list[ValueOrigin]:
        if origin.table not in tables or (origin.column or "").upper() in _OWN_COLUMNS:
            return [origin]
        sure = origin.confidence.combined(confidence(origin.table))
        return [origin._replace(table=table, confidence=sure) for table in tables[origin.table]]

    def table_reads(read: Access) -> list[Access]:
        columns = frozenset(column for column in read.columns if column.upper() not in _OWN_COLUMNS)
        sure = read.confidence.combined(confidence(read.table))
        return [read._replace(table=table, columns=columns, confidence=sure) for table in tables[read.table]]

    added = [each for read in reads if read.table in tables for each in table_reads(read)]
    doubts = [
        Gap(Reason.AMBIGUOUS_TABLE, f"{journal} could be the journal of {' or '.join(map(str, found))}", None, found)
        for journal, found in tables.items()
        if len(found) > 1
    ]
    return replace(
        trace,
        flows=[flow._replace(origin=origin) for flow in trace.flows for origin in behind(flow.origin)],
        accesses=[*added, *trace.accesses],
        calls=[call._replace(after_accesses=call.after_accesses + len(added)) for call in trace.calls],
        gaps=[*trace.gaps, *doubts],
        outputs=[
            OutputColumn(output.name, frozenset(each for origin in output.origins for each in behind(origin)))
            for output in trace.outputs
        ],
        shaping=frozenset(each for origin in trace.shaping for each in behind(origin)),
    )


def _journalized(journal: Table, places: Sequence[SchemaBinding], catalog: Catalog) -> tuple[Table, ...]:
    """Returns the tables whose journal this could be. A view whose query was harvested leads to its own."""
    name = journal.name.upper()
    candidates: dict[Table, None] = {}
    for place in places:
        view, table = (place.prefixes.get(token, "").upper() for token in ("JRN_PRF_VIE", "JRN_PRF_TAB"))
        for prefix in (view, f"{view}D", table) if view and name.startswith((view, table)) else ():
            if name.startswith(prefix) and name != prefix and place.database(work=True) == journal.database:
                candidates |= dict.fromkeys(_named(journal, journal.name[len(prefix) :], place, catalog))
    # Where a technology has no dollar sign, as with Hive's J_, only the models can tell a journal from a table.
    if not candidates or dataset_id(journal) in catalog.views or ("$" not in name and catalog.described(journal)):
        return ()
    described = tuple(dict.fromkeys(filter(None, map(catalog.described, candidates))))
    return described or (tuple(candidates) if "$" in name else ())


def _named(journal: Table, name: str, place: SchemaBinding, catalog: Catalog) -> list[Table]:
    """A journal lies in the work schema of its table's schema."""
    own = [place.table(name)] if place.work_schema.upper() == journal.schema.upper() else []
    if own and catalog.described(own[0]):
        return own
    return catalog.tables_named(journal.database, name) or own or [journal._replace(name=name)]
