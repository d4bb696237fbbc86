"""Projects, folders, models and datastores as nodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from odigraph.model import (
    ColumnNode,
    Constraint,
    ContainsEdge,
    DatasetNode,
    FolderNode,
    History,
    ModelNode,
    ProjectNode,
    UseEdge,
)
from odigraph_loaders.repository.objects import Bundle, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog, column_rows
from odigraph_loaders.resolving.file_layouts import file_layout
from odigraph_loaders.sources.fragment import Fragment, FragmentLoader
from odigraph_loaders.sources.protocol import GraphSource
from odigraph_loaders.sources.records import without_blanks

HISTORY = {
    "SK": History.SURROGATE_KEY,
    "NK": History.NATURAL_KEY,
    "OC": History.OVERWRITE,
    "IR": History.ADD_ROW,
    "CR": History.CURRENT_FLAG,
    "ST": History.START,
    "ET": History.END,
}
"""By a column's SCD_COL_TYPE."""
_KEY_TYPES = {"PK": "primary", "AK": "alternate", "I": "index"}
_CONDITION_TYPES = {"C": "condition", "D": "database_condition", "F": "filter"}
_UNSIZED_TYPES = ("DATE", "TIME", "INT", "BIGINT", "SMALLINT", "CLOB", "NCLOB", "BLOB", "LONG", "ROWID", "XML", "BOOL")


class ModelSource(GraphSource):
    def loaders(self) -> Iterator[FragmentLoader]:
        yield ModelLoader(self.inputs.repository, self.inputs.catalog)


class ModelLoader:
    tables: tuple[str, ...] = ("SNP_PROJECT", "SNP_FOLDER", "SNP_MODEL", "SNP_TABLE")

    def __init__(self, repository: Repository, catalog: Catalog) -> None:
        self._repository = repository
        self._catalog = catalog

    def load(self, bundle: Bundle) -> Fragment:
        fragment, head, row = Fragment(), bundle.head, bundle.head.row
        if head.table == "SNP_PROJECT":
            fragment.add(ProjectNode(head.id, head.name, code=row.get("PROJECT_CODE")))
        elif head.table == "SNP_FOLDER":
            if head.parent:
                fragment.add(ContainsEdge(head.parent, head.id))
            fragment.add(FolderNode(head.id, head.name, project=head.project, folder="/".join(head.folders)))
        elif head.table == "SNP_MODEL":
            fragment.add(
                ModelNode(
                    head.id,
                    head.name,
                    code=row.get("COD_MOD"),
                    technology=row.get("TECH_INT_NAME"),
                    logical_schema=row.get("LSCHEMA_NAME"),
                )
            )
            for column in ("I_TRT_KCM", "I_TRT_KDM", "I_TRT_KJM"):
                if km := self._repository.follow(head, "SNP_TRT", row.get(column)):
                    fragment.add(UseEdge(head.id, km.id))
        else:
            self._add_datastore(fragment, bundle)
        return fragment

    def _add_datastore(self, fragment: Fragment, bundle: Bundle) -> None:
        head = bundle.head
        datastore = self._catalog.datastores[head.id]
        place = self._catalog.place_of(datastore)
        table = self._catalog.table_of(datastore)
        columns = column_rows(bundle.rows("SNP_COL"))
        names = {row.get("I_COL", ""): place.rules.fold(row["COL_NAME"]) for row in columns}
        dataset = DatasetNode(
            fragment.add_dataset(table),
            str(table),
            type="view" if head.row.get("TABLE_TYPE") == "V" and not table.is_file else None,
            technology=place.technology,
            logical_schemas=(place.logical_schema,) if place.logical_schema else (),
            models=(datastore.model,) if datastore.model else (),
            described=bool(columns),
            description=_text(bundle, head.row, "I_TXT_DESC") or head.row.get("TABLE_DESC"),
            keys=_by_name(_keys(bundle, names)),
            constraints=_by_name([*_conditions(bundle), *self._references(bundle, names)]),
            partitions=tuple(
                sorted(row["PARTITION_NAME"] for row in bundle.rows("SNP_PARTITION") if "PARTITION_NAME" in row)
            ),
            journalized=head.row.get("IND_JRN") == "1",
            layout=file_layout(head.row, columns) if table.is_file and columns else None,
        )
        fragment.describe(dataset)
        for position, row in enumerate(columns, 1):
            name = place.rules.fold(row["COL_NAME"])
            column = ColumnNode(
                fragment.add_column(table, name),
                name,
                position=position,
                type=_data_type(row),
                history=HISTORY.get(row.get("SCD_COL_TYPE", "")),
                nullable=row.get("COL_MANDATORY") != "1",
                description=_text(bundle, row, "I_TXT_COL_DESC") or row.get("COL_DESC"),
            )
            fragment.describe(column)
        if model := self._repository.follow(head, "SNP_MODEL", head.row.get("I_MOD")):
            fragment.add(ContainsEdge(model.id, dataset.id))

    def _references(self, bundle: Bundle, names: Mapping[str, str]) -> Iterator[Constraint]:
        for row in bundle.rows("SNP_JOIN"):
            parent = self._repository.follow(bundle.head, "SNP_TABLE", row.get("I_TABLE_PK"))
            members = _members(bundle.rows("SNP_JOIN_COL"), row, "I_JOIN")
            references = self._catalog.table_of(self._catalog.datastores[parent.id]) if parent else None
            theirs = (
                {
                    each.get("I_COL"): each["COL_NAME"]
                    for each in column_rows(self._repository.load(parent).rows("SNP_COL"))
                }
                if parent
                else {}
            )
            foreign_key = Constraint(
                name=row.get("FK_NAME", ""),
                type="foreign_key",
                columns=tuple(names[member["I_COL_FK"]] for member in members if member.get("I_COL_FK") in names),
                referenced_columns=tuple(theirs[key] for each in members if (key := each.get("I_COL_PK")) in theirs),
                references=str(references) if references else row.get("PK_TABLE_NAME"),
            )
            yield _with_checks(foreign_key, row)


