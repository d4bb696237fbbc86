"""Masks values that are secret by the name of their variable, option or property, whatever they look like."""

import re
from collections.abc import Callable, Iterator

from odigraph.sql_spelling import FLAGS, spelling, unquoted
from odigraph_loaders.redaction import FoundSecrets, is_login_name, is_secret_name, mask_literals, mask_value
from odigraph_loaders.repository.grouping import Rows
from odigraph_loaders.repository.normalising import Texts

NameOf = Callable[[str, str], str | None]
"""The name of a variable or option, by table and number."""
Mask = Callable[[str], str]

_NAMES = {
    "SNP_VAR": "VAR_NAME",
    "SNP_VAR_SCEN": "VAR_NAME",
    "SNP_SCEN_STEP": "VAR_NAME",
    "SNP_LP_VAR": "VAR_NAME",
    "SNP_LP_STEP": "VAR_NAME",
    "SNP_LP_STEP_VAR": "VAR_NAME",
    "SNP_VAR_PLAN_AGENT": "VAR_NAME",
    "SNP_STEP": "VAR_NAME",
    "SNP_USER_EXIT": "UE_NAME",
    "SNP_UE_USED": "UE_NAME",
    "SNP_MAP_PROP": "NAME",
}
_NAMED_BY_NUMBER = {
    "SNP_STEP": ("I_VAR", "SNP_VAR", "VAR_NAME"),
    "SNP_UE_USED": ("I_USER_EXIT", "SNP_USER_EXIT", "UE_NAME"),
}
_VALUES = ("DEF_V", "DEF_N", "VAR_VALUE", "VAR_LONG_VALUE", "SHORT_VALUE", "PROP_VALUE")
_LONG_VALUES = ("I_TXT_VAR_VAL_TXT", "I_TXT_DEF_T", "I_TXT_VAR_VALUE", "I_TXT_VALUE")
_REFRESH_QUERIES = ("I_TXT_VAR_IN", "I_TXT_SQL")
_HOLDING_COLUMNS = frozenset({*_VALUES, *_LONG_VALUES, *_REFRESH_QUERIES, "REFRESH_SQL"})
_PASSWORD = re.compile("pas|pw|psw|key|mdp|sen|kenn", re.IGNORECASE)
_TABLE_NAME = re.compile(r"(?:\w{1,128}\.)?[A-Za-z_]{4,128}")
_CONSTANT_QUERY = re.compile(rf"\s*select\s+(?P<string>{spelling('oracle').string})", FLAGS)


def add_names(rows: Rows, name_of: NameOf) -> bool:
    """Gives package steps their VAR_NAME and option values their UE_NAME. Tells whether any row gained one."""
    added = False
    for table, (number, named_table, column) in _NAMED_BY_NUMBER.items():
        for row in rows.get(table, ()):
            if number in row and column not in row and (name := name_of(named_table, row[number])):
                row[column] = name
                added = True
    return added


def lacks_names(rows: Rows) -> bool:
    """True if a name from another file could still change these rows."""
    return any(
        number in row and column not in row
        for table, (number, _, column) in _NAMED_BY_NUMBER.items()
        for row in rows.get(table, ())
    )


def unnamed_values(rows: Rows, texts: Texts) -> Iterator[tuple[str, str, str]]:
    """Each value of a variable or option that only another file can name, after that one's table and number."""
    for table, (number, named_table, column) in _NAMED_BY_NUMBER.items():
        for row in rows.get(table, ()):
            if number in row and column not in row:
                yield from ((named_table, row[number], value) for value in _values(row, texts))


def mask_named_values(rows: Rows, texts: Texts, found: FoundSecrets) -> None:
    for server in rows.get("SNP_CONNECT", ()):
        if "USER_NAME" in server:
            server["USER_NAME"] = found.mask_login(server["USER_NAME"])
    for table in _NAMES.keys() & rows.keys():
        for row in rows[table]:
            if (name := row.get(_NAMES[table])) is None:
                continue
            for value in (values := _values(row, texts)):
                found.give(name, value)
            if is_secret_name(name) and not _may_name_a_table(name, values):
                _mask_row(row, texts)
                _mask_dependants(table, row, rows, found)
            elif is_login_name(name):
                _mask_values(row, texts, found.mask_login)
    for step in rows.get("SNP_STEP", ()):
        if "VAR_NAME" not in step:  # A step is usually named after its variable.
            for value in _values(step, texts):
                found.give(step.get("STEP_NAME", ""), value)


def _may_name_a_table(name: str, values: list[str]) -> bool:
    """True if the value may name a table, as in CREDENTIALS = SEC.LOGINS. It is erased after tracing if it does not."""
    return bool(values and not _PASSWORD.search(name) and all(map(_TABLE_NAME.fullmatch, values)))


def _values(row: dict[str, str], texts: Texts) -> list[str]:
    """Returns the values, with the constant that a refresh query selects. Other literals only choose a row."""
    values = []
    for column in row.keys() & _HOLDING_COLUMNS:
        text = texts.get(row[column], ("",))[0] if column.startswith("I_TXT") else row[column]
        if column in _VALUES or column in _LONG_VALUES:
            values.append(text)
        elif constant := _CONSTANT_QUERY.match(text):
            values.append(unquoted(constant["string"]))
    return values


def _mask_row(row: dict[str, str], texts: Texts) -> None:
    _mask_values(row, texts, mask_value)
    if "REFRESH_SQL" in row:
        row["REFRESH_SQL"] = mask_literals(row["REFRESH_SQL"])
    _mask_texts(row, _REFRESH_QUERIES, texts, mask_literals)


def _mask_values(row: dict[str, str], texts: Texts, mask: Mask) -> None:
    for column in row.keys() & _VALUES:
        row[column] = mask(row[column])
    _mask_texts(row, _LONG_VALUES, texts, mask)


def _mask_texts(row: dict[str, str], pointers: tuple[str, ...], texts: Texts, mask: Mask) -> None:
    for column in pointers:
        if (number := row.get(column, "")) in texts:
            texts[number] = mask(texts[number][0]), texts[number][1]


def _mask_dependants(table: str, row: dict[str, str], rows: Rows, found: FoundSecrets) -> None:
    """Some rows hold the value of a name that stands in another."""
    if table == "SNP_MAP_PROP":
        for expression in rows.get("SNP_MAP_EXPR", ()):
            if expression.get("I_OWNER_MAP_PROP") == row.get("I_MAP_PROP"):
                expression.update(
                    {key: found.mask(expression[key]) for key in expression.keys() & {"TXT", "PARSED_TXT"}}
                )
    elif table == "SNP_SCEN_STEP":
        for task in rows.get("SNP_SCEN_TASK", ()):
            if task.get("NNO") == row.get("NNO") and "DEF_TXT" in task:
                if constant := _CONSTANT_QUERY.match(task["DEF_TXT"]):
                    found.note(unquoted(constant["string"]))
                task["DEF_TXT"] = mask_literals(task["DEF_TXT"])
    elif table == "SNP_LP_STEP":
        for branch in rows[table]:
            if branch.get("PAR_I_LP_STEP") == row.get("I_LP_STEP"):
                if value := branch.get("VAR_VALUE"):  # A When step is named after its value.
                    branch["LP_STEP_NAME"] = branch.get("LP_STEP_NAME", "").replace(value, found.mask(value))
                _mask_row(branch, {})
