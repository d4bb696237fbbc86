"""Turns procedures, packages, scenarios, load plans and the objects around them into fragments."""

from collections.abc import Iterator

from msgspec.structs import replace

from odigraph.ids import kind_of
from odigraph.model import GeneratedFromEdge, Kind, ScenarioNode, UseEdge, only
from odigraph_loaders.lookups import Watched
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.fragment import Fragment, FragmentLoader, bare_job
from odigraph_loaders.sources.jobs.calls import schedules
from odigraph_loaders.sources.jobs.calls.bindings import JobUse
from odigraph_loaders.sources.jobs.calls.callers import CallGraph
from odigraph_loaders.sources.jobs.calls.handover import CalleeTableUse
from odigraph_loaders.sources.jobs.calls.starts import call_graph
from odigraph_loaders.sources.jobs.definitions import add_function, add_sequence, variable_node, with_variables
from odigraph_loaders.sources.jobs.kms import add_km, add_scenario_kms
from odigraph_loaders.sources.jobs.outlines.reader import JobReader
from odigraph_loaders.sources.jobs.rivals import mark_rival
from odigraph_loaders.sources.jobs.steps.recording import record_steps
from odigraph_loaders.sources.jobs.steps.tracing import JobTracer
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.run_logs.observed import Observations
from odigraph_loaders.sources.shared.job_index import origin_of, version_of
from odigraph_loaders.sources.shared.rows import plain_text
from odigraph_loaders.sources.shared.shortcuts import add_shortcut_job, shortcut_number
from odigraph_loaders.tracing.task import TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer

_DESCRIPTIONS = {
    "SNP_VAR": "I_TXT_VAR",
    "SNP_TRT": "I_TXT_TRT_TXT",
    "SNP_PACKAGE": "I_TXT_PACK",
    "SNP_SCEN": "I_TXT_SCEN",
    "SNP_LOAD_PLAN": "I_TXT_DESC",
}


class JobSource(GraphSource):
    def loaders(self) -> Iterator[FragmentLoader]:
        inputs = self.inputs
        reader = JobReader(inputs.repository, inputs.catalog, inputs.commands)
        calls = call_graph(inputs, reader, inputs.commands)
        observations = Observations(inputs.staged.runs, inputs.catalog.topology.context)
        yield JobLoader(inputs.repository, inputs.catalog, inputs.commands, reader, calls, observations)


class JobLoader:
    tables: tuple[str, ...] = (*_DESCRIPTIONS, "SNP_PLAN_AGENT", "SNP_SEQUENCE", "SNP_UFUNC")

    def __init__(
        self,
        repository: Repository,
        catalog: Catalog,
        commands: CommandTracer,
        reader: JobReader,
        calls: CallGraph,
        observations: Observations,
    ) -> None:
        self._repository = repository
        self._catalog = catalog
        self._reader = reader
        self._index = self._reader.index
        handover = CalleeTableUse(repository, catalog, self._index)
        self._tracer = JobTracer(catalog, commands, self._index, observations, handover)
        self._uses = Watched(calls.uses)
        self._failures = calls.failures

    def load(self, bundle: Bundle) -> Fragment:
        fragment, head = Fragment(), bundle.head
        match kind_of(head.id):
            case Kind.KM:
                add_km(fragment, bundle)
            case Kind.FUNCTION:
                add_function(fragment, bundle)
            case Kind.SEQUENCE:
                add_sequence(fragment, head, self._catalog)
            case Kind.SCHEDULE:
                schedules.add_schedule(fragment, head, self._index, schedules.scheduled_values(bundle))
            case kind:
                self._add_job(fragment, bundle, kind)
        return fragment

    def _add_job(self, fragment: Fragment, bundle: Bundle, kind: Kind) -> None:
        head = bundle.head
        settings, description = self._reader.settings(bundle), plain_text(bundle, head.row, _DESCRIPTIONS[head.table])
        if kind is Kind.SCENARIO:
            self._add_scenario(fragment, bundle, settings, description)
        else:
            job = variable_node(bundle) if kind is Kind.VARIABLE else bare_job(head)
            fragment.add_object(head, replace(job, description=description))
        if shortcut_number(head) and not (bundle.rows("SNP_LINE_TRT") or bundle.rows("SNP_STEP")):
            add_shortcut_job(fragment, self._repository, head)
            return
        outline = self._reader.outline(bundle)
        uses = self._uses.get(head.id, {JobUse(): ()})
        options = [settings.options, *({**settings.options, **dict(use.options)} for use in uses)]
        outline.disable_unused_tasks(options)
        record_steps(fragment, head.id, outline, self._tracer.trace(head.id, outline, settings, uses), self._catalog)
        if gap := self._failures.get(head.id):
            fragment.add_gap(head.id, None, gap)
        if head.rivals:
            mark_rival(fragment, head)
        # Scenarios and load plans carry their own copies of variables and sequences, so these may have no design.
        used = (edge.target for edge in only(UseEdge, fragment.edges))
        fragment.add_placeholders(id_ for id_ in used if kind_of(id_) in (Kind.VARIABLE, Kind.SEQUENCE))

    def _add_scenario(
        self, fragment: Fragment, bundle: Bundle, settings: TaskSettings, description: str | None
    ) -> None:
        """A scenario stands in the project and folder of its design."""
        head = bundle.head
        kind, design = origin_of(head, self._repository)
        scenario = ScenarioNode(
            head.id,
            head.name,
            description=description,
            version=version_of(head),
            latest=self._index.is_latest(head),
            origin_kind=kind.value if kind else None,
        )
        if design:
            fragment.add(GeneratedFromEdge(head.id, design.id))
            head = head._replace(project=design.project, folders=design.folders)
        add_scenario_kms(fragment, bundle, self._index)
        fragment.add_object(head, with_variables(scenario, bundle, settings.variables))
