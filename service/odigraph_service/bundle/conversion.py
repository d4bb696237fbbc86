"""Puts a bundle together from a stored graph."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from odigraph.assessment.jobs import Jobs
from odigraph.assessment.settings import Settings
from odigraph.assessment.work import TableIndex, UnitWork, gather_work
from odigraph.comparison.rules import NameRules
from odigraph.errors import InputError
from odigraph.logic.storage import require_logic
from odigraph.model import Kind, Operation
from odigraph.queries.versions import left_out_in_words
from odigraph.stores.protocol import Snapshot
from odigraph.walks import groups_in_order
from odigraph_loaders.sql.portability import translate
from odigraph_service.bundle.answer import Conversion, LeftOut
from odigraph_service.bundle.code.script import SqlFileDraft
from odigraph_service.bundle.code.writer import BundleNames
from odigraph_service.bundle.ddl import failing_view
from odigraph_service.bundle.jobs.order import in_run_order
from odigraph_service.bundle.jobs.schedules import add_schedules
from odigraph_service.bundle.jobs.workflow import Workflow
from odigraph_service.bundle.manifest import Manifest
from odigraph_service.bundle.names import slug
from odigraph_service.bundle.readme import readme
from odigraph_service.bundle.report import bundle_notes, converted_units
from odigraph_service.bundle.selection import UnitChoice, select
from odigraph_service.bundle.setup import setup_job
from odigraph_service.bundle.tables import DeltaCatalog
from odigraph_service.bundle.units import SETUP, UnitConverter
from odigraph_service.bundle.variables import Sequences, Variables


@dataclass(frozen=True, slots=True)
class ConversionRequest:
    """What to convert, and how its tables are named in Databricks."""

    name: str
    """The bundle's."""
    choice: UnitChoice = field(default_factory=UnitChoice)
    rules: NameRules = field(default_factory=NameRules)
    catalog: str | None = None
    from_scenarios: bool = False
    settings: Settings = field(default_factory=Settings)


class AssetBundle(NamedTuple):
    """The text of each file by its path, with the manifest and the report of the conversion."""

    files: dict[str, str]
    manifest: Manifest
    conversion: Conversion


def convert(snapshot: Snapshot, request: ConversionRequest) -> AssetBundle:
    require_logic(snapshot)
    return _Converter(snapshot, request).bundle()