def _text(bundle: Bundle, row: Row, column: str) -> str | None:
    text = bundle.text(row, column)
    return text.text if text and not text.encrypted else None


def _members(rows: Sequence[Row], owner: Row, key: str) -> list[Row]:
    return sorted((row for row in rows if row.get(key) == owner.get(key)), key=lambda row: int(row.get("POS") or 0))


def _with_checks(constraint: Constraint, row: Row) -> Constraint:
    in_flow, statically = row.get("CHECK_FLOW") == "1", row.get("CHECK_STAT") == "1"
    return without_blanks(replace(constraint, checked_in_flow=in_flow, checked_statically=statically))


def _by_name(constraints: Iterable[Constraint]) -> tuple[Constraint, ...]:
    return tuple(sorted(constraints, key=lambda constraint: constraint.name))


def _keys(bundle: Bundle, names: Mapping[str, str]) -> Iterator[Constraint]:
    for row in bundle.rows("SNP_KEY"):
        members = _members(bundle.rows("SNP_KEY_COL"), row, "I_KEY")
        columns = tuple(names[member["I_COL"]] for member in members if member.get("I_COL") in names)
        type_ = _KEY_TYPES.get(row.get("CONS_TYPE", ""), "key")
        yield _with_checks(Constraint(name=row.get("KEY_NAME", ""), type=type_, columns=columns), row)


def _conditions(bundle: Bundle) -> Iterator[Constraint]:
    for row in bundle.rows("SNP_COND"):
        type_ = _CONDITION_TYPES.get(row.get("COND_TYPE", ""), "condition")
        condition = _text(bundle, row, "I_TXT_COND_SQL")
        yield _with_checks(Constraint(name=row.get("COND_NAME", ""), type=type_, condition=condition), row)


def _data_type(row: Row) -> str | None:
    name, length, scale = row.get("SOURCE_DT"), row.get("LONGC", "0"), row.get("SCALEC", "0")
    if not name or length == "0" or length.startswith("-") or name.upper().startswith(_UNSIZED_TYPES):
        return name
    return f"{name}({length})" if scale in ("0", "-127") else f"{name}({length},{scale})"
