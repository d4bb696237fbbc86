"""Datasets with their facets."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from openlineage.client.event_v2 import InputDataset, OutputDataset
from openlineage.client.facet_v2 import (
    DatasetFacet,
    column_lineage_dataset,
    dataset_type_dataset,
    datasource_dataset,
    documentation_dataset,
    ownership_dataset,
    schema_dataset,
    tags_dataset,
)

from odigraph import ids
from odigraph.iterables import grouped
from odigraph.model import DatasetNode, Flow, FlowType, Subtype
from odigraph.openlineage_names import DatasetName
from odigraph_service.openlineage.naming import ConsumerNaming
from odigraph_service.openlineage.presets import Indirect, Preset
from odigraph_service.openlineage.producer import NAME, PRODUCER
from odigraph_service.openlineage.tasks import ExportedGraph, LineageJob

_UNKNOWN_TYPE = "UNKNOWN"
"""The standard lets a field go without a type, but DataHub and OpenMetadata refuse the event."""


class DatasetBuilder:
    """Builds the inputs and outputs of events, and keeps each dataset's facets."""

    def __init__(self, estate: ExportedGraph, preset: Preset, naming: ConsumerNaming, *, include_sql: bool) -> None:
        self._columns, self._preset, self._naming, self._include_sql = estate.columns, preset, naming, include_sql
        self._name = naming.dataset
        self._facets: dict[str, dict[str, DatasetFacet]] = {}
        self._field_names = {
            column.id: naming.column(estate.datasets[dataset], column)
            for dataset, columns in estate.columns.items()
            for column in columns
        }
        self._between = grouped(
            (flow for load in estate.loads if preset.one_edge_per_table_pair for flow in load.flows),
            lambda flow: (ids.dataset_of(flow.source), ids.dataset_of(flow.target)),
        )

    def inputs(self, task: LineageJob) -> list[InputDataset]:
        return [InputDataset(*self._name(source), facets=self._described(source)) for source in task.sources]

    def outputs(self, task: LineageJob, *, with_lineage: bool) -> list[OutputDataset]:
        if task.target is None:
            return []
        output = OutputDataset(*self._name(task.target), facets=self._described(task.target))
        if with_lineage and (lineage := self._lineage(task, task.target)):
            output.facets = {**self._described(task.target), "columnLineage": lineage}
            if self._preset.repeats_in_output_facets:
                output.outputFacets = {"columnLineage": lineage}  # type: ignore[dict-item]
        return [output]

    def _described(self, dataset: DatasetNode) -> dict[str, DatasetFacet]:
        if dataset.id not in self._facets:
            self._facets[dataset.id] = self._describe(dataset)
        return dict(self._facets[dataset.id])

    def _describe(self, dataset: DatasetNode) -> dict[str, DatasetFacet]:
        facets: dict[str, DatasetFacet] = {}
        columns, settings = self._columns.get(dataset.id, ()), self._naming.settings(dataset)
        fields = [
            schema_dataset.SchemaDatasetFacetFields(
                self._field_names[column.id],
                column.type or _UNKNOWN_TYPE,
                column.description,
                position,
            )
            for position, column in enumerate(columns, 1)
        ]
        if fields and (self._preset.sends_schemas if settings.schemas is None else settings.schemas):
            facets["schema"] = schema_dataset.SchemaDatasetFacet(fields, producer=PRODUCER)
        if kind := dataset.type:
            facets["datasetType"] = dataset_type_dataset.DatasetTypeDatasetFacet(kind.upper(), producer=PRODUCER)
        if text := dataset.description:
            facets["documentation"] = documentation_dataset.DocumentationDatasetFacet(text, producer=PRODUCER)
        if owner := dataset.owner:
            owners = [ownership_dataset.Owner(owner)]
            facets["ownership"] = ownership_dataset.OwnershipDatasetFacet(owners, producer=PRODUCER)
        if tags := [
            tags_dataset.TagsDatasetFacetFields(tag, "true", NAME, self._field_names[column.id])
            for column in columns
            for tag in column.tags
        ]:
            facets["tags"] = tags_dataset.TagsDatasetFacet(tags, producer=PRODUCER)
        if settings.service and self._preset.one_edge_per_table_pair:
            # OpenMetadata reads this key, and not the standard's dataSource.
            facets["datasource"] = datasource_dataset.DatasourceDatasetFacet(settings.service, producer=PRODUCER)
        return facets

    def _lineage(
        self, task: LineageJob, target: DatasetNode
    ) -> column_lineage_dataset.ColumnLineageDatasetFacet | None:
        indirect = self._preset.indirect
        every = task.flows
        if self._preset.one_edge_per_table_pair:
            every = [flow for source in task.sources for flow in self._between[source.id, target.id]]
        flows = (flow for flow in every if ids.is_column(flow.source))
        by_target = grouped(
            (flow for flow in flows if indirect is not Indirect.NONE or flow.subtype.type is FlowType.DIRECT),
            lambda flow: flow.target,
        )
        shaping = by_target.pop(target.id, [])
        names = {source.id: self._name(source) for source in task.sources}
        spread = shaping if indirect is Indirect.FIELDS and by_target else []
        by_field: dict[str, list[Flow]] = defaultdict(list)
        for column in self._columns.get(target.id, ()):
            if column.id in by_target:
                by_field[self._field_names[column.id]] += by_target[column.id]
        fields = {name: self._fields(into, spread, names) for name, into in by_field.items()}
        if not fields and not shaping:
            return None
        of_rows = [] if spread else self._input_fields(shaping, names)
        return column_lineage_dataset.ColumnLineageDatasetFacet(fields, of_rows, producer=PRODUCER)

    def _fields(
        self, flows: list[Flow], shaping: list[Flow], names: Mapping[str, DatasetName]
    ) -> column_lineage_dataset.Fields:
        fields = column_lineage_dataset.Fields(self._input_fields([*flows, *shaping], names))
        if self._preset.describes_fields:
            texts = (self._expression(flow) or flow.subtype.value for flow in flows)
            fields.transformationDescription = "; ".join(dict.fromkeys(texts))
            if all(flow.subtype is Subtype.IDENTITY for flow in flows):
                fields.transformationType = Subtype.IDENTITY.value
        return fields

    def _input_fields(
        self, flows: Iterable[Flow], names: Mapping[str, DatasetName]
    ) -> list[column_lineage_dataset.InputField]:
        return [
            column_lineage_dataset.InputField(
                *names[ids.dataset_of(source)],
                self._field_names[source],
                [
                    column_lineage_dataset.Transformation(subtype.type.value, subtype.value, expression)
                    for subtype, expression in dict.fromkeys((flow.subtype, self._expression(flow)) for flow in same)
                ],
            )
            for source, same in sorted(grouped(flows, lambda flow: flow.source).items())
        ]

    def _expression(self, flow: Flow) -> str | None:
        return flow.expression if self._include_sql else None
