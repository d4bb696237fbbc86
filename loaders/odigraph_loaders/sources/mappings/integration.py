"""What a target's KMs and their options do to it, going by the conventions of Oracle's own KMs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from odigraph.model import Confidence, DiagramNode, Operation
from odigraph_loaders.sources.mappings.components import is_off, is_on
from odigraph_loaders.sources.mappings.diagram import ComponentAttribute, DiagramComponent
from odigraph_loaders.sources.mappings.kms import Km, KmUse, property_name

_UPSERT = re.compile("INCREMENTAL|MERGE|SLOWLY|SCD|UPSERT")
_FILLS_THEN_CLEARS = re.compile("insert flow into.*truncate target", re.IGNORECASE | re.DOTALL)
_KEEPS_HISTORY = re.compile("SLOWLY|SCD")
_KNOWN = re.compile(f"{_UPSERT.pattern}|APPEND|INSERT|UPDATE")
_CLEARING_OPTIONS = {
    "TRUNCATE": Operation.TRUNCATE,
    "TRUNCATE_TARGET": Operation.TRUNCATE,
    "TRUNCATE_TARG_TABLE": Operation.TRUNCATE,
    "TRUNCATE_TARGET_TABLE": Operation.TRUNCATE,
    "DELETE_ALL": Operation.DELETE,
}
_CREATING_OPTIONS = ("CREATE_TARG_TABLE", "CREATE_TARGET_TABLE")
_OVERWRITING_OPTIONS = ("OVERWRITE_TARGET_TABLE", "OVERWRITE")


class Integration(NamedTuple):
    operation: Operation = Operation.INSERT
    matches_key: bool = False
    clearing: tuple[tuple[Operation, Confidence], ...] = ()
    creates: bool = False
    flow_control: bool = False
    static_control: bool = False
    recycles_errors: bool = False
    reads_first: bool = False
    """The flow table is filled before the target is emptied."""
    prepares_first: bool = False
    """The target is created and emptied as the mapping begins, before any target's sources are read."""
    overwrites: bool = False
    """The load itself replaces the old rows, so one that fails leaves them."""
    keeps_history: bool = False
    """It loads a slowly changing dimension."""
    doubts: tuple[str, ...] = ()
    """Why a run may do otherwise."""

    def writes(self, attribute: ComponentAttribute) -> bool:
        if not attribute.settings:
            return True
        inserted = self.operation is not Operation.UPDATE and not is_off(attribute.settings.get("INSERT_INDICATOR"))
        updated = self.operation is not Operation.INSERT and not is_off(attribute.settings.get("UPDATE_INDICATOR"))
        return inserted or updated


def integration_of(target: DiagramComponent, uses: Sequence[KmUse]) -> Integration:
    """`uses` are the KMs that one physical design puts on the target. A multi-technology LKM may act as its IKM."""
    loading = [use for use in uses if use.km.type == "IKM"] or [use for use in uses if use.km.type == "LKM"]
    chosen = {property_name(name): value for use in loading for name, value in use.options.items()}
    options = {name: value for use in loading for name, value in use.km.defaults.items()} | chosen
    # A KM's default asks for a check in vain where the design has no CKM.
    checks = options if any(use.km.type == "CKM" for use in uses) else chosen
    strategy = " ".join(
        f"{km.head.row.get('INTG_TYPE', '') if km.head else ''} {km.name.upper()}"
        for km, _ in loading
        if km.type == "IKM"
    )
    strategy = strategy or target.settings.get("INTEGRATION_TYPE", "").upper()
    clearing = {
        operation: Confidence.EXACT if is_on(options[name]) else Confidence.INFERRED
        for name, operation in _CLEARING_OPTIONS.items()
        if _may_be_on(options.get(name))
    }
    flow_control = _may_be_on(checks.get("FLOW_CONTROL"))
    return Integration(
        _operation(strategy, options),
        matches_key=bool(_UPSERT.search(strategy)) or "UPDATE" in strategy,
        clearing=tuple(clearing.items()),
        creates=any(_may_be_on(options.get(name)) for name in _CREATING_OPTIONS),
        flow_control=flow_control,
        static_control=_may_be_on(checks.get("STATIC_CONTROL")),
        recycles_errors=_may_be_on(checks.get("RECYCLE_ERRORS")),
        reads_first=flow_control and any(_fills_flow_table_first(use.km) for use in loading),
        prepares_first=any(use.km.type == "IKM" and not use.km.is_template for use in loading),
        overwrites=any(_may_be_on(options.get(name)) for name in _OVERWRITING_OPTIONS),
        keeps_history=bool(_KEEPS_HISTORY.search(strategy)),
        doubts=tuple(_doubts([use.km for use in loading if use.km.type == "IKM"], strategy, options)),
    )


