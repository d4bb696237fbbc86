"""Projects, folders, models and datastores as nodes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from odigraph.model import History, Kind, Relation
from odigraph_loaders.repository.objects import Bundle, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog, column_rows
from odigraph_loaders.resolving.file_layouts import file_layout
from odigraph_loaders.sources.fragment import Fragment, Loader, applicable
from odigraph_loaders.sources.protocol import Source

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


class ModelSource(Source):
    is_worth_caching = False

    def loaders(self) -> Iterator[Loader]:
        yield ModelLoader(self.inputs.repository, self.inputs.catalog)


class ModelLoader:
    tables: tuple[str, ...] = ("SNP_PROJECT", "SNP_FOLDER", "SNP_MODEL", "SNP_TABLE")

    def __init__(self, repository: Repository, catalog: Catalog) -> None:
        self._repository = repository
        self._catalog = catalog

    def load(self, bundle: Bundle) -> Fragment:
        fragment, head, row = Fragment(), bundle.head, bundle.head.row
        if head.table == "SNP_PROJECT":
            fragment.add_node(head.id, Kind.PROJECT, head.name, code=row.get("PROJECT_CODE"))
        elif head.table == "SNP_FOLDER":
            fragment.add_object(head, Kind.FOLDER, changed=None)
        elif head.table == "SNP_MODEL":
            place = {"technology": row.get("TECH_INT_NAME"), "logical_schema": row.get("LSCHEMA_NAME")}
            fragment.add_node(head.id, Kind.MODEL, head.name, code=row.get("COD_MOD"), **place)
            for column in ("I_TRT_KCM", "I_TRT_KDM", "I_TRT_KJM"):
                if km := self._repository.follow(head, "SNP_TRT", row.get(column)):
                    fragment.add_edge(Relation.USES, head.id, km.id)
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
        dataset = fragment.add_dataset(
            table,
            type="view" if head.row.get("TABLE_TYPE") == "V" and not table.is_file else None,
            technology=place.technology,
            logical_schemas=[place.logical_schema],
            models=[datastore.model],
            described=bool(columns),
            description=_text(bundle, head.row, "I_TXT_DESC") or head.row.get("TABLE_DESC"),
            keys=sorted(_keys(bundle, names), key=lambda key: key["name"]),
            constraints=sorted([*_conditions(bundle), *self._references(bundle, names)], key=lambda item: item["name"]),
            partitions=sorted(row["PARTITION_NAME"] for row in bundle.rows("SNP_PARTITION") if "PARTITION_NAME" in row),
            journalized=head.row.get("IND_JRN") == "1",
            layout=file_layout(head.row, columns) if table.is_file and columns else None,
        )
        for position, row in enumerate(columns, 1):
            fragment.add_column(
                table,
                place.rules.fold(row["COL_NAME"]),
                position=position,
                type=_data_type(row),
                history=str(HISTORY.get(row.get("SCD_COL_TYPE", ""), "")),
                nullable=row.get("COL_MANDATORY") != "1",
                description=_text(bundle, row, "I_TXT_COL_DESC") or row.get("COL_DESC"),
            )
        if model := self._repository.follow(head, "SNP_MODEL", head.row.get("I_MOD")):
            fragment.add_edge(Relation.CONTAINS, model.id, dataset)

    def _references(self, bundle: Bundle, names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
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
            yield _constraint(
                row,
                row.get("FK_NAME"),
                "foreign_key",
                columns=[names[member["I_COL_FK"]] for member in members if member.get("I_COL_FK") in names],
                referenced_columns=[theirs[key] for member in members if (key := member.get("I_COL_PK")) in theirs],
                references=str(references) if references else row.get("PK_TABLE_NAME"),
            )


def _text(bundle: Bundle, row: Row, column: str) -> str | None:
    text = bundle.text(row, column)
    return text.text if text and not text.encrypted else None


def _members(rows: Sequence[Row], owner: Row, key: str) -> list[Row]:
    return sorted((row for row in rows if row.get(key) == owner.get(key)), key=lambda row: int(row.get("POS") or 0))


def _constraint(row: Row, name: str | None, type_: str, **attributes: Any) -> dict[str, Any]:
    checks = {"checked_in_flow": row.get("CHECK_FLOW") == "1", "checked_statically": row.get("CHECK_STAT") == "1"}
    return {"name": name or "", "type": type_} | applicable(**attributes, **checks)


def _keys(bundle: Bundle, names: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    for row in bundle.rows("SNP_KEY"):
        members = _members(bundle.rows("SNP_KEY_COL"), row, "I_KEY")
        columns = [names[member["I_COL"]] for member in members if member.get("I_COL") in names]
        yield _constraint(row, row.get("KEY_NAME"), _KEY_TYPES.get(row.get("CONS_TYPE", ""), "key"), columns=columns)


def _conditions(bundle: Bundle) -> Iterator[dict[str, Any]]:
    for row in bundle.rows("SNP_COND"):
        type_ = _CONDITION_TYPES.get(row.get("COND_TYPE", ""), "condition")
        yield _constraint(row, row.get("COND_NAME"), type_, condition=_text(bundle, row, "I_TXT_COND_SQL"))


def _data_type(row: Row) -> str | None:
    name, length, scale = row.get("SOURCE_DT"), row.get("LONGC", "0"), row.get("SCALEC", "0")
    if not name or length == "0" or length.startswith("-") or name.upper().startswith(_UNSIZED_TYPES):
        return name
    return f"{name}({length})" if scale in ("0", "-127") else f"{name}({length},{scale})"
