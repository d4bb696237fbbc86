"""User functions, sequences and variables as nodes. The jobs that use them are traced with their effect."""

from collections.abc import Mapping

from msgspec.structs import replace

from odigraph.model import (
    Confidence,
    FunctionNode,
    Naming,
    Operation,
    ReadEdge,
    ScenarioNode,
    SequenceNode,
    VariableNode,
    WriteEdge,
)
from odigraph_loaders.repository.objects import Bundle, Head
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.shared.rows import is_kept, number, plain_text
from odigraph_loaders.tracing.task import DeclaredVariable
from odigraph_loaders.tracing.variables.declarations import default_of

_DATATYPES = {"A": "alphanumeric", "N": "numeric", "D": "date", "T": "text"}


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
    function = FunctionNode(
        bundle.head.id,
        bundle.head.name,
        syntax=plain_text(bundle, row, "I_TXT_DEF"),
        description=plain_text(bundle, row, "I_TXT_DESC"),
        implementations=dict(sorted(implementations.items())),
    )
    fragment.add_object(bundle.head, function)


def add_sequence(fragment: Fragment, head: Head, catalog: Catalog) -> None:
    """A specific sequence keeps its value in a column, which it reads and updates."""
    row = head.row
    logical_schema = row.get("LSCHEMA_NAME")
    increment = number(row, "INCR", 1)
    sequence = SequenceNode(
        head.id,
        head.name,
        native_name=row.get("DB_SEQ_NAME"),
        logical_schema=logical_schema,
        increment=increment if increment > 1 else None,
    )
    fragment.add_object(head, sequence)
    if "SPC_TAB" not in row or "DB_SEQ_NAME" in row or row.get("IND_STD") == "1":
        return
    place = catalog.place(logical_schema)
    table = place.table(row["SPC_TAB"])
    table = catalog.described(table) or table
    columns = (place.rules.fold(row["SPC_COL"]),) if "SPC_COL" in row else ()
    for column in columns:
        fragment.add_column(table, column)
    for edge_type, operation in ((ReadEdge, Operation.SELECT), (WriteEdge, Operation.UPDATE)):
        fragment.add(
            edge_type(
                head.id,
                fragment.add_dataset(table),
                operation=operation,
                columns=columns,
                naming=Naming.LOGICAL_SCHEMA,
                through=logical_schema,
                confidence=Confidence.EXACT,
            )
        )


def variable_node(bundle: Bundle) -> VariableNode:
    head, row = bundle.head, bundle.head.row
    datatype = _DATATYPES.get(row.get("VAR_DATATYPE", ""))
    return VariableNode(head.id, head.name, datatype=datatype, kept=is_kept(row), default=default_of(bundle, row))


def with_variables(scenario: ScenarioNode, bundle: Bundle, variables: Mapping[str, DeclaredVariable]) -> ScenarioNode:
    """A scenario carries copies of its variables, which are all that is known where the designs were not harvested."""
    rows = {row["VAR_NAME"].upper(): row for row in bundle.rows("SNP_VAR_SCEN") if "VAR_NAME" in row}
    return replace(
        scenario,
        defaults={name: default for name in rows if (default := variables[name].default)},
        datatypes={name: _DATATYPES.get(row.get("VAR_DATATYPE", ""), "alphanumeric") for name, row in rows.items()},
        kept_variables=tuple(name for name, row in rows.items() if is_kept(row)),
    )
