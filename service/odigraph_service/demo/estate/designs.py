"""The physical design of a 12c mapping: where each component runs, and with which KM."""

from collections.abc import Mapping
from typing import Self

from odigraph_service.demo.estate.mapping_graph import ComponentRow, MappingGraph, MappingRow, Typed
from odigraph_service.demo.estate.models import DatastoreRow
from odigraph_service.demo.estate.procedures import Options
from odigraph_service.demo.estate.rows import Row
from odigraph_service.demo.estate.topology import technology_row


class DesignRow(MappingRow):
    def __init__(self, mapping: MappingGraph, name: str, options: Options) -> None:
        super().__init__(mapping, mapping, "DeploySpec", name)
        self.set(IOwnerMapping=mapping, IsConcurrent=False, IsFrozen=False)
        self.options = options
        self.ikm = ""
        self._units: dict[str, Row] = {}

    def command(self, when: str, code: str, on: str | None = None, technology: str = "ORACLE") -> Self:
        """`when` is BEGIN or END."""
        self.condition(f"{when}_MAPPING_CMD", Typed(code))
        reference = self.mapping.reference("ITechnology", technology_row(self.ledger, technology))
        self.prop(f"{when}_MAPPING_CMD_TECH", reference)
        return self.prop(f"{when}_MAPPING_CMD_LOCATION", self._schema_reference(on)) if on else self

    def place(
        self, datastores: Mapping[ComponentRow, DatastoreRow], ikm: Row | str, lkm: Row | str, ckm: Row | str | None
    ) -> None:
        """Each datastore runs on its own schema, and all else on the last target's."""
        self.ikm = f"{ikm.name}.{ikm.owner.name}" if isinstance(ikm, Row) and ikm.owner else f"{ikm}.GLOBAL"
        if not datastores:
            return
        targets = [component for component in datastores if component.inputs[0].upstream]
        home = datastores[(targets or list(datastores))[-1]].model
        for component in self.mapping.components.values():
            model = datastores[component].model if component in datastores else home
            node = self._node(component.name, component, model.logical_schema).set(NodeType="B")
            if component in targets:
                node.set(ITgtCompKm=self._km(ikm), ICheckKm=self._km(ckm) if ckm else None)
                options = node.add_property("KM_PROCEDURE_OPTIONS", None)
                for name, value in self.options.items():
                    options.prop(name, value)
            elif model.server != home.server:
                access = self._node(f"{component.name}_AP", component, home.logical_schema)
                access.set(NodeType="A", ISrcCompKm=self._km(lkm), ITgtCompKm=self._km(lkm))
                node.set(IParPhyNode=access)
            for attribute in component.attributes.values():
                for expression in attribute.children:
                    if expression.kind == "MapExpr":
                        node.add("PhyExpr", IOwnerPhyNode=node, IMapExpr=expression, PushedByHint=False)

    def _node(self, name: str, component: ComponentRow, schema: str) -> MappingRow:
        if schema not in self._units:
            group = self.add("ExecUnitGrp", Name=f"{schema}_GROUP", IOwnerDs=self)
            self._units[schema] = group.add("ExecUnit", Name=f"{schema}_UNIT", IOwnerDs=self)
            self._units[schema].set(ILschemaRef=self._schema_reference(schema))
        node = MappingRow(self, self.mapping, "PhyNode", name)
        return node.set(IOwnerDs=self, IMapComp=component, IExecUnit=self._units[schema])

    def _schema_reference(self, schema: str) -> Row:
        return self.mapping.reference("ILogicalSchema", self.ledger.named.get(("Lschema", schema), schema))

    def _km(self, km: Row | str) -> Row:
        return self.mapping.reference("IKnowledgeModule", km)
