"""Where a model disagrees with the database."""

import re
from collections.abc import Iterator, Mapping

from odigraph_loaders.repository.objects import Row
from odigraph_loaders.sources.data_dictionary.records import DictionaryColumn, DictionaryTable

_SIZED = ("VARCHAR2", "NVARCHAR2", "CHAR", "NCHAR", "NUMBER")
_SAME_TYPE = {"VARCHAR": "VARCHAR2", "NUMERIC": "NUMBER", "DECIMAL": "NUMBER", "INTEGER": "NUMBER", "INT": "NUMBER"}


def differences(modelled: Mapping[str, Row], actual: DictionaryTable) -> Iterator[str]:
    """`modelled` holds a datastore's SNP_COL rows, by each column's name in the database."""
    columns = {column.name: column for column in actual.columns}
    yield from (f"Column {name} is in the model but not in the database" for name in modelled if name not in columns)
    for name, column in columns.items():
        if name not in modelled:
            yield f"Column {name} is in the database but not in the model"
        elif stated := _other_type(modelled[name], column):
            yield f"Column {name} is {stated} in the model and {column.full_type} in the database"


def _other_type(row: Row, actual: DictionaryColumn) -> str | None:
    """Returns the model's type, if it differs. A size counts only where both give one."""
    if "SOURCE_DT" not in row:
        return None
    size, scale = (int(text) if (text := row.get(column, "")).isdecimal() else 0 for column in ("LONGC", "SCALEC"))
    stated = actual._replace(type=row["SOURCE_DT"], size=size, scale=scale)
    if _family(stated.type) != _family(actual.type):
        return stated.full_type if _family(stated.type) in _SIZED else stated.type
    resized = size and actual.size and (size, scale) != (actual.size, actual.scale)
    return stated.full_type if resized and actual.type in _SIZED else None


def _family(type_: str) -> str:
    name = re.sub(r"\(\d+\)", "", type_.upper()).replace("_", " ")
    return _SAME_TYPE.get(name, name)