class _Converter:
    def __init__(self, snapshot: Snapshot, request: ConversionRequest) -> None:
        self._snapshot = snapshot
        self._request = request
        self._jobs = jobs = Jobs(snapshot)
        self._works = works = gather_work(jobs)
        self._selection = select(snapshot, jobs, works, request.choice, request.settings, translate)
        if not self._selection.units:
            raise InputError(
                "There is nothing to convert: no mapping, interface, procedure, scenario or view was chosen."
            )
        in_use = {table for unit in self._selection.units for table in (*works[unit].reads, *works[unit].writes)}
        self._catalog = catalog = DeltaCatalog(
            snapshot, TableIndex(snapshot, works), in_use, request.rules, request.catalog
        )
        self._estate = BundleNames(catalog, Variables(snapshot, jobs), Sequences(snapshot, catalog.state_schema))
        self._learn_tables()
        self._units = self._new_converter()

    def bundle(self) -> AssetBundle:
        units, works, name = self._units, self._works, self._request.name
        views = self._views()
        roots, schedulers = self._convert_units()
        setup, tables = setup_job(name, units, [works[unit] for unit in units.records], self._catalog, views)
        workflows = [setup, *units.workflows.values(), *schedulers]
        files = dict.fromkeys(file for script in units.files.scripts.values() for file in script.files)
        manifest = Manifest(SETUP, tuple(in_run_order(roots, works)), tuple(tables), tuple(files))
        left_out = {unit: why for unit, why in self._selection.left_out.items() if unit not in units.records}
        conversion = Conversion(
            folder="",
            units=tuple(converted_units(self._selection, works, self._jobs, units.records, self._catalog, units.files)),
            left_out=tuple(LeftOut(works[unit].kind, works[unit].name, why) for unit, why in left_out.items()),
            jobs=tuple(job.key for job in workflows),
            notes=(*bundle_notes(self._catalog), *self._left_out_versions()),
        )
        texts = {"databricks.yml": _yaml(_root_settings(name)), "README.md": readme(name, conversion, manifest)}
        for job in workflows:
            texts[f"resources/{job.key}.job.yml"] = _yaml({"resources": {"jobs": {job.key: job.settings()}}})
        return AssetBundle(texts | units.files.texts, manifest, conversion)

    def _convert_units(self) -> tuple[dict[str, str], list[Workflow]]:
        """Returns the units that nothing starts, by their jobs' keys, and the jobs that only hold a schedule."""
        units, works = self._units, self._works
        calls = {unit: works[unit].runs for unit in self._selection.units if works[unit].kind is not Kind.VIEW}
        roots, schedulers, waiting = dict[str, str](), list[Workflow](), set[str]()
        # Callers come first, so that a unit is only converted on its own where nothing runs it.
        for unit in (unit for group in reversed(groups_in_order(calls)) for unit in group):
            record, work = units.records[unit], works[unit]
            schedules = [schedule.node for schedule in work.schedules if schedule.node.active]
            is_called = record.is_started or unit in waiting
            is_live = bool(schedules) or (work.kind is not Kind.ROUTINE and unit not in self._selection.switched_off)
            if schedules or (is_live and not is_called):
                job = units.job_of(unit)
                roots |= {} if is_called else {job.key: unit}
                schedulers += add_schedules(
                    job, schedules, units.variables, units.keys, record.remarks, is_started=is_called
                )
            elif not record.sources:
                units.convert(unit)
            if record.remarks.failures:
                # What an unfinished package runs must wait for it, and gets no job of its own.
                waiting.update(work.runs)
        return roots, schedulers

    def _left_out_versions(self) -> list[str]:
        jobs = (job.id for unit in self._selection.units for job in self._works[unit].jobs)
        return left_out_in_words(self._jobs.versions.left_out(jobs))

    def _new_converter(self) -> UnitConverter:
        return UnitConverter(
            self._snapshot, self._jobs, self._works, self._estate, from_scenarios=self._request.from_scenarios
        )

    def _learn_tables(self) -> None:
        """Only its own CREATE gives the columns of a table that no model has, and other units may read the table."""
        datasets, trial = self._catalog.datasets, self._new_converter()

        def creates(work: UnitWork) -> bool:
            created = (each.target for each in work.accesses if each.operation is Operation.CREATE)
            return work.kind is Kind.VIEW or not all(datasets[table].described for table in created)

        for unit in self._after_suppliers(unit for unit in self._selection.units if creates(self._works[unit])):
            trial.convert(unit)

    def _after_suppliers(self, units: Iterable[str]) -> list[str]:
        works = {unit: self._works[unit] for unit in units}
        writers = {table: unit for unit, work in works.items() for table in work.writes}
        needs = {unit: [writers[table] for table in work.reads if table in writers] for unit, work in works.items()}
        return [unit for group in groups_in_order(needs) for unit in group]

    def _views(self) -> dict[str, str]:
        """The path of each view's file, by its dataset, each after the views that it reads."""
        paths = {}
        for unit in self._after_suppliers(
            unit for unit in self._selection.units if self._works[unit].kind is Kind.VIEW
        ):
            program, dataset = self._jobs[unit], next(iter(self._works[unit].writes), None)
            for script in (part for part in self._units.script(program) if isinstance(part, SqlFileDraft)):
                if dataset and script.remarks.failures:
                    stand_in = failing_view(
                        self._catalog.table(dataset), f"The view {program.job.name} is not converted."
                    )
                    script.datasets[dataset] = None
                    script.body = [*(part for part in script.body if part.startswith("--")), stand_in]
            self._units.convert(unit)
            if dataset and (files := self._units.records[unit].files):
                paths[dataset] = next(iter(files))
        return paths


def _root_settings(name: str) -> dict[str, Any]:
    return {
        "bundle": {"name": slug(name)},
        "include": ["resources/*.job.yml"],
        "variables": {
            "warehouse_id": {"description": "The SQL warehouse that runs the tasks."},
            "time_zone": {"description": "That of the ODI agent, for the schedules.", "default": "UTC"},
        },
        "targets": {"dev": {"mode": "development", "default": True}},
    }


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _yaml(settings: Mapping[str, Any]) -> str:
    return yaml.dump(settings, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
