"""What is said of each converted unit: its own remarks, with its drift, its KMs and its guessed types."""

from collections.abc import Iterator, Mapping

from odigraph.assessment.jobs import Jobs
from odigraph.assessment.kms import CUSTOMISED
from odigraph.assessment.listings import Origin
from odigraph.assessment.work import UnitWork
from odigraph.model import DiagramNode, Kind
from odigraph.wording import some
from odigraph_service.bundle.answer import ConvertedUnit
from odigraph_service.bundle.selection import SelectedUnits
from odigraph_service.bundle.sql_files import SqlFiles
from odigraph_service.bundle.tables import DeltaCatalog
from odigraph_service.bundle.units import UnitRecord

_MOST_DIFFERENCES = 3


def converted_units(
    selection: SelectedUnits,
    works: Mapping[str, UnitWork],
    jobs: Jobs,
    records: Mapping[str, UnitRecord],
    catalog: DeltaCatalog,
    files: SqlFiles,
) -> Iterator[ConvertedUnit]:
    inventory = selection.assessment.inventory
    drifts = {row.id: row.differences for row in inventory.scenarios if row.live and row.differences}
    own_kms = {
        km.id: km for km in inventory.kms if km.origin in (*CUSTOMISED, Origin.ENCRYPTED) and km.type in ("IKM", "LKM")
    }
    for unit in dict.fromkeys([*selection.units, *records]):
        work, record = works[unit], records[unit]
        remarks = record.remarks
        if unit in record.sources and work.kind in (Kind.MAPPING, Kind.INTERFACE):
            for km in filter(None, map(own_kms.get, work.used(Kind.KM))):
                doubt = f"Its KM {km.name} is {km.origin}, and was taken to load as Oracle's own does."
                remarks.differences[f"{doubt} Compare with --source scenarios."] = None
            if isinstance(work.head, DiagramNode) and work.head.journal_sources:
                remarks.differences[f"ODI reads only the changes of {some(work.head.journal_sources)}."] = None
        tables = (catalog.table(dataset) for path in record.files for dataset in files.scripts[path].datasets)
        if untyped := sorted(
            {table.dataset.name for table in tables if table.untyped and not table.dataset.error_table}
        ):
            guess = f"Nothing gives the types of some columns of {some(untyped)}, so they are STRING."
            remarks.notes[f"{guess} Harvest the models or the DDL."] = None
        if unit in selection.switched_off:
            remarks.notes["Only a step that never runs calls it, so it has no job."] = None
        if unfinished := [works[each].name for each in record.runs if records[each].remarks.failures]:
            remarks.notes[f"It stops at {some(unfinished)}, which a person must finish."] = None
        used = " and ".join(jobs.label(each) if each != unit else "the design" for each in record.sources)
        drift = [
            f"This was converted from {used}. The scenario {jobs.label(job.id)} has drifted from the design. "
            + " ".join(f"{each}." for each in drifts[job.id][:_MOST_DIFFERENCES])
            + " `odigraph assess` lists more." * (len(drifts[job.id]) > _MOST_DIFFERENCES)
            for job in work.jobs
            if job.id in drifts
        ]
        yield ConvertedUnit(
            id=unit,
            kind=work.kind,
            name=work.name,
            status=remarks.status,
            reasons=(*remarks.failures, *remarks.differences, *drift),
            notes=tuple(remarks.notes),
            sources=tuple(record.sources),
            files=tuple(record.files),
            job=record.job.key if record.job else None,
        )


def bundle_notes(catalog: DeltaCatalog) -> Iterator[str]:
    if catalog.unmapped:
        names = ", ".join(
            f"{schema or 'tables without a schema'} as {name}" for schema, name in sorted(catalog.unmapped.items())
        )
        yield f"No rule names some schemas, so the bundle has {names}. --map and --catalog change that."
