"""Packages: steps that run other designs, tools and variables, joined by their paths on success and failure."""

from collections import defaultdict

from odigraph.gap_reasons import Reason
from odigraph.ids import step_id
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Bundle, Head, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.sources.jobs.outlines.branching import (
    TECHNOLOGY_BY_STEP_TYPE,
    VARIABLE_ACTIONS,
    branching_step,
    describe_variable_step,
)
from odigraph_loaders.sources.jobs.outlines.model_steps import MODEL_ACTIONS, model_step_effects
from odigraph_loaders.sources.jobs.outlines.outline import Callee, JobOutline, OutlineStep, OutlineTask
from odigraph_loaders.sources.jobs.outlines.procedures import option_values, procedure_outline
from odigraph_loaders.sources.shared.job_index import missing_job, qualified_name
from odigraph_loaders.sources.shared.rows import number, plain_text
from odigraph_loaders.sources.shared.shortcuts import original
from odigraph_loaders.trace import Gap, Trace
from odigraph_loaders.tracing.task import Command

_DESIGNS = {
    "M": ("mapping", "SNP_MAPPING", "I_MAPPING"),
    "F": ("interface", "SNP_POP", "I_POP"),
    "T": ("procedure", "SNP_TRT", "I_TRT"),
}


def package_outline(bundle: Bundle, repository: Repository, catalog: Catalog) -> JobOutline:
    rows = sorted(bundle.rows("SNP_STEP"), key=lambda row: number(row, "NNO"))
    keys = {row.get("I_STEP", ""): str(order + 1) for order, row in enumerate(rows)}
    options = _options_by_step(bundle)
    steps = []
    for order, row in enumerate(rows):
        step = branching_step(row, str(order + 1), order, keys)
        code = row.get("STEP_TYPE", "")
        if code in _DESIGNS:
            step.type = "call"
            if design := _follow(step, bundle.head, row, repository, _DESIGNS[code]):
                step.callee = _callee(design, options[row.get("I_STEP")], repository)
        elif code in VARIABLE_ACTIONS:
            _variable_step(step, bundle, row, repository)
        elif code in TECHNOLOGY_BY_STEP_TYPE:
            text, encrypted = bundle.text(row, "I_TXT_ACTION") or ("", False)
            step.type, step.unit = "task", step.key
            step.task = OutlineTask(Command(text, TECHNOLOGY_BY_STEP_TYPE[code], None, step.context, encrypted))
        elif code in MODEL_ACTIONS:
            step.type, step.action = "task", MODEL_ACTIONS[code]
            step.effects = model_step_effects(bundle.head, row, repository, catalog)
        else:
            step.effects = Trace(gaps=[Gap(Reason.UNSUPPORTED, f"Steps of type {code or 'none'} are not understood")])
        steps.append(step)
    return JobOutline(steps)


def _follow(
    step: OutlineStep, package: Head, row: Row, repository: Repository, link: tuple[str, str, str]
) -> Head | None:
    """A reference that dangles becomes the step's gap."""
    kind, table, column = link
    found = original(repository, repository.follow(package, table, row.get(column)))
    if found is None:
        reference = repository.reference(package, table, row.get(column))
        name = (reference and reference.name) or f"of step {step.name}"
        step.effects = Trace(gaps=[Gap(Reason.MISSING_OBJECT, missing_job(kind, name))])
    return found


def _variable_step(step: OutlineStep, bundle: Bundle, row: Row, repository: Repository) -> None:
    variable = _follow(step, bundle.head, row, repository, ("variable", "SNP_VAR", "I_VAR"))
    named = f"{bundle.head.project or GLOBAL}.{row['VAR_NAME']}" if "VAR_NAME" in row else None
    describe_variable_step(step, bundle, row, qualified_name(variable) if variable else named)
    if variable:
        step.effects = Trace(uses={variable.id})
        if step.action == "refresh":
            step.callee = Callee(variable.id)


def _options_by_step(bundle: Bundle) -> dict[str | None, dict[str, str]]:
    options: dict[str | None, dict[str, str]] = defaultdict(dict)
    for row in bundle.rows("SNP_UE_USED"):
        value = plain_text(bundle, row, "I_TXT_VALUE", "SHORT_VALUE")
        if value is not None and "UE_NAME" in row:
            options[row.get("I_INSTANCE")][row["UE_NAME"].upper()] = value
    return options


def _callee(design: Head, given: dict[str, str], repository: Repository) -> Callee:
    if design.table != "SNP_TRT":
        return Callee(design.id)
    procedure = repository.load(design)
    options = option_values(procedure, given)
    # Only a task that is linked to an option can be skipped.
    steps = procedure_outline(procedure).steps.values() if procedure.rows("SNP_LINE_TRT_UE") else ()
    skips = tuple(step_id(design.id, step.key) for step in steps if step.task and not step.task.is_on(options))
    return Callee(design.id, tuple(sorted((name, options[name]) for name in given if name in options)), skips)
