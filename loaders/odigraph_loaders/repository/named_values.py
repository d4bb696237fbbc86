"""Masks values that are secret by the name of their variable, option or property, whatever they look like."""

from collections.abc import Callable

from odigraph_loaders.repository.grouping import Rows
from odigraph_loaders.repository.normalising import Texts
from odigraph_loaders.repository.redaction import is_login_name, is_secret_name, mask_literals, mask_login, mask_value

NameOf = Callable[[str, str], str | None]
"""The name of a variable or option, by table and number."""
Mask = Callable[[str], str]

_NAMES = {
    "SNP_VAR": ("VAR_NAME",),
    "SNP_VAR_SCEN": ("VAR_NAME",),
    "SNP_SCEN_STEP": ("VAR_NAME",),
    "SNP_LP_VAR": ("VAR_NAME",),
    "SNP_LP_STEP": ("VAR_NAME",),
    "SNP_LP_STEP_VAR": ("VAR_NAME",),
    "SNP_VAR_PLAN_AGENT": ("VAR_NAME",),
    "SNP_STEP": ("VAR_NAME", "STEP_NAME"),
    "SNP_USER_EXIT": ("UE_NAME",),
    "SNP_UE_USED": ("UE_NAME",),
    "SNP_MAP_PROP": ("NAME",),
}
_NAMED_BY_NUMBER = {
    "SNP_STEP": ("I_VAR", "SNP_VAR", "VAR_NAME"),
    "SNP_UE_USED": ("I_USER_EXIT", "SNP_USER_EXIT", "UE_NAME"),
}
_VALUES = ("DEF_V", "DEF_N", "VAR_VALUE", "VAR_LONG_VALUE", "SHORT_VALUE", "PROP_VALUE")
_LONG_VALUES = ("I_TXT_VAR_VAL_TXT", "I_TXT_DEF_T", "I_TXT_VAR_VALUE", "I_TXT_VALUE")
_REFRESH_QUERIES = ("I_TXT_VAR_IN", "I_TXT_SQL")


def add_names(rows: Rows, name_of: NameOf) -> bool:
    """Gives package steps their VAR_NAME and option values their UE_NAME. Tells whether any row gained one."""
    added = False
    for table, (number, named_table, column) in _NAMED_BY_NUMBER.items():
        for row in rows.get(table, ()):
            if number in row and column not in row and (name := name_of(named_table, row[number])):
                row[column] = name
                added = True
    return added


def mask_named_values(rows: Rows, texts: Texts) -> None:
    for server in rows.get("SNP_CONNECT", ()):
        if "USER_NAME" in server:
            server["USER_NAME"] = mask_login(server["USER_NAME"])
    for table in _NAMES.keys() & rows.keys():
        for row in rows[table]:
            names = [row[column] for column in _NAMES[table] if column in row]
            if any(map(is_secret_name, names)):
                _mask_row(row, texts)
                _mask_dependants(table, row, rows)
            elif any(map(is_login_name, names)):
                _mask_values(row, texts, mask_login)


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


def _mask_dependants(table: str, row: dict[str, str], rows: Rows) -> None:
    """Some rows hold the value of a name that stands in another."""
    if table == "SNP_MAP_PROP":
        for expression in rows.get("SNP_MAP_EXPR", ()):
            if expression.get("I_OWNER_MAP_PROP") == row.get("I_MAP_PROP"):
                expression.update(
                    {key: mask_value(expression[key]) for key in expression.keys() & {"TXT", "PARSED_TXT"}}
                )
    elif table == "SNP_SCEN_STEP":
        for task in rows.get("SNP_SCEN_TASK", ()):
            if task.get("NNO") == row.get("NNO") and "DEF_TXT" in task:
                task["DEF_TXT"] = mask_literals(task["DEF_TXT"])
    elif table == "SNP_LP_STEP":
        for branch in rows[table]:
            if branch.get("PAR_I_LP_STEP") == row.get("I_LP_STEP"):
                if value := branch.get("VAR_VALUE"):  # A When step is named after its value.
                    branch["LP_STEP_NAME"] = branch.get("LP_STEP_NAME", "").replace(value, mask_value(value))
                _mask_row(branch, {})
