"""Models, datastores and their columns and constraints."""

import re
from collections.abc import Sequence
from typing import Self

from odigraph_service.demo.estate.rows import RepositoryState, Row

_COLUMN_SEPARATOR = re.compile(r",(?![^(]*\))")
_COLUMN = re.compile(
    r'(?P<name>"[^"]+"|\S+)\s*(?P<type>.*?)(?:\((?P<length>\d+)(?:,\s*(?P<scale>\d+))?\))?\s*(?P<required>NOT NULL)?'
)


def names(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


class Model(Row):
    def __init__(
        self, ledger: RepositoryState, code: str, logical_schema: str, technology: str, server: str | None
    ) -> None:
        super().__init__(ledger, "Model", code)
        self.logical_schema = logical_schema
        self.technology = technology
        self.server = server
        self.set(CodMod=code, ModName=code, LschemaName=logical_schema, TechIntName=technology, RevType="S")
        self.submodel = self.add("SubModel", "Global", CodSmod="DEFAULT", SmodName="Global", SmodType="D")

    def table(
        self, name: str, columns: str, *, key: str = "", resource: str | None = None, description: str | None = None
    ) -> "DatastoreRow":
        """`columns` reads like DDL, with types optional: "ID NUMBER(10) NOT NULL, NAME"."""
        table = DatastoreRow(self, name, resource or name).text("ITxtDesc", description)
        for definition in _COLUMN_SEPARATOR.split(columns):
            if definition.strip():
                table.column(definition)
        if key:
            table.key(key)
        return table


class DatastoreRow(Row):
    def __init__(self, model: Model, name: str, resource: str) -> None:
        super().__init__(model.submodel, "Table", name)
        self.model = model
        self.resource = resource
        self.columns: dict[str, Row] = {}
        self.primary_key: list[str] = []
        self.set(IMod=model, ISubModel=model.submodel, TableName=name, ResName=resource, TableAlias=name[:3])
        self.set(TableType="T", IndJrn=False, IndShow=True)
        if self.is_file:
            self.set(FileFormat="D", FileSepField="\\u002c", FileSepRow="\\u000A", FileFirstRow=1)

    @property
    def is_file(self) -> bool:
        return self.model.technology == "FILE"

    def column(self, definition: str, description: str | None = None) -> Row:
        parts = _COLUMN.fullmatch(" ".join(definition.split()))
        if not parts:
            raise ValueError(f"Not a column definition: {definition!r}")
        name = parts["name"].strip('"')
        column = self.add("Col", name, ColName=name, Pos=len(self.columns) + 1, ColMandatory=bool(parts["required"]))
        column.set(SourceDt=parts["type"].strip() or ("STRING" if self.is_file else "VARCHAR2"), CheckFlow=True)
        column.set(Longc=parts["length"], Scalec=parts["scale"])
        self.columns[name] = column
        return column.text("ITxtColDesc", description)

    def key(self, columns: str, kind: str = "PK", name: str | None = None) -> Row:
        """`kind` is PK, AK (alternate key) or I (index)."""
        name = name or f"{self.name}_{kind}"
        key = self.add("Key", name, KeyName=name, ConsType=kind, IndActive=True, IndDb=True, CheckFlow=True)
        for position, column in enumerate(names(columns), 1):
            key.add("KeyCol", ICol=self.columns[column], Pos=position)
        if kind == "PK":
            self.primary_key = names(columns)
        return key

    def references(self, columns: str, parent: "DatastoreRow") -> Row:
        """A foreign key to the parent's primary key."""
        name = f"{self.name}_{parent.name}_FK"
        join = self.add("Join", name, FkName=name, FkType="D", ITableFk=self, ITablePk=parent, IndActive=True)
        for position, (own, other) in enumerate(zip(names(columns), parent.primary_key, strict=True), 1):
            join.add("JoinCol", IColFk=self.columns[own], IColPk=parent.columns[other], PkColName=other, Pos=position)
        return join.set(PkIMod=parent.model, PkTableName=parent.name, CheckFlow=True, CheckStat=True)

    def condition(self, name: str, sql: str, kind: str = "C") -> Row:
        """`kind` is C (checked by ODI), D (checked by the database) or F (a filter)."""
        row = self.add("Cond", name, CondName=name, CondType=kind, IMod=self.model, IndActive=True)
        return row.set(CheckFlow=True, CheckStat=True).text("ITxtCondSql", sql)

    def partitions(self, partitions: Sequence[str], method: str = "RANGE") -> Self:
        for name in partitions:
            self.add("Partition", name, PartitionName=name)
        return self.set(PartitionMeth=method)

    def journalize(self, km: Row | None = None) -> Self:
        self.model.set(ITrtKjm=km, IndJrnMethod="S")
        return self.set(IndJrn=True)
