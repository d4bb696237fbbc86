"""Turns an expression's row into text to parse, in which ODI's resolved references cannot be mistaken."""

import re
from collections.abc import Mapping

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id
from odigraph.model import Kind
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Row
from odigraph_loaders.sources.mappings.diagram import RESOLVED, SOLE_REFERENCE, ComponentAttribute, DiagramExpression
from odigraph_loaders.sources.mappings.rows import MappingRows
from odigraph_loaders.trace import Gap

_PLACEHOLDER = re.compile(r"([@:#])\{(\w+)\}")
_PASTED_TABLES = {"IVariable": "SNP_VAR", "ISequence": "SNP_SEQUENCE"}


def apply_references(
    expression: DiagramExpression, row: Row, rows: MappingRows, attributes: Mapping[str, ComponentAttribute]
) -> None:
    """Leaves the text as it was typed if ODI's parsed form is missing or incomplete."""
    references = rows.references.get(row.get("I_MAP_EXPR"))
    if not references or "PARSED_TXT" not in row:
        return
    if row["PARSED_TXT"] == "@{R0}" and (sole := attributes.get(references[0].get("I_REF_MAP_ATTR", ""))):
        expression.references["R0"], expression.template = sole, SOLE_REFERENCE
        return
    by_key = {reference.get("REF_KEY"): reference for reference in references}
    if any(key not in by_key for _, key in _PLACEHOLDER.findall(row["PARSED_TXT"])):
        return

    def spell(match: re.Match[str]) -> str:
        reference = by_key[match[2]]
        if attribute := attributes.get(reference.get("I_REF_MAP_ATTR", "")):
            expression.references[match[2].upper()] = attribute
            return f"{RESOLVED}.{match[2].upper()}"
        return _outside_object(expression, reference, match[1], rows)

    expression.template = _PLACEHOLDER.sub(spell, row["PARSED_TXT"]).strip()


def _outside_object(expression: DiagramExpression, reference: Row, sign: str, rows: MappingRows) -> str:
    number, text = reference.get("I_REF_MAP_REF"), reference.get("REF_TEXT", "")
    interface = rows.outside.get(number, {}).get("ADAPTER_INTF_TYPE", "").rpartition(".")[2]
    if interface in _PASTED_TABLES:
        head = rows.follow(number, _PASTED_TABLES[interface])
        name = f"{head.project or GLOBAL}.{head.name}" if head else rows.name_of(number)
        sign = sign if sign != "@" else ":" if text.startswith(":") else "#"
        return sign + name
    if interface == "IUserFunction":
        if head := rows.follow(number, "SNP_UFUNC"):
            expression.uses += (head.id,)
        else:
            project, *path = rows.name_of(number).split(".")
            name = path[-1] if path else project
            expression.uses += (node_id(Kind.FUNCTION, project if path else GLOBAL, name),)
            detail = f"User function {name} was not harvested, so the tables that it may read are unknown"
            expression.gaps += (Gap(Reason.MISSING_OBJECT, detail),)
    return text
