"""ODI's side of a proof: its loads as `convert` writes them, so that both sides are in one dialect."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

from odigraph.assessment.jobs import Jobs
from odigraph.assessment.work import TableIndex, gather_work
from odigraph.errors import InputError
from odigraph.stores.protocol import Snapshot
from odigraph_loaders.sql import equivalence
from odigraph_loaders.sql.equivalence import Codebase, SqlScript, TableSchema, table_schema
from odigraph_loaders.sql.portability import translate
from odigraph_service.bundle.answer import ConvertedUnit
from odigraph_service.bundle.conversion import ConversionRequest, convert
from odigraph_service.bundle.selection import UnitChoice, select
from odigraph_service.bundle.tables import DeltaCatalog, DeltaTable


class OdiReference:
    """ODI's loads as Databricks SQL.

    The request's choice picks the `targets`. The whole estate is converted, since a table's loads may span waves.
    """

    def __init__(self, snapshot: Snapshot, request: ConversionRequest) -> None:
        bundle, jobs = convert(snapshot, replace(request, choice=UnitChoice())), Jobs(snapshot)
        works = gather_work(jobs)
        self.units: defaultdict[str, list[ConvertedUnit]] = defaultdict(list)
        """The converted units, by the dataset that they write."""
        for unit in bundle.conversion.units:
            for dataset in works[unit.id].writes:
                self.units[dataset].append(unit)
        self.targets = list(self.units)
        if request.choice.wave is not None or request.choice.table or request.choice.jobs:
            chosen = select(snapshot, jobs, works, request.choice, request.settings, translate).units
            self.targets = list(dict.fromkeys(dataset for unit in chosen for dataset in works[unit].writes))
        in_use = {
            table for unit in bundle.conversion.units for table in (*works[unit.id].reads, *works[unit.id].writes)
        }
        self.catalog = DeltaCatalog(snapshot, TableIndex(snapshot, works), in_use, request.rules, request.catalog)
        self.tables: dict[str, DeltaTable] = {}
        for dataset in sorted(self.catalog.datasets, key=lambda dataset: dataset not in in_use):
            # Only a table that no load uses can still clash with another's name.
            with suppress(InputError):
                self.tables |= {} if self.catalog.is_file(dataset) else {dataset: self.catalog.table(dataset)}
        self.names = {dataset: table.name.replace("`", "").lower() for dataset, table in self.tables.items()}
        claims = self.catalog.naming.claims
        aliases = {claim.table: name for dataset, name in self.names.items() for claim in claims.get(dataset, ())[1:]}
        schemas = {self.names[dataset]: _schema(table) for dataset, table in self.tables.items()}
        self.scripts = [SqlScript(path, text) for path, text in bundle.files.items() if path.endswith(".sql")]
        self.code = Codebase(self.scripts, equivalence.TableCatalog(schemas, aliases))


def _schema(table: DeltaTable) -> TableSchema:
    keys = [key.columns for key in table.dataset.keys if key.type != "index"]
    return table_schema(table.table, table.mandatory, keys, is_complete=table.dataset.described)
