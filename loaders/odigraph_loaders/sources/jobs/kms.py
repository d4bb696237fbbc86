"""Knowledge modules: the ones that were harvested, and the ones that scenarios were generated with."""

import hashlib
from collections.abc import Iterator

from lxml import etree

from odigraph.ids import step_id
from odigraph.model import KmNode, UseEdge
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Bundle
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.jobs.outlines.procedures import option_values, procedure_outline
from odigraph_loaders.sources.shared.job_index import JobIndex
from odigraph_loaders.sources.shared.rows import plain_text

_TYPES = {"KI": "IKM", "KL": "LKM", "KC": "CKM", "KJ": "JKM", "KR": "RKM", "KS": "SKM"}
_COMPONENT_TYPE = "XKM"


def add_km(fragment: Fragment, bundle: Bundle) -> None:
    """A KM's code is a template for other jobs' SQL, so it is not traced. Copies with equal code share a digest."""
    head, row = bundle.head, bundle.head.row
    tasks = [step.task for step in procedure_outline(bundle).steps.values() if step.task]
    commands = [command for task in tasks for command in (task.target, task.source) if command]
    encrypted = any(command.encrypted for command in commands)
    code = "\0".join(" ".join(command.text.split()) for command in commands)
    by_name = head.name[:3] if head.name[:3] in _TYPES.values() else _COMPONENT_TYPE
    km = KmNode(
        head.id,
        head.name,
        type=_TYPES.get(row["TRT_TYPE"], by_name),
        harvested=True,
        seeded=row.get("IS_SEEDED") in ("1", "Y"),
        encrypted=encrypted,
        created=row.get("FIRST_DATE", "")[:19],
        tasks_changed=max((line.get("LAST_DATE", "")[:19] for line in bundle.rows("SNP_LINE_TRT")), default=None),
        description=plain_text(bundle, row, "I_TXT_TRT_TXT"),
        version=row.get("KM_VERSION"),
        technology=row.get("KM_TECHNO"),
        source_technology=row.get("KM_SRC_TECHNO"),
        tasks=len(tasks),
        options=option_values(bundle),
        digest=hashlib.sha256(code.encode()).hexdigest()[:16] if code and not encrypted else None,
    )
    fragment.add_object(head, km)


def add_scenario_kms(fragment: Fragment, scenario: Bundle, index: JobIndex) -> None:
    """A 12c mapping step lists its KMs as NAME.PROJECT, with their options."""
    for row in scenario.rows("SNP_SCEN_STEP"):
        for node in _nodes(row.get("GEN_INFO", "")):
            name, dot, project = node.get("km", "").rpartition(".")
            name, project = (name, project) if dot else (project, GLOBAL)
            km, owner = index.km(project, name), None if project == GLOBAL else project
            fragment.add(KmNode(km, name, placeholder=True, type=node.get("type"), project=owner))
            changed = (option for option in node.iterfind("option") if option.get("default") != "true")
            options = {option.get("name", ""): option.get("value", "") for option in changed}
            step = step_id(scenario.head.id, row.get("NNO", ""))
            fragment.add(UseEdge(scenario.head.id, km, step, options=options))


def _nodes(generation_info: str) -> Iterator[etree._Element]:
    if generation_info.strip():
        parser = etree.XMLParser(resolve_entities=False, recover=True, encoding="utf-8")
        root = etree.fromstring(generation_info.strip().encode(), parser)
        if root is not None:
            yield from root.iterfind(".//node[@km]")
