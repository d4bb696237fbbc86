"""Turns a mapping or a reusable mapping into its part of the graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from odigraph.ids import kind_of
from odigraph.model import Kind, MappingNode, ReusableMappingNode, UseEdge
from odigraph_loaders.repository.objects import Bundle, Repository
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.fragment import Fragment, FragmentLoader, bare_job
from odigraph_loaders.sources.mappings.builder import DiagramBuilder
from odigraph_loaders.sources.mappings.components import journal_sources
from odigraph_loaders.sources.mappings.designs import MappingDesign, named_commands, read_designs
from odigraph_loaders.sources.mappings.diagram import ComponentRole, DiagramComponent, upstream_first
from odigraph_loaders.sources.mappings.integration import Integration, any_of, integration_of, with_controls
from odigraph_loaders.sources.mappings.kms import Kms, KmUse, add_km_gap, add_km_use
from odigraph_loaders.sources.mappings.lineage import DiagramLineage
from odigraph_loaders.sources.mappings.locating import MappingLocator
from odigraph_loaders.sources.mappings.meanings import Meanings
from odigraph_loaders.sources.mappings.parsing import MappingExpressionParser
from odigraph_loaders.sources.mappings.rows import MappingRows
from odigraph_loaders.sources.mappings.steps import StepWriter
from odigraph_loaders.sources.mappings.stores import DatastoreResolver
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.sources.shared.shortcuts import add_shortcut_job, shortcut_number
from odigraph_loaders.tracing.run import Run
from odigraph_loaders.tracing.task import Command, TaskSettings
from odigraph_loaders.tracing.tracer import CommandTracer


class MappingSource(GraphSource):
    def loaders(self) -> Iterator[FragmentLoader]:
        yield MappingLoader(self.inputs.repository, self.inputs.catalog, self.inputs.commands)


class MappingLoader:
    tables: tuple[str, ...] = ("SNP_MAPPING",)

    def __init__(self, repository: Repository, catalog: Catalog, commands: CommandTracer) -> None:
        self._repository = repository
        self._catalog = catalog
        self._commands = commands
        self._locator = MappingLocator(repository, catalog, DatastoreResolver(repository, catalog, commands))
        self._parser = MappingExpressionParser(catalog, commands)
        self._kms = Kms(repository)
        self._jobs = JobIndex(repository)

    def load(self, bundle: Bundle) -> Fragment:
        fragment, head = Fragment(), bundle.head
        kind = kind_of(head.id)
        if shortcut_number(head) and not bundle.rows("SNP_MAP_COMP"):
            fragment.add_object(head, bare_job(head))
            add_shortcut_job(fragment, self._repository, head)
            return fragment
        rows = MappingRows(bundle, self._repository)
        everything: list[DiagramComponent] = []
        own = DiagramBuilder(rows, self._catalog, self._locator, everything).build()
        numbers = {component: number for number, component in own.items()}
        designs = list(read_designs(rows, self._kms))
        lineage = DiagramLineage(Meanings(self._parser, head.project))
        writer = StepWriter(fragment, head.id, lineage, self._catalog)
        targets = _in_load_order(rows, own, everything, lineage)
        integrations = []
        if kind is Kind.REUSABLE_MAPPING:
            for end in (*targets, *(component for component in own.values() if component.role is ComponentRole.OUTPUT)):
                writer.add_reads(end.label, end.inputs, [e for a in end.attributes() for e in a.expressions])
        else:
            run, schema = Run(), targets[0].place.logical_schema if targets else None
            self._add_commands(writer, named_commands(designs, "BEGIN", schema), head.project, run)
            integrations = _add_targets(writer, targets, designs, numbers)
            self._add_commands(writer, named_commands(designs, "END", schema), head.project, run)
        if idle := [
            point for component in own.values() if component not in writer.steps for point in component.outputs
        ]:
            writer.add_reads("Unconnected components", idle, unreachable=True)
        steps = {number: writer.steps.get(component) for number, component in own.items()}
        for design in designs:
            self._add_kms(fragment, rows, design, steps, targets[0].place if targets else self._catalog.place(None))
        types = Counter(row.get("TYPE_NAME", "") for row in bundle.rows("SNP_MAP_COMP"))
        job = (MappingNode if kind is Kind.MAPPING else ReusableMappingNode)(
            head.id,
            head.name,
            description=head.row.get("DESCRIPT") or head.row.get("DESCRIPTION"),
            components=dict(sorted(types.items())),
            designs=tuple(design.description() for design in designs),
            journal_sources=journal_sources(everything),
        )
        fragment.add_object(head, with_controls(job, integrations))
        return fragment

    def _add_commands(self, writer: StepWriter, commands: dict[str, Command], project: str | None, run: Run) -> None:
        for name, command in commands.items():
            task = self._commands.trace(command, None, TaskSettings(project), run)
            step = replace(
                writer.next_step(name),
                code=command.text,
                technology=command.technology,
                logical_schema=command.logical_schema,
                sql=task.sql,
                sql_doubt=task.sql_doubt,
                dialect=task.dialect,
            )
            writer.add_step(step, self._jobs.with_calls(task), task.places)

    def _add_kms(
        self,
        fragment: Fragment,
        rows: MappingRows,
        design: MappingDesign,
        steps: dict[str, str | None],
        target: SchemaBinding,
    ) -> None:
        job = rows.head.id
        uses = {
            (use.km.id, steps.get(node.component or ""), tuple(use.options.items())): use
            for node in design.nodes
            for use in node.uses
        }
        for (_, step, _), use in uses.items():
            add_km_use(fragment, job, step, use, design.name)
            add_km_gap(fragment, job, step, use.km, self._catalog, target)
            for value in use.options.values():
                if "#" in value:
                    readings = self._commands.expression(
                        value, self._catalog.place(None), TaskSettings(rows.head.project)
                    )
                    variables = {used for reading in readings for used in reading.uses}
                    fragment.add_placeholders(variables)
                    for variable in sorted(variables):
                        fragment.add(UseEdge(job, variable, step))


def _in_load_order(
    rows: MappingRows, own: dict[str, DiagramComponent], everything: list[DiagramComponent], lineage: DiagramLineage
) -> list[DiagramComponent]:
    """Returns the targets as the user listed them, except that a datastore is written before it is read."""
    targets = [component for component in everything if component.is_target]
    if len(targets) < 2:
        return targets
    listed: list[DiagramComponent | None] = []
    if order := rows.property("I_MAPPING", rows.head.row, "TARGET_LOAD_ORDER"):
        references = [ref for row in order.expressions for ref in rows.references.get(row.get("I_MAP_EXPR"), ())]
        renamed = {ref.get("REF_TEXT", "").upper(): own.get(ref.get("I_REF_MAP_COMP", "")) for ref in references}
        by_name = {target.name.upper(): target for target in targets}
        listed = [renamed.get(name) or by_name.get(name) for name in map(str.strip, order.text.upper().split(","))]

    def written_before(target: DiagramComponent) -> list[DiagramComponent]:
        return [stage.point.component for stage in lineage.stages(target.inputs) if stage.point.component.is_target]

    return list(upstream_first([*(each for each in listed if each and each.is_target), *targets], written_before))


def _add_targets(
    writer: StepWriter,
    targets: list[DiagramComponent],
    designs: Sequence[MappingDesign],
    numbers: dict[DiagramComponent, str],
) -> list[Integration]:
    integrations = {}
    for target in targets:
        by_design = [_kms_on(target, numbers[target.outermost], design) for design in designs] or [[]]
        integrations[target] = any_of([integration_of(target, uses) for uses in by_design])
        writer.prepare(target, integrations[target])
    for target, integration in integrations.items():
        writer.add_target(target, integration, partial(_is_loaded, target, designs, numbers))
    return list(integrations.values())


def _kms_on(target: DiagramComponent, number: str, design: MappingDesign) -> list[KmUse]:
    nodes = [node for node in design.nodes if node.component == number]
    if target.caller:
        # The nodes within a reusable mapping are told apart only by their names, which start with the component's.
        nodes = [node for node in nodes if f"{node.name.upper()}_".startswith(f"{target.name.upper()}_")] or nodes
    return [use for node in nodes for use in node.uses]


def _is_loaded(
    target: DiagramComponent,
    designs: Sequence[MappingDesign],
    numbers: dict[DiagramComponent, str],
    component: DiagramComponent,
) -> bool:
    if any(design.nodes for design in designs):
        return all(numbers[component.outermost] in design.loaded for design in designs if design.nodes)
    return component.place.server != target.place.server
