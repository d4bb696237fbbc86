"""Package steps that check, journalize or reverse-engineer a model, a sub-model or a datastore."""

from collections.abc import Sequence

from odigraph.gap_reasons import Reason
from odigraph.iterables import grouped
from odigraph.model import Confidence, Naming, Operation
from odigraph.walks import reached
from odigraph_loaders.repository.objects import Head, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog, ModelDatastore
from odigraph_loaders.sources.shared.job_index import missing_job
from odigraph_loaders.trace import Access, Gap, Trace, TracedFlow, ValueOrigin

MODEL_ACTIONS = {
    f"{letter}{scope}": action
    for letter, action in (("C", "check"), ("J", "journalize"), ("R", "reverse"))
    for scope in "MSD"
}
_KM_COLUMNS = {"check": "I_TRT_KCM", "journalize": "I_TRT_KJM", "reverse": "I_TRT_KDM"}


def model_step_effects(package: Head, row: Row, repository: Repository, catalog: Catalog) -> Trace:
    """The SQL comes from a KM and is not in the package, so this is what the stock KMs do."""
    action, on_datastore = MODEL_ACTIONS[row["STEP_TYPE"]], row["STEP_TYPE"].endswith("D")
    model = _model(package, row, repository)
    datastores = _datastores(package, row, model, repository, catalog)
    if not (datastores if on_datastore else model):
        kind, column = ("datastore", "TABLE_NAME") if on_datastore else ("model", "MOD_COD")
        name = row.get(column) or f"of step {row.get('STEP_NAME')}"
        return Trace(gaps=[Gap(Reason.MISSING_OBJECT, missing_job(kind, name))])
    trace = Trace()
    if model and (km := repository.follow(model, "SNP_TRT", model.row.get(_KM_COLUMNS[action]))):
        trace.uses.add(km.id)
    for datastore in datastores:
        table = catalog.table_of(datastore, row.get("CONTEXT_CODE"))
        confidence = Confidence.EXACT if on_datastore else Confidence.INFERRED
        read = Access(table, Operation.SELECT, naming=Naming.MODEL, through=datastore.model, confidence=confidence)
        if action == "check":
            trace.extend(_check(datastore, read._replace(columns=frozenset(datastore.columns)), row, catalog))
        elif action == "journalize" and (on_datastore or datastore.head.row.get("IND_JRN") == "1"):
            trace.accesses.append(read)
    return trace


def _check(datastore: ModelDatastore, read: Access, row: Row, catalog: Catalog) -> Trace:
    """Rows that break a constraint are copied to the error table, and deleted if the step says so."""
    place = catalog.place_of(datastore, row.get("CONTEXT_CODE"))
    errors = place.table(place.prefixes["ERR_PRF"] + read.table.name, work=True)
    accesses = [read, read._replace(table=errors, operation=Operation.INSERT, confidence=Confidence.INFERRED)]
    if row.get("DELETE_ERRORS") == "1":
        accesses.append(read._replace(operation=Operation.DELETE, columns=frozenset()))
    origins = (ValueOrigin(read.table, column, confidence=Confidence.INFERRED) for column in datastore.columns)
    return Trace([TracedFlow(origin, errors, origin.column) for origin in origins], accesses)


def _model(package: Head, row: Row, repository: Repository) -> Head | None:
    by_code = (head for head in repository.heads("SNP_MODEL") if head.row.get("COD_MOD", "") == row.get("MOD_COD"))
    return repository.follow(package, "SNP_MODEL", row.get("I_MOD")) or next(by_code, None)


def _datastores(
    package: Head, row: Row, model: Head | None, repository: Repository, catalog: Catalog
) -> list[ModelDatastore]:
    scope = row["STEP_TYPE"][1]
    if scope == "D" and (head := repository.follow(package, "SNP_TABLE", row.get("I_TABLE"))):
        return [catalog.datastores[head.id]]
    if model is None:
        return []
    members = [datastore for datastore in catalog.datastores.values() if datastore.model == model.row.get("COD_MOD")]
    if scope == "D":
        return [datastore for datastore in members if datastore.head.name == row.get("TABLE_NAME")]
    if scope == "S":
        sub_models = _sub_models(repository.load(model).rows("SNP_SUB_MODEL"), row)
        return [datastore for datastore in members if datastore.head.row.get("I_SUB_MODEL") in sub_models]
    return members


def _sub_models(rows: Sequence[Row], step: Row) -> set[str]:
    by_code = {row["I_SMOD"] for row in rows if row.get("COD_SMOD", "") == step.get("SMOD_COD")}
    chosen = by_code or {step.get("I_SMOD", "")}
    if step.get("RECURSE_SUBMOD") != "1":
        return chosen
    inner = grouped(rows, lambda row: row.get("I_SMOD_PARENT"))
    return set(reached(chosen, lambda parent: (row["I_SMOD"] for row in inner[parent])))
