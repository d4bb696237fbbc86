"""Gives an object's rows one shape in every ODI version: ordered, with their texts whole and secrets redacted."""

from collections.abc import Callable

from odigraph.iterables import grouped
from odigraph_loaders.redaction import FoundSecrets, mask_logged, redact
from odigraph_loaders.repository.grouping import Rows
from odigraph_loaders.repository.objects import Row
from odigraph_loaders.repository.tables import TABLES, RepositoryPart

Texts = dict[str, tuple[str, bool]]
"""Each long text by its number, and whether it is encrypted."""

_SIDES = {"D": "DEF", "C": "COL"}


def is_set(flag: str | None) -> bool:
    return flag not in (None, "", "0", "N")


def normalise(rows: Rows, text_rows: Callable[[RepositoryPart, str], Rows], found: FoundSecrets) -> Texts:
    """Changes `rows` in place, and returns the long texts that they point to."""
    for name in rows:
        rows[name] = _ordered(name, rows[name])
    join_commands(rows.get("SNP_SCEN_TASK", []), rows.pop("SNP_SCEN_TXT", []))
    join_commands(rows.get("SNP_SESS_TASK_LOG", []), rows.pop("SNP_SESS_TXT_LOG", []))
    for task in rows.get("SNP_SESS_TASK_LOG", ()):
        task.update({column: mask_logged(task[column]) for column in ("DEF_TXT", "COL_TXT") if column in task})
    texts: Texts = {}
    for name, group in rows.items():
        table = TABLES[name]
        for column in table.free_text:
            for row in group:
                if column in row:
                    row[column] = redact(row[column], found)
        for column in table.text_pointers:
            for row in group:
                if column in row and (pieces := text_rows(table.part, row[column])):
                    texts[row[column]] = _whole_text(pieces, found)
    return texts


def _ordered(table: str, rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Returns the rows in key order, and each once: a file may hold a row twice."""
    if len(rows) == 1:
        return rows
    key = TABLES[table].key
    if len(key) == 1:
        by_number = {row.get(key[0], "").zfill(20): row for row in rows}
        if len(by_number) == len(rows):
            return [by_number[number] for number in sorted(by_number)]
    distinct = {tuple(row.items()): row for row in rows}
    return sorted(distinct.values(), key=lambda row: [row.get(column, "").zfill(20) for column in key])


def _joined(pieces: list[dict[str, str]]) -> str:
    """No piece after the first is empty. One that seems so is the word null, which exports also write for no value."""
    return "".join(piece.get("TXT", "null" if position else "") for position, piece in enumerate(pieces))


def _whole_text(rows: Rows, found: FoundSecrets) -> tuple[str, bool]:
    """Encrypted text is of no use, and is not kept."""
    if any(is_set(row.get("ENC")) for group in rows.values() for row in group):
        return "", True
    for group in rows.values():
        if whole := group[0].get("FULL_TEXT") or group[0].get("FULL_TXT"):
            return redact(whole, found), False
    return redact("".join(_joined(_ordered(table, pieces)) for table, pieces in rows.items()), found), False


def _task_of(row: Row) -> tuple[str | None, ...]:
    return row.get("NNO"), row.get("NB_RUN"), row.get("SCEN_TASK_NO")


def join_commands(tasks: list[dict[str, str]], pieces: list[dict[str, str]]) -> None:
    """Until partway through 11g, commands are kept apart from their tasks, in pieces. These must be in order."""
    commands = grouped(pieces, lambda row: (_task_of(row), _SIDES.get(row.get("ORD_TYPE") or row.get("TXT_TYPE", ""))))
    for task in tasks:
        for side in _SIDES.values():
            own = commands.get((_task_of(task), side), [])
            if is_set(task.get(f"{side}_IND_ENC")) or any(is_set(piece.get("ENC")) for piece in own):
                task[f"{side}_IND_ENC"] = "1"
                task.pop(f"{side}_TXT", None)
            elif own:
                task.setdefault(f"{side}_TXT", _joined(own))
