"""Reads any kind of job into its outline, and into the settings that its code is traced with."""

from dataclasses import replace

from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.jobs.outlines.load_plans import load_plan_outline
from odigraph_loaders.sources.jobs.outlines.outline import JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.jobs.outlines.packages import package_outline
from odigraph_loaders.sources.jobs.outlines.procedures import has_code, option_values, procedure_outline
from odigraph_loaders.sources.jobs.outlines.scenarios import scenario_outline
from odigraph_loaders.sources.shared.job_index import JobIndex, origin_of
from odigraph_loaders.tracing.task import Command, TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer


class JobReader:
    def __init__(self, repository: Repository, catalog: Catalog, commands: CommandTracer) -> None:
        self.index = JobIndex(repository)
        self._repository = repository
        self._catalog = catalog
        self._commands = commands

    def outline(self, bundle: Bundle) -> JobOutline:
        match bundle.head.table:
            case "SNP_TRT":
                return procedure_outline(bundle)
            case "SNP_PACKAGE":
                return package_outline(bundle, self._repository, self._catalog)
            case "SNP_SCEN":
                return scenario_outline(bundle, self.index, self._catalog)
            case "SNP_LOAD_PLAN":
                return load_plan_outline(bundle, self.index)
            case _:
                return _variable_outline(bundle)

    def settings(self, bundle: Bundle) -> TaskSettings:
        if bundle.head.table != "SNP_SCEN":
            return TaskSettings(bundle.head.project, option_values(bundle))
        _, design = origin_of(bundle.head, self._repository)
        return replace(self._commands.scenario_settings(bundle), project=design.project if design else None)


def _variable_outline(bundle: Bundle) -> JobOutline:
    text, encrypted = bundle.text(bundle.head.row, "I_TXT_VAR_IN") or ("", False)
    query = Command(text, logical_schema=bundle.head.row.get("LSCHEMA_NAME"), encrypted=encrypted)
    return JobOutline([OutlineStep("1", "Refresh", "task", 0, task=OutlineTask(query))] if has_code(query) else [])
