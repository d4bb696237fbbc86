"""Reads what an export says about objects outside it: SnpFKXRef in 12c, SnpReferencedObject in 11g."""

from odigraph_loaders.redaction import redact
from odigraph_loaders.repository.objects import OutsideReference, Row
from odigraph_loaders.repository.tables import HEAD_TABLES, TABLES

REFERENCE_COLUMNS = {
    "SNP_F_K_X_REF": (
        "REF_KEY",
        "REF_OBJ_GLOBAL_ID",
        "REF_OBJ_F_Q_NAME",
        "REF_OBJ_F_Q_TYPE",
        "REF_OBJ_F_Q_NAME_LENGTHS",
    ),
    "SNP_REFERENCED_OBJECT": ("OBJECT_P_KAS_STRING", "DESCRIPTION"),
}

# References leave out the underscores within a table's name.
_BY_SPELLING = {"SNP_" + name[4:].replace("_", ""): name for name in TABLES}
_WORTH_NAMING = frozenset({*HEAD_TABLES, "SNP_USER_EXIT", "SNP_DEPLOY_SPEC"})


def table_named(spelling: str) -> str:
    return _BY_SPELLING.get(spelling, spelling)


def read_reference(table: str, row: Row) -> tuple[tuple[str, str], OutsideReference] | None:
    """The table and number that are referred to, with the reference. None where no loader asks for it."""
    return _cross_reference(row) if table == "SNP_F_K_X_REF" else _referenced_object(row)


def _cross_reference(row: Row) -> tuple[tuple[str, str], OutsideReference] | None:
    spelling, _, number = row.get("REF_KEY", "").partition(".")
    table = table_named(spelling)
    if table not in _WORTH_NAMING:
        return None
    # Names may hold dots, so the qualified name comes with the length of each part.
    qualified, start, path = row.get("REF_OBJ_F_Q_NAME", ""), 0, []
    lengths = row.get("REF_OBJ_F_Q_NAME_LENGTHS", "").split(".")
    for kind, length in zip(row.get("REF_OBJ_F_Q_TYPE", "").split("."), lengths, strict=False):
        if length.isdecimal():
            path.append((table_named(kind), redact(qualified[start : start + int(length)])))
            start += int(length) + 1
    return (table, number), OutsideReference(row.get("REF_OBJ_GLOBAL_ID"), tuple(path))


def _referenced_object(row: Row) -> tuple[tuple[str, str], OutsideReference] | None:
    """The description reads like `SNP_PROJECT : Sales #SNP_TRT : Purge`."""
    segments = [segment.partition(" : ") for segment in f" #{row.get('DESCRIPTION', '')}".split(" #SNP_")[1:]]
    path = tuple((table_named(f"SNP_{kind}"), redact(name)) for kind, _, name in segments)
    if not path or (path[-1][0] not in _WORTH_NAMING and path[-1][0] != "SNP_COL"):
        return None
    return (path[-1][0], row.get("OBJECT_P_KAS_STRING", "")), OutsideReference(None, path)
