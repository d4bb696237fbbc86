"""10g and 11g interfaces."""

from collections.abc import Mapping
from typing import Self

from odigraph_service.demo.estate.models import DatastoreRow, names
from odigraph_service.demo.estate.procedures import Options, Procedure
from odigraph_service.demo.estate.rows import Row

_JOIN, _FILTER = 1, 3


class Interface(Row):
    """Sources, clauses and expressions go to the latest dataset. 10g has no datasets."""

    def __init__(self, folder: Row, name: str, target: DatastoreRow | str, columns: str, on: str | None) -> None:
        super().__init__(folder, "Pop", name, top_level=True)
        self.set(PopName=name, IndWorkTarg=True, DistinctRows=False, OptCtxCode="GLOBAL")
        self.target = target
        self.sources: dict[str, DatastoreRow | Interface] = {}
        self.conditions: list[str] = []
        self.expressions: dict[str, str] = {}
        self.options: Options = {}
        self.ikm = ""
        self.datasets = 0
        self._source_rows: dict[str, Row] = {}
        self._source_sets: list[Row] = []
        self._dataset: Row | None = None
        if isinstance(target, DatastoreRow):
            self.set(Wstage="E", **_naming(target))
            self.columns = {name: self._column(name).set(ICol=column) for name, column in target.columns.items()}
            for name in target.primary_key:
                self.columns[name].set(IndKeyUpd=True)
        else:
            self.set(Wstage="W", TableName=target, LschemaName=on)
            self.columns = {name: self._column(name).set(SourceDt="VARCHAR2") for name in names(columns)}
        self.dataset(None)

    def _column(self, name: str) -> Row:
        column = self.add("PopCol", name, ColName=name, Pos=len(self.children) + 1)
        return column.set(IndEnable=True, IndIns=True, IndUpd=True, IndKeyUpd=False)

    def dataset(self, operator: str | None = "UNION") -> Self:
        if self.ledger.version > 10:
            name = f"DataSet{self.datasets}"
            self._dataset = self.add("DataSet", name, DsName=name, DsOrder=self.datasets, DsOperator=operator)
        self.datasets += 1
        self._source_sets.append(self._part("SrcSet").set(SrcSetName=f"SrcSet{len(self._source_sets)}"))
        return self

    def _part(self, kind: str) -> Row:
        # 11g leaves IPop null and goes through the dataset.
        return (self._dataset or self).add(kind)

    def source(
        self,
        table: "DatastoreRow | Interface",
        alias: str | None = None,
        *,
        derived: bool = False,
        journalized: bool = False,
    ) -> Self:
        """A datastore, or the temporary target of another interface, which `derived` makes a sub-select."""
        row = self._part("SourceTab").set(TabOrd=len(self._source_rows) + 1, ISrcSet=self._source_sets[-1])
        if isinstance(table, DatastoreRow):
            row.set(**_naming(table))
        else:
            row.set(IPopSub=table, TableName=table.fields["TableName"], LschemaName=table.fields["LschemaName"])
        alias = alias or str(row.fields["TableName"])
        self._source_rows[alias] = row.set(SrcTabAlias=alias, IndLookup=False, IndJrn=journalized, IndSubAsDrvd=derived)
        self.sources[alias] = table
        return self

    def lookup(self, table: DatastoreRow, alias: str, condition: str) -> Self:
        self.source(table, alias)._source_rows[alias].set(IndLookup=True)
        self._clause(_JOIN, condition, enabled=True).set(IndLookup=True, IndOuter1=True)
        return self

    def join(self, condition: str, *, enabled: bool = True) -> Self:
        self._clause(_JOIN, condition, enabled)
        return self

    def filter(self, condition: str, *, enabled: bool = True) -> Self:
        self._clause(_FILTER, condition, enabled)
        return self

    def _clause(self, clause_type: int, condition: str, enabled: bool) -> Row:
        first, second, *_ = [*self._named_in(condition), None, None]
        row = self._part("PopClause").set(ClauseType=clause_type, IndEnable=enabled, ExeDb="W", JoinType="I")
        if enabled:
            self.conditions.append(condition)
        return row.set(ITable1=first, ITable2=second, IndOuter1=False, IndOuter2=False).text("ITxtSql", condition)

    def _named_in(self, text: str) -> list[Row]:
        return [row for alias, row in self._source_rows.items() if f"{alias}." in text]

    def map(self, expressions: Mapping[str, str], *, on_target: bool = False) -> Self:
        for name, text in expressions.items():
            row = self.columns[name]
            if self._dataset and not on_target:
                row = self._dataset.add("PopMapping", IPopCol=row)
            row.set(ExeDb="T" if on_target else "S", ISourceTab=next(iter(self._named_in(text)), None))
            row.text("ITxtMap", text)
        self.expressions.update(expressions)
        return self

    def kms(
        self, ikm: Procedure, options: Options | None = None, *, lkm: Row | None = None, ckm: Row | None = None
    ) -> Self:
        """`options` are the IKM's, such as FLOW_CONTROL."""
        self.ikm, self.options = f"{ikm.name}.{ikm.owner.name if ikm.owner else 'GLOBAL'}", options or {}
        ikm.use(self, self.options)
        for source_set in self._source_sets:
            source_set.set(ITrtKlm=lkm)
        return self.set(ITrtKim=ikm, ITrtKcm=ckm)


def _naming(table: DatastoreRow) -> dict[str, Row | str]:
    model = table.model
    return {
        "ITable": table,
        "TableName": table.name,
        "IMod": model,
        "ModCode": model.name,
        "LschemaName": model.logical_schema,
    }
