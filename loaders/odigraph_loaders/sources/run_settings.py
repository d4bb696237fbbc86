"""Keeps the switches that change how a job runs and leave its lineage alone, so that `diff` sees them change."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from odigraph.model import DatasetNode, ProjectObjectNode
from odigraph_loaders.repository.objects import Bundle, Row
from odigraph_loaders.repository.tables import RUN_SETTINGS
from odigraph_loaders.sources.fragment import Fragment
from odigraph_loaders.sources.protocol import Amendment, GraphSource

_NAMES = (
    *("SQL_NAME", "TASK_NAME3", "TASK_NAME2", "TASK_NAME1", "STEP_NAME", "LP_STEP_NAME", "COL_NAME", "KEY_NAME"),
    *("COND_NAME", "FK_NAME", "SRC_TAB_ALIAS", "VAR_NAME", "SEQ_NAME", "UE_NAME", "NAME"),
)
_SWITCH = re.compile(r"true|false|[A-Z_ ]{1,40}|\d{1,4}")
"""A mapping's other properties are free text, which could hold a secret."""


class RunSettingSource(GraphSource):
    def amendments(self) -> Iterator[Amendment]:
        yield add_run_settings


def add_run_settings(fragment: Fragment, bundle: Bundle) -> None:
    """Adds the switches that are not at their defaults, as `{"LINE_TRT Fill the table": "DEF_IND_COMMIT=1"}`."""
    settings: dict[str, str] = {}
    for label, setting in sorted({*_switches(bundle), *_properties(bundle)}):
        settings[label] = f"{settings[label]}, {setting}" if label in settings else setting
    if settings and isinstance(node := fragment.nodes.get(bundle.head.id), ProjectObjectNode):
        fragment.add(replace(node, settings=settings))
    elif settings and bundle.head.table == "SNP_TABLE":
        for id_, dataset in fragment.datasets.items():
            fragment.describe(DatasetNode(id_, str(dataset.table), settings=settings))


def _label(table: str, row: Row) -> str:
    return " ".join([table.removeprefix("SNP_"), *[row[name] for name in _NAMES if name in row][:1]])


def _switches(bundle: Bundle) -> Iterator[tuple[str, str]]:
    for table, defaults in RUN_SETTINGS.items():
        for row in [bundle.head.row] if table == bundle.head.table else bundle.rows(table):
            for column in defaults.keys() & row.keys():
                if row[column] != defaults[column]:
                    yield _label(table, row), f"{column}={row[column]}"


def _properties(bundle: Bundle) -> Iterator[tuple[str, str]]:
    """Yields the switches of a mapping's components and attributes."""
    components = {row["I_MAP_COMP"]: row.get("NAME", "") for row in bundle.rows("SNP_MAP_COMP")}
    points = {row["I_MAP_CP"]: components.get(row.get("I_OWNER_MAP_COMP", "")) for row in bundle.rows("SNP_MAP_CP")}
    attributes = {
        row["I_MAP_ATTR"]: f"{points.get(row.get('I_OWNER_MAP_CP', ''))}.{row.get('NAME')}"
        for row in bundle.rows("SNP_MAP_ATTR")
    }
    for row in bundle.rows("SNP_MAP_PROP"):
        owner = attributes.get(row.get("I_MAP_ATTR", "")) or components.get(row.get("I_MAP_COMP", ""))
        if owner and _SWITCH.fullmatch(value := row.get("PROP_VALUE", "")):
            yield owner, f"{row.get('NAME')}={value}"
