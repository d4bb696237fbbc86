"""User functions, sequences and variables as nodes. The jobs that use them are traced with their effect."""

from collections.abc import Mapping
from typing import Any

from odigraph.model import Confidence, Kind, Naming, Operation, Relation
from odigraph_loaders.repository.objects import Bundle, Head, Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.shared.rows import number, plain_text
from odigraph_loaders.tracing.task import Variable

DATATYPES = {"A": "alphanumeric", "N": "numeric", "D": "date", "T": "text"}


def add_function(fragment: Fragment, bundle: Bundle) -> None:
    row = bundle.head.row
    bodies = {
        body.get("I_UFUNC_IMPL"): plain_text(bundle, body, "I_TXT_IMPL") for body in bundle.rows("SNP_UFUNC_IMPL")
    }
    implementations = {
        use["TECH_INT_NAME"]: body
        for use in bundle.rows("SNP_UFUNC_TECHNO")
        if "TECH_INT_NAME" in use and (body := bodies.get(use.get("I_UFUNC_IMPL")))
    }
    fragment.add_object(
        bundle.head,
        Kind.FUNCTION,
        syntax=plain_text(bundle, row, "I_TXT_DEF"),
        description=plain_text(bundle, row, "I_TXT_DESC"),
        implementations=dict(sorted(implementations.items())),
    )


def add_sequence(fragment: Fragment, head: Head, catalog: Catalog) -> None:
    """A specific sequence keeps its value in a column, which it reads and updates."""
    row = head.row
    logical_schema = row.get("LSCHEMA_NAME")
    facts: dict[str, Any] = {"native_name": row.get("DB_SEQ_NAME"), "logical_schema": logical_schema}
    increment = number(row, "INCR", 1)
    fragment.add_object(head, Kind.SEQUENCE, **facts, increment=increment if increment > 1 else None)
    if "SPC_TAB" not in row or "DB_SEQ_NAME" in row or row.get("IND_STD") == "1":
        return
    place = catalog.place(logical_schema)
    table = place.table(row["SPC_TAB"])
    table = catalog.described(table) or table
    columns = [place.rules.fold(row["SPC_COL"])] if "SPC_COL" in row else []
    for column in columns:
        fragment.add_column(table, column)
    facts = {"naming": Naming.LOGICAL_SCHEMA.value, "through": logical_schema, "confidence": Confidence.EXACT.value}
    for relation, operation in ((Relation.READS, Operation.SELECT), (Relation.WRITES, Operation.UPDATE)):
        dataset = fragment.add_dataset(table)
        fragment.add_edge(relation, head.id, dataset, operation=operation.value, columns=columns, **facts)


def is_kept(variable: Row) -> bool:
    """Whether the repository keeps a variable's value for later sessions."""
    return variable.get("IND_STORE") in ("L", "H")


def carried_variables(scenario: Bundle, variables: Mapping[str, Variable]) -> dict[str, Any]:
    """A scenario's own copies, which are all that is known where the designs were not harvested."""
    rows = {row["VAR_NAME"].upper(): row for row in scenario.rows("SNP_VAR_SCEN") if "VAR_NAME" in row}
    return {
        "defaults": {name: variables[name].default for name in rows if variables[name].default},
        "datatypes": {name: DATATYPES.get(row.get("VAR_DATATYPE", ""), "alphanumeric") for name, row in rows.items()},
        "kept_variables": [name for name, row in rows.items() if is_kept(row)],
    }
