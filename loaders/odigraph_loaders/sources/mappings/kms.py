"""The knowledge modules that designs use, and the options that they are given."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from odigraph.gap_reasons import Reason
from odigraph.ids import node_id, parts
from odigraph.model import DesignKm, Kind, KmNode, UseEdge
from odigraph_loaders.lookups import Memo, Watched
from odigraph_loaders.repository.naming import GLOBAL
from odigraph_loaders.repository.objects import Bundle, Head, Repository, Row
from odigraph_loaders.resolving.catalog import Catalog
from odigraph_loaders.resolving.places import SchemaBinding
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.mappings.km_code import OwnTable, own_tables
from odigraph_loaders.sources.records import without_blanks
from odigraph_loaders.sources.shared.shortcuts import original
from odigraph_loaders.trace import Gap

_PROJECT_AND_NAME = re.compile(r"(?:([\w?]+)\.)?(.*)", re.DOTALL)
_MAP_BEGIN = "MB"
_HEAD_TYPES = {"KI": "IKM", "KL": "LKM", "KC": "CKM"}


class Km(NamedTuple):
    id: str
    name: str
    type: str
    head: Head | None = None
    defaults: Mapping[str, str] = {}
    option_numbers: frozenset[str] = frozenset()
    tasks: tuple[str, ...] = ()
    is_template: bool = False
    """It is written in the style of 11g, unlike the component KMs that are built into 12c."""
    own_tables: tuple[OwnTable, ...] = ()


class KmUse(NamedTuple):
    km: Km
    options: Mapping[str, str]
    """Those that the design sets."""

    def description(self) -> DesignKm:
        return without_blanks(
            DesignKm(name=self.km.name, type=self.km.type, options=dict(sorted(self.options.items())))
        )


@lru_cache(maxsize=4096)
def property_name(name: str) -> str:
    """Returns one spelling for `Flow Control` and `FLOW_CONTROL`."""
    return "_".join(name.upper().split())


def option_value(bundle: Bundle, row: Row) -> str:
    text = bundle.text(row, "I_TXT_VALUE")
    return text.text if text and text.text else row.get("SHORT_VALUE", "")


class Kms:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        heads = (head for head in repository.heads("SNP_TRT") if head.row.get("TRT_TYPE", "U") != "U")
        self._heads = Watched({head.id: head for head in heads})
        self._read: Memo[tuple[str, str], Km] = Memo()

    def find(self, origin: Head, number: str | None, guid: str | None, qualified_name: str, usual_type: str) -> Km:
        """`qualified_name` is PROJECT.NAME, or a global KM's bare name."""
        head = original(self._repository, self._repository.follow(origin, "SNP_TRT", number, guid))
        if head is None or head.id not in self._heads:
            project, name = _PROJECT_AND_NAME.findall(qualified_name)[0]
            id_ = node_id(Kind.KM, project or GLOBAL, name)
            if (head := self._heads.get(id_)) is None:
                return Km(
                    id_, name, name[:3] if name[1:4] == "KM " else usual_type, is_template=project not in ("", GLOBAL)
                )
        return self._read.get((head.id, usual_type), lambda: _km(self._repository.load(head), usual_type))


def _km(bundle: Bundle, usual_type: str) -> Km:
    head, options, lines = bundle.head, bundle.rows("SNP_USER_EXIT"), bundle.rows("SNP_LINE_TRT")
    defaults = {property_name(row.get("UE_NAME", "")): option_value(bundle, row) for row in options}
    numbers = frozenset(row.get("I_USER_EXIT", "") for row in options)
    type_ = _HEAD_TYPES.get(head.row["TRT_TYPE"], usual_type)
    tasks = tuple(row.get("SQL_NAME", "") for row in lines)
    is_component = "I_BASE_COMP_KM" in head.row or head.row.get("IS_SEEDED") == "1"
    is_component |= any(row.get("MAP_TASK_TYPE") == _MAP_BEGIN for row in lines)
    return Km(head.id, head.name, type_, head, defaults, numbers, tasks, not is_component, own_tables(bundle))


def add_km_use(fragment: Fragment, job: str, step: str | None, use: KmUse, design: str | None) -> None:
    km = use.km
    if km.head is None:
        project = parts(km.id)[0]
        fragment.add(
            KmNode(km.id, km.name, type=km.type, placeholder=True, project=None if project == GLOBAL else project)
        )
    fragment.add(UseEdge(job, km.id, step, options=dict(sorted(use.options.items())), design=design))


def add_km_gap(fragment: Fragment, job: str, step: str | None, km: Km, catalog: Catalog, target: SchemaBinding) -> None:
    """A design shows only its own sources and targets."""
    if tables := sorted({table for own in km.own_tables if (table := own.resolved(catalog, target))}):
        detail = f"The code of {km.name} also names {', '.join(map(str, tables))}. Only a scenario shows what it does"
        fragment.add_gap(job, step, Gap(Reason.UNRESOLVED_TEMPLATE, detail, mentions=tuple(tables)))
