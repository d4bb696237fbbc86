"""Loads exports into SNP_ tables, as ODI's own import would: every field, with its type, passwords included."""

import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from lxml import etree
from sqlalchemy.dialects import sqlite

NOT_TABLES = {"SnpFKXRef", "SnpReferencedObject", "DwgExportSummary"}
RENAMED = {
    ("SNP_TXT_HEADER", "TXT"): "FULL_TEXT",
    ("SNP_MTXT", "TXT"): "FULL_TXT",
    ("SNP_EXP_TXT_HEADER", "TXT"): "FULL_TXT",
}
SQLITE_TIME = sqlite.DATETIME(storage_format="%(year)d-%(month)02d-%(day)02d %(hour)02d:%(minute)02d:%(second)02d.0")
TYPES = {
    "com.sunopsis.sql.DbInt": (sa.Numeric(19, 0).with_variant(sa.Integer, "sqlite"), int),
    "java.sql.Timestamp": (sa.DateTime().with_variant(SQLITE_TIME, "sqlite"), datetime.fromisoformat),
}
STRING = sa.Text().with_variant(sa.String(400), "oracle")
CLOBS = {"FULL_TEXT", "FULL_TXT", "DEF_TXT", "COL_TXT", "TXT", "PARSED_TXT", "PROP_VALUE", "GEN_INFO"}
PIECE = 250


def sql_name(name):
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).upper()


def read_export(path):
    """Column types and distinct rows, by table."""
    types, rows = defaultdict(dict), defaultdict(dict)
    path = Path(path)
    for file in sorted(path.glob("*.xml")) if path.is_dir() else [path]:
        for element in etree.parse(file, etree.XMLParser(huge_tree=True)).iter("Object"):
            name = element.get("class").rpartition(".")[2]
            if name in NOT_TABLES:
                continue
            table, row = sql_name(name), {}
            for field in element:
                column = sql_name(field.get("name"))
                column = RENAMED.get((table, column), column)
                types[table][column], convert = TYPES.get(
                    field.get("type"), (sa.Text if column in CLOBS else STRING, str)
                )
                if field.text not in (None, "null") and (table, column) != ("SNP_UE_USED", "FK_TYPE"):
                    row[column] = convert(field.text)
            rows[table][tuple(row.items())] = row
    rows = {table: list(distinct.values()) for table, distinct in rows.items()}
    if "SNP_TXT" in rows:  # 10g exports a text whole, and stores it in pieces.
        rows["SNP_TXT"] = [
            row | {"TXT": row["TXT"][start : start + PIECE], "TXT_ORD": start // PIECE}
            for row in rows["SNP_TXT"]
            for start in reversed(range(0, len(row.get("TXT", "")), PIECE))
        ]
    return types, rows


def load(path, url, *, schema=None, only=lambda table: True):
    types, rows = read_export(path)
    engine, metadata = sa.create_engine(url, poolclass=sa.NullPool), sa.MetaData(schema=schema)
    with engine.begin() as connection:
        if schema:
            connection.execute(sa.schema.CreateSchema(schema, if_not_exists=True))
        for name in filter(only, types):
            columns = [sa.Column(column.lower(), type_) for column, type_ in types[name].items()]
            table = sa.Table(name.lower(), metadata, *columns)
            table.create(connection)
            values = [{column.lower(): row.get(column) for column in types[name]} for row in reversed(rows[name])]
            connection.execute(table.insert(), values)
    return url


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