def _doubts(ikms: Sequence[Km], strategy: str, options: Mapping[str, str]) -> Iterator[str]:
    for km in ikms:
        if not _KNOWN.search(strategy):
            yield f"How {km.name} loads its target is not known"
    for name in (*_CLEARING_OPTIONS, *_OVERWRITING_OPTIONS, "FLOW_CONTROL"):
        if _may_be_on(options.get(name)) and not is_on(options[name]):
            yield f"The option {name} is only known at run time"
    if is_off(options.get("INSERT")) and not _UPSERT.search(strategy) and "UPDATE" not in strategy:
        yield "The option INSERT is off"


def any_of(designs: Sequence[Integration]) -> Integration:
    """Any physical design may be the one that runs. Emptying that only some of them do is `inferred`."""
    if len(designs) < 2:
        return designs[0] if designs else Integration()
    operations = {design.operation for design in designs}
    clearing = {
        operation: confidence if all(design.clearing for design in designs) else Confidence.INFERRED
        for design in designs
        for operation, confidence in design.clearing
    }
    doubts = [doubt for design in designs for doubt in design.doubts]
    ways = {(d.operation, bool(d.clearing or d.overwrites), d.keeps_history, d.flow_control) for d in designs}
    doubts += ["The physical designs load the target in different ways"] * (len(ways) > 1)
    return Integration(
        operations.pop() if len(operations) == 1 else Operation.MERGE,
        any(design.matches_key for design in designs),
        tuple(clearing.items()),
        any(design.creates for design in designs),
        any(design.flow_control for design in designs),
        any(design.static_control for design in designs),
        any(design.recycles_errors for design in designs),
        all(design.reads_first for design in designs if design.clearing),
        any(design.prepares_first for design in designs),
        any(design.overwrites for design in designs),
        any(design.keeps_history for design in designs),
        tuple(dict.fromkeys(doubts)),
    )


def with_controls(job: DiagramNode, integrations: Sequence[Integration]) -> DiagramNode:
    """Returns the job with each check that any of its targets has."""
    return replace(
        job,
        flow_control=any(each.flow_control for each in integrations),
        static_control=any(each.static_control for each in integrations),
        recycles_errors=any(each.recycles_errors for each in integrations),
    )


def _may_be_on(value: str | None) -> bool:
    """A variable or a template is only known at run time."""
    return is_on(value) or (value or "").strip().startswith(("#", "<"))


def _fills_flow_table_first(km: Km) -> bool:
    """Of Oracle's own KMs, only IKM SQL Control Append does."""
    if not km.tasks:
        return "SQL CONTROL APPEND" in km.name.upper()
    return bool(_FILLS_THEN_CLEARS.search("\n".join(km.tasks)))


def _operation(strategy: str, options: Mapping[str, str]) -> Operation:
    if not _UPSERT.search(strategy):
        return Operation.UPDATE if "UPDATE" in strategy and "INSERT" not in strategy else Operation.INSERT
    if is_off(options.get("INSERT")):
        return Operation.UPDATE
    return Operation.INSERT if is_off(options.get("UPDATE")) else Operation.MERGE
