"""Runs the checks of a sign-off on one graph."""

from odigraph.comparison import UnityLineage, compare
from odigraph.stores.protocol import Snapshot
from odigraph_service.bundle.conversion import ConversionRequest
from odigraph_service.proof.code_files import MigratedCode
from odigraph_service.proof.logic import compare_logic
from odigraph_service.proof.reference import OdiReference
from odigraph_service.proof.sign_off import SignOff, sign_off
from odigraph_service.reconciliation.answer import Reconciliation


def prove(
    snapshot: Snapshot,
    request: ConversionRequest,
    code: MigratedCode | None,
    lineage: UnityLineage | None = None,
    values: Reconciliation | None = None,
) -> SignOff:
    reference = OdiReference(snapshot, request)
    logic = compare_logic(reference, code) if code else None
    wiring = compare(snapshot, lineage, request.rules) if lineage else None
    datasets, naming = reference.catalog.datasets, reference.catalog.naming
    loaded = [each for each in reference.targets if not datasets[each].error_table]
    targets = (
        [each.id for each in logic.tables] if logic else [each for each in loaded if not naming.is_ignored(each, "")]
    )
    return sign_off(snapshot, [datasets[each] for each in targets], wiring, logic, values)
